#include "interpreter/platform/files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <set>

#include "interpreter/platform/process.hpp"
#include "interpreter/platform/system.hpp"
#include "interpreter/support/text.hpp"

namespace dimly {
namespace {

namespace fs = std::filesystem;
using detail::Descriptor;
using detail::file_failure;
using detail::FileAccess;

Result<Paths> files_at(const fs::path& path, std::initializer_list<FileKind> kinds) {
  std::error_code cause;
  const fs::file_status status = fs::status(path, cause);
  if (cause) return file_failure("read", path, cause);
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
  if (cause) return file_failure("read all of", path, cause);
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

/// Hugging Face's cache, like other stores, keeps each content once in a folder `blobs`, and makes
/// every file that has it a link to there.
bool is_shared_blob(const fs::path& link, const fs::path& target) {
  const fs::path folders = link.parent_path().lexically_normal();
  return link != target && std::ranges::count(target.lexically_normal().parent_path(), "blobs") >
                               std::ranges::count(folders, "blobs");
}

void discard(const fs::path& draft) {
  std::error_code ignored;
  fs::remove(draft, ignored);
}

fs::path draft_beside(const fs::path& path) {
  static std::atomic<unsigned> serial = 0;
  fs::path draft =
      path.parent_path() / fmt::format(".dimly-{}-{}.tmp", detail::process_number(), serial++);
  discard(draft);
  return draft;
}

/// Nothing more is written after a failure. Errors name `path`.
std::optional<Error> fill(const Descriptor& file, const fs::path& path, const Producer& produce) {
  std::optional<Error> failure;
  const std::optional<Error> refusal = produce([&](std::string_view bytes) {
    if (!failure && !file.write(bytes)) failure = file_failure("write", path);
  });
  return refusal ? refusal : failure;
}

/// Writes a new file beside `target`, and renames it once it is on the disk.
std::optional<Error> replace(const fs::path& path, const fs::path& target, const Producer& produce,
                             bool inherits) {
  const fs::path draft = draft_beside(target);
  Descriptor file(draft, FileAccess::Create);
  if (!file) return file_failure("write", path);
  if (inherits) detail::inherit_permissions(file, target);
  std::optional<Error> error = fill(file, path, produce);
  if (!error && (!file.sync() || !file.close() || !detail::move_over(draft, target, inherits))) {
    error = file_failure("write", path);
  }
  if (error) discard(draft);
  return error;
}

/// Points a link at a blob of its own, beside the one that it shares.
std::optional<Error> fork_blob(const fs::path& link, const fs::path& blob,
                               const Producer& produce) {
  std::error_code cause;
  const fs::path folder = fs::canonical(fs::absolute(link, cause).parent_path(), cause);
  const std::string name = fmt::format("dimly-{:x}", fs::hash_value(folder / link.filename()));
  const fs::path own = fs::canonical(blob, cause).replace_filename(name);
  if (std::optional<Error> error = replace(link, own, produce, false)) return error;
  const fs::path draft = draft_beside(link);
  fs::create_symlink(own.lexically_relative(folder), draft, cause);
  if (!cause) fs::rename(draft, link, cause);
  return cause ? std::optional(file_failure("write", link, cause)) : std::nullopt;
}

std::optional<Error> write_device(const fs::path& path, const Producer& produce) {
  Descriptor device(path, FileAccess::Write);
  if (!device) return file_failure("write", path);
  if (std::optional<Error> error = fill(device, path, produce)) return error;
  return device.close() ? std::nullopt : std::optional(file_failure("write", path));
}

}  // namespace

std::string path_text(const fs::path& path) {
  const std::u8string text = path.u8string();
  return {text.begin(), text.end()};
}

fs::path path_named(std::string_view text) {
  if (std::is_same_v<fs::path::value_type, char>) return text;
  // Where names are UTF-16, bytes that are not UTF-8 name no file, and would make `path` throw.
  std::u8string valid;
  while (!text.empty()) {
    const grammar::Character next = grammar::first_character(text);
    const std::string_view bytes = next.valid ? text.substr(0, next.size) : "?";
    valid.append(bytes.begin(), bytes.end());
    text.remove_prefix(next.size);
  }
  return valid;
}

Error detail::file_failure(std::string_view verb, const fs::path& path, std::error_code cause) {
  return {Error::Kind::Unreadable,
          fmt::format("cannot {} '{}': {}", verb, path_text(path), cause.message())};
}

Result<std::string> read_bytes(const fs::path& path, std::size_t limit,
                               std::string_view limit_name) {
  const auto too_large = [&] {
    return Error{Error::Kind::Limit, fmt::format("'{}' has more than {} bytes (limit: {})",
                                                 path_text(path), limit, limit_name)};
  };
  const Descriptor file(path, FileAccess::Read);
  if (!file) return file_failure("read", path);
  const detail::Stamp stamp = detail::stamp_of(file);
  if (!stamp) return file_failure("read", path);
  const auto size = static_cast<std::size_t>(stamp.size);
  if (size > limit) return too_large();
  std::string bytes;
  bytes.reserve(size);
  std::array<char, 16384> block;
  while (const std::optional<std::size_t> count = file.read(block)) {
    if (*count == 0) return bytes;
    bytes.append(block.data(), *count);
    if (bytes.size() > limit) return too_large();
  }
  return file_failure("read", path);
}

Result<std::string> read_text_file(const fs::path& path, const Limits& limits) {
  Result<std::string> bytes = read_bytes(path, limits.text_bytes, "text_bytes");
  if (!bytes) return bytes;
  return grammar::decode_text(*std::move(bytes));
}

FileKind kind_of_file(const fs::path& path) {
  std::string extension = path_text(path.extension());
  for (char& letter : extension) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  if (extension == ".shape") return FileKind::Rules;
  if (extension == ".infer") return FileKind::Cases;
  const bool is_saved_model =
      path.stem() == "saved_model" && (extension == ".pb" || extension == ".pbtxt");
  return extension == ".onnx" || extension == ".pt2" || is_saved_model ? FileKind::Model
                                                                       : FileKind::Other;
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

std::optional<int> stream_named(const fs::path& path) {
  const std::string name = path_text(path);
  if (name == "/dev/stdin") return kStandardInput;
  if (name == "/dev/stdout") return kStandardOutput;
  if (name == "/dev/stderr") return kStandardError;
  for (const std::string_view folder : {"/dev/fd/", "/proc/self/fd/"}) {
    if (name.starts_with(folder)) return number_in<int>(name.substr(folder.size()));
  }
  return std::nullopt;
}

Result<std::string> read_part(const fs::path& path, std::size_t offset, std::size_t size) {
  const Descriptor file(path, FileAccess::Peek);
  std::string bytes(size, '\0');
  if (file && file.read_at(offset, bytes)) return bytes;
  if (errno != 0) return file_failure("read", path);
  return Error{Error::Kind::Unreadable, fmt::format("'{}' is too short", path_text(path))};
}

std::optional<Error> write_file(const fs::path& path, std::string_view bytes) {
  return write_stream(path, [&](const Sink& sink) { return sink(bytes), std::optional<Error>(); });
}

std::optional<Error> write_stream(const fs::path& path, const Producer& produce, SharedBlob blob) {
  if (stream_named(path)) return write_device(path, produce);
  const fs::path target = follow_links(path);
  const detail::Stamp old = detail::stamp_of(path);
  if (!old) {
    return errno == ENOENT ? replace(path, target, produce, false) : file_failure("write", path);
  }
  if (!old.is_regular) return write_device(path, produce);
  if (is_shared_blob(path, target)) {
    return blob == SharedBlob::Fork ? fork_blob(path, target, produce)
                                    : replace(path, path, produce, false);
  }
  if (!detail::is_writable(path)) return file_failure("write", path);
  return replace(path, target, produce, true);
}

std::optional<Error> rewrite_text_file(const fs::path& path, std::string_view text) {
  const Result<std::string> old = read_bytes(path, Limits().text_bytes, "text_bytes");
  return old ? write_file(path, grammar::encode_like(*old, text)) : old.error();
}

}  // namespace dimly
