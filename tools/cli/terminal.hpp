// What the commands print with, and how they end.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "interpreter/support/text.hpp"

namespace dimly::cli {

/// Of several outcomes, the largest counts.
enum class Exit : std::uint8_t {
  Success,
  Failure,  ///< Inputs were rejected, or cases failed.
  Trouble,  ///< Bad usage, or an unreadable or malformed file.
};

enum class Style : std::uint8_t { Bold = 1, Faint = 2, Red = 31, Green = 32, Yellow = 33 };

/// The text in this style, if standard output is a terminal that wants colour.
std::string paint(Style style, std::string_view text);

/// Writes to standard output. Users' text must have gone through `printable` or `json_string`.
void print(std::string_view text);
void print_line(std::string_view text);

/// The file that an option names for writing, where `-` is standard output. If it is that, all
/// that is printed from then on goes to standard error.
std::string claim_output(const std::string& file);
bool is_standard_output(const std::string& file);
/// Whether two such options are both given and name one file, which need not exist yet.
bool is_same_output(const std::string& a, const std::string& b);

/// Writes a line to standard error.
void print_note(std::string_view text);

/// Writes errors to standard error, and gives the exit status that they call for.
Exit report(const Error& error);
Exit report(std::span<const Error> errors);
Exit report_usage(std::string message);
Exit exit_for(const Error& error);

/// Flushes standard output. A failure to write it is trouble, unless its reader has left.
Exit finish(Exit status);

/// "1 file", "2 files".
std::string counted(std::size_t count, std::string_view noun);

}  // namespace dimly::cli
