#include "interpreter/platform/mapped_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

namespace dimly::detail {

MappedFile MappedFile::open(const std::filesystem::path& path) {
  MappedFile file;
  // Opening a named pipe would wait for a writer, and closing it would hang up on one.
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return file;
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) return file;
  struct stat status = {};
  if (::fstat(descriptor, &status) == 0 && status.st_size > 0) {
    const auto size = static_cast<std::size_t>(status.st_size);
    void* start = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (start != MAP_FAILED) file.start_ = {static_cast<char*>(start), Unmap{size}};
  }
  ::close(descriptor);
  return file;
}

void MappedFile::Unmap::operator()(char* start) const { ::munmap(start, size); }

}  // namespace dimly::detail
