// Sets apart the work that no shape needs: contents, wherever in a rule they are made, and `flops`.
#include "interpreter/checker/resolver.hpp"
#include "interpreter/ir/reads.hpp"

namespace dimly::detail {
namespace {

void add_bound_slots(const Pattern& pattern, std::vector<std::uint32_t>& slots) {
  if (pattern.kind == Pattern::Kind::Bind || pattern.kind == Pattern::Kind::Merge) {
    slots.push_back(pattern.slot);
  }
  for (const Pattern& item : pattern.items) add_bound_slots(item, slots);
}

const Node& without_message(const Node& statement) {
  const bool has_message = statement.step == Step::Rewording || statement.step == Step::Noting;
  return has_message ? statement[0] : statement;
}

/// The slots in which a statement leaves its names.
std::vector<std::uint32_t> slots_bound_by(const Node& statement) {
  std::vector<std::uint32_t> slots;
  if (statement.step == Step::Store) slots.push_back(statement.slot);
  if (statement.step == Step::Match) add_bound_slots(*statement.pattern, slots);
  for (std::uint32_t at = 0; statement.step == Step::Unpack && at < statement.count; ++at) {
    slots.push_back(statement.slot + at);
  }
  return slots;
}

bool is_read(const Node& statement, const Reads& reads) {
  if (statement.step == Step::Store && statement[0].step == Step::Hoisted) {
    return reads.hoisted.contains(statement[0].slot);
  }
  return std::ranges::any_of(slots_bound_by(statement),
                             [&](std::uint32_t slot) { return reads.slots.contains(slot); });
}

}  // namespace

const Node* Resolver::contents(const SyntaxTree& tree) {
  ++contents_count;
  const Node* work = expression(tree);
  return make(Step::Frugal, tree.text, {work}, work->may_be | kinds(Value::Kind::Unknown));
}

/// A run that counts no work must not pay for the line, so nothing of it is left to binding.
const Node* Resolver::with_flops(const Node* outputs, const SyntaxTree& line) {
  const std::size_t scope = scope_mark();
  const std::uint32_t first_output = new_slots();
  if (lookup("out0") == nullptr) define({"out0", slot_node(first_output, line.text, kLists)});
  const bool reads_input_types = rule->reads_input_types;
  may_hoist_ = false;
  const std::size_t axes = axes_mark();
  const Node* work = trying_axes(expression(line[0], kIntegers, "the number of flops"), axes);
  may_hoist_ = true;
  rule->reads_input_types = reads_input_types;
  close_scope(scope);
  Node* node = make(Step::Flops, line.text, {outputs, make(Step::Frugal, line.text, {work})});
  node->slot = first_output;
  return node;
}

/// A name is bound before it is read, so one pass from the end finds what each is needed for.
const Node* Resolver::make_block(std::string_view text, Nodes steps, std::size_t contents_mark) {
  if (steps.size() == 1) return steps[0];
  Reads for_shapes;
  Reads for_contents;
  for (auto step = steps.rbegin(); contents_count != contents_mark && step != steps.rend();
       ++step) {
    const Node& binding = without_message(**step);
    if (is_read(binding, for_contents) && !is_read(binding, for_shapes)) {
      Nodes parts = {*step};
      for (const std::uint32_t slot : slots_bound_by(binding)) {
        parts.push_back(slot_node(slot, text));
      }
      *step = make(Step::Frugal, binding.text, parts);
    }
    for_shapes.add(**step, &for_contents);
  }
  spend(text, (for_shapes.work + for_contents.work) / 4);
  return make(Step::Block, text, steps, steps.back()->may_be);
}

}  // namespace dimly::detail
