// system.hpp, process.hpp and reals.hpp on Linux, macOS and their kin.
#ifndef _WIN32

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#ifdef __APPLE__
#include <xlocale.h>
#endif

#include <clocale>
#include <cmath>
#include <csignal>
#include <cstdlib>
#include <ctime>

#include "interpreter/platform/files.hpp"
#include "interpreter/platform/process.hpp"
#include "interpreter/platform/reals.hpp"
#include "interpreter/platform/system.hpp"

namespace dimly::detail {
namespace {

int flags_for(FileAccess access) {
  if (access == FileAccess::Read) return O_RDONLY;
  if (access == FileAccess::Peek) return O_RDONLY | O_NONBLOCK;
  return access == FileAccess::Write ? O_WRONLY : O_WRONLY | O_CREAT | O_EXCL;
}

std::optional<std::size_t> read_some(int descriptor, std::span<char> room) {
  ssize_t count = 0;
  while ((count = ::read(descriptor, room.data(), room.size())) < 0) {
    if (errno != EINTR) return std::nullopt;
  }
  return static_cast<std::size_t>(count);
}

std::chrono::nanoseconds since_epoch(const timespec& time) {
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

Stamp stamp_from(const struct stat& status) {
#ifdef __APPLE__
  const timespec modified = status.st_mtimespec, changed = status.st_ctimespec;
#else
  const timespec modified = status.st_mtim, changed = status.st_ctim;
#endif
  return {.device = static_cast<std::uint64_t>(status.st_dev),
          .inode = status.st_ino,
          .size = S_ISREG(status.st_mode) ? status.st_size : 0,
          .is_regular = S_ISREG(status.st_mode),
          .modified = since_epoch(modified),
          .changed = since_epoch(changed)};
}

/// macOS refuses to read or write 2 GiB at once.
constexpr std::size_t kLargestTransfer = std::size_t{1} << 30;

}  // namespace

Descriptor::Descriptor(const std::filesystem::path& path, FileAccess access) {
  const std::optional<int> stream = stream_named(path);
  fd_ = stream ? ::fcntl(*stream, F_DUPFD_CLOEXEC, 0)
               : ::open(path.c_str(), flags_for(access) | O_CLOEXEC, 0666);
}

bool Descriptor::close() { return fd_ < 0 || ::close(std::exchange(fd_, -1)) == 0; }

std::optional<std::size_t> Descriptor::read(std::span<char> room) const {
  return read_some(fd_, room);
}

bool Descriptor::read_at(std::size_t offset, std::span<char> room) const {
  for (std::size_t done = 0; done < room.size();) {
    errno = 0;
    const std::size_t wanted = std::min(room.size() - done, kLargestTransfer);
    const ssize_t count =
        ::pread(fd_, room.data() + done, wanted, static_cast<off_t>(offset + done));
    if (count <= 0 && errno != EINTR) return false;
    if (count > 0) done += static_cast<std::size_t>(count);
  }
  return true;
}

bool Descriptor::write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = ::write(fd_, bytes.data(), std::min(bytes.size(), kLargestTransfer));
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) bytes.remove_prefix(static_cast<std::size_t>(count));
  }
  return true;
}

bool Descriptor::sync() const { return ::fsync(fd_) == 0; }

Stamp stamp_of(const Descriptor& file) {
  struct stat status = {};
  return ::fstat(file.get(), &status) == 0 ? stamp_from(status) : Stamp();
}

Stamp stamp_of(const std::filesystem::path& path) {
  struct stat status = {};
  return ::stat(path.c_str(), &status) == 0 ? stamp_from(status) : Stamp();
}

std::optional<std::chrono::nanoseconds> coarse_file_time() {
#ifdef CLOCK_REALTIME_COARSE
  timespec now = {};
  ::clock_gettime(CLOCK_REALTIME_COARSE, &now);
  return since_epoch(now);
#else
  return std::nullopt;
#endif
}

bool is_writable(const std::filesystem::path& path) { return ::access(path.c_str(), W_OK) == 0; }

void inherit_permissions(const Descriptor& draft, const std::filesystem::path& old) {
  struct stat status = {};
  if (::stat(old.c_str(), &status) != 0) return;
  // Only root may give a file away, and some file systems have no modes: neither is fatal.
  std::ignore = ::fchown(draft.get(), status.st_uid, status.st_gid);
  std::ignore = ::fchmod(draft.get(), status.st_mode & 07777U);
}

bool move_over(const std::filesystem::path& draft, const std::filesystem::path& target,
               bool /*inherits*/) {
  return ::rename(draft.c_str(), target.c_str()) == 0;
}

unsigned process_number() { return static_cast<unsigned>(::getpid()); }

SparseMemory::SparseMemory(std::size_t size)
    : size_(size),
      start_(::mmap(nullptr, size, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)) {
  if (start_ == MAP_FAILED) throw std::bad_alloc();
#ifdef MADV_NOHUGEPAGE
  // Each weight's header would otherwise cost 2 MiB.
  ::madvise(start_, size, MADV_NOHUGEPAGE);
#endif
}

SparseMemory::~SparseMemory() { ::munmap(start_, size_); }

}  // namespace dimly::detail

namespace dimly {

void prepare_process() {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
}

bool is_terminal(std::FILE* stream) { return ::isatty(fileno(stream)) != 0; }

std::size_t read_input(std::span<char> room) {
  return detail::read_some(kStandardInput, room).value_or(0);
}

bool input_arrives(std::chrono::milliseconds patience) {
  pollfd input{kStandardInput, POLLIN, 0};
  return ::poll(&input, 1, static_cast<int>(patience.count())) > 0;
}

std::optional<double> real_in(std::string_view literal) {
  static const auto plain = ::newlocale(LC_ALL_MASK, "C", nullptr);
  const std::string text(literal);
  char* end = nullptr;
  errno = 0;
  const double real = ::strtod_l(text.c_str(), &end, plain);
  // The smallest numbers are called out of range too.
  const bool is_lost = errno == ERANGE && (real == 0 || std::isinf(real));
  return end == text.c_str() + text.size() && !is_lost ? std::optional(real) : std::nullopt;
}

std::string environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace dimly

#endif
