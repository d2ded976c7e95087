// Working out contents.
#include "interpreter/values/contents.hpp"

#include "interpreter/evaluator/frugality.hpp"
#include "interpreter/evaluator/runners.hpp"

namespace dimly::detail {
namespace {

using Kind = Value::Kind;

Value run_frugal(const Node& node, Evaluator& evaluator, Value* frame) {
  if (const auto value = frugally(evaluator, [&] { return evaluate(node[0], evaluator, frame); })) {
    return *value;
  }
  for (const Node* name : node.children.subspan(1)) frame[name->slot] = Value::unknown();
  return Value::unknown();
}

/// Most float tensors are data, which their inputs show at once.
bool may_count(std::span<const Value> inputs) {
  return std::ranges::all_of(inputs, [](Value input) {
    return !input.is(Kind::Tensor) || input.tensor->contents != nullptr ||
           input.tensor->outline != nullptr;
  });
}

}  // namespace

bool wants_contents(Kinds contents, const Evaluator& evaluator, Value output) {
  if (!output.is(Kind::Tensor)) return false;
  if (small_count(evaluator, output.tensor->shape)) return true;
  const ScalarType dtype = output.tensor->dtype;
  if ((contents & kinds(Kind::Tensor)) == 0 || !can_have_outline(dtype)) return false;
  return dtype == ScalarType::Long || dtype == ScalarType::Int ||
         may_count(evaluator.active.inputs);
}

Value evaluate_contents(const Node& contents, Evaluator& evaluator, Value* frame) {
  return harmlessly(evaluator, {}, [&] { return evaluate(contents[0], evaluator, frame); });
}

Value give_contents(Evaluator& evaluator, const Tensor& output, Value contents) {
  if (contents.is_failed()) return contents;
  Tensor bare = output;
  bare.contents = nullptr;
  bare.outline = nullptr;
  const Value plain = evaluator.make(bare);
  if (contents.is_unknown()) return plain;
  return harmlessly(evaluator, plain, [&] { return with_contents(evaluator, bare, contents); });
}

Node::Run contents_runner(const Node& node) {
  return node.step == Step::Frugal ? run_frugal : nullptr;
}

}  // namespace dimly::detail
