#include "interpreter/ir/reads.hpp"

namespace dimly::detail {

void Reads::add(const Node& node, Reads* frugal) {
  ++work;
  if (node.step == Step::Frugal) return (frugal != nullptr ? frugal : this)->add(node[0]);
  // Counting an op's work must not change how its shapes are worked out.
  if (node.step == Step::Flops) return add(node[0], frugal);
  if (node.step == Step::Slot || node.step == Step::Attribute) slots.insert(node.slot);
  // Every use of a name that binding computes shares one tree.
  if (node.step == Step::Hoisted && !hoisted.insert(node.slot).second) return;
  if (node.pattern != nullptr) add(*node.pattern, frugal);
  for (const Node* child : node.children) {
    if (child != nullptr) add(*child, frugal);
  }
}

void Reads::add(const Pattern& pattern, Reads* frugal) {
  if (pattern.operand != nullptr) add(*pattern.operand, frugal);
  for (const Pattern& item : pattern.items) add(item, frugal);
}

}  // namespace dimly::detail
