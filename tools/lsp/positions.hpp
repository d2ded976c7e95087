// The protocol's ways to name files and places.
#pragma once

#include <dimly/error.hpp>
#include <string>
#include <string_view>

namespace dimly::lsp {

/// Both count from 0, `character` in UTF-16 units.
struct Position {
  std::size_t line = 0;
  std::size_t character = 0;
};

struct Range {
  Position start;
  Position end;
};

/// A position beyond its line or the text stands for the end of it.
std::size_t offset_of(std::string_view text, Position position);
Position position_of(std::string_view text, std::size_t offset);

/// The word at a place, or else one character; or all the rest of its line.
Range range_of(const Place& place, bool to_line_end = false);

/// The path of `file:/path`, `file:///path` or `file://host/path`. Any other stands for itself.
std::string path_of(std::string_view uri);
std::string uri_of(std::string_view path);

}  // namespace dimly::lsp
