#include "grammar/builder.hpp"

#include <fmt/format.h>

namespace dimly::grammar {

void raise_expected(std::string_view text, const char* at, std::string_view wanted) {
  throw Diagnostic{at, fmt::format("expected {}, but found {}", wanted, describe_found(text, at))};
}

void raise_unclosed(std::string_view text, const char* at, const char* opened, char closer,
                    int first_line) {
  const Position start = position_of(text, opened);
  const std::string where = start.line == position_of(text, at).line
                                ? fmt::format("column {}", start.column)
                                : fmt::format("line {}", start.line + first_line - 1);
  throw Diagnostic{at, fmt::format("expected '{}' to close the '{}' at {}, but found {}", closer,
                                   *opened, where, describe_found(text, at))};
}

void raise_too_deep(const char* at, std::size_t limit) {
  throw Diagnostic{at, fmt::format("nested more than {} deep (limit: nesting)", limit), true};
}

}  // namespace dimly::grammar
