#include <fmt/format.h>

#include <dimly/conformance.hpp>

#include "commands.hpp"
#include "interpreter/platform/files.hpp"
#include "rules.hpp"

namespace dimly::cli {
namespace {

/// Examples that are malformed or name no op. Whether the others pass is for `dimly test`.
void check_examples(const std::filesystem::path& file, const Registry& registry,
                    std::vector<Error>& errors) {
  const Result<std::string> text = read_text_file(file);
  const Result<Suite> suite = text ? Suite::parse_examples(*text, file, registry) : text.error();
  if (!suite) return errors.push_back(suite.error());
  for (const Case& example : suite->cases) {
    if (std::optional<Error> mistake = example.mistake()) errors.push_back(*std::move(mistake));
  }
}

}  // namespace

Exit run(const CheckOptions& options, const Context& context) {
  std::vector<Error> errors;
  const Paths files = gather_files(options.paths, {FileKind::Rules}, errors);
  if (files.empty() && errors.empty()) return report_usage("found no *.shape file");
  const Registry registry = with_rules(context, files, errors);
  if (!errors.empty()) return report(errors);
  for (const std::filesystem::path& file : files) check_examples(file, registry, errors);
  if (errors.empty()) print_line(fmt::format("{} checked", counted(files.size(), "file")));
  return report(errors);
}

}  // namespace dimly::cli
