#include "terminal.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "interpreter/platform/files.hpp"
#include "interpreter/platform/process.hpp"

namespace dimly::cli {
namespace {

/// Why standard output could not be written, if so.
int output_failure = 0;
/// Where `print` writes.
std::FILE* report_stream = stdout;

bool wants_colour(std::FILE* stream) {
  return is_terminal(stream) && environment_variable("NO_COLOR").empty() &&
         environment_variable("TERM") != "dumb";
}

std::string styled(Style style, std::string_view text) {
  return fmt::format("\x1b[{}m{}\x1b[0m", static_cast<int>(style), text);
}

void flush() {
  if (std::fflush(report_stream) != 0) output_failure = errno;
}

}  // namespace

std::string paint(Style style, std::string_view text) {
  static const bool colour = wants_colour(report_stream);
  return colour ? styled(style, text) : std::string(text);
}

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), report_stream) != text.size())
    output_failure = errno;
}

void print_line(std::string_view text) {
  print(text);
  print("\n");
}

bool is_standard_output(const std::string& file) {
  return file == "-" || stream_named(file) == kStandardOutput;
}

bool is_same_output(const std::string& a, const std::string& b) {
  if (a.empty() || b.empty()) return false;
  if (is_standard_output(a) && is_standard_output(b)) return true;
  std::error_code ignored;
  const auto resolved = [&](const std::string& file) {
    return weakly_canonical(absolute(path_named(file), ignored), ignored);
  };
  // Any number of writers may share a device, such as /dev/null.
  return resolved(a) == resolved(b) && !resolved(a).empty() && !is_other(resolved(a), ignored);
}

std::string claim_output(const std::string& file) {
  if (!is_standard_output(file)) return file;
  report_stream = stderr;
  return "/dev/stdout";
}

void print_note(std::string_view text) {
  flush();
  const std::string line = std::string(text) + '\n';
  std::fwrite(line.data(), 1, line.size(), stderr);
}

Exit exit_for(const Error& error) {
  return error.kind == Error::Kind::Rejected ? Exit::Failure : Exit::Trouble;
}

Exit report(const Error& error) {
  constexpr std::string_view kLabel = "error:";
  std::string text = error.to_string();
  if (wants_colour(stderr)) {
    text.replace(text.find(kLabel), kLabel.size(), styled(Style::Red, kLabel));
  }
  print_note(text);
  return exit_for(error);
}

Exit report(std::span<const Error> errors) {
  for (const Error& error : errors) report(error);
  return errors.empty() ? Exit::Success : Exit::Trouble;
}

Exit report_usage(std::string message) { return report({Error::Kind::Usage, std::move(message)}); }

Exit finish(Exit status) {
  flush();
  if (output_failure == 0 || output_failure == EPIPE) return status;
  return report_usage(fmt::format("cannot write the output: {}", std::strerror(output_failure)));
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace dimly::cli
