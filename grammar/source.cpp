#include "grammar/source.hpp"

#include <algorithm>
#include <array>

namespace dimly::grammar {
namespace {

bool is_word(char byte) {
  return std::isalnum(static_cast<unsigned char>(byte)) != 0 || byte == '_';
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
  int line = 1;
  // Each rejection has a place, and `find` passes over a line much faster than `count` does.
  for (std::size_t next = 0; next < start; next = before.find('\n', next) + 1) ++line;
  return {line, static_cast<int>(count_characters(head)) + 1,
          text.substr(start, text.find('\n', start) - start)};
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
  std::size_t size = rest.starts_with("->") ? 2 : first_character(rest).size;
  while (is_word(rest[0]) && size < std::min(rest.size(), kLongestWord) && is_word(rest[size]))
    ++size;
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
