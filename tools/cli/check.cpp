#include <fmt/format.h>

#include <dimly/conformance.hpp>

#include "commands.hpp"
#include "interpreter/platform/files.hpp"
#include "rules.hpp"
#include "tools/authoring/authoring.hpp"

namespace dimly::cli {
namespace {

/// Prints the warnings, and gives their number. Examples that are malformed or name no op are
/// errors; whether the others pass is for `dimly test`.
std::size_t check_file(const std::filesystem::path& path, const Registry& registry,
                       std::vector<Error>& errors) {
  Result<std::string> text = read_text_file(path);
  const Result<Review> review =
      text ? review_rules({path.string(), *std::move(text)}, registry) : text.error();
  if (!review) {
    errors.push_back(review.error());
    return 0;
  }
  for (const Case& example : review->examples.cases) {
    if (std::optional<Error> mistake = example.mistake()) errors.push_back(*std::move(mistake));
  }
  for (const Warning& warning : review->warnings) print_note(warning.to_string());
  return review->warnings.size();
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
