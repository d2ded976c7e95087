// Registries and scopes as plain data, for a binding that sends them to another process.
#pragma once

#include <dimly/registry.hpp>
#include <dimly/scope.hpp>
#include <tuple>

namespace dimly::detail {

/// The name of a rule file, and its decoded text.
using RuleText = std::pair<std::string, std::string>;

/// The two halves of `Registry::load`.
std::vector<RuleText> read_rules(const std::vector<std::filesystem::path>& paths,
                                 const Limits& limits, std::vector<Error>& unread);
std::vector<Error> load_rules(Registry& registry, std::vector<RuleText> texts);

/// Its symbols in order, each with its identity; its facts, each with the symbols that bring it
/// into play; and its assumptions.
using SavedScope = std::tuple<std::vector<std::pair<std::string, std::uint64_t>>,
                              std::vector<std::pair<std::string, std::vector<std::string>>>,
                              std::vector<std::string>>;

SavedScope save_scope(const dimly::Scope& scope);
dimly::Scope restore_scope(const SavedScope& saved);

}  // namespace dimly::detail
