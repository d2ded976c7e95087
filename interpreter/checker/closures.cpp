// Functions as arguments.
#include "interpreter/checker/resolver.hpp"
#include "interpreter/evaluator/builtins.hpp"
#include "interpreter/ir/reads.hpp"

namespace dimly::detail {
namespace {

struct Uses {
  std::size_t called = 0;
  std::size_t passed_on = 0;
  std::size_t other = 0;
};

void count_uses(const SyntaxTree& tree, std::string_view name, Uses& uses) {
  for (const SyntaxTree& child : tree.children) {
    if (child.kind != Syntax::Name) {
      count_uses(child, name, uses);
    } else if (child.text == name) {
      const bool is_first = &child == tree.children.data();
      const Builtin* builtin = tree.kind == Syntax::Call ? find_builtin(tree[0].text) : nullptr;
      const bool may_pass = builtin == nullptr || builtin->accepts(1) == kClosures;
      if (tree.kind == Syntax::Keyword) {
        uses.passed_on += is_first ? 0 : 1;
      } else if (tree.kind == Syntax::Call && (is_first || may_pass)) {
        ++(is_first ? uses.called : uses.passed_on);
      } else {
        ++uses.other;
      }
    }
  }
}

}  // namespace

void note_calls(const SyntaxTree& function, Function::Parameter& parameter) {
  Uses uses;
  for (const SyntaxTree& part : Trees(function.children).subspan(2)) {
    count_uses(part, parameter.name, uses);
  }
  parameter.may_be_function = uses.called != 0 || (uses.other == 0 && uses.passed_on != 0);
  parameter.is_only_called = uses.called != 0 && uses.passed_on + uses.other == 0;
}

const Node* Resolver::argument(const SyntaxTree& tree, bool may_be_function) {
  const bool may_name_one = tree.kind == Syntax::Name && lookup(tree.text) == nullptr;
  const Node* function = may_name_one && may_be_function ? function_value(tree.text) : nullptr;
  return function != nullptr ? function : expression(tree);
}

/// Null if no function has the name.
const Node* Resolver::function_value(std::string_view name) {
  Closure closure{.function = scope_.function(name, file_)};
  if (closure.function == nullptr) closure.builtin = find_builtin(name);
  if (closure.function == nullptr && closure.builtin == nullptr) return nullptr;
  Node* node = make(Step::Constant, name, {}, kClosures);
  node->constant = Value::of(arena().make(closure));
  node->function = closure.function;
  calls_out |= closure.builtin != nullptr && name == "call";
  // Whoever gets it may call it, so it counts in the search for recursion.
  if (closure.function != nullptr) calls.push_back(node);
  return node;
}

const Node* Resolver::lambda(const SyntaxTree& tree) {
  const Trees names = Trees(tree.children).first(tree.children.size() - 1);
  const std::size_t scope = scope_mark();
  const std::size_t axes = axes_mark();
  const std::uint32_t first_slot = new_slots(names.size());
  for (std::uint32_t slot = first_slot; const SyntaxTree& name : names) {
    define({name.text, slot_node(slot++, name.text)});
  }
  Nodes parts = {trying_axes(expression(tree.children.back()), axes)};
  close_scope(scope);
  Reads reads;
  reads.add(*parts[0]);
  spend(tree.text, reads.work / 4);
  for (const std::uint32_t slot : reads.slots) {
    if (slot < first_slot) parts.push_back(slot_node(slot, tree.text));
  }
  Node* node = make(Step::Lambda, tree.text, parts, kClosures);
  node->slot = first_slot;
  node->count = static_cast<std::uint32_t>(names.size());
  node->constant = Value::count(slot_count_);
  return node;
}

const Node* Resolver::call_value(const SyntaxTree& tree) {
  Nodes parts = positional(tree);
  parts.insert(parts.begin(), expression(tree[0], kClosures, "what is called"));
  Node* node = make(Step::CallValue, tree.text, parts);
  node->slot = new_slots(parts.size());
  return node;
}

}  // namespace dimly::detail
