#include "grammar/builder.hpp"

namespace dimly::grammar {

void raise_advice(const char* at, std::string_view advice) {
  throw Diagnostic{at, std::string(advice)};
}

void raise_expected(std::string_view text, const char* at, std::string_view wanted) {
  throw Diagnostic{at,
                   "expected " + std::string(wanted) + ", but found " + describe_found(text, at)};
}

void raise_unclosed(std::string_view text, const char* at, const char* opened, char closer,
                    int first_line) {
  const Position start = position_of(text, opened);
  const std::string where = start.line == position_of(text, at).line
                                ? "column " + std::to_string(start.column)
                                : "line " + std::to_string(start.line + first_line - 1);
  raise_expected(text, at,
                 std::string("'") + closer + "' to close the '" + *opened + "' at " + where);
}

void raise_too_deep(const char* at, std::size_t limit) {
  throw Diagnostic{at, "nested more than " + std::to_string(limit) + " deep (limit: nesting)",
                   true};
}

}  // namespace dimly::grammar
