// The `example` lines of a rule file, for the conformance runner.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "grammar/rules.hpp"

namespace dimly::detail {

struct Example {
  /// The op's first name in full, and the newest version that this body serves for it.
  std::string op;
  std::optional<std::int64_t> version;
  std::string pack;
  /// What follows the keyword. It points into the file's text.
  std::string_view text;
  int line = 0;
};

std::vector<Example> examples_in(std::string_view text, std::span<const grammar::SyntaxTree> trees);

}  // namespace dimly::detail
