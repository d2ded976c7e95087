// Texts as the parsers see them, and places in them.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "grammar/encoding.hpp"

namespace dimly::grammar {

/// A mistake at a byte of the parsed text.
struct Diagnostic {
  const char* at = nullptr;
  std::string message;
  /// The text is not wrong as such, but passes a limit.
  bool is_limit = false;
};

struct Position {
  int line = 0;
  /// In characters, from 1.
  int column = 0;
  std::string_view source_line;
};

inline const char* end_of(std::string_view text) { return text.data() + text.size(); }

/// Where `at` lies in `text`. This scans the text, so it is for messages only.
Position position_of(std::string_view text, const char* at);

/// Names what stands at `at` for a message: `'foo'`, `the end of the line`. A character that word
/// processors put in, such as a curly quote, comes with what to write instead.
std::string describe_found(std::string_view text, const char* at);

/// Skips spaces and `#` comments, and line ends too if `lines` is set.
const char* skip_space(const char* at, const char* end, bool lines);

}  // namespace dimly::grammar
