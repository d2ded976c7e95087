// Running both ways of what cannot be decided.
#pragma once

#include "interpreter/evaluator/evaluator.hpp"
#include "interpreter/platform/hints.hpp"
#include "interpreter/values/joining.hpp"
#include "interpreter/values/logic.hpp"

namespace dimly::detail {

/// Runs `first` as though `truth` held and `second` as though it did not, and joins the results. A
/// way that rejects is dropped, and what the other learned then stays.
template <typename First, typename Second>
DIMLY_NOINLINE Value both_ways(Evaluator& evaluator, Value truth, First first, Second second) {
  if (truth.is(Value::Kind::Bool)) return is_true(truth) ? first() : second();
  MeteredWays metered(evaluator.meter);
  Facts& facts = evaluator.facts;
  const Facts::Mark start = facts.mark();
  const Value opposite = negation(evaluator, truth);
  if (!evaluator.spend(1)) return Value::failed();
  if (!suppose(evaluator, truth)) {
    suppose(evaluator, opposite);
    return second();
  }

  const Value a = metered.run(first);
  if (a.is_failed()) {
    facts.undo(start);
    if (!evaluator.rejected() || !learn(evaluator, opposite)) return a;
    Failure earlier = std::move(evaluator.failure);
    const Value b = metered.run(second);
    if (b.is_failed() && evaluator.rejected()) evaluator.failure = std::move(earlier);
    return b;
  }

  Ways ways{facts.set_aside(start, evaluator.arena),
            {},
            truth.is(Value::Kind::Condition) ? truth.condition : nullptr};
  const bool is_possible = suppose(evaluator, opposite);
  const Value b = is_possible ? metered.run(second) : Value::failed();
  if (b.is_failed()) {
    if (is_possible && !evaluator.rejected()) return b;
    facts.undo(start);
    facts.redo(ways.first);
    if (is_possible) facts.require(ways.condition);
    return a;
  }
  ways.second = facts.set_aside(start, evaluator.arena);
  const Value joined = join(evaluator, a, b, ways);
  facts.learn_common(ways.first, ways.second);
  facts.require_by_ways(ways.condition, ways.first, ways.second);
  return joined;
}

/// The right side of `and` or `or` when it may not be reached. What it requires holds only where
/// it is.
template <typename Right>
Value finish_connective(Evaluator& evaluator, bool is_or, Value left, Right right_side) {
  const Facts::Mark start = evaluator.facts.mark();
  const Value reached = is_or ? negation(evaluator, left) : left;
  if (!suppose(evaluator, reached)) return Value::boolean(is_or);
  Value right = right_side();
  const auto learned = evaluator.facts.set_aside(start, evaluator.arena);
  const Condition* condition = reached.is(Value::Kind::Condition) ? reached.condition : nullptr;
  if (right.is_failed() && evaluator.rejected()) {
    right = Value::unknown();
    evaluator.facts.require(evaluator.algebra.negate(condition));
  } else if (condition != nullptr) {
    evaluator.facts.require_by_ways(condition, learned, {});
  }
  return is_or ? disjunction(evaluator, left, right) : conjunction(evaluator, left, right);
}

/// `assume truth`.
Value assumed(Context& context, Value truth);

}  // namespace dimly::detail
