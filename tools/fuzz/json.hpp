// Changes to JSON that keep it well-formed, and mostly within its schema.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace dimly::fuzz {

/// Gives one field a value that a field of its name had here or in an earlier input.
std::optional<std::string> change_json(std::string_view text, unsigned seed);

}  // namespace dimly::fuzz
