// Cuts a conformance file into statements before any is parsed, so that a malformed one fails
// alone.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace dimly::grammar {

/// Byte offsets, without the space around the statement.
struct StatementSpan {
  std::size_t line_start = 0;
  std::size_t begin = 0;
  std::size_t end = 0;
  int line = 0;
};

struct Statements {
  /// The text with spaces in place of its comments.
  std::string code;
  std::vector<StatementSpan> spans;
};

/// A statement goes on while a bracket is open, but never into a line that can only be a new one.
Statements split_statements(std::string_view text);

}  // namespace dimly::grammar
