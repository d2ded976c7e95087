#include "terminal.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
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

std::string json_of(const Error& error) {
  constexpr std::string_view kKinds[] = {"rejected", "rule_fault", "limit",
                                         "usage",    "malformed",  "unreadable"};
  std::string text = fmt::format(R"({{"kind": "{}", "message": {})",
                                 kKinds[static_cast<int>(error.kind)], json_string(error.message));
  if (error.input) text += fmt::format(R"(, "input": {})", *error.input);
  if (error.dimension) text += fmt::format(R"(, "dimension": {})", *error.dimension);
  if (!error.place.file.empty()) text += R"(, "file": )" + json_string(error.place.file);
  if (error.place.line > 0) {
    text += fmt::format(R"(, "line": {}, "column": {})", error.place.line, error.place.column);
  }
  return text + '}';
}

std::string json_of(std::span<const std::string> texts) {
  std::vector<std::string> items(texts.size());
  std::ranges::transform(texts, items.begin(), json_string);
  return fmt::format("[{}]", fmt::join(items, ", "));
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace dimly::cli
