// The standard streams and the environment of a program.
#pragma once

#include <chrono>
#include <cstdio>
#include <filesystem>
#include <span>
#include <string>

namespace dimly {

/// The numbers of the standard streams, as `stream_named` gives them.
constexpr int kStandardInput = 0, kStandardOutput = 1, kStandardError = 2;

/// What parts the paths in a variable such as `PATH`.
constexpr char kPathListSeparator = std::filesystem::path::preferred_separator == '/' ? ':' : ';';

/// For a program's `main`. From then on the streams carry bytes as they are, and a closed pipe or a
/// limit on a file's size is an error of the write, so that files still get finished.
void prepare_process();

bool is_terminal(std::FILE* stream);

/// Waits for bytes on standard input, and tells how many it put into `room`: none at the end.
std::size_t read_input(std::span<char> room);

/// Whether `read_input` would return, now or within this time.
bool input_arrives(std::chrono::milliseconds patience);

/// As UTF-8. It is empty if the variable is not set.
std::string environment_variable(const char* name);

}  // namespace dimly
