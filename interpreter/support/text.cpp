#include "interpreter/support/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace dimly::detail {
namespace {

constexpr std::string_view kEscapeLetters = "\"\\/bfnrt";
constexpr std::string_view kEscapedBytes = "\"\\/\b\f\n\r\t";
constexpr unsigned kByteSurrogates = 0xDC00;
/// Longer names are near no other, which bounds the work of comparing two.
constexpr std::size_t kLongestName = 200;

char lower(char letter) {
  return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
}

/// Control characters, and those that reorder or break lines.
bool steers_terminal(char32_t code) {
  return code < 0x20 || (code >= 0x7F && code < 0xA0) || (code >= 0x2028 && code <= 0x202E) ||
         (code >= 0x2066 && code <= 0x2069) || code == 0xFFFE || code == 0xFFFF;
}

std::string escape_of(char32_t code) {
  const std::size_t at = code < 0x80 ? kEscapedBytes.find(static_cast<char>(code)) : SIZE_MAX;
  if (at < kEscapedBytes.size()) return {'\\', kEscapeLetters[at]};
  return fmt::format("\\u{:04x}", static_cast<unsigned>(code));
}

/// Escapes what steers a terminal and the characters of `also`; `invalid` spells a stray byte.
std::string escaped(std::string_view text, std::string_view also,
                    std::string (*invalid)(unsigned byte)) {
  std::string out;
  out.reserve(text.size());
  while (!text.empty()) {
    const grammar::Character next = grammar::first_character(text);
    if (!next.valid) {
      out += invalid(next.code);
    } else if (steers_terminal(next.code) || also.find(text[0]) != std::string_view::npos) {
      out += escape_of(next.code);
    } else {
      out += text.substr(0, next.size);
    }
    text.remove_prefix(next.size);
  }
  return out;
}

/// Takes `\uXXXX` off the front of `text`.
std::optional<unsigned> take_code_unit(std::string_view& text) {
  if (text.size() < 6 || !text.starts_with("\\u")) return std::nullopt;
  const std::optional<unsigned> code = number_in<unsigned>(text.substr(2, 4), 16);
  if (code) text.remove_prefix(6);
  return code;
}

bool take_unicode_escape(std::string_view& text, std::string& out) {
  const std::optional<unsigned> code = take_code_unit(text);
  if (!code) return false;
  if (*code >= kByteSurrogates + 0x80 && *code <= kByteSurrogates + 0xFF) {
    out += static_cast<char>(*code - kByteSurrogates);
    return true;
  }
  std::u16string units(1, static_cast<char16_t>(*code));
  const bool starts_pair = *code >> 10U == 0x36;
  if (starts_pair) units += static_cast<char16_t>(take_code_unit(text).value_or(0));
  return grammar::append_utf16(out, units);
}

bool take_escape(std::string_view& text, std::string& out) {
  const std::size_t at = text.size() < 2 ? SIZE_MAX : kEscapeLetters.find(text[1]);
  if (at >= kEscapeLetters.size()) return take_unicode_escape(text, out);
  out += kEscapedBytes[at];
  text.remove_prefix(2);
  return true;
}

}  // namespace

std::optional<Error> size_error(std::string_view text, std::string file, const Limits& limits) {
  if (text.size() <= limits.text_bytes) return std::nullopt;
  return Error{Error::Kind::Limit,
               fmt::format("more than {} bytes (limit: text_bytes)", limits.text_bytes),
               {std::move(file), 0, 0, {}}};
}

Place place_of(std::string file, std::string_view text, const char* at) {
  const grammar::Position position = grammar::position_of(text, at);
  return {std::move(file), position.line, position.column, std::string(position.source_line)};
}

Error error_of(const grammar::Diagnostic& mistake, std::string file, std::string_view text) {
  return {mistake.is_limit ? Error::Kind::Limit : Error::Kind::Malformed, mistake.message,
          place_of(std::move(file), text, mistake.at)};
}

/// One bit for each letter, in either case. Other characters share those bits.
std::uint32_t bit_of(char c) { return 1U << (static_cast<unsigned>(c) % 32); }

std::uint32_t letters_of(std::string_view name) {
  std::uint32_t letters = 0;
  for (const char c : name) letters |= bit_of(c);
  return letters;
}

std::size_t edit_distance(std::string_view a, std::string_view b, std::size_t most) {
  const auto [shorter, longer] = std::minmax({a.size(), b.size()});
  if (longer > kLongestName || longer - shorter > most) return most + 1;
  // Each letter that the other name lacks takes an edit.
  const auto missed_in = [](std::string_view name, std::uint32_t others) {
    return static_cast<std::size_t>(
        std::ranges::count_if(name, [&](char c) { return (bit_of(c) & others) == 0; }));
  };
  if (missed_in(a, letters_of(b)) > most || missed_in(b, letters_of(a)) > most) return most + 1;
  std::array<std::array<std::size_t, kLongestName + 1>, 3> rows;
  std::iota(rows[0].begin(), rows[0].begin() + std::ssize(b) + 1, std::size_t{0});
  const auto same = [&](std::size_t i, std::size_t j) {
    return lower(a[i - 1]) == lower(b[j - 1]);
  };
  for (std::size_t i = 1; i <= a.size(); ++i) {
    const std::span row = std::span(rows[i % 3]).first(b.size() + 1);
    const auto& last = rows[(i + 2) % 3];
    const auto& older = rows[(i + 1) % 3];
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({last[j] + 1, row[j - 1] + 1, last[j - 1] + (same(i, j) ? 0 : 1)});
      if (i > 1 && j > 1 && same(i, j - 1) && same(i - 1, j)) {
        row[j] = std::min(row[j], older[j - 2] + 1);
      }
    }
    if (std::ranges::min(row) > most) return most + 1;
  }
  return rows[a.size() % 3][b.size()];
}

bool is_near(std::string_view name, std::string_view candidate) {
  const std::size_t most = std::max<std::size_t>(1, (name.size() + 1) / 3);
  const std::size_t edits = edit_distance(name, candidate, most);
  return edits <= most && edits < std::max(name.size(), candidate.size());
}

std::string suggestion(std::string_view name, std::span<const std::string_view> candidates) {
  std::size_t fewest = kLongestName;
  std::string_view nearest;
  for (const std::string_view candidate : candidates) {
    if (candidate == name || !is_near(name, candidate)) continue;
    const std::size_t edits = edit_distance(name, candidate, fewest);
    // Of two that are as near, the longer has more letters in common.
    if (edits < fewest || (edits == fewest && candidate.size() > nearest.size())) {
      fewest = edits;
      nearest = candidate;
    }
  }
  return nearest.empty() ? "" : fmt::format("; did you mean '{}'?", nearest);
}

Result<std::string> unescape(std::string_view body) {
  std::string out;
  for (std::size_t at = body.find('\\'); at != std::string_view::npos; at = body.find('\\')) {
    out += body.substr(0, at);
    body.remove_prefix(at);
    const std::string_view escape = body.substr(0, body.starts_with("\\u") ? 6 : 2);
    if (!take_escape(body, out)) {
      return Error{Error::Kind::Malformed,
                   fmt::format(R"('{}' is no escape; write \\ for a backslash)", escape)};
    }
  }
  out += body;
  return out;
}

std::string quoted(std::string_view text) {
  const auto surrogate = [](unsigned byte) { return escape_of(kByteSurrogates + byte); };
  return fmt::format("\"{}\"", escaped(text, "\"\\", surrogate));
}

std::string float_text(double value, bool single_precision) {
  if (std::isnan(value)) return "nan";
  std::string text =
      single_precision ? fmt::format("{}", static_cast<float>(value)) : fmt::format("{}", value);
  if (text.find_first_of(".ei") == std::string::npos) text += ".0";
  return text;
}

std::string printable_lines(std::string_view text) {
  std::string out;
  for (std::size_t end = text.find('\n'); end != std::string_view::npos; end = text.find('\n')) {
    out += printable(text.substr(0, end)) + '\n';
    text.remove_prefix(end + 1);
  }
  return out + printable(text);
}

}  // namespace dimly::detail

namespace dimly {

std::string printable(std::string_view text) {
  return detail::escaped(text, "", [](unsigned byte) { return fmt::format("\\x{:02x}", byte); });
}

std::string json_string(std::string_view text) {
  const auto replacement = [](unsigned) { return std::string("\\ufffd"); };
  return fmt::format("\"{}\"", detail::escaped(text, "\"\\", replacement));
}

}  // namespace dimly
