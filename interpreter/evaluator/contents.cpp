// Working out contents, which never fails an inference and never costs by a tensor's size.
#include "interpreter/values/contents.hpp"

#include "interpreter/evaluator/runners.hpp"

namespace dimly::detail {
namespace {

using Kind = Value::Kind;

/// Contents get this share of `Limits::steps`: by default over a thousand for each element.
constexpr std::size_t kShareOfSteps = 16;

/// Does the work on the budget for contents. Nothing if it passed a limit or met a value of the
/// wrong kind; a rejection is passed on.
template <typename Work>
std::optional<Value> frugally(Evaluator& evaluator, Work work) {
  if (evaluator.is_frugal || evaluator.exhausted()) return work();
  const std::size_t allowed =
      std::min(evaluator.limits.steps / kShareOfSteps, evaluator.contents_allowance);
  const std::size_t rule_steps = evaluator.steps_left();
  const std::size_t start = evaluator.steps;
  const Facts::Mark facts = evaluator.facts.mark();
  evaluator.allow_steps(allowed - std::min(allowed, evaluator.active.contents_steps_spent));
  evaluator.is_frugal = true;
  const Value value = work();
  evaluator.is_frugal = false;
  evaluator.active.contents_steps_spent += evaluator.steps - start;
  const bool is_fault = value.is_failed() && !evaluator.rejected() && !evaluator.axis_request;
  const bool gave_up = evaluator.exhausted() || is_fault;
  evaluator.resume(rule_steps);
  if (!gave_up) return value;
  evaluator.axis_request.reset();
  evaluator.facts.undo(facts);
  return std::nullopt;
}

Value run_frugal(const Node& node, Evaluator& evaluator, Value* frame) {
  if (const auto value = frugally(evaluator, [&] { return evaluate(node[0], evaluator, frame); })) {
    return *value;
  }
  for (const Node* name : node.children.subspan(1)) frame[name->slot] = Value::unknown();
  return Value::unknown();
}

/// Work in which what is undefined is unknown, and whose facts are forgotten.
template <typename Work>
Value harmlessly(Evaluator& evaluator, Value otherwise, Work work) {
  const Facts::Mark start = evaluator.facts.mark();
  const bool was_in_contents = std::exchange(evaluator.in_contents, true);
  const Value value = frugally(evaluator, work).value_or(otherwise);
  evaluator.in_contents = was_in_contents;
  evaluator.facts.undo(start);
  return value.is_failed() && evaluator.rejected() ? otherwise : value;
}

/// Most float tensors are data, which their inputs show at once.
bool may_count(std::span<const Value> inputs) {
  return std::ranges::all_of(inputs, [](Value input) {
    return !input.is(Kind::Tensor) || input.tensor->contents != nullptr ||
           input.tensor->outline != nullptr;
  });
}

}  // namespace

bool wants_contents(const Node& contents, const Evaluator& evaluator, Value output) {
  if (!output.is(Kind::Tensor)) return false;
  if (small_count(evaluator, output.tensor->shape)) return true;
  const ScalarType dtype = output.tensor->dtype;
  if ((contents.may_be & kinds(Kind::Tensor)) == 0 || !can_have_outline(dtype)) return false;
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
