#include "interpreter/platform/descriptor.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include "interpreter/platform/files.hpp"

namespace dimly::detail {

Descriptor::Descriptor(const std::filesystem::path& path, int flags) {
  const std::optional<int> stream = stream_named(path);
  fd_ =
      stream ? ::fcntl(*stream, F_DUPFD_CLOEXEC, 0) : ::open(path.c_str(), flags | O_CLOEXEC, 0666);
}

bool Descriptor::close() { return fd_ < 0 || ::close(std::exchange(fd_, -1)) == 0; }

bool Descriptor::write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = ::write(fd_, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) bytes.remove_prefix(static_cast<std::size_t>(count));
  }
  return true;
}

bool Descriptor::read_at(std::size_t offset, std::span<char> room) const {
  for (std::size_t done = 0; done < room.size();) {
    errno = 0;
    const ssize_t count =
        ::pread(fd_, room.data() + done, room.size() - done, static_cast<off_t>(offset + done));
    if (count <= 0 && errno != EINTR) return false;
    if (count > 0) done += static_cast<std::size_t>(count);
  }
  return true;
}

Error file_failure(std::string_view verb, const std::filesystem::path& path,
                   std::error_code cause) {
  return {Error::Kind::Unreadable,
          fmt::format("cannot {} '{}': {}", verb, path.string(), cause.message())};
}

}  // namespace dimly::detail
