// Files and text, for programs that read and show what users wrote.
#pragma once

#include <dimly/error.hpp>
#include <dimly/limits.hpp>
#include <filesystem>
#include <span>
#include <string_view>
#include <vector>

namespace dimly {

/// A text file as UTF-8 with `\n` line ends, whatever its line ends and byte order mark were.
DIMLY_API Result<std::string> read_text_file(const std::filesystem::path& path,
                                             const Limits& limits = {});

/// A file itself, or a folder's files with one of these extensions (".shape"), at any depth and
/// sorted. Hidden files and folders are left out.
DIMLY_API Result<std::vector<std::filesystem::path>> find_files(
    const std::filesystem::path& path, std::span<const std::string_view> extensions);

/// The same for several paths, with each file once. What cannot be read goes to `errors`.
DIMLY_API std::vector<std::filesystem::path> find_files(
    std::span<const std::filesystem::path> paths, std::span<const std::string_view> extensions,
    std::vector<Error>& errors);

/// Replaces a file, or leaves it whole: a full disk or a killed process never damages it. Its
/// permissions and links to it stay. A device or a pipe is simply written to.
[[nodiscard]] DIMLY_API std::optional<Error> write_file(const std::filesystem::path& path,
                                                        std::string_view bytes);

/// `write_file` for what `read_text_file` gave, in the old file's encoding and line ends.
[[nodiscard]] DIMLY_API std::optional<Error> rewrite_text_file(const std::filesystem::path& path,
                                                               std::string_view text);

/// One line that is safe on a terminal: control characters and invalid UTF-8 become escapes.
DIMLY_API std::string printable(std::string_view text);

/// A JSON string with its quotes. Invalid UTF-8 becomes U+FFFD.
DIMLY_API std::string json_string(std::string_view text);

/// The library's version, such as "0.1.0".
DIMLY_API std::string_view version();

}  // namespace dimly
