// Names, arithmetic, comparisons and strings.
#include "interpreter/evaluator/runners.hpp"
#include "interpreter/platform/hints.hpp"
#include "interpreter/values/arithmetic.hpp"
#include "interpreter/values/knowledge.hpp"
#include "interpreter/values/logic.hpp"
#include "interpreter/values/printing.hpp"

namespace dimly::detail {
namespace {

Value run_attribute(const Node& node, Evaluator& evaluator, Value* frame) {
  const Value value = frame[node.slot];
  if (!value.is_failed()) return value;
  evaluator.reject(Reason::MissingAttribute, {node.constant});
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

using Operation = Value (*)(Context&, Value, Value);

/// What the checker knows of an operand. Reading a slot or a constant needs no call and cannot
/// fail.
enum class Operand : std::uint8_t { Slot, Constant, Any };

template <Operand form>
DIMLY_ALWAYS_INLINE inline Value read(const Node& node, Evaluator& evaluator, Value* frame) {
  if constexpr (form == Operand::Slot) return frame[node.slot];
  if constexpr (form == Operand::Constant) return node.constant;
  return evaluate(node, evaluator, frame);
}

template <Operation operation>
DIMLY_NOINLINE Value operate(const Node& node, Evaluator& evaluator, Value a, Value b) {
  return evaluator.checked(node, operation(evaluator, a, b));
}

/// `quick` handles the usual operands, and gives `Failed` to leave the rest to `operation`.
template <Value (*quick)(Value, Value), Operation operation, Operand left, Operand right>
Value run_binary(const Node& node, Evaluator& evaluator, Value* frame) {
  const Value a = read<left>(node[0], evaluator, frame);
  if (left == Operand::Any && a.is_failed()) return a;
  const Value b = read<right>(node[1], evaluator, frame);
  if (right == Operand::Any && b.is_failed()) return b;
  const Value result = quick(a, b);
  return result.is_failed() ? operate<operation>(node, evaluator, a, b) : result;
}

template <Value (*quick)(Value, Value), Operation operation>
Node::Run binary_runner(const Node& node) {
  using enum Operand;
  const bool from_slot = node[0].step == Step::Slot;
  if (node[1].step == Step::Constant) {
    return from_slot ? run_binary<quick, operation, Slot, Constant>
                     : run_binary<quick, operation, Any, Constant>;
  }
  return from_slot && node[1].step == Step::Slot ? run_binary<quick, operation, Slot, Slot>
                                                 : run_binary<quick, operation, Any, Any>;
}

template <Arithmetic operation>
Node::Run arithmetic_runner(const Node& node) {
  return binary_runner<compute_plain<operation>, compute<operation>>(node);
}

Value nothing_quick(Value /*a*/, Value /*b*/) { return Value::failed(); }

Value quick_item(Value list, Value position) {
  const bool is_within = list.is_list() && position.is_int() &&
                         static_cast<std::uint64_t>(position.integer) < list.size;
  return is_within ? list.first[position.integer] : Value::failed();
}

template <typename Compare>
Value quick_test(Value a, Value b) {
  if (a.is_int() && b.is_int()) return Value::boolean(Compare()(a.integer, b.integer));
  return a.is_unknown() && b.is_int() ? Value::unknown() : Value::failed();
}

template <bool wanted>
Value test_equal(Context& context, Value a, Value b) {
  // Long strings cost steps, which `equal` counts.
  if (a.is(Value::Kind::String) && b.is(Value::Kind::String) && a.size < 64) {
    return Value::boolean((a.text() == b.text()) == wanted);
  }
  const Value truth = equal(context, a, b);
  return wanted ? truth : negation(context, truth);
}

template <bool mirrored, bool or_equal>
Value test_order(Context& context, Value a, Value b) {
  return mirrored ? below(context, b, a, or_equal) : below(context, a, b, or_equal);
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
      return binary_runner<quick_item, item_at>(node);
    case Step::Add:
      return arithmetic_runner<Arithmetic::Add>(node);
    case Step::Subtract:
      return arithmetic_runner<Arithmetic::Subtract>(node);
    case Step::Multiply:
      return arithmetic_runner<Arithmetic::Multiply>(node);
    case Step::FloorDivide:
      return arithmetic_runner<Arithmetic::FloorDivide>(node);
    case Step::Remainder:
      return arithmetic_runner<Arithmetic::Remainder>(node);
    case Step::Divide:
      return arithmetic_runner<Arithmetic::Divide>(node);
    case Step::Power:
      return arithmetic_runner<Arithmetic::Power>(node);
    case Step::Merge:
      return binary_runner<nothing_quick, merge>(node);
    case Step::Equal:
      return binary_runner<quick_test<std::equal_to<>>, test_equal<true>>(node);
    case Step::NotEqual:
      return binary_runner<quick_test<std::not_equal_to<>>, test_equal<false>>(node);
    case Step::Less:
      return binary_runner<quick_test<std::less<>>, test_order<false, false>>(node);
    case Step::LessOrEqual:
      return binary_runner<quick_test<std::less_equal<>>, test_order<false, true>>(node);
    case Step::Greater:
      return binary_runner<quick_test<std::greater<>>, test_order<true, false>>(node);
    case Step::GreaterOrEqual:
      return binary_runner<quick_test<std::greater_equal<>>, test_order<true, true>>(node);
    case Step::In:
      return binary_runner<nothing_quick, test_in>(node);
    case Step::Default:
      return run_default;
    default:
      return nullptr;
  }
}

}  // namespace dimly::detail
