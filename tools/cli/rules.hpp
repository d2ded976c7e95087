// The files that a command was given.
#pragma once

#include <dimly/testing.hpp>

namespace dimly::cli {

using Paths = std::vector<std::filesystem::path>;

constexpr std::string_view kRuleExtensions[] = {".shape"};

/// The files among `paths` and those in its folders that have one of the extensions, each once.
/// What cannot be read goes to `errors`.
Paths gather_files(std::span<const std::string> paths, std::span<const std::string_view> extensions,
                   std::vector<Error>& errors);

bool is_rule_file(const std::filesystem::path& path);

/// The context's rules with `files` on top, as one unit. Their mistakes go to `errors`.
Registry with_rules(const Context& context, const Paths& files, std::vector<Error>& errors);

}  // namespace dimly::cli
