// What the rest of this folder asks of the operating system. posix.cpp and windows.cpp each define
// all of it, and all of process.hpp. Whatever fails leaves its cause in `errno`.
#pragma once

#include <cerrno>
#include <chrono>
#include <cstdint>
#include <dimly/error.hpp>
#include <filesystem>
#include <optional>
#include <span>
#include <string_view>
#include <utility>

namespace dimly::detail {

enum class FileAccess : std::uint8_t {
  Read,
  Peek,    ///< Reads, but never waits for the writer of a named pipe.
  Write,   ///< To what exists already.
  Create,  ///< Fails if the file exists.
};

/// An open file. Others may still change, rename and delete it.
class Descriptor {
 public:
  Descriptor() = default;
  /// A path such as `/dev/stdout` gives the stream that is already open, at its position.
  Descriptor(const std::filesystem::path& path, FileAccess access);
  Descriptor(Descriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Descriptor() { close(); }

  explicit operator bool() const { return fd_ >= 0; }
  int get() const { return fd_; }
  bool close();

  /// The number of bytes that it put into `room`, which is 0 at the end.
  std::optional<std::size_t> read(std::span<char> room) const;
  /// Fills all of `room`. If the file ends first, `errno` is 0.
  bool read_at(std::size_t offset, std::span<char> room) const;
  bool write(std::string_view bytes) const;
  /// Returns once all that was written is on the disk.
  bool sync() const;

 private:
  int fd_ = -1;
};

/// What the system tells of a version of a file without reading it.
struct Stamp {
  std::uint64_t device = 0;
  std::uint64_t inode = 0;
  /// Negative if the system told nothing, and 0 for what is no regular file.
  std::int64_t size = -1;
  bool is_regular = false;
  std::chrono::nanoseconds modified = {};
  /// Unlike `modified`, no program can set it back.
  std::chrono::nanoseconds changed = {};

  explicit operator bool() const { return size >= 0; }
  bool operator==(const Stamp&) const = default;
};

Stamp stamp_of(const Descriptor& file);
Stamp stamp_of(const std::filesystem::path& path);

/// The time by the clock that stamps files, where that ticks too slowly to tell two writes apart.
std::optional<std::chrono::nanoseconds> coarse_file_time();

bool is_writable(const std::filesystem::path& path);

/// Together these let a draft succeed an old file with its owner and permissions. POSIX wants them
/// set before the draft is written, and Windows carries them over as it replaces the file.
void inherit_permissions(const Descriptor& draft, const std::filesystem::path& old);
bool move_over(const std::filesystem::path& draft, const std::filesystem::path& target,
               bool inherits);

unsigned process_number();

/// Zeros that take memory only where they are written.
class SparseMemory {
 public:
  explicit SparseMemory(std::size_t size);
  SparseMemory(const SparseMemory&) = delete;
  SparseMemory& operator=(const SparseMemory&) = delete;
  ~SparseMemory();

  char* data() const { return static_cast<char*>(start_); }
  std::size_t size() const { return size_; }

 private:
  std::size_t size_;
  void* start_;
};

/// "cannot read 'x': No such file or directory".
Error file_failure(std::string_view verb, const std::filesystem::path& path,
                   std::error_code cause = {errno, std::generic_category()});

}  // namespace dimly::detail
