// How text is stored as bytes. Everything else sees only UTF-8 with `\n` line ends.
#pragma once

#include <string>
#include <string_view>

namespace dimly::grammar {

/// A file's bytes as UTF-8 with `\n` line ends and no byte order mark. UTF-16 is told by its mark.
std::string decode_text(std::string bytes);

/// The reverse: `text` with the encoding, the mark and the line ends that the bytes `model` have.
std::string encode_like(std::string_view model, std::string_view text);

/// The same for line ends alone.
std::string with_line_ends_of(std::string_view model, std::string_view text);

/// One character of UTF-8, or one byte that starts none.
struct Character {
  char32_t code = 0;
  std::size_t size = 1;
  bool valid = false;

  std::size_t utf16_units() const { return code > 0xFFFF ? 2 : 1; }
};

/// The text must not be empty.
Character first_character(std::string_view text);

std::size_t count_characters(std::string_view text);

/// Appends UTF-16 as UTF-8. False if a surrogate lacks its partner, which becomes U+FFFD.
bool append_utf16(std::string& text, std::u16string_view units);

}  // namespace dimly::grammar
