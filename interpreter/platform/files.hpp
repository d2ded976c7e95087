// Finding, reading and safely writing files.
#pragma once

#include <cstdint>
#include <dimly/error.hpp>
#include <dimly/limits.hpp>
#include <filesystem>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

namespace dimly {

using Paths = std::vector<std::filesystem::path>;

/// Between a path and UTF-8 text. On Windows, a path's own conversions use the program's code page.
std::string path_text(const std::filesystem::path& path);
std::filesystem::path path_named(std::string_view text);

enum class FileKind : std::uint8_t { Other, Rules, Cases, Model };

/// By its extension, in either case: `.shape`, `.infer`, `.onnx` or `.pt2`. A `saved_model.pb` is a
/// model too, but not any `.pb`, which may be the test data beside one.
FileKind kind_of_file(const std::filesystem::path& path);

/// The files among `paths`, and their folders' files of these kinds, at any depth, sorted and each
/// once. Hidden files and folders are left out. What cannot be read goes to `errors`.
Paths find_files(const Paths& paths, std::initializer_list<FileKind> kinds,
                 std::vector<Error>& errors);

/// A file's bytes as they are. `limit_name` names `limit` in the error for a larger file.
Result<std::string> read_bytes(const std::filesystem::path& path, std::size_t limit,
                               std::string_view limit_name);

/// Just these bytes of a file.
Result<std::string> read_part(const std::filesystem::path& path, std::size_t offset,
                              std::size_t size);

/// The open stream that a path such as `/dev/stdout` or `/dev/fd/3` stands for. The functions here
/// use it as it is, so what they write to a redirected stream comes after what it has.
std::optional<int> stream_named(const std::filesystem::path& path);

/// A text file as UTF-8 with `\n` line ends, whatever its line ends and byte order mark were.
Result<std::string> read_text_file(const std::filesystem::path& path, const Limits& limits = {});

/// Replaces a file, or leaves it whole: a full disk or a killed process never damages it. Its
/// permissions and symbolic links to it stay. A device or a pipe is simply written to.
[[nodiscard]] std::optional<Error> write_file(const std::filesystem::path& path,
                                              std::string_view bytes);

using Sink = std::function<void(std::string_view)>;
/// Gives all of a file's bytes to the sink, or an error.
using Producer = std::function<std::optional<Error>(const Sink&)>;

/// What becomes of a link into a cache, whose target other links share and is never written.
enum class SharedBlob : std::uint8_t {
  Unlink,  ///< A plain file takes its place.
  Fork,    ///< It is pointed at a new file in the cache, for contents that must lie there.
};

/// `write_file` for bytes that come in parts.
[[nodiscard]] std::optional<Error> write_stream(const std::filesystem::path& path,
                                                const Producer& produce,
                                                SharedBlob blob = SharedBlob::Unlink);

/// `write_file` for what `read_text_file` gave, in the old file's encoding and line ends.
[[nodiscard]] std::optional<Error> rewrite_text_file(const std::filesystem::path& path,
                                                     std::string_view text);

}  // namespace dimly
