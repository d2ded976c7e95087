#include <fmt/format.h>

#include <algorithm>

#include "commands.hpp"
#include "interpreter/platform/files.hpp"
#include "rules.hpp"
#include "tools/authoring/authoring.hpp"

namespace dimly::cli {
namespace {

std::ptrdiff_t first_changed_line(std::string_view before, std::string_view after) {
  return 1 + std::count(before.begin(), std::ranges::mismatch(before, after).in1, '\n');
}

/// Whether the file's layout was not the standard one.
Result<bool> format_file(const std::filesystem::path& file, bool only_check) {
  if (!is_rule_file(file) && kind_of_file(file) != FileKind::Cases) {
    return Error{Error::Kind::Usage,
                 fmt::format("'{}' is neither a *.shape nor an *.infer file", file.string())};
  }
  const Result<std::string> text = read_text_file(file);
  const Result<std::string> formatted = text ? format_source({file.string(), *text}) : text.error();
  if (!formatted) return formatted.error();
  if (*formatted == *text) return false;
  const std::string name = printable(file.string());
  if (only_check) {
    print_line(fmt::format("{}:{}: not formatted", name, first_changed_line(*text, *formatted)));
    return true;
  }
  if (std::optional<Error> error = rewrite_text_file(file, *formatted)) return *std::move(error);
  print_line("formatted " + name);
  return true;
}

}  // namespace

Exit run(const FmtOptions& options, const Context& /*context*/) {
  std::vector<Error> errors;
  const Paths files = gather_files(options.paths, {FileKind::Rules, FileKind::Cases}, errors);
  if (files.empty() && errors.empty()) return report_usage("found no *.shape or *.infer file");
  std::size_t changed = 0;
  std::size_t unchanged = 0;
  for (const std::filesystem::path& file : files) {
    const Result<bool> differs = format_file(file, options.check);
    if (differs) ++(*differs ? changed : unchanged);
    if (!differs) errors.push_back(differs.error());
  }
  if (!errors.empty()) return report(errors);
  print_line(fmt::format("{} {}, {} unchanged", counted(changed, "file"),
                         options.check ? "to format" : "formatted", unchanged));
  return options.check && changed > 0 ? Exit::Failure : Exit::Success;
}

}  // namespace dimly::cli
