#include "rules.hpp"

#include <algorithm>

#include "interpreter/platform/files.hpp"

namespace dimly::cli {

Paths paths_named(std::span<const std::string> arguments) {
  Paths paths(arguments.size());
  std::ranges::transform(arguments, paths.begin(), path_named);
  return paths;
}

Paths gather_files(std::span<const std::string> paths, std::initializer_list<FileKind> kinds,
                   std::vector<Error>& errors) {
  return find_files(paths_named(paths), kinds, errors);
}

Registry with_rules(const Context& context, const Paths& files, std::vector<Error>& errors) {
  const auto is_loaded = [&](const std::filesystem::path& file) {
    return std::ranges::any_of(context.rule_files, [&](const std::filesystem::path& loaded) {
      std::error_code ignored;
      return file.filename() == loaded.filename() && equivalent(file, loaded, ignored);
    });
  };
  Registry registry = context.registry;
  if (std::ranges::all_of(files, is_loaded)) return registry;
  const std::vector<Error> mistakes = registry.load(files);
  errors.insert(errors.end(), mistakes.begin(), mistakes.end());
  return registry;
}

}  // namespace dimly::cli
