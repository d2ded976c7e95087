// Small jobs on text that several layers share.
#pragma once

#include <charconv>
#include <dimly/error.hpp>
#include <dimly/limits.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "grammar/source.hpp"

namespace dimly {

/// One line that is safe on a terminal: control characters and invalid UTF-8 become escapes.
std::string printable(std::string_view text);

/// A JSON string with its quotes. Invalid UTF-8 becomes U+FFFD.
std::string json_string(std::string_view text);

/// The number that is all of `text`, if it fits. It may have a `base`.
template <typename Number, typename... Base>
std::optional<Number> number_in(std::string_view text, Base... base) {
  Number number{};
  const char* last = text.data() + text.size();
  const auto [end, failure] = std::from_chars(text.data(), last, number, base...);
  return failure == std::errc() && end == last ? std::optional(number) : std::nullopt;
}

}  // namespace dimly

namespace dimly::detail {

/// The refusal of a text that passes `text_bytes`, if it does.
std::optional<Error> size_error(std::string_view text, std::string file, const Limits& limits);

/// Where `at` lies in the text of `file`.
Place place_of(std::string file, std::string_view text, const char* at);

/// A `Malformed` or `Limit` error for a parser's diagnostic.
Error error_of(const grammar::Diagnostic& mistake, std::string file, std::string_view text);

/// The place's line with a caret under its column, each on a new line. Of a long line, only that
/// part is shown.
std::string excerpt_of(const Place& place);
/// `file:line:column`, as far as they are known.
std::string location_of(const Place& place);

/// Edits between two names, ignoring case and counting a swap of neighbours as one. Counting stops
/// once they are more than `most`.
std::size_t edit_distance(std::string_view a, std::string_view b, std::size_t most);

/// Whether `name` is a likely slip for `candidate`: about a third of it at most is different.
bool is_near(std::string_view name, std::string_view candidate);

/// "; did you mean 'NEAREST'?", or nothing if no candidate is near.
std::string suggestion(std::string_view name, std::span<const std::string_view> candidates);

/// The text between the quotes of a string literal, with JSON's escapes undone.
Result<std::string> unescape(std::string_view body);

/// A string literal with JSON's escapes. A byte that is no UTF-8 is `\udc80` to `\udcff`, as in
/// Python, so that it reads back.
std::string quoted(std::string_view text);

/// The shortest text that reads back as this float, always with a point, an exponent, inf or nan.
std::string float_text(double value, bool single_precision = false);

/// `printable` for a text of several lines.
std::string printable_lines(std::string_view text);

}  // namespace dimly::detail
