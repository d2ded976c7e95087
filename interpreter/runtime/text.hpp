// Small jobs on text and files that several layers share.
#pragma once

#include <dimly/io.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "grammar/source.hpp"

namespace dimly::detail {

using dimly::find_files;
using dimly::read_text_file;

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

/// A file's bytes as they are. `limit_name` names `limit` in the error for a larger file.
Result<std::string> read_bytes(const std::filesystem::path& path, std::size_t limit,
                               std::string_view limit_name);

/// `write_file` for bytes that lie in several places.
[[nodiscard]] std::optional<Error> write_pieces(const std::filesystem::path& path,
                                                std::span<const std::string_view> pieces);

}  // namespace dimly::detail
