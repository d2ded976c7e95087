#include "positions.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "interpreter/support/text.hpp"

namespace dimly::lsp {
namespace {

/// The UTF-16 units of the character that starts with this byte; 0 if none does.
std::size_t units_of(char byte) {
  const auto code = static_cast<unsigned char>(byte);
  return code >= 0xF0 ? 2 : (code & 0xC0U) == 0x80 ? 0 : 1;
}

bool is_word(char byte) {
  const auto code = static_cast<unsigned char>(byte);
  return std::isalnum(code) != 0 || byte == '_' || code >= 0x80;
}

}  // namespace

std::size_t offset_of(std::string_view text, Position position) {
  std::size_t at = 0;
  for (std::size_t line = 0; line < position.line; ++line) {
    at = text.find('\n', at);
    if (at++ == std::string_view::npos) return text.size();
  }
  for (std::size_t units = 0; at < text.size() && text[at] != '\n'; ++at) {
    units += units_of(text[at]);
    if (units > position.character) break;
  }
  return at;
}

Position position_of(std::string_view text, std::size_t offset) {
  Position position;
  for (const char byte : text.substr(0, offset)) {
    position = byte == '\n' ? Position{position.line + 1, 0}
                            : Position{position.line, position.character + units_of(byte)};
  }
  return position;
}

Range range_of(const Place& place, bool to_line_end) {
  const std::string_view text = place.source_line;
  std::size_t start = 0;
  for (int column = 0; start < text.size(); ++start) {
    if (units_of(text[start]) > 0 && ++column >= place.column) break;
  }
  std::size_t end = start;
  while (end < text.size() && (to_line_end || is_word(text[end]))) ++end;
  const auto line = static_cast<std::size_t>(std::max(place.line, 1) - 1);
  return {{line, position_of(text, start).character},
          {line, position_of(text, std::max(end, start + 1)).character}};
}

std::string plain_text(std::string_view text) {
  constexpr std::string_view kByteOrderMark = "\uFEFF";
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  std::string plain;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text.substr(at, 2) != "\r\n") plain += text[at] == '\r' ? '\n' : text[at];
  }
  return plain;
}

std::string with_line_ends_of(std::string_view model, std::string_view plain) {
  const bool has_returns = model.find("\r\n") != std::string_view::npos;
  std::string text;
  for (const char byte : plain) text.append(has_returns && byte == '\n' ? 1 : 0, '\r') += byte;
  return text;
}

std::string path_of(std::string_view uri) {
  constexpr std::string_view kScheme = "file://";
  if (!uri.starts_with(kScheme)) return std::string(uri);
  std::string path;
  for (std::size_t at = uri.find('/', kScheme.size()); at < uri.size(); ++at) {
    const std::string_view digits = uri.substr(at + 1, 2);
    const std::optional<unsigned> code = number_in<unsigned>(digits, 16);
    const bool is_escape = uri[at] == '%' && digits.size() == 2 && code;
    path += is_escape ? static_cast<char>(*code) : uri[at];
    at += is_escape ? 2 : 0;
  }
  return path;
}

std::string uri_of(std::string_view path) {
  std::string uri = "file://";
  for (const char byte : path) {
    const auto code = static_cast<unsigned char>(byte);
    const bool is_plain =
        std::isalnum(code) != 0 || std::string_view("/-._~").find(byte) != std::string_view::npos;
    uri += is_plain ? std::string(1, byte) : fmt::format("%{:02X}", code);
  }
  return uri;
}

}  // namespace dimly::lsp
