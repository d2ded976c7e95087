// Small jobs on text and files that several layers share.
#pragma once

#include <dimly/error.hpp>
#include <dimly/limits.hpp>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "grammar/source.hpp"

namespace dimly::detail {

/// Where `at` lies in the text of `file`.
Place place_of(std::string file, std::string_view text, const char* at);

/// A `Malformed` or `Limit` error for a parser's diagnostic.
Error error_of(const grammar::Diagnostic& mistake, std::string file, std::string_view text);

/// "; did you mean 'NEAREST'?", or nothing if no candidate is near.
std::string suggestion(std::string_view name, std::span<const std::string_view> candidates);

/// A user's text file, decoded by `grammar::decode_text`.
Result<std::string> read_text_file(const std::filesystem::path& path, const Limits& limits);

/// A file itself, or a folder's files with one of these extensions, at any depth and sorted.
Result<std::vector<std::filesystem::path>> find_files(const std::filesystem::path& path,
                                                      std::span<const std::string_view> extensions);

/// The text between the quotes of a string literal, with JSON's escapes undone.
Result<std::string> unescape(std::string_view body);

/// A string literal with JSON's escapes.
std::string quoted(std::string_view text);

/// The shortest text that reads back as this float, always with a point, an exponent, inf or nan.
std::string float_text(double value, bool single_precision = false);

}  // namespace dimly::detail
