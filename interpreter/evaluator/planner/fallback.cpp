// Leaving a node to the evaluator, which then runs it in a frame within the plan's.
#include "interpreter/evaluator/planner/planner.hpp"

namespace dimly::detail {
namespace {

/// No register: the name has no value yet.
constexpr Register kUnbound = -1;

/// The slots that a node reads, and those that it sets.
class Footprint {
 public:
  Footprint(const Node& node, const Rule& rule, std::size_t slots)
      : reads(slots), writes(slots), rule_(rule) {
    add(node);
  }

  std::vector<bool> reads;
  std::vector<bool> writes;
  std::size_t work = 0;

 private:
  void add(const Node& node) {
    // Names that binding computes share their trees, which can make this walk long.
    constexpr std::size_t kMostWork = 100'000;
    if (++work > kMostWork) return;
    add_own(node);
    if (node.pattern != nullptr) add(*node.pattern);
    for (const Node* child :
         node.children.first(node.step == Step::Flops ? 1 : node.children.size())) {
      if (child != nullptr) add(*child);
    }
  }

  void add_own(const Node& node) {
    switch (node.step) {
      case Step::Slot:
      case Step::Attribute:
        reads[node.slot] = true;
        break;
      case Step::Store:
      case Step::StoreType:
        writes[node.slot] = true;
        break;
      case Step::Unpack:
        std::fill_n(writes.begin() + node.slot, node.count, true);
        break;
      case Step::Arms:
        for (const Port& port : rule_.inputs) reads[port.slot] = true;
        break;
      case Step::Outputs:
        reads[rule_.outputs_slot()] = true;
        for (const Port& port : rule_.outputs) {
          for (const std::uint32_t slot : {port.type_slot, port.key_slot, port.count_slot}) {
            if (slot != kNoSlot) reads[slot] = true;
          }
        }
        break;
      default:
        break;
    }
  }

  void add(const Pattern& pattern) {
    using enum Pattern::Kind;
    if (pattern.kind == At) reads[pattern.slot] = true;
    if (pattern.kind == Bind || pattern.kind == Merge || pattern.kind == Each) {
      writes[pattern.slot] = true;
    }
    if (pattern.operand != nullptr) add(*pattern.operand);
    for (const Pattern& item : pattern.items) add(item);
  }

  const Rule& rule_;
};

}  // namespace

Value Planner::value_of(const Node& node) {
  const Descent descent(*this);
  const std::size_t start = code_.size();
  const Value value = descent ? plan(node) : Value::failed();
  if (refusal_ == Refusal::None) return value;
  if (refusal_ != Refusal::Here && (refusal_ != Refusal::ToAxes || node.step != Step::TryAxes)) {
    return Value::failed();
  }
  refusal_ = Refusal::None;
  code_.resize(start);
  return leave(node);
}

/// The node gets registers of its own, so that each is still set in one place only. The operands
/// follow the frame's slots there.
Value Planner::leave(const Node& node, std::span<const Value> operands) {
  const Footprint footprint(node, rule_, frame_.size + operands.size());
  const Register start = new_registers(frame_.size + operands.size());
  if (!spend(footprint.work + frame_.size / 8)) return Value::failed();
  const auto register_for = [&](std::size_t slot) {
    return static_cast<Register>(start + static_cast<Register>(slot));
  };
  const auto copy = [&](Value value, std::size_t slot) {
    const Register from = place(value);
    code_.push_back({.code = Code::Copy, .to = register_for(slot), .a = from});
  };
  for (std::size_t slot = 0; slot < frame_.size; ++slot) {
    Value& value = frame_.slots[slot];
    const bool is_bound = !is_varying(value) || value.integer != kUnbound;
    // Only a type variable can have a value before the step that sets it.
    const bool is_own = footprint.writes[slot] && node.step != Step::StoreType;
    if (footprint.reads[slot] && is_bound && !is_own) copy(value, slot);
    if (footprint.writes[slot]) value = varying(register_for(slot));
  }
  for (std::size_t at = 0; at < operands.size(); ++at) copy(operands[at], frame_.size + at);
  return emit({.code = Code::Run, .a = start, .with = {.node = &node}});
}

/// A copy of the node whose children read the slots after those of the frame.
const Node& Planner::reading_operands(const Node& node, Arena& arena) const {
  const auto copy_of = [&](const Node& original, std::span<const Node*> children) {
    Node copy = original;
    copy.children = children;
    copy.run = runner_for(copy);
    return arena.make(copy);
  };
  const std::span<const Node*> children = arena.copy(node.children);
  for (std::uint32_t slot = frame_.size; const Node*& child : children) {
    const Node* reader = arena.make(Node{.step = Step::Slot, .slot = slot++});
    if (child == nullptr) continue;
    child = child->step == Step::Spread ? copy_of(*child, {arena.make(reader), 1}) : reader;
  }
  return *copy_of(node, children);
}

Value Planner::fold_with(const Node& node, std::span<const Value> operands) {
  const Arena::Mark mark = evaluator_.frames.mark();
  Value* frame = evaluator_.frames.allocate<Value>(frame_.size + operands.size());
  std::ranges::copy(operands, frame + frame_.size);
  const Value value = evaluate(reading_operands(node, evaluator_.frames), evaluator_, frame);
  evaluator_.frames.release(mark);
  return folded(value);
}

Value Planner::leave_with(const Node& node, std::span<const Value> operands) {
  return leave(reading_operands(node, evaluator_.arena), operands);
}

Register Planner::place_closure(const Closure& closure) {
  const Node& lambda = *closure.lambda;
  const Frame outer =
      std::exchange(frame_, new_frame(static_cast<std::size_t>(lambda.constant.integer)));
  const Value* captured = closure.captured;
  for (const Node* name : lambda.children.subspan(1)) frame_.slots[name->slot] = *captured++;
  const Descent descent(*this);
  const Value made = leave(lambda);
  frame_ = outer;
  return place(made);
}

Planner::Frame Planner::new_frame(std::size_t size) {
  spend(size / 8);
  Value* slots = evaluator_.arena.allocate<Value>(size);
  std::fill_n(slots, size, varying(kUnbound));
  return {slots, static_cast<std::uint32_t>(size)};
}

Value Planner::in_frame(Frame frame, const Node& body, std::size_t depth) {
  const Frame outer = std::exchange(frame_, frame);
  evaluator_.depth += depth;
  deepest_ = std::max(deepest_, evaluator_.depth);
  const Value value = value_of(body);
  evaluator_.depth -= depth;
  frame_ = outer;
  return value;
}

}  // namespace dimly::detail
