// The files that a command was given.
#pragma once

#include <dimly/testing.hpp>

#include "interpreter/platform/files.hpp"

namespace dimly::cli {

Paths paths_named(std::span<const std::string> arguments);

/// `find_files` for a command's arguments.
Paths gather_files(std::span<const std::string> paths, std::initializer_list<FileKind> kinds,
                   std::vector<Error>& errors);

inline bool is_rule_file(const std::filesystem::path& path) {
  return kind_of_file(path) == FileKind::Rules;
}

/// The context's rules with `files` on top, as one unit. Their mistakes go to `errors`.
Registry with_rules(const Context& context, const Paths& files, std::vector<Error>& errors);

}  // namespace dimly::cli
