#include <fmt/format.h>

#include <dimly/error.hpp>

#include "interpreter/support/text.hpp"

namespace dimly {

std::string detail::location_of(const Place& place) {
  std::string text = printable(place.file);
  if (place.line <= 0 || text.empty()) return text;
  text += fmt::format(":{}", place.line);
  return place.column > 0 ? fmt::format("{}:{}", text, place.column) : text;
}

std::string detail::excerpt_of(const Place& place) {
  constexpr int kReach = 100;
  std::string_view rest = place.source_line;
  if (rest.empty()) return {};
  std::string shown = place.column > kReach + 1 ? "..." : "";
  std::size_t indent = shown.size();
  for (int column = 1; !rest.empty() && column - kReach <= place.column; ++column) {
    const std::string_view character = rest.substr(0, grammar::first_character(rest).size);
    rest.remove_prefix(character.size());
    if (column + kReach < place.column) continue;
    const std::string text = character == "\t" ? " " : printable(character);
    shown += text;
    if (column < place.column) indent += text == character ? 1 : text.size();
  }
  shown = fmt::format("\n  {}{}", shown, rest.empty() ? "" : "...");
  return place.column > 0 ? fmt::format("{}\n  {}^", shown, std::string(indent, ' ')) : shown;
}

namespace {

std::string subject_of(const Error& error) {
  if (!error.input) return {};
  const std::string text = fmt::format("\n  in input {}", *error.input);
  return error.dimension ? fmt::format("{}, dimension {}", text, *error.dimension) : text;
}

}  // namespace

std::string Error::to_string() const {
  using detail::excerpt_of;
  const std::string location = detail::location_of(place);
  const std::string text = "error: " + detail::printable_lines(message) + subject_of(*this);
  if (location.empty()) return text + excerpt_of(place);
  if (kind == Kind::Rejected) {
    return fmt::format("{}\n  rejected by the rule at {}{}", text, location, excerpt_of(place));
  }
  return fmt::format("{}: {}{}", location, text, excerpt_of(place));
}

}  // namespace dimly
