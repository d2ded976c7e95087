// Any capitalised word in a signature is a type variable, so a slip there loads and allows
// anything.
#include <fmt/format.h>

#include <algorithm>
#include <dimly/scalar_type.hpp>
#include <set>

#include "interpreter/notation/elements.hpp"
#include "interpreter/support/separated.hpp"
#include "interpreter/support/text.hpp"
#include "tools/authoring/warnings/review.hpp"

namespace dimly::detail {
namespace {

bool is_element_type(std::string_view name) {
  const std::optional<ScalarType> dtype = name[0] >= 'a' ? parse_scalar_type(name) : std::nullopt;
  return dtype && notation_name(*dtype) == name;
}

void collect_variables(const SyntaxTree& tree, bool is_list, const TypeSets& sets,
                       std::vector<SignatureVariable>& found) {
  if (tree.kind == Syntax::Count) found.push_back({tree.text});
  if (tree.kind == Syntax::Port) is_list = has_mark(tree, "*");
  if (tree.kind == Syntax::TypeUnion && tree.children.size() == 1 &&
      tree[0].find(Syntax::TypeUnion) == nullptr) {
    const std::string_view name = tree[0][0].text;
    if (name != "any" && !is_element_type(name) && !sets.sees(name))
      found.push_back({name, !is_list});
  }
  for (const SyntaxTree& child : tree.children) collect_variables(child, is_list, sets, found);
}

/// Longer names may be further off. `T` and three letters, such as `Tint`, is near too much.
std::size_t edits_allowed(std::string_view name) {
  return name.size() >= 7 ? 2 : name.size() >= 5 || (name.size() == 4 && name[0] != 'T') ? 1 : 0;
}

/// `Flaot32`, `float_32`, and PyTorch's `Float` or `Long`.
std::string_view element_type_meant_by(std::string_view name) {
  if (const std::optional<ScalarType> dtype = parse_scalar_type(name)) return notation_name(*dtype);
  std::string_view nearest;
  std::size_t fewest = edits_allowed(name) + 1;
  for (const ScalarType dtype : all_dtypes()) {
    const std::size_t edits = edit_distance(name, notation_name(dtype), fewest);
    if (edits < fewest) nearest = notation_name(dtype);
    fewest = std::min(fewest, edits);
  }
  return nearest;
}

/// How to reach a set whose name is at most so many edits away.
std::string advice_on_sets(std::string_view name, std::size_t edits, const TypeSets& sets) {
  const auto is_near = [&](std::string_view set) {
    // `Tindices` is no slip for `Indices`.
    return name[0] == set[0] && edit_distance(name, set, edits) <= edits;
  };
  if (const auto set = std::ranges::find_if(sets.seen, is_near); set != sets.seen.end()) {
    return fmt::format("did you mean the set '{}'?", *set);
  }
  const auto set = std::ranges::find_if(sets.unseen, is_near, &OpName::name);
  if (set == sets.unseen.end()) return {};
  std::vector<std::string> uses;
  for (const OpName& other : sets.unseen) {
    if (other.name == set->name) uses.push_back(fmt::format("'use {}'", other.pack));
  }
  return fmt::format("for the set '{}', add {}", set->name, separated(uses, " or "));
}

/// A plural, but not TensorFlow's `Tindices` or `out_types`.
bool looks_like_set(std::string_view name) {
  return name.size() >= 4 && name.ends_with('s') && name[0] >= 'A' && name[0] <= 'Z' &&
         name[0] != 'T';
}

std::string advice_on_variable(std::string_view name, const TypeSets& sets) {
  if (std::string advice = advice_on_sets(name, 0, sets); !advice.empty()) return advice;
  if (const std::string_view dtype = element_type_meant_by(name); !dtype.empty()) {
    return fmt::format("did you mean '{}'?", dtype);
  }
  if (name == "Any" || name == "Tensor") return "write 'any' for anything, or T for a shared type";
  if (std::string advice =
          advice_on_sets(name, std::min<std::size_t>(1, edits_allowed(name)), sets);
      !advice.empty())
    return advice;
  if (!looks_like_set(name)) return {};
  return fmt::format("declare the set with 'types {0} = ...', or the variable with 'type {0}'",
                     name);
}

/// The names that `attr` and `type` lines show to be meant as variables.
std::set<std::string_view> declared_variables(const SyntaxTree& op) {
  std::set<std::string_view> names;
  for (const SyntaxTree& line : op.children.back().children) {
    if (line.kind == Syntax::Attribute || line.kind == Syntax::TypeLine) names.insert(line[0].text);
  }
  return names;
}

/// A variable that stands once, where another that is spelt nearly alike stands more or earlier.
std::string advice_on_lone(const SignatureVariable& lone, std::span<const SignatureVariable> all,
                           const std::set<std::string_view>& declared) {
  // The search is quadratic, and no real signature comes near this.
  constexpr std::size_t kMostMentions = 200;
  const auto mentions = [&](std::string_view name) {
    return std::ranges::count(all, name, &SignatureVariable::name);
  };
  if (all.size() > kMostMentions || mentions(lone.name) != 1) return {};
  for (const SignatureVariable& other : all) {
    if (!other.is_one_type || !look_alike(lone.name, other.name)) continue;
    if (&other < &lone || mentions(other.name) > 1 || declared.contains(other.name)) {
      return fmt::format("did you mean '{}'?", other.name);
    }
  }
  return {};
}

/// Nothing in a flat row of inputs tells where one list ends and the next begins.
void review_lists(const SyntaxTree& inputs, Remarks& remarks) {
  const SyntaxTree* earlier = nullptr;
  for (const SyntaxTree& port : inputs.children) {
    if (!has_mark(port, "...") || port.find(Syntax::Count) != nullptr) continue;
    if (earlier != nullptr) {
      remarks.emplace(
          port.text.data(),
          fmt::format("'{}' and '{}' each take half of the inputs; write list(T) for lists "
                      "of their own, or N * T for both if they are equally long",
                      (*earlier)[0].text, port[0].text));
    }
    earlier = &port;
  }
}

}  // namespace

bool TypeSets::sees(std::string_view name) const { return std::ranges::binary_search(seen, name); }

std::vector<SignatureVariable> variables_in_heads(const SyntaxTree& op, const TypeSets& sets) {
  std::vector<SignatureVariable> found;
  for (const SyntaxTree& head : op.children) {
    if (head.kind == Syntax::Head) collect_variables(head, false, sets, found);
  }
  return found;
}

void review_types(const SyntaxTree& op, const TypeSets& sets, Remarks& remarks) {
  for (const SyntaxTree& head : op.children) {
    if (const SyntaxTree* inputs = head.find(Syntax::Inputs)) review_lists(*inputs, remarks);
  }
  const std::vector<SignatureVariable> variables = variables_in_heads(op, sets);
  const std::set<std::string_view> declared = declared_variables(op);
  std::set<std::string_view> reviewed = declared;
  for (const SignatureVariable& variable : variables) {
    const std::string_view name = variable.name;
    if (!variable.is_one_type || name.size() < 3 || !reviewed.insert(name).second) continue;
    std::string advice = advice_on_variable(name, sets);
    if (advice.empty()) advice = advice_on_lone(variable, variables, declared);
    if (advice.empty()) continue;
    remarks.emplace(
        name.data(),
        fmt::format("'{}' is taken for a type variable, which allows any type; {}", name, advice));
  }
}

}  // namespace dimly::detail
