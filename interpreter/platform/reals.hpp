// Reading a real number, which `std::from_chars` cannot do on most versions of macOS.
#pragma once

#include <optional>
#include <string_view>

namespace dimly {

/// The value of a decimal literal, `inf` or `nan`, in any locale, unless it is out of range.
std::optional<double> real_in(std::string_view literal);

}  // namespace dimly
