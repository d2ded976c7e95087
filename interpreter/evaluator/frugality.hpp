// The terms on which contents are worked out: they never fail an inference, and never cost by a
// tensor's size.
#pragma once

#include "interpreter/evaluator/evaluator.hpp"

namespace dimly::detail {

/// Contents get this share of `Limits::steps`: by default over a thousand for each element.
inline constexpr std::size_t kContentsShareOfSteps = 16;

/// Does the work on the budget for contents. Nothing if it passed a limit or met a value of the
/// wrong kind; a rejection is passed on.
template <typename Work>
std::optional<Value> frugally(Evaluator& evaluator, Work work) {
  if (evaluator.is_frugal || evaluator.exhausted()) return work();
  const std::size_t allowed =
      std::min(evaluator.limits.steps / kContentsShareOfSteps, evaluator.contents_allowance);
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

/// Whether it is worth evaluating contents that may be of these kinds for this output.
bool wants_contents(Kinds contents, const Evaluator& evaluator, Value output);
/// These teach nothing and never fail: what cannot be worked out is unknown.
Value evaluate_contents(const Node& contents, Evaluator& evaluator, Value* frame);
Value give_contents(Evaluator& evaluator, const Tensor& output, Value contents);

}  // namespace dimly::detail
