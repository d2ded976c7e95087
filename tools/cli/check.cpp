#include <fmt/format.h>

#include <dimly/conformance.hpp>

#include "commands.hpp"
#include "interpreter/platform/files.hpp"
#include "rules.hpp"
#include "tools/authoring/authoring.hpp"

namespace dimly::cli {
namespace {

/// Examples that are malformed or name no op. Whether the others pass is for `dimly test`.
void check_examples(const SourceFile& file, const Registry& registry, std::vector<Error>& errors) {
  const Result<Suite> suite = Suite::parse_examples(file.text, file.name, registry);
  if (!suite) return errors.push_back(suite.error());
  for (const Case& example : suite->cases) {
    if (std::optional<Error> mistake = example.mistake()) errors.push_back(*std::move(mistake));
  }
}

/// Prints the warnings, and gives their number.
std::size_t check_file(const std::filesystem::path& path, const Registry& registry,
                       std::vector<Error>& errors) {
  Result<std::string> text = read_text_file(path);
  if (!text) {
    errors.push_back(text.error());
    return 0;
  }
  const SourceFile file{path.string(), *std::move(text)};
  check_examples(file, registry, errors);
  const std::vector<Warning> warnings = warnings_in(file, registry);
  for (const Warning& warning : warnings) print_note(warning.to_string());
  return warnings.size();
}

}  // namespace

Exit run(const CheckOptions& options, const Context& context) {
  std::vector<Error> errors;
  const Paths files = gather_files(options.paths, {FileKind::Rules}, errors);
  if (files.empty() && errors.empty()) return report_usage("found no *.shape file");
  const Registry registry = with_rules(context, files, errors);
  if (!errors.empty()) return report(errors);
  std::size_t warnings = 0;
  for (const std::filesystem::path& file : files) warnings += check_file(file, registry, errors);
  if (!errors.empty()) return report(errors);
  print_line(fmt::format("{} checked{}", counted(files.size(), "file"),
                         warnings > 0 ? ", " + counted(warnings, "warning") : ""));
  return options.strict && warnings > 0 ? Exit::Failure : Exit::Success;
}

}  // namespace dimly::cli
