// Finds the work that only contents need, wherever in a rule it stands.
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
