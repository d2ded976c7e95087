#include "interpreter/platform/files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <set>

#include "interpreter/support/text.hpp"

namespace dimly {
namespace {

namespace fs = std::filesystem;
using Pieces = std::span<const std::string_view>;

class Descriptor {
 public:
  Descriptor(const fs::path& path, int flags)
      : fd_(::open(path.c_str(), flags | O_CLOEXEC, 0666)) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { close(); }

  explicit operator bool() const { return fd_ >= 0; }
  int get() const { return fd_; }
  bool close() { return fd_ < 0 || ::close(std::exchange(fd_, -1)) == 0; }

  bool write(std::string_view bytes) const {
    while (!bytes.empty()) {
      const ssize_t count = ::write(fd_, bytes.data(), bytes.size());
      if (count < 0 && errno != EINTR) return false;
      if (count > 0) bytes.remove_prefix(static_cast<std::size_t>(count));
    }
    return true;
  }

  bool write(Pieces pieces) const {
    return std::ranges::all_of(pieces, [&](std::string_view piece) { return write(piece); });
  }

 private:
  int fd_;
};

Error failure(std::string_view verb, const fs::path& path,
              std::error_code cause = {errno, std::generic_category()}) {
  return {Error::Kind::Unreadable,
          fmt::format("cannot {} '{}': {}", verb, path.string(), cause.message())};
}

Result<Paths> files_at(const fs::path& path, std::initializer_list<FileKind> kinds) {
  std::error_code cause;
  const fs::file_status status = fs::status(path, cause);
  if (cause) return failure("read", path, cause);
  if (!fs::is_directory(status)) return Paths{path};
  Paths found;
  fs::recursive_directory_iterator entry(path, cause);
  for (; !cause && entry != fs::end(entry); entry.increment(cause)) {
    std::error_code ignored;
    if (entry->path().filename().native().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if (std::ranges::count(kinds, kind_of_file(entry->path())) > 0 &&
               !entry->is_directory(ignored) && !entry->is_other(ignored)) {
      found.push_back(entry->path());
    }
  }
  if (cause) return failure("read all of", path, cause);
  std::ranges::sort(found);
  return found;
}

/// The file that a chain of links ends at, which need not exist.
fs::path follow_links(fs::path path) {
  constexpr int kLongestChain = 40;
  std::error_code ignored;
  for (int turn = 0; turn < kLongestChain && fs::is_symlink(path, ignored); ++turn) {
    path = path.parent_path() / fs::read_symlink(path, ignored);
  }
  return path;
}

/// Writes a new file beside the old one, and renames it once it is on the disk.
std::optional<Error> replace(const fs::path& path, Pieces bytes, const struct stat* old) {
  static std::atomic<unsigned> serial = 0;
  const fs::path target = follow_links(path);
  const fs::path draft = target.parent_path() / fmt::format(".dimly-{}-{}.tmp", getpid(), serial++);
  ::unlink(draft.c_str());
  Descriptor file(draft, O_WRONLY | O_CREAT | O_EXCL);
  if (!file) return failure("write", path);
  if (old != nullptr) {
    // Only root may give a file away, and some file systems have no modes: neither is fatal.
    std::ignore = ::fchown(file.get(), old->st_uid, old->st_gid);
    std::ignore = ::fchmod(file.get(), old->st_mode & 07777U);
  }
  if (file.write(bytes) && ::fsync(file.get()) == 0 && file.close() &&
      ::rename(draft.c_str(), target.c_str()) == 0) {
    return std::nullopt;
  }
  Error error = failure("write", path);
  ::unlink(draft.c_str());
  return error;
}

}  // namespace

Result<std::string> read_bytes(const fs::path& path, std::size_t limit,
                               std::string_view limit_name) {
  const auto too_large = [&] {
    return Error{Error::Kind::Limit, fmt::format("'{}' has more than {} bytes (limit: {})",
                                                 path.string(), limit, limit_name)};
  };
  const Descriptor file(path, O_RDONLY);
  struct stat status = {};
  if (!file || ::fstat(file.get(), &status) != 0) return failure("read", path);
  const auto size = S_ISREG(status.st_mode) ? static_cast<std::size_t>(status.st_size) : 0;
  if (size > limit) return too_large();
  std::string bytes;
  bytes.reserve(size);
  std::array<char, 16384> block;
  while (const ssize_t count = ::read(file.get(), block.data(), block.size())) {
    if (count < 0 && errno != EINTR) return failure("read", path);
    if (count > 0) bytes.append(block.data(), static_cast<std::size_t>(count));
    if (bytes.size() > limit) return too_large();
  }
  return bytes;
}

Result<std::string> read_text_file(const fs::path& path, const Limits& limits) {
  Result<std::string> bytes = read_bytes(path, limits.text_bytes, "text_bytes");
  if (!bytes) return bytes;
  return grammar::decode_text(*std::move(bytes));
}

FileKind kind_of_file(const fs::path& path) {
  std::string extension = path.extension();
  for (char& letter : extension) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  if (extension == ".shape") return FileKind::Rules;
  if (extension == ".infer") return FileKind::Cases;
  return extension == ".onnx" ? FileKind::Model : FileKind::Other;
}

Paths find_files(const Paths& paths, std::initializer_list<FileKind> kinds,
                 std::vector<Error>& errors) {
  Paths files;
  std::set<fs::path> seen;
  for (const fs::path& path : paths) {
    const Result<Paths> found = files_at(path, kinds);
    if (!found) errors.push_back(found.error());
    for (const fs::path& file : found ? *found : Paths()) {
      std::error_code cause;
      const fs::path real = fs::canonical(file, cause);
      if (cause || seen.insert(real).second) files.push_back(file);
    }
  }
  return files;
}

std::optional<Error> write_file(const fs::path& path, std::string_view bytes) {
  return write_pieces(path, {&bytes, 1});
}

std::optional<Error> write_pieces(const fs::path& path, Pieces pieces) {
  struct stat old = {};
  if (::stat(path.c_str(), &old) != 0) {
    return errno == ENOENT ? replace(path, pieces, nullptr) : failure("write", path);
  }
  if (::access(path.c_str(), W_OK) != 0) return failure("write", path);
  if (S_ISREG(old.st_mode)) return replace(path, pieces, &old);
  Descriptor device(path, O_WRONLY);
  if (device && device.write(pieces) && device.close()) return std::nullopt;
  return failure("write", path);
}

std::optional<Error> rewrite_text_file(const fs::path& path, std::string_view text) {
  const Result<std::string> old = read_bytes(path, Limits().text_bytes, "text_bytes");
  return old ? write_file(path, grammar::encode_like(*old, text)) : old.error();
}

}  // namespace dimly
