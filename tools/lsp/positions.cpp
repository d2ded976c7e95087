#include "positions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "interpreter/platform/files.hpp"
#include "interpreter/support/text.hpp"
#include "tools/authoring/layout.hpp"

namespace dimly::lsp {
namespace {

/// The size of the line end that the text starts with: `\n`, `\r\n`, `\r` or none.
std::size_t line_end_size(std::string_view text) {
  return text.starts_with("\r\n") ? 2 : text.starts_with('\n') || text.starts_with('\r') ? 1 : 0;
}

}  // namespace

std::size_t offset_of(std::string_view text, Position position) {
  std::size_t at = 0;
  for (std::size_t line = 0; line < position.line; ++line) {
    at = text.find_first_of("\r\n", at);
    if (at == std::string_view::npos) return text.size();
    at += line_end_size(text.substr(at));
  }
  for (std::size_t units = 0; at < text.size() && line_end_size(text.substr(at)) == 0;) {
    const grammar::Character next = grammar::first_character(text.substr(at));
    units += next.utf16_units();
    if (units > position.character) break;
    at += next.size;
  }
  return at;
}

Position position_of(std::string_view text, std::size_t offset) {
  Position position;
  for (std::size_t at = 0; at < std::min(offset, text.size());) {
    const std::size_t line_end = line_end_size(text.substr(at));
    const grammar::Character next = grammar::first_character(text.substr(at));
    position = line_end != 0 ? Position{position.line + 1, 0}
                             : Position{position.line, position.character + next.utf16_units()};
    at += std::max(line_end, next.size);
  }
  return position;
}

Range range_of(const Place& place, bool to_line_end) {
  const std::string_view text = place.source_line;
  std::size_t start = 0;
  for (int column = 1; start < text.size() && column < place.column; ++column) {
    start += grammar::first_character(text.substr(start)).size;
  }
  std::size_t end = start;
  while (end < text.size() && (to_line_end || detail::is_word_byte(text[end]))) ++end;
  const auto line = static_cast<std::size_t>(std::max(place.line, 1) - 1);
  return {{line, position_of(text, start).character},
          {line, position_of(text, std::max(end, start + 1)).character}};
}

std::string path_of(std::string_view uri) {
  constexpr std::string_view kScheme = "file:";
  if (!uri.starts_with("file:/")) return std::string(uri);
  const std::size_t host = kScheme.size() + (uri.starts_with("file://") ? 2 : 0);
  std::string path;
  for (std::size_t at = uri.find('/', host); at < uri.size(); ++at) {
    const std::string_view digits = uri.substr(at + 1, 2);
    const std::optional<unsigned> code = number_in<unsigned>(digits, 16);
    const bool is_escape = uri[at] == '%' && digits.size() == 2 && code;
    path += is_escape ? static_cast<char>(*code) : uri[at];
    at += is_escape ? 2 : 0;
  }
  // The slash before a drive of Windows, as in `file:///c:/rules`, is no part of the path.
  const bool has_drive = !path.empty() && std::filesystem::path(path.substr(1)).has_root_name();
  return path.substr(has_drive ? 1 : 0);
}

std::string uri_of(std::string_view path) {
  const std::filesystem::path file = path_named(path);
  std::string uri = file.has_root_name() ? "file:///" : "file://";
  for (const char byte : file.generic_string()) {
    const auto code = static_cast<unsigned char>(byte);
    const bool is_plain =
        std::isalnum(code) != 0 || std::string_view("/-._~").find(byte) != std::string_view::npos;
    uri += is_plain ? std::string(1, byte) : fmt::format("%{:02X}", code);
  }
  return uri;
}

}  // namespace dimly::lsp
