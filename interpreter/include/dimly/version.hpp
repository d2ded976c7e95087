#pragma once

#include <dimly/export.hpp>
#include <string_view>

namespace dimly {

/// The library's version, such as "0.1.0".
DIMLY_API std::string_view version();

}  // namespace dimly
