#include <fmt/format.h>

#include <algorithm>

#include "interpreter/conformance/examples.hpp"
#include "interpreter/registry/op_names.hpp"
#include "interpreter/support/text.hpp"
#include "tools/authoring/authoring.hpp"
#include "tools/authoring/warnings/review.hpp"

namespace dimly::detail {
namespace {

TypeSets type_sets_for(std::span<const SyntaxTree> declarations, const Registry& registry) {
  std::string_view pack;
  std::vector<std::string> uses;
  bool checks_types = true;
  for (const SyntaxTree& tree : declarations) {
    if (tree.kind == Syntax::Pack) pack = pack_name_of(tree);
    if (tree.kind == Syntax::Pack) checks_types = !has_mark(tree, "unchecked");
    if (tree.kind == Syntax::Use) uses.emplace_back(pack_name_of(tree));
  }
  std::vector<std::string_view> packs = packs_seen_by(pack, uses);
  std::ranges::sort(packs);
  TypeSets sets;
  for (const OpName set : type_set_names(registry)) {
    if (std::ranges::binary_search(packs, set.pack)) {
      sets.seen.push_back(set.name);
    } else if (checks_types) {
      sets.unseen.push_back(set);
    }
  }
  std::ranges::sort(sets.seen);
  return sets;
}

std::vector<Warning> warnings_in(const std::string& file, std::string_view text,
                                 std::span<const SyntaxTree> trees, const Registry& registry) {
  // More would only bury the first, and each costs a scan of the file.
  constexpr std::size_t kMostWarnings = 100;
  const TypeSets sets = type_sets_for(trees, registry);
  Remarks remarks;
  for (const SyntaxTree& tree : trees) {
    if (tree.kind == Syntax::Op && remarks.size() < kMostWarnings)
      review_types(tree, sets, remarks);
  }
  review_bodies(trees, sets, remarks);
  std::vector<Warning> warnings;
  for (auto& [at, message] : remarks) {
    if (warnings.size() == kMostWarnings) break;
    warnings.push_back({std::move(message), place_of(file, text, at)});
  }
  return warnings;
}

}  // namespace
}  // namespace dimly::detail

namespace dimly {

std::string Warning::to_string() const {
  return fmt::format("{}: warning: {}{}", detail::location_of(place), printable(message),
                     detail::excerpt_of(place));
}

Result<Review> review_rules(const SourceFile& file, const Registry& registry) {
  std::vector<Warning> warnings;
  Result<Suite> examples =
      detail::read_examples(file.text, file.name, registry, [&](auto text, auto trees) {
        warnings = detail::warnings_in(file.name, text, trees, registry);
      });
  if (!examples) return examples.error();
  return Review{std::move(warnings), *std::move(examples)};
}

}  // namespace dimly
