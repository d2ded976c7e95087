#include "interpreter/support/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tao/pegtl/contrib/unescape.hpp>

namespace dimly::detail {
namespace {

constexpr std::string_view kEscapeLetters = "\"\\/bfnrt";
constexpr std::string_view kEscapedBytes = "\"\\/\b\f\n\r\t";
constexpr unsigned kByteSurrogates = 0xDC00;

char lower(char letter) {
  return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
}

/// Edits between two names, ignoring case and counting a swap of neighbours as one. Counting stops
/// once they are more than `most`.
std::size_t edit_distance(std::string_view a, std::string_view b, std::size_t most) {
  std::vector<std::size_t> cells(3 * (b.size() + 1));
  std::span older = std::span(cells).first(b.size() + 1);
  std::span last = std::span(cells).subspan(b.size() + 1, b.size() + 1);
  std::span row = std::span(cells).last(b.size() + 1);
  std::iota(last.begin(), last.end(), std::size_t{0});
  const auto same = [&](std::size_t i, std::size_t j) {
    return lower(a[i - 1]) == lower(b[j - 1]);
  };
  for (std::size_t i = 1; i <= a.size(); ++i) {
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({last[j] + 1, row[j - 1] + 1, last[j - 1] + (same(i, j) ? 0 : 1)});
      if (i > 1 && j > 1 && same(i, j - 1) && same(i - 1, j)) {
        row[j] = std::min(row[j], older[j - 2] + 1);
      }
    }
    if (std::ranges::min(row) > most) return most + 1;
    std::swap(older, last);
    std::swap(last, row);
  }
  return last.back();
}

/// Control characters, and those that reorder or break lines.
bool steers_terminal(char32_t code) {
  return code < 0x20 || (code >= 0x7F && code < 0xA0) || (code >= 0x2028 && code <= 0x202E) ||
         (code >= 0x2066 && code <= 0x2069) || code == 0xFFFE || code == 0xFFFF;
}

std::string escape_of(char32_t code) {
  const std::size_t at = code < 0x80 ? kEscapedBytes.find(static_cast<char>(code)) : ~0UL;
  if (at < kEscapedBytes.size()) return {'\\', kEscapeLetters[at]};
  return fmt::format("\\u{:04x}", static_cast<unsigned>(code));
}

/// Escapes what steers a terminal and the characters of `also`; `invalid` spells a stray byte.
std::string escaped(std::string_view text, std::string_view also,
                    std::string (*invalid)(unsigned byte)) {
  std::string out;
  out.reserve(text.size());
  while (!text.empty()) {
    const Character next = first_character(text);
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
  std::optional<unsigned> code = take_code_unit(text);
  if (!code) return false;
  if (*code >> 10U == 0x36) {
    const std::optional<unsigned> low = take_code_unit(text);
    if (!low || *low >> 10U != 0x37) return false;
    code = 0x10000 + ((*code & 0x3FFU) << 10U) + (*low & 0x3FFU);
  } else if (*code >= kByteSurrogates + 0x80 && *code <= kByteSurrogates + 0xFF) {
    out += static_cast<char>(*code - kByteSurrogates);
    return true;
  }
  return tao::pegtl::unescape::utf8_append_utf32(out, *code);
}

bool take_escape(std::string_view& text, std::string& out) {
  const std::size_t at = text.size() < 2 ? ~0UL : kEscapeLetters.find(text[1]);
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

std::string suggestion(std::string_view name, std::span<const std::string_view> candidates) {
  constexpr std::size_t kLongestName = 200;
  if (name.size() > kLongestName) return {};
  std::size_t best = std::max<std::size_t>(1, (name.size() + 1) / 3) + 1;
  std::string_view nearest;
  for (const std::string_view candidate : candidates) {
    const auto [shorter, longer] = std::minmax({name.size(), candidate.size()});
    if (longer - shorter > best || candidate == name) continue;
    const std::size_t distance = edit_distance(name, candidate, best);
    // Of two that are as near, the longer has more letters in common.
    const bool wins_tie = distance == best && !nearest.empty() && candidate.size() > nearest.size();
    if ((distance < best || wins_tie) && distance < longer) {
      best = distance;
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

Character first_character(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  const Character stray = {lead, 1, lead < 0x80};
  const std::size_t size = lead >= 0xF0 ? 4 : lead >= 0xE0 ? 3 : 2;
  if (lead < 0xC2 || lead > 0xF4 || text.size() < size) return stray;
  char32_t code = lead & (0x7FU >> size);
  for (const char byte : text.substr(1, size - 1)) {
    if ((static_cast<unsigned char>(byte) & 0xC0U) != 0x80) return stray;
    code = code << 6U | (static_cast<unsigned char>(byte) & 0x3FU);
  }
  const bool overlong = (size == 3 && code < 0x800) || (size == 4 && code < 0x10000);
  if (overlong || code > 0x10FFFF || code >> 11U == 0x1B) return stray;
  return {code, size, true};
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
