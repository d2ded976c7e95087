#include "interpreter/values/logic.hpp"

#include "interpreter/symbolic/witness.hpp"
#include "interpreter/values/arithmetic.hpp"

namespace dimly::detail {
namespace {

using Kind = Value::Kind;

Value connect(Context& context, Condition::Kind kind, Value a, Value b) {
  if (a.is_failed() || b.is_failed()) return Value::failed();
  const std::int64_t decisive = kind == Condition::Kind::Or ? 1 : 0;
  if (a.is(Kind::Bool)) return a.integer == decisive ? a : b;
  if (b.is(Kind::Bool)) return b.integer == decisive ? b : a;
  if (a.is_unknown() || b.is_unknown()) return Value::unknown();
  return truth_of(context, context.algebra.connect(kind, a.condition, b.condition));
}

Value equal_lists(Context& context, Value a, Value b) {
  if (a.size != b.size) return Value::boolean(false);
  const Context::Descent descent(context, a.size);
  if (!descent) return Value::failed();
  Value all = Value::boolean(true);
  for (std::size_t at = 0; at < a.size && !is_false(all); ++at) {
    all = conjunction(context, all, equal(context, a.first[at], b.first[at]));
  }
  return all;
}

/// Both as doubles of their common precision.
std::pair<double, double> as_reals(Value a, Value b) {
  const ScalarType precision = a.dtype != ScalarType::Undefined ? a.dtype : b.dtype;
  return {to_real(a, precision), to_real(b, precision)};
}

bool is_whole(Value value) { return is_one_of(value, kinds(Kind::Int, Kind::Bool)); }

/// A rule has computed this value, so it fits in 64 bits. Here, unlike in the prover, the extreme
/// integers are true bounds.
Interval computed_range(const Context& context, Value value) {
  if (is_whole(value)) return {value.integer, value.integer};
  if (!value.is(Kind::Symbolic)) return {};
  if (witness != nullptr) witness->bounded(context.facts, *value.expr, value.expr->range);
  return value.expr->range;
}

}  // namespace

Value truth_of(Context& context, const Condition* condition) {
  if (condition == nullptr) return Value::unknown();
  if (!context.spend_on_symbols()) return Value::failed();
  const Truth truth = context.facts.decide(condition);
  if (truth != Truth::Undecided) return Value::boolean(truth == Truth::True);
  Value value = Value::of_kind(Kind::Condition);
  value.condition = condition;
  return value;
}

Value truth_of(Context& context, Value value) {
  switch (value.kind) {
    case Kind::Bool:
    case Kind::Failed:
      return value;
    case Kind::Unknown:
      return Value::unknown();
    case Kind::Condition:
      return truth_of(context, value.condition);
    case Kind::Int:
      return Value::boolean(value.integer != 0);
    case Kind::Float:
      return Value::boolean(value.real != 0);
    case Kind::Symbolic:
    case Kind::Ratio:
      return negation(context, equal(context, value, Value::number(0)));
    case Kind::List:
    case Kind::String:
      return Value::boolean(value.size != 0);
    default:
      return Value::boolean(!value.is_none());
  }
}

Value equal(Context& context, Value a, Value b) {
  if (is_whole(a) && is_whole(b)) return Value::boolean(a.integer == b.integer);
  if (a.is_none() || b.is_none()) return Value::boolean(a.kind == b.kind);
  if (a.is_unknown() || b.is_unknown()) {
    return a.same_origin(b) ? Value::boolean(true) : Value::unknown();
  }
  if (is_plain_number(a) && is_plain_number(b)) {
    const auto [left, right] = as_reals(a, b);
    return Value::boolean(left == right);
  }
  if (is_one_of(a, kNumbers) && is_one_of(b, kNumbers)) {
    if (a.is(Kind::Symbolic) && b.is(Kind::Symbolic) && a.expr == b.expr) {
      return Value::boolean(true);
    }
    if (computed_range(context, a).meet(computed_range(context, b)).empty()) {
      return Value::boolean(false);
    }
    return truth_of(context,
                    context.algebra.condition(Condition::Kind::Zero, ordering_of(context, a, b)));
  }
  if (a.kind != b.kind) return Value::boolean(false);
  switch (a.kind) {
    case Kind::List:
      return equal_lists(context, a, b);
    case Kind::DType:
      return Value::boolean(a.dtype == b.dtype);
    case Kind::Tensor:
      return context.fault("tensors cannot be compared; compare their shape() or contents()");
    default:
      return context.spend(a.size / 64) ? Value::boolean(a.text() == b.text()) : Value::failed();
  }
}

Value below(Context& context, Value a, Value b, bool or_equal) {
  const auto order = [&](const auto& left, const auto& right) {
    return Value::boolean(or_equal ? left <= right : left < right);
  };
  if (is_whole(a) && is_whole(b)) return order(a.integer, b.integer);
  if (a.is(Kind::String) && b.is(Kind::String)) {
    return context.spend(a.size / 64) ? order(a.text(), b.text()) : Value::failed();
  }
  if (a.is_unknown() || b.is_unknown()) return Value::unknown();
  if (!is_one_of(a, kNumbers) || !is_one_of(b, kNumbers)) {
    return context.wrong_kind("each side of a comparison", kNumbers,
                              is_one_of(a, kNumbers) ? b : a);
  }
  if (is_plain_number(a) && is_plain_number(b)) {
    const auto [left, right] = as_reals(a, b);
    return order(left, right);
  }
  if (a.is_size() && b.is_size()) {
    const Interval left = computed_range(context, a);
    const Interval right = computed_range(context, b);
    if (is_true(order(left.high, right.low))) return Value::boolean(true);
    if (is_false(order(left.low, right.high))) return Value::boolean(false);
  }
  const Expr* margin = context.algebra.shift(ordering_of(context, b, a), or_equal ? 0 : -1);
  return truth_of(context, context.algebra.condition(Condition::Kind::AtLeastZero, margin));
}

Value contains(Context& context, Value container, Value item) {
  if (container.is_unknown()) return Value::unknown();
  if (container.is(Kind::String)) {
    if (item.is_unknown()) return Value::unknown();
    if (!item.is(Kind::String)) return context.mismatched("a substring", container, item);
    if (!context.spend(std::size_t{container.size} * (1 + item.size / 64))) return Value::failed();
    return Value::boolean(container.text().find(item.text()) != std::string_view::npos);
  }
  if (!container.is_list()) {
    return context.wrong_kind("the right side of in", kLists | kStrings, container);
  }
  if (!context.spend(container.size)) return Value::failed();
  Value any = Value::boolean(false);
  for (std::size_t at = 0; at < container.size && !is_true(any); ++at) {
    any = disjunction(context, any, equal(context, container.first[at], item));
  }
  return any;
}

Value negation(Context& context, Value truth) {
  if (truth.is(Kind::Bool)) return Value::boolean(truth.integer == 0);
  if (!truth.is(Kind::Condition)) return truth;
  truth.condition = context.algebra.negate(truth.condition);
  return truth.condition != nullptr ? truth : Value::unknown();
}

Value conjunction(Context& context, Value a, Value b) {
  return connect(context, Condition::Kind::And, a, b);
}

Value disjunction(Context& context, Value a, Value b) {
  return connect(context, Condition::Kind::Or, a, b);
}

bool learn(Context& context, Value truth) {
  if (!truth.is(Kind::Condition)) return !is_false(truth);
  const Facts::Mark mark = context.facts.mark();
  context.facts.require(truth.condition);
  if (suppose(context, truth)) return true;
  context.facts.undo(mark);
  return false;
}

bool suppose(Context& context, Value truth) {
  if (!truth.is(Kind::Condition)) return !is_false(truth);
  return context.facts.learn(truth.condition);
}

}  // namespace dimly::detail
