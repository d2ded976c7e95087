// Planning each kind of node; operators, lists and calls of functions.
#include "interpreter/evaluator/branching.hpp"
#include "interpreter/evaluator/planner/planner.hpp"
#include "interpreter/evaluator/runners.hpp"
#include "interpreter/values/arithmetic.hpp"
#include "interpreter/values/knowledge.hpp"

namespace dimly::detail {
namespace {

using Kind = Value::Kind;

Value assume_truth(Context& context, Value truth, Value /*unused*/) {
  return assumed(context, truth);
}

}  // namespace

Value Planner::plan(const Node& node) {
  switch (node.step) {
    case Step::Constant:
      return node.constant;
    case Step::Slot:
    case Step::Attribute:
      return frame_.slots[node.slot].is_failed() ? reject() : frame_.slots[node.slot];
    case Step::InputShape:
      return node.slot < inputs_.size() && !inputs_[node.slot].is_none()
                 ? inputs_[node.slot].tensor->shape
                 : Value::unknown();
    case Step::Hoisted:
      return binding_.hoisted[node.slot].is_failed() ? value_of(node[0])
                                                     : binding_.hoisted[node.slot];
    case Step::Spread:
    case Step::Noting:
    case Step::Rewording:
    case Step::Flops:
      return value_of(node[0]);
    case Step::List: {
      const Value* items = values_of(node.children);
      return items != nullptr ? Value::list({items, node.children.size()}) : Value::failed();
    }
    case Step::SpreadList:
    case Step::Slice:
    case Step::Text:
      return rearranged(node);
    case Step::Not:
    case Step::Assume: {
      const Value operand = value_of(node[0]);
      if (operand.is_failed()) return operand;
      if (node.step == Step::Not && is_varying(operand)) return emit(Code::Not, operand);
      const Value held = truth(operand);
      if (is_varying(held)) return operate(assume_truth, held);
      return node.step == Step::Not ? negation(evaluator_, held) : held;
    }
    case Step::And:
    case Step::Or:
      return connective(node);
    case Step::Default: {
      const Value value = value_of(node[0]);
      return branch(
          value.is_failed() ? value : is_given(value), [&] { return value; },
          [&] { return value_of(node[1]); });
    }
    case Step::If:
      return branch(
          value_of(node[0]), [&] { return value_of(node[1]); }, [&] { return value_of(node[2]); });
    case Step::Call:
    case Step::CallBuiltin: {
      if (node.builtin != nullptr && node.builtin->name == "fail") return reject();
      const Value* arguments = values_of(node.children);
      if (arguments == nullptr) return Value::failed();
      return node.builtin != nullptr ? call(*node.builtin, {arguments, node.children.size()})
                                     : call(*node.function, {arguments, node.children.size()});
    }
    case Step::CallValue:
      return call_value(node);
    case Step::Lambda:
      return lambda(node);
    case Step::Frugal:
    case Step::Attempt:
    case Step::Scoped:
      return without_code(node);
    case Step::Comprehension:
    case Step::Fold:
    case Step::Loop:
      return loop(node);
    case Step::Block:
    case Step::TryAxes:
    case Step::Store:
    case Step::StoreType:
    case Step::Unpack:
      return block(node);
    case Step::Match:
      return match_statement(node);
    case Step::MatchInputs:
      return match_inputs(node);
    case Step::Require:
      return require(node);
    case Step::Arms:
      return choose(node, 0);
    case Step::Arm:
      return value_of(node[1]);
    case Step::Outputs:
      return outputs(node);
    case Step::CallHost:
    case Step::For:
    case Step::Output:
      return refuse(Refusal::Wholly);
    default:
      return binary(node);
  }
}

Value* Planner::values_of(Nodes nodes) {
  Value* values = evaluator_.arena.allocate<Value>(nodes.size());
  for (std::size_t at = 0; at < nodes.size(); ++at) {
    values[at] = nodes[at] != nullptr ? value_of(*nodes[at]) : Value::none();
    if (values[at].is_failed()) return nullptr;
  }
  return values;
}

Value Planner::binary(const Node& node) {
  const Value* operands = values_of(node.children);
  if (operands == nullptr) return Value::failed();
  const Value a = operands[0];
  const Value b = operands[1];
  if (node.step == Step::Merge) return merged(a, b);
  // None of these looks at the items of a list.
  const bool is_test = node.step == Step::Equal || node.step == Step::NotEqual;
  const bool is_shallow =
      !is_varying(a) && !is_varying(b) &&
      ((node.step == Step::Add && a.is_list()) || (node.step == Step::Index && b.is_int()) ||
       (is_test && (a.kind != b.kind || a.size != b.size)));
  if (is_shallow || (is_fixed(a) && is_fixed(b))) return fold_with(node, {operands, 2});

  const bool gives_size = is_size(a) && is_size(b);
  switch (node.step) {
    case Step::Add:
      return emit(Code::Add, a, b, gives_size);
    case Step::Subtract:
      return emit(Code::Subtract, a, b, gives_size);
    case Step::Multiply:
      return emit(Code::Multiply, a, b, gives_size);
    case Step::FloorDivide:
      return emit(Code::FloorDivide, a, b, gives_size);
    case Step::Remainder:
      return emit(Code::Remainder, a, b, gives_size);
    case Step::Divide:
      return operate(compute<Arithmetic::Divide>, a, b);
    case Step::Power:
      return operate(compute<Arithmetic::Power>, a, b);
    case Step::Equal:
      return emit(Code::Equal, a, b);
    case Step::NotEqual:
      return emit(Code::NotEqual, a, b);
    case Step::Less:
      return emit(Code::Less, a, b);
    case Step::LessOrEqual:
      return emit(Code::LessOrEqual, a, b);
    case Step::Greater:
      return emit(Code::Less, b, a);
    case Step::GreaterOrEqual:
      return emit(Code::LessOrEqual, b, a);
    case Step::In:
      return operate(contains, b, a);
    default:
      return operate(item_at, a, b);
  }
}

Value Planner::merged(Value a, Value b) {
  const auto gives_way = [](Value one, Value other) {
    return one.is_none() || (one.is_unknown() && other.is_list());
  };
  if (gives_way(a, b) || gives_way(b, a) || (is_fixed(a) && is_fixed(b))) {
    return folded(merge(evaluator_, a, b));
  }
  const Value result = emit(Code::Merge, a, b, is_size(a) && is_size(b));
  if (result.is_failed() || !a.is_list() || !b.is_list()) return result;
  return unpacked(
      place(result), a.size,
      std::ranges::all_of(a.items(), is_size) && std::ranges::all_of(b.items(), is_size));
}

/// A list with spreads in it, a slice, or a string with values in it.
Value Planner::rearranged(const Node& node) {
  const Value* parts = values_of(node.children);
  if (parts == nullptr) return Value::failed();
  const std::span operands(parts, node.children.size());
  for (std::size_t at = 0; at < operands.size(); ++at) {
    const bool is_moved = node.step == Step::SpreadList && node[at].step != Step::Spread;
    const bool is_known = node.step == Step::Text ? is_fixed(parts[at]) : !is_varying(parts[at]);
    if (!is_moved && !is_known) return leave_with(node, operands);
  }
  return fold_with(node, operands);
}

Value Planner::truth(Value value) {
  return is_varying(value) ? emit(Code::Truth, value) : truth_of(evaluator_, value);
}

Value Planner::lambda(const Node& node) {
  const Nodes names = node.children.subspan(1);
  Value* captured = evaluator_.arena.allocate<Value>(names.size());
  std::ranges::transform(names, captured,
                         [&](const Node* name) { return frame_.slots[name->slot]; });
  return Value::of(evaluator_.arena.make(Closure{.lambda = &node, .captured = captured}));
}

Value Planner::call(const Function& function, std::span<const Value> arguments) {
  const Frame frame = new_frame(function.slot_count);
  std::ranges::copy(arguments, frame.slots);
  return in_frame(frame, *function.body, function.body->height + 2);
}

/// A call that needs defaults, or is at fault, is left to the evaluator.
Value Planner::call_value(const Node& node) {
  const Value* parts = values_of(node.children);
  if (parts == nullptr) return Value::failed();
  const std::span operands(parts, node.children.size());
  const std::span arguments = operands.subspan(1);
  const Closure closure = parts[0].is(Kind::Closure) ? *parts[0].closure : Closure{};
  if (const Node* body = closure.lambda; body != nullptr && body->count == arguments.size()) {
    const Frame frame = new_frame(static_cast<std::size_t>(body->constant.integer));
    const Value* captured = closure.captured;
    for (const Node* name : body->children.subspan(1)) frame.slots[name->slot] = *captured++;
    std::ranges::copy(arguments, frame.slots + body->slot);
    return in_frame(frame, (*body)[0], body->height + 2);
  }
  if (const Function* function = closure.function;
      function != nullptr && !function->is_variadic &&
      function->parameters.size() == arguments.size()) {
    return call(*function, arguments);
  }
  if (const Builtin* builtin = closure.builtin; builtin != nullptr &&
                                                arguments.size() >= builtin->least &&
                                                arguments.size() <= builtin->most) {
    return call(*builtin, arguments);
  }
  return leave_with(node, operands);
}

}  // namespace dimly::detail
