// An open file, for the rest of this folder.
#pragma once

#include <cerrno>
#include <dimly/error.hpp>
#include <filesystem>
#include <span>
#include <string_view>

namespace dimly::detail {

/// Whatever fails leaves its cause in `errno`.
class Descriptor {
 public:
  Descriptor() = default;
  /// A path such as `/dev/stdout` gives the stream that is already open, at its position.
  Descriptor(const std::filesystem::path& path, int flags);
  Descriptor(Descriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Descriptor() { close(); }

  explicit operator bool() const { return fd_ >= 0; }
  int get() const { return fd_; }
  bool close();

  bool write(std::string_view bytes) const;
  /// Fills all of `room`. If the file ends first, `errno` is 0.
  bool read_at(std::size_t offset, std::span<char> room) const;

 private:
  int fd_ = -1;
};

/// "cannot read 'x': No such file or directory".
Error file_failure(std::string_view verb, const std::filesystem::path& path,
                   std::error_code cause = {errno, std::generic_category()});

}  // namespace dimly::detail
