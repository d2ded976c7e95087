// The files of `stdlib/` and `ops/`, which the build embeds along with an index.
#pragma once

#include <span>
#include <string_view>

#include "grammar/rules.hpp"

namespace dimly::detail {

/// One name that a file declares. It holds no pointer, which the loader would have to adjust.
struct ShippedName {
  struct Part {
    std::uint32_t offset;
    std::uint32_t size;

    std::string_view of(std::string_view text) const { return text.substr(offset, size); }
  };

  grammar::Syntax kind;
  Part declaration;
  /// Empty for `use` and `ignore`.
  Part name;
  /// For `pack`, this is 1 if it is `unchecked`.
  std::uint32_t head;
  std::int64_t version;
};

struct ShippedFile {
  std::string_view path;
  std::string_view text;
  /// In the order of the text.
  std::span<const ShippedName> index;
};

std::span<const ShippedFile> shipped_files();

}  // namespace dimly::detail
