// Finding, reading and safely writing files.
#pragma once

#include <cstdint>
#include <dimly/error.hpp>
#include <dimly/limits.hpp>
#include <filesystem>
#include <span>
#include <string_view>
#include <vector>

namespace dimly {

using Paths = std::vector<std::filesystem::path>;

enum class FileKind : std::uint8_t { Other, Rules, Cases, Model };

/// By its extension, in either case: `.shape`, `.infer` or `.onnx`.
FileKind kind_of_file(const std::filesystem::path& path);

/// The files among `paths`, and their folders' files of these kinds, at any depth, sorted and each
/// once. Hidden files and folders are left out. What cannot be read goes to `errors`.
Paths find_files(const Paths& paths, std::initializer_list<FileKind> kinds,
                 std::vector<Error>& errors);

/// A file's bytes as they are. `limit_name` names `limit` in the error for a larger file.
Result<std::string> read_bytes(const std::filesystem::path& path, std::size_t limit,
                               std::string_view limit_name);

/// A text file as UTF-8 with `\n` line ends, whatever its line ends and byte order mark were.
Result<std::string> read_text_file(const std::filesystem::path& path, const Limits& limits = {});

/// Replaces a file, or leaves it whole: a full disk or a killed process never damages it. Its
/// permissions and symbolic links to it stay. A device or a pipe is simply written to.
[[nodiscard]] std::optional<Error> write_file(const std::filesystem::path& path,
                                              std::string_view bytes);

/// `write_file` for bytes that lie in several places.
[[nodiscard]] std::optional<Error> write_pieces(const std::filesystem::path& path,
                                                std::span<const std::string_view> pieces);

/// `write_file` for what `read_text_file` gave, in the old file's encoding and line ends.
[[nodiscard]] std::optional<Error> rewrite_text_file(const std::filesystem::path& path,
                                                     std::string_view text);

}  // namespace dimly
