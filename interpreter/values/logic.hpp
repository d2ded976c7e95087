// Comparisons and truths. A truth is a `Bool`, an undecided `Condition`, or unknown.
#pragma once

#include "interpreter/values/context.hpp"

namespace dimly::detail {

/// A `Bool` if the facts decide the condition; unknown if it is null.
Value truth_of(Context& context, const Condition* condition);
/// Any value as a truth under the current facts: 0, `none`, "" and [] are false.
Value truth_of(Context& context, Value value);

Value equal(Context& context, Value a, Value b);
/// `a < b`, or `a <= b`.
Value below(Context& context, Value a, Value b, bool or_equal);
Value contains(Context& context, Value container, Value item);

/// These take truths.
Value negation(Context& context, Value truth);
Value conjunction(Context& context, Value a, Value b);
Value disjunction(Context& context, Value a, Value b);
/// Makes a truth a fact that the inputs must meet. False if it cannot hold; the facts are then as
/// they were.
bool learn(Context& context, Value truth);
/// The same for what is only taken to hold: the condition of a way, or the bounds of a new symbol.
bool suppose(Context& context, Value truth);

inline bool is_true(Value truth) { return truth.is(Value::Kind::Bool) && truth.integer != 0; }
inline bool is_false(Value truth) { return truth.is(Value::Kind::Bool) && truth.integer == 0; }

}  // namespace dimly::detail
