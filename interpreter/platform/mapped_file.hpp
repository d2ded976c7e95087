#pragma once

#include <dimly/error.hpp>
#include <filesystem>
#include <memory>
#include <string_view>

namespace dimly::detail {

/// A regular file's bytes, of which only the pages that are looked at are ever loaded.
class MappedFile {
 public:
  MappedFile() = default;
  /// Empty for an empty file, or for one that cannot be mapped and must be read, such as a pipe.
  static MappedFile open(const std::filesystem::path& path);

  std::string_view bytes() const { return {start_.get(), start_ ? start_.get_deleter().size : 0}; }

 private:
  struct Unmap {
    std::size_t size;
    void operator()(char* start) const;
  };
  std::unique_ptr<char, Unmap> start_;
};

}  // namespace dimly::detail
