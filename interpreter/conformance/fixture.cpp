#include <fmt/format.h>

#include <dimly/testing.hpp>

#include "interpreter/platform/files.hpp"
#include "interpreter/platform/process.hpp"
#include "interpreter/support/text.hpp"

namespace dimly {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> paths_in_environment() {
  std::vector<fs::path> paths;
  std::istringstream list(environment_variable("DIMLY_PATH"));
  for (std::string path; std::getline(list, path, kPathListSeparator);) {
    if (!path.empty()) paths.push_back(path_named(path));
  }
  return paths;
}

}  // namespace

Context ContextAutoSet(const std::vector<fs::path>& more_rules) {
  std::vector<fs::path> paths = paths_in_environment();
  paths.insert(paths.end(), more_rules.begin(), more_rules.end());
  Context context{Registry(), {}, {}};
  context.rule_files = find_files(paths, {FileKind::Rules}, context.errors);
  if (context.errors.empty() && !context.rule_files.empty()) {
    context.errors = context.registry.load(context.rule_files);
  }
  return context;
}

Result<std::string> ReadFile(const fs::path& path) {
  return read_bytes(path, Limits().model_bytes, "model_bytes");
}

std::string detail::shortest_text(double value, bool single_precision) {
  return float_text(value, single_precision);
}

void detail::print_elements(std::ostream& out, std::string_view name, std::size_t size,
                            const std::function<std::string(std::size_t)>& element) {
  constexpr std::size_t kMostElements = 100;
  out << name << ':';
  for (std::size_t at = 0; at < std::min(size, kMostElements); ++at) out << ' ' << element(at);
  if (size > kMostElements) out << " ...";
}

}  // namespace dimly
