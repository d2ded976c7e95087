#include "grammar/source.hpp"

#include <algorithm>
#include <array>
#include <tao/pegtl/contrib/unescape.hpp>

namespace dimly::grammar {
namespace {

bool continues_character(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80; }

bool is_word(char byte) {
  return std::isalnum(static_cast<unsigned char>(byte)) != 0 || byte == '_';
}

std::string from_utf16(std::string_view bytes, bool big_endian) {
  const auto unit = [&](std::size_t at) {
    const unsigned first = static_cast<unsigned char>(bytes[at]);
    const unsigned second = static_cast<unsigned char>(bytes[at + 1]);
    return big_endian ? first << 8U | second : second << 8U | first;
  };
  std::string text;
  for (std::size_t at = 0; at + 1 < bytes.size(); at += 2) {
    unsigned code = unit(at);
    if (code >> 10U == 0x36 && at + 3 < bytes.size() && unit(at + 2) >> 10U == 0x37) {
      at += 2;
      code = 0x10000 + ((code & 0x3FFU) << 10U) + (unit(at) & 0x3FFU);
    }
    if (!tao::pegtl::unescape::utf8_append_utf32(text, code)) text += "\uFFFD";
  }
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

struct Lookalike {
  std::string_view text;
  std::string_view advice;
};

constexpr std::string_view kCurlyQuote = "a curly quote; write a straight \" instead";
constexpr std::string_view kDash = "a typographic dash; write - instead";
constexpr std::string_view kOddSpace = "a non-breaking space; write a plain space instead";
constexpr std::array<Lookalike, 13> kLookalikes = {{
    {"\u201C", kCurlyQuote},
    {"\u201D", kCurlyQuote},
    {"\u2018", kCurlyQuote},
    {"\u2019", kCurlyQuote},
    {"'", "a single quote; write \" instead"},
    {"\u00A0", kOddSpace},
    {"\u202F", kOddSpace},
    {"\u200B", "a zero-width space; delete it"},
    {"\u2013", kDash},
    {"\u2014", kDash},
    {"\u2212", kDash},
    {"\u2192", "an arrow character; write -> instead"},
    {"\u2026", "an ellipsis character; write ... instead"},
}};

}  // namespace

Position position_of(std::string_view text, const char* at) {
  const std::string_view before = text.substr(0, static_cast<std::size_t>(at - text.data()));
  const std::size_t start = before.rfind('\n') + 1;
  const std::string_view head = before.substr(start);
  return {static_cast<int>(std::ranges::count(before, '\n')) + 1,
          static_cast<int>(std::ssize(head) - std::ranges::count_if(head, continues_character)) + 1,
          text.substr(start, text.find('\n', start) - start)};
}

std::string decode_text(std::string bytes) {
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) {
    bytes = from_utf16(bytes, bytes[0] == '\xFE');
  }
  if (bytes.starts_with("\uFEFF")) bytes.erase(0, 3);
  unify_line_ends(bytes);
  return bytes;
}

std::string describe_found(std::string_view text, const char* at) {
  constexpr std::size_t kLongestWord = 40;
  const std::string_view rest = text.substr(static_cast<std::size_t>(at - text.data()));
  if (rest.empty()) return "the end of the text";
  if (rest[0] == '\n') return "the end of the line";
  for (const Lookalike& lookalike : kLookalikes) {
    if (rest.starts_with(lookalike.text)) return std::string(lookalike.advice);
  }
  const auto first = static_cast<unsigned char>(rest[0]);
  if (first < ' ' || first == 0x7F) {
    constexpr std::string_view kDigits = "0123456789ABCDEF";
    return std::string("the control character 0x") + kDigits[first / 16] + kDigits[first % 16];
  }
  const auto belongs = is_word(rest[0]) ? is_word : continues_character;
  std::size_t size = rest.starts_with("->") ? 2 : 1;
  while (size < std::min(rest.size(), kLongestWord) && belongs(rest[size])) ++size;
  return "'" + std::string(rest.substr(0, size)) + "'";
}

const char* skip_space(const char* at, const char* end, bool lines) {
  while (at != end) {
    if (*at == ' ' || *at == '\t' || *at == '\r' || (lines && *at == '\n')) {
      ++at;
    } else if (*at == '#') {
      at = std::find(at, end, '\n');
    } else {
      break;
    }
  }
  return at;
}

}  // namespace dimly::grammar
