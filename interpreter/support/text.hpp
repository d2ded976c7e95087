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

/// The number that is all of `text`, if it fits. An integer may have a `base`.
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

/// One character of UTF-8, or one byte that starts none.
struct Character {
  char32_t code = 0;
  std::size_t size = 1;
  bool valid = false;
};

/// The text must not be empty.
Character first_character(std::string_view text);

}  // namespace dimly::detail
