#include "interpreter/evaluator/planner/keeping.hpp"

#include <map>

namespace dimly::detail {
namespace {

class Keeper {
 public:
  Keeper(const Arena& from, Arena& to) : from_(from), to_(to) {}

  void keep(Instruction& instruction) {
    if (instruction.code == Instruction::Code::List ||
        instruction.code == Instruction::Code::Shaped) {
      const std::span operands(instruction.with.operands, static_cast<std::size_t>(instruction.b));
      instruction.with.operands = to_.copy(operands).data();
    }
    if (instruction.code == Instruction::Code::Run)
      instruction.with.node = kept(instruction.with.node);
  }

  void keep(Value& value) {
    if (value.is_list() || value.is_alike()) {
      value.first = kept({value.first, value.is_alike() ? 2 : value.size});
    } else if (value.is(Value::Kind::String) && from_.owns(value.characters)) {
      value.characters = to_.copy(value.text()).data();
    } else if (value.is(Value::Kind::Tensor) && from_.owns(value.tensor)) {
      value.tensor = kept(*value.tensor);
    }
  }

 private:
  /// Lists that shared their items still do, so the copy is no larger than they were.
  const Value* kept(std::span<const Value> items) {
    if (!from_.owns(items.data())) return items.data();
    const Value*& known = lists_[{items.data(), items.size()}];
    if (known != nullptr) return known;
    const std::span<Value> copy = to_.copy(items);
    for (Value& item : copy) keep(item);
    return known = copy.data();
  }

  const Tensor* kept(Tensor tensor) {
    keep(tensor.shape);
    if (tensor.contents != nullptr) {
      Elements contents = *tensor.contents;
      keep(contents.shape);
      keep(contents.flat);
      tensor.contents = to_.make(contents);
    }
    if (tensor.parts != nullptr) {
      Parts parts = *tensor.parts;
      for (Value* part : {&parts.inner, &parts.items, &parts.runs, &parts.counts}) keep(*part);
      tensor.parts = to_.make(parts);
    }
    if (tensor.outline != nullptr) {
      Outline outline = *tensor.outline;
      keep(outline.columns);
      tensor.outline = to_.make(outline);
    }
    return to_.make(tensor);
  }

  const Node* kept(const Node* node) {
    if (!from_.owns(node)) return node;
    Node copy = *node;
    const std::span<const Node*> children = to_.copy(node->children);
    for (const Node*& child : children) child = kept(child);
    copy.children = children;
    return to_.make(copy);
  }

  const Arena& from_;
  Arena& to_;
  std::map<std::pair<const Value*, std::size_t>, const Value*> lists_;
};

}  // namespace

const Plan* kept_copy(const Plan& plan, const Arena& from, Arena& to) {
  Plan* copy = to.make(plan);
  copy->forms = to.copy(plan.forms);
  const std::span<Value> constants = to.copy(plan.constants);
  const std::span<Instruction> code = to.copy(plan.code);
  copy->constants = constants;
  copy->code = code;
  Keeper keeper(from, to);
  for (Instruction& instruction : code) keeper.keep(instruction);
  for (Value& constant : constants) keeper.keep(constant);
  return copy;
}

}  // namespace dimly::detail
