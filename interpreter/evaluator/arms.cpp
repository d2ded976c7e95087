// Choosing an arm.
#include "interpreter/evaluator/branching.hpp"
#include "interpreter/evaluator/patterns.hpp"
#include "interpreter/evaluator/runners.hpp"

namespace dimly::detail {
namespace {

Value run_body(const Node& arm, Evaluator& evaluator, Value* frame) {
  if (evaluator.observer != nullptr) evaluator.observer->reached(arm, frame);
  return evaluate(arm[1], evaluator, frame);
}

Value choose(const Node& arms, std::size_t first, Evaluator& evaluator, Value* frame) {
  const Node* nearest = nullptr;
  for (std::size_t at = first; at < arms.children.size(); ++at) {
    const Node& arm = arms[at];
    const Value when = evaluate_truth(arm[0], evaluator, frame);
    if (when.is_failed()) return when;
    if (is_false(when)) continue;
    nearest = &arm;
    const bool is_last = at + 1 == arms.children.size();
    const Truth fit =
        is_last ? Truth::True : ranks_fit(arm, *evaluator.active.binding->rule, frame);
    if (fit == Truth::False) continue;
    if (is_true(when) && fit == Truth::True) return run_body(arm, evaluator, frame);
    return both_ways(
        evaluator, fit == Truth::True ? when : Value::unknown(),
        [&] { return run_body(arm, evaluator, frame); },
        [&] { return choose(arms, at + 1, evaluator, frame); });
  }
  if (nearest != nullptr) return run_body(*nearest, evaluator, frame);
  return evaluator.reject("No arm of the rule applies to these inputs and attributes");
}

Value run_arms(const Node& node, Evaluator& evaluator, Value* frame) {
  return evaluator.checked(node, choose(node, 0, evaluator, frame));
}

}  // namespace

Node::Run arm_runner(const Node& node) {
  switch (node.step) {
    case Step::Arms:
      return run_arms;
    case Step::Arm:
      return run_body;
    case Step::MatchInputs:
      return run_match_inputs;
    default:
      return nullptr;
  }
}

}  // namespace dimly::detail
