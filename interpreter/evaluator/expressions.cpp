// Names, arithmetic, comparisons and strings.
#include "interpreter/evaluator/runners.hpp"
#include "interpreter/values/arithmetic.hpp"
#include "interpreter/values/knowledge.hpp"
#include "interpreter/values/logic.hpp"
#include "interpreter/values/printing.hpp"

namespace dimly::detail {
namespace {

Value run_attribute(const Node& node, Evaluator& evaluator, Value* frame) {
  const Value value = frame[node.slot];
  if (!value.is_failed()) return value;
  evaluator.reject("No attr named '{}' in NodeDef", node.constant.text());
  return evaluator.blame(node);
}

Value run_input_shape(const Node& node, Evaluator& evaluator, Value* /*frame*/) {
  const std::span<const Value> inputs = evaluator.active.inputs;
  if (node.slot >= inputs.size() || inputs[node.slot].is_none()) return Value::unknown();
  return inputs[node.slot].tensor->shape;
}

Value run_hoisted(const Node& node, Evaluator& evaluator, Value* frame) {
  const Value value = evaluator.active.binding->hoisted[node.slot];
  return value.is_failed() ? evaluate(node[0], evaluator, frame) : value;
}

Value run_text(const Node& node, Evaluator& evaluator, Value* frame) {
  std::string text;
  for (const Node* part : node.children) {
    const Value value = evaluate(*part, evaluator, frame);
    if (value.is_failed()) return value;
    append_text(evaluator, value, text);
    if (text.size() > evaluator.limits.list_length) break;
  }
  return evaluator.checked(node, evaluator.make_string(text));
}

template <Value (*operation)(Context&, Value, Value)>
Value run_binary(const Node& node, Evaluator& evaluator, Value* frame) {
  const Value a = evaluate(node[0], evaluator, frame);
  if (a.is_failed()) return a;
  const Value b = evaluate(node[1], evaluator, frame);
  if (b.is_failed()) return b;
  return evaluator.checked(node, operation(evaluator, a, b));
}

template <bool wanted>
Value test_equal(Context& context, Value a, Value b) {
  if (a.is_int() && b.is_int()) return Value::boolean((a.integer == b.integer) == wanted);
  const Value truth = equal(context, a, b);
  return wanted ? truth : negation(context, truth);
}

template <bool mirrored, bool or_equal>
Value test_order(Context& context, Value a, Value b) {
  if (mirrored) std::swap(a, b);
  if (!a.is_int() || !b.is_int()) return below(context, a, b, or_equal);
  return Value::boolean(or_equal ? a.integer <= b.integer : a.integer < b.integer);
}

Value test_in(Context& context, Value item, Value container) {
  return contains(context, container, item);
}

Value run_default(const Node& node, Evaluator& evaluator, Value* frame) {
  const Value value = evaluate(node[0], evaluator, frame);
  return value.is_none() ? evaluate(node[1], evaluator, frame) : value;
}

}  // namespace

Node::Run expression_runner(const Node& node) {
  switch (node.step) {
    case Step::Attribute:
      return run_attribute;
    case Step::InputShape:
      return run_input_shape;
    case Step::Hoisted:
      return run_hoisted;
    case Step::Text:
      return run_text;
    case Step::Index:
      return run_binary<item_at>;
    case Step::Add:
      return run_binary<compute<Arithmetic::Add>>;
    case Step::Subtract:
      return run_binary<compute<Arithmetic::Subtract>>;
    case Step::Multiply:
      return run_binary<compute<Arithmetic::Multiply>>;
    case Step::FloorDivide:
      return run_binary<compute<Arithmetic::FloorDivide>>;
    case Step::Remainder:
      return run_binary<compute<Arithmetic::Remainder>>;
    case Step::Divide:
      return run_binary<compute<Arithmetic::Divide>>;
    case Step::Power:
      return run_binary<compute<Arithmetic::Power>>;
    case Step::Merge:
      return run_binary<merge>;
    case Step::Equal:
      return run_binary<test_equal<true>>;
    case Step::NotEqual:
      return run_binary<test_equal<false>>;
    case Step::Less:
      return run_binary<test_order<false, false>>;
    case Step::LessOrEqual:
      return run_binary<test_order<false, true>>;
    case Step::Greater:
      return run_binary<test_order<true, false>>;
    case Step::GreaterOrEqual:
      return run_binary<test_order<true, true>>;
    case Step::In:
      return run_binary<test_in>;
    case Step::Default:
      return run_default;
    default:
      return nullptr;
  }
}

}  // namespace dimly::detail
