// Changes to rule files that keep them well-formed. Changing bytes at random seldom gets past the
// parser and the checker, and so would leave the evaluator untried.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace dimly::fuzz {

/// Replaces one expression, pattern or statement; nothing if the text has none.
std::optional<std::string> change_rules(std::string_view text, unsigned seed);

}  // namespace dimly::fuzz
