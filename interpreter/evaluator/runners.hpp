// Each file of the evaluator carries out one family of steps, and gives null for the others.
#pragma once

#include "interpreter/evaluator/evaluator.hpp"
#include "interpreter/values/logic.hpp"

namespace dimly::detail {

Node::Run expression_runner(const Node& node);
Node::Run list_runner(const Node& node);
Node::Run control_runner(const Node& node);
Node::Run call_runner(const Node& node);
Node::Run closure_runner(const Node& node);
Node::Run contents_runner(const Node& node);
Node::Run loop_runner(const Node& node);
Node::Run arm_runner(const Node& node);
Node::Run output_runner(const Node& node);

/// Evaluates a condition to a truth.
inline Value evaluate_truth(const Node& node, Evaluator& evaluator, Value* frame) {
  const Value value = evaluate(node, evaluator, frame);
  return value.is(Value::Kind::Bool) ? value : truth_of(evaluator, value);
}

/// Matches the inputs of an arm.
Value run_match_inputs(const Node& node, Evaluator& evaluator, Value* frame);

/// Requires a symbolic position to lie among so many items, from either end. False if it cannot.
bool may_be_position(Context& context, Value position, std::int64_t count);

/// `list[position]`, also of a string.
Value item_at(Context& context, Value list, Value position);

}  // namespace dimly::detail
