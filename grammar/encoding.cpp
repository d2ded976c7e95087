// PEGTL, which the grammars need anyway, does the decoding.
#include "grammar/encoding.hpp"

#include <bit>
#include <tao/pegtl/contrib/unescape.hpp>
#include <tao/pegtl/contrib/utf16.hpp>
#include <tao/pegtl/memory_input.hpp>
#include <tao/pegtl/utf8.hpp>

namespace dimly::grammar {
namespace {

namespace pegtl = tao::pegtl;

constexpr std::string_view kMark = "\uFEFF";
constexpr std::string_view kLittleEndianMark = "\xFF\xFE";
constexpr std::string_view kBigEndianMark = "\xFE\xFF";

/// The first character; its size is 0 if there is none.
template <typename Decoder>
auto peek(std::string_view bytes) {
  pegtl::memory_input<pegtl::tracking_mode::lazy, pegtl::eol::lf, const char*> input(
      bytes.data(), bytes.size(), "");
  return Decoder::peek(input);
}

bool append_utf16_bytes(std::string& text, std::string_view bytes, bool big_endian) {
  bool is_valid = true;
  while (bytes.size() >= 2) {
    const auto [code, size] = big_endian ? peek<pegtl::internal::peek_utf16_be>(bytes)
                                         : peek<pegtl::internal::peek_utf16_le>(bytes);
    is_valid = pegtl::unescape::utf8_append_utf32(text, size != 0 ? code : 0xFFFD) && size != 0 &&
               is_valid;
    bytes.remove_prefix(size != 0 ? size : 2);
  }
  return is_valid;
}

std::string to_utf16(std::string_view text, bool big_endian) {
  std::string bytes;
  const auto put = [&](char32_t unit) {
    bytes += static_cast<char>(big_endian ? unit >> 8U : unit);
    bytes += static_cast<char>(big_endian ? unit : unit >> 8U);
  };
  for (Character next; !text.empty(); text.remove_prefix(next.size)) {
    next = first_character(text);
    if (next.utf16_units() == 2) put(0xD800 + ((next.code - 0x10000) >> 10U));
    put(next.utf16_units() == 2 ? 0xDC00 + (next.code & 0x3FFU) : next.code);
  }
  return bytes;
}

bool is_utf16(std::string_view bytes) {
  return bytes.starts_with(kLittleEndianMark) || bytes.starts_with(kBigEndianMark);
}

std::string as_utf8(std::string bytes) {
  if (!is_utf16(bytes)) return bytes;
  std::string text;
  append_utf16_bytes(text, bytes, bytes.starts_with(kBigEndianMark));
  return text;
}

void unify_line_ends(std::string& text) {
  std::size_t kept = text.find('\r');
  if (kept == std::string::npos) return;
  for (std::size_t at = kept; at < text.size(); ++at) {
    if (text[at] == '\r' && text[at + 1] == '\n') continue;
    text[kept++] = text[at] == '\r' ? '\n' : text[at];
  }
  text.resize(kept);
}

}  // namespace

std::string decode_text(std::string bytes) {
  std::string text = as_utf8(std::move(bytes));
  if (text.starts_with(kMark)) text.erase(0, kMark.size());
  unify_line_ends(text);
  return text;
}

std::string encode_like(std::string_view model, std::string_view text) {
  const std::string old = as_utf8(std::string(model));
  const std::string out =
      std::string(old.starts_with(kMark) ? kMark : "") + with_line_ends_of(old, text);
  return is_utf16(model) ? to_utf16(out, model.starts_with(kBigEndianMark)) : out;
}

std::string with_line_ends_of(std::string_view model, std::string_view text) {
  const auto has = [&](std::string_view part) { return model.find(part) != model.npos; };
  const std::string_view line_end = has("\r\n") ? "\r\n" : has("\r") && !has("\n") ? "\r" : "\n";
  std::string out;
  for (const char& byte : text) out += byte == '\n' ? line_end : std::string_view(&byte, 1);
  return out;
}

Character first_character(std::string_view text) {
  const auto [code, size] = peek<pegtl::internal::peek_utf8>(text);
  return size != 0 ? Character{code, size, true} : Character{static_cast<unsigned char>(text[0])};
}

std::size_t count_characters(std::string_view text) {
  std::size_t count = 0;
  for (; !text.empty(); ++count) text.remove_prefix(first_character(text).size);
  return count;
}

bool append_utf16(std::string& text, std::u16string_view units) {
  const std::string_view bytes(reinterpret_cast<const char*>(units.data()), 2 * units.size());
  return append_utf16_bytes(text, bytes, std::endian::native == std::endian::big);
}

}  // namespace dimly::grammar
