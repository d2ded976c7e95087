#pragma once

#include <span>
#include <string_view>

namespace dimly::detail {

struct ShippedFile {
  std::string_view path;
  std::string_view text;
};

/// The files of `stdlib/` and `ops/`, which the build embeds.
std::span<const ShippedFile> shipped_files();

}  // namespace dimly::detail
