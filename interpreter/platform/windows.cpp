// system.hpp, process.hpp and reals.hpp on Windows. The macros of <windows.h> take many common
// names, so this file is never compiled in one unit with others.
#ifdef _WIN32

#define WIN32_LEAN_AND_MEAN
#ifndef NOMINMAX
#define NOMINMAX
#endif
#include <fcntl.h>
#include <io.h>
#include <windows.h>

#include <algorithm>
#include <cstdlib>
#include <thread>

#include "interpreter/platform/files.hpp"
#include "interpreter/platform/process.hpp"
#include "interpreter/platform/reals.hpp"
#include "interpreter/platform/system.hpp"
#include "interpreter/support/text.hpp"

namespace dimly::detail {
namespace {

namespace fs = std::filesystem;

HANDLE handle_of(int descriptor) {
  return descriptor < 0 ? INVALID_HANDLE_VALUE
                        : reinterpret_cast<HANDLE>(::_get_osfhandle(descriptor));
}

/// Takes what a call of Windows returned, and leaves the cause of a failure in `errno`.
bool succeeded(BOOL result) {
  if (result != 0) return true;
  const std::error_condition cause =
      std::system_category().default_error_condition(static_cast<int>(::GetLastError()));
  errno = cause.category() == std::generic_category() ? cause.value() : EIO;
  return false;
}

/// Shares the file in every way, as POSIX does. Only the flag lets a folder be opened.
HANDLE open_handle(const fs::path& path, DWORD rights, DWORD disposition, DWORD flags = 0) {
  constexpr DWORD kShared = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;
  HANDLE file = ::CreateFileW(path.c_str(), rights, kShared, nullptr, disposition, flags, nullptr);
  return succeeded(file != INVALID_HANDLE_VALUE) ? file : nullptr;
}

HANDLE duplicate(int stream) {
  // The C runtime ends a program that asks for a descriptor that is not open.
  errno = EBADF;
  if (stream < kStandardInput || stream > kStandardError) return nullptr;
  HANDLE self = ::GetCurrentProcess(), copy = nullptr;
  succeeded(
      ::DuplicateHandle(self, handle_of(stream), self, &copy, 0, FALSE, DUPLICATE_SAME_ACCESS));
  return copy;
}

DWORD transfer_size(std::size_t size) {
  return static_cast<DWORD>(std::min(size, std::size_t{1} << 30));
}

std::optional<std::size_t> read_some(HANDLE file, std::span<char> room, OVERLAPPED* at = nullptr) {
  DWORD count = 0;
  const bool is_read = ::ReadFile(file, room.data(), transfer_size(room.size()), &count, at) != 0 ||
                       ::GetLastError() == ERROR_BROKEN_PIPE ||
                       ::GetLastError() == ERROR_HANDLE_EOF;
  return succeeded(is_read) ? std::optional<std::size_t>(count) : std::nullopt;
}

std::uint64_t joined(DWORD high, DWORD low) { return std::uint64_t{high} << 32U | low; }

/// Windows counts tenths of microseconds since 1601, which nanoseconds cannot hold.
std::chrono::nanoseconds since_epoch(std::uint64_t ticks) {
  constexpr std::uint64_t kTicksTo1970 = 116'444'736'000'000'000;
  return std::chrono::nanoseconds(static_cast<std::int64_t>((ticks - kTicksTo1970) * 100));
}

Stamp stamp_from(HANDLE file) {
  if (file == INVALID_HANDLE_VALUE) return {};
  if (::GetFileType(file) != FILE_TYPE_DISK) return {.size = 0};
  BY_HANDLE_FILE_INFORMATION status = {};
  FILE_BASIC_INFO times = {};
  if (!succeeded(::GetFileInformationByHandle(file, &status)) ||
      !succeeded(::GetFileInformationByHandleEx(file, FileBasicInfo, &times, sizeof(times)))) {
    return {};
  }
  return {.device = status.dwVolumeSerialNumber,
          .inode = joined(status.nFileIndexHigh, status.nFileIndexLow),
          .size = static_cast<std::int64_t>(joined(status.nFileSizeHigh, status.nFileSizeLow)),
          .is_regular = (status.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) == 0,
          .modified = since_epoch(static_cast<std::uint64_t>(times.LastWriteTime.QuadPart)),
          .changed = since_epoch(static_cast<std::uint64_t>(times.ChangeTime.QuadPart))};
}

}  // namespace

Descriptor::Descriptor(const fs::path& path, FileAccess access) {
  const bool writes = access == FileAccess::Write || access == FileAccess::Create;
  const std::optional<int> stream = stream_named(path);
  HANDLE file = stream ? duplicate(*stream)
                       : open_handle(path, writes ? GENERIC_WRITE : GENERIC_READ,
                                     access == FileAccess::Create ? CREATE_NEW : OPEN_EXISTING);
  if (file == nullptr) return;
  fd_ = ::_open_osfhandle(reinterpret_cast<std::intptr_t>(file), _O_NOINHERIT);
  if (fd_ < 0) ::CloseHandle(file);
}

bool Descriptor::close() { return fd_ < 0 || ::_close(std::exchange(fd_, -1)) == 0; }

std::optional<std::size_t> Descriptor::read(std::span<char> room) const {
  return read_some(handle_of(fd_), room);
}

bool Descriptor::read_at(std::size_t offset, std::span<char> room) const {
  while (!room.empty()) {
    OVERLAPPED at = {};
    at.Offset = static_cast<DWORD>(offset);
    at.OffsetHigh = static_cast<DWORD>(std::uint64_t{offset} >> 32U);
    errno = 0;
    const std::size_t count = read_some(handle_of(fd_), room, &at).value_or(0);
    if (count == 0) return false;
    room = room.subspan(count);
    offset += count;
  }
  return true;
}

bool Descriptor::write(std::string_view bytes) const {
  for (DWORD count = 0; !bytes.empty(); bytes.remove_prefix(count)) {
    const DWORD size = transfer_size(bytes.size());
    if (!succeeded(::WriteFile(handle_of(fd_), bytes.data(), size, &count, nullptr))) return false;
  }
  return true;
}

bool Descriptor::sync() const { return succeeded(::FlushFileBuffers(handle_of(fd_))); }

Stamp stamp_of(const Descriptor& file) { return stamp_from(handle_of(file.get())); }

Stamp stamp_of(const fs::path& path) {
  HANDLE file = open_handle(path, FILE_READ_ATTRIBUTES, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS);
  if (file == nullptr) return {};
  const Stamp stamp = stamp_from(file);
  ::CloseHandle(file);
  return stamp;
}

std::optional<std::chrono::nanoseconds> coarse_file_time() {
  FILETIME now = {};
  ::GetSystemTimeAsFileTime(&now);
  return since_epoch(joined(now.dwHighDateTime, now.dwLowDateTime));
}

bool is_writable(const fs::path& path) {
  return static_cast<bool>(Descriptor(path, FileAccess::Write));
}

void inherit_permissions(const Descriptor& /*draft*/, const fs::path& /*old*/) {}

bool move_over(const fs::path& draft, const fs::path& target, bool inherits) {
  // Only the first of these replaces a file that is open, as a model is while it is annotated.
  // In Wine, it needs a backslash before the file's name, which an absolute path has.
  std::error_code ignored;
  return (inherits && ::ReplaceFileW(fs::absolute(target, ignored).c_str(), draft.c_str(), nullptr,
                                     REPLACEFILE_IGNORE_MERGE_ERRORS, nullptr, nullptr) != 0) ||
         succeeded(::MoveFileExW(draft.c_str(), target.c_str(), MOVEFILE_REPLACE_EXISTING));
}

unsigned process_number() { return ::GetCurrentProcessId(); }

SparseMemory::SparseMemory(std::size_t size)
    : size_(size), start_(::VirtualAlloc(nullptr, size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE)) {
  if (start_ == nullptr) throw std::bad_alloc();
}

SparseMemory::~SparseMemory() { ::VirtualFree(start_, 0, MEM_RELEASE); }

}  // namespace dimly::detail

namespace dimly {

void prepare_process() {
  for (std::FILE* stream : {stdin, stdout, stderr}) {
    if (::_fileno(stream) >= 0) ::_setmode(::_fileno(stream), _O_BINARY);
  }
  // The console outlives the program, and gets its own encoding back.
  static const UINT encoding = ::GetConsoleOutputCP();
  if (::SetConsoleOutputCP(CP_UTF8) != 0) std::atexit([] { ::SetConsoleOutputCP(encoding); });
}

/// A console counts only if it takes the escapes of a terminal, which it must be asked to.
bool is_terminal(std::FILE* stream) {
  HANDLE console = detail::handle_of(::_fileno(stream));
  DWORD mode = 0;
  return ::GetConsoleMode(console, &mode) != 0 &&
         ::SetConsoleMode(console, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING) != 0;
}

std::size_t read_input(std::span<char> room) {
  return detail::read_some(::GetStdHandle(STD_INPUT_HANDLE), room).value_or(0);
}

/// Nothing waits on a pipe with a time limit. Looking into it fails at its end and for a file, and
/// then a read returns at once.
bool input_arrives(std::chrono::milliseconds patience) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  HANDLE input = ::GetStdHandle(STD_INPUT_HANDLE);
  DWORD count = 0;
  while (::PeekNamedPipe(input, nullptr, 0, nullptr, &count, nullptr) != 0 && count == 0) {
    if (std::chrono::steady_clock::now() >= deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return true;
}

std::optional<double> real_in(std::string_view literal) { return number_in<double>(literal); }

std::string environment_variable(const char* name) {
  const wchar_t* value = ::_wgetenv(path_named(name).c_str());
  return value == nullptr ? "" : path_text(value);
}

}  // namespace dimly

#endif
