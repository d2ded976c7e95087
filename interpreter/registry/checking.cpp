// Checking what a layer declares, and collecting the mistakes.
#include <fmt/format.h>

#include "interpreter/registry/layer.hpp"
#include "interpreter/support/text.hpp"

namespace dimly::detail {
namespace {

/// More would only bury the first, and each costs a scan of its file.
constexpr std::size_t kMostMistakes = 100;
/// A load may take this much besides `Limits::steps`. The shipped rules fit in this alone.
constexpr std::size_t kStepsPerByte = 16;

}  // namespace

void Layer::report(const RuleFile& file, std::string_view at, std::string message,
                   Error::Kind kind) {
  // A function with a syntax error is missing, but its callers are not at fault.
  if (unreadable_functions_.contains(at)) return;
  if (!reported_.emplace(at.data(), message).second) return;
  if (mistakes_.size() == kMostMistakes) message = "too many mistakes; the rest are not shown";
  mistakes_.push_back(
      {kind, std::move(message), place_of(file.source.file, file.source.text, at.data())});
  if (mistakes_.size() > kMostMistakes) throw GivenUp{};
}

void Layer::spend(const RuleFile& file, std::string_view at, std::size_t steps) {
  // The shipped layer has no budget, and so no count that its two locks would have to share.
  if (steps_left_ == SIZE_MAX) return;
  if (steps <= steps_left_) {
    steps_left_ -= steps;
    return;
  }
  mistakes_.push_back(
      {Error::Kind::Limit,
       "checking these rules takes too long; split this into smaller parts (limit: steps)",
       place_of(file.source.file, file.source.text, at.data())});
  throw GivenUp{};
}

const SyntaxTree* Layer::tree_of(Declaration& declaration) {
  if (declaration.tree != nullptr) return declaration.tree.get();
  const RuleFile& file = *declaration.file;
  auto parsed = grammar::parse_rules(file.source.text, declaration.text, context_.limits.nesting);
  if (parsed.mistake) {
    report(file, {parsed.mistake->at, parsed.mistake->at}, parsed.mistake->message,
           Error::Kind::Malformed);
    return nullptr;
  }
  declaration.tree = std::make_unique<SyntaxTree>(std::move(parsed.trees.front()));
  return declaration.tree.get();
}

const Function* Layer::resolve(Named<Function>& named) {
  if (named.resolved != nullptr) return named.resolved.get();
  const SyntaxTree* tree = tree_of(*named.declaration);
  if (tree == nullptr) return nullptr;
  named.resolved = std::make_unique<Function>();
  declare_function(*tree, *named.declaration->file, *this, *named.resolved);
  waiting_.push_back(&named);
  return named.resolved.get();
}

/// Bodies wait their turn, so that a long chain of calls does not recurse here.
void Layer::check_waiting_functions() {
  while (!waiting_.empty()) {
    Named<Function>& named = *waiting_.back();
    waiting_.pop_back();
    check_function(*named.declaration->tree, *named.declaration->file, *this, *named.resolved);
    named.declaration->tree.reset();
  }
}

const TypeSet* Layer::resolve(Named<TypeSet>& named) {
  if (named.resolved != nullptr) return named.resolved.get();
  const SyntaxTree* tree = tree_of(*named.declaration);
  if (tree == nullptr) return nullptr;
  const RuleFile& file = *named.declaration->file;
  if (named.in_progress || type_set_depth_ > context_.limits.nesting) {
    report(file, (*tree)[0].text,
           named.in_progress ? "this set contains itself"
                             : "sets are nested too deep (limit: nesting)",
           named.in_progress ? Error::Kind::RuleFault : Error::Kind::Limit);
    return (named.resolved = std::make_unique<TypeSet>()).get();
  }
  named.in_progress = true;
  ++type_set_depth_;
  TypeSet set = check_type_set((*tree)[1], file, *this);
  --type_set_depth_;
  if (named.resolved == nullptr) named.resolved = std::make_unique<TypeSet>(std::move(set));
  return named.resolved.get();
}

const Rule* Layer::resolve(const OpEntry& entry) {
  if (const Rule* rule = entry.rule.load(std::memory_order_relaxed)) return rule;
  Declaration& declaration = *entry.declaration;
  const SyntaxTree* tree = tree_of(declaration);
  if (tree == nullptr) return nullptr;
  declaration.rules.resize(tree->children.size());
  std::unique_ptr<Rule>& rule = declaration.rules[entry.head];
  if (rule == nullptr)
    rule = std::make_unique<Rule>(check_op(*tree, entry.head, *declaration.file, *this));
  check_waiting_functions();
  if (!mistakes_.empty()) return nullptr;
  entry.full_name = entry.op_name().full();
  entry.rule.store(rule.get(), std::memory_order_release);
  return rule.get();
}

void Layer::check_recursion() {
  std::unordered_map<const Function*, bool> is_open;
  std::vector<std::pair<const Function*, std::size_t>> path;
  for (const Declaration& declaration : declarations_) {
    if (declaration.function == nullptr) continue;
    if (is_open.try_emplace(declaration.function, true).second)
      path.emplace_back(declaration.function, 0);
    while (!path.empty()) {
      auto& [caller, next] = path.back();
      if (next == caller->calls.size()) {
        is_open[caller] = false;
        path.pop_back();
        continue;
      }
      const Node& call = *caller->calls[next++];
      const auto [state, is_new] = is_open.try_emplace(call.function, true);
      if (is_new) {
        path.emplace_back(call.function, 0);
      } else if (state->second) {
        report({*call.source}, call.text,
               fmt::format("this call leads back to {}(); functions cannot recurse", caller->name),
               Error::Kind::RuleFault);
      }
    }
  }
}

void Layer::check_uses() {
  if (uses_.empty()) return;
  std::set<std::string> packs;
  list_packs(packs);
  const std::vector<std::string_view> names(packs.begin(), packs.end());
  for (const auto& [file, name] : uses_) {
    if (packs.contains(std::string(name))) continue;
    report(*file, name, fmt::format("unknown pack '{}'{}", name, suggestion(name, names)),
           Error::Kind::RuleFault);
  }
}

/// `b.C` of the pack `a` and `C` of the pack `a.b` could not be told apart.
void Layer::check_full_names() {
  for (const OpEntry& entry : entries_) {
    if (entry.name.find('.') == std::string_view::npos) continue;
    const std::string full_name = entry.op_name().full();
    const OpEntry& found = *find_op(full_name, kHighest);
    if (found.op_name() != entry.op_name()) {
      report_again(*entry.declaration, entry.name, *found.declaration);
    }
  }
}

void Layer::check_declarations() {
  check_uses();
  check_full_names();
  for (auto& [name, pack] : packs_) {
    for (auto& [set_name, named] : pack.type_sets) resolve(named);
    for (auto& [function_name, named] : pack.functions)
      named.declaration->function = resolve(named);
  }
  check_waiting_functions();
  for (const OpEntry& entry : entries_) resolve(entry);
  check_recursion();
}

std::vector<Error> Layer::check_all() {
  steps_left_ = std::min(limits_.steps, SIZE_MAX / 2);
  for (const std::string& text : texts_) steps_left_ += kStepsPerByte * text.size();
  try {
    for (RuleFile& file : files_) index_file(file);
    check_declarations();
  } catch (const GivenUp&) {
    waiting_.clear();
  }
  for (Declaration& declaration : declarations_) declaration.tree.reset();
  std::ranges::stable_sort(mistakes_, {}, [](const Error& error) {
    return std::tie(error.place.file, error.place.line, error.place.column);
  });
  return mistakes_;
}

}  // namespace dimly::detail
