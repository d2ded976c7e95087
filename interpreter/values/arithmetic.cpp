#include "interpreter/values/arithmetic.hpp"

#include <cmath>

#include "interpreter/values/floats.hpp"
#include "interpreter/values/logic.hpp"

namespace dimly::detail {
namespace {

using enum Arithmetic;
using Kind = Value::Kind;

constexpr std::array<std::string_view, 7> kSigns = {"+", "-", "*", "//", "%", "/", "**"};

std::string_view sign_of(Arithmetic operation) {
  return kSigns[static_cast<std::size_t>(operation)];
}

bool is_float(Value value) { return is_one_of(value, kinds(Kind::Float, Kind::Ratio)); }

Value overflow(Context& context, Arithmetic operation, std::int64_t a, std::int64_t b) {
  if (context.in_contents) return Value::unknown();
  return context.reject("Integer overflow in {} {} {}", a, sign_of(operation), b);
}

Value concatenate(Context& context, Value a, Value b) {
  if (a.is_unknown() || b.is_unknown()) return Value::unknown();
  if (a.kind != b.kind) return context.mismatched("the right side of +", a, b);
  if (a.is(Kind::String)) return context.make_string(std::string(a.text()).append(b.text()));
  return context.build_list(std::size_t{a.size} + b.size, [&](std::size_t at) {
    return at < a.size ? a.first[at] : b.first[at - a.size];
  });
}

/// The operand that the operation leaves as it is, or null.
const Value* passed_through(Arithmetic operation, const Value& a, const Value& b) {
  switch (operation) {
    case Add:
      return a.is_int(0) ? &b : b.is_int(0) ? &a : nullptr;
    case Subtract:
      return b.is_int(0) ? &a : nullptr;
    case Multiply:
      if (a.is_int(0) || b.is_int(0)) return a.is_int(0) ? &a : &b;
      return a.is_int(1) ? &b : b.is_int(1) ? &a : nullptr;
    case FloorDivide:
      return b.is_int(1) ? &a : nullptr;
    default:
      return nullptr;
  }
}

Value power(Context& context, Value base, Value exponent) {
  if (!exponent.is_int()) return Value::unknown();
  if (exponent.integer < 0) {
    return context.in_contents ? Value::unknown()
                               : context.reject("Negative exponent {}", exponent.integer);
  }
  Value result = Value::number(1);
  for (std::int64_t left = exponent.integer; left > 0 && !result.is_failed(); left /= 2) {
    if (left % 2 == 1) result = compute<Multiply>(context, result, base);
    if (left > 1) base = compute<Multiply>(context, base, base);
    if (base.is_failed()) return base;
  }
  return result.without_origin();
}

Value on_numbers(Context& context, Arithmetic operation, Wide a, Wide b) {
  const Wide result = operation == Add           ? a + b
                      : operation == Subtract    ? a - b
                      : operation == Multiply    ? a * b
                      : operation == FloorDivide ? floor_quotient(a, b)
                                                 : a - b * floor_quotient(a, b);
  return fits(result) ? Value::number(saturate(result))
                      : overflow(context, operation, saturate(a), saturate(b));
}

const Expr* on_exprs(Algebra& algebra, Arithmetic operation, const Expr* a, const Expr* b) {
  switch (operation) {
    case Add:
      return algebra.add(a, b);
    case Subtract:
      return algebra.subtract(a, b);
    case Multiply:
      return algebra.multiply(a, b);
    case FloorDivide:
      return algebra.divide(a, b);
    default:
      return algebra.remainder(a, b);
  }
}

/// The fourth power of 2^16 is past 64 bits. A product's factors are sorted, so equal ones adjoin.
bool is_high_power(const Atom& atom) {
  constexpr std::size_t kPower = 4;
  for (std::size_t at = kPower - 1; atom.kind == Atom::Kind::Product && at < atom.operands.size();
       ++at) {
    if (atom.operands[at] == atom.operands[at + 1 - kPower]) return true;
  }
  return false;
}

/// Whether ordinary sizes may take it out of 64 bits, as in a hash or a high power of a size, or a
/// size added to the highest integer.
bool overflows_readily(Context& context, const Expr& expr) {
  constexpr std::int64_t kLargeFactor = std::int64_t{1} << 32;
  const bool scales = std::ranges::any_of(expr.terms, [](const Term& term) {
    return std::abs(term.coefficient) >= kLargeFactor || is_high_power(*term.atom);
  });
  const bool upwards = scales || expr.constant > kHugeSize;
  const bool downwards = scales || expr.constant < -kHugeSize;
  if (expr.is_constant() || !(upwards || downwards)) return false;
  const Interval range = context.facts.range(&expr);
  return (upwards && !range.has_high()) || (downwards && !range.has_low());
}

Value on_symbols(Context& context, Arithmetic operation, Value a, Value b) {
  if (!context.spend_on_symbols()) return Value::failed();
  const Expr* left = to_expr(context, a);
  const Expr* result = on_exprs(context.algebra, operation, left, to_expr(context, b));
  // A rule's own overflow rejects the inputs, but in contents the machine wraps and goes on.
  const bool may_wrap =
      context.in_contents && result != nullptr && overflows_readily(context, *result);
  return may_wrap ? Value::unknown() : Value::of(result);
}

/// 1 where the condition holds, and 0 elsewhere.
const Expr* indicator(Context& context, const Condition& condition) {
  // A formula computes both sides, and the left one may be what keeps the right from dividing by 0.
  if (condition.right != nullptr && !context.facts.is_defined(*condition.right)) return nullptr;
  Algebra& algebra = context.algebra;
  const auto unit = [&](const Expr* expr) {
    return algebra.min(algebra.max(expr, algebra.number(0)), algebra.number(1));
  };
  switch (condition.kind) {
    case Condition::Kind::AtLeastZero:
      return unit(algebra.shift(condition.expr, 1));
    case Condition::Kind::And:
      return algebra.min(indicator(context, *condition.left), indicator(context, *condition.right));
    case Condition::Kind::Or:
      return algebra.max(indicator(context, *condition.left), indicator(context, *condition.right));
    default:
      const Expr* nonzero = unit(algebra.max(condition.expr, algebra.scale(condition.expr, -1)));
      return condition.kind == Condition::Kind::Zero ? algebra.scale(nonzero, -1, 1) : nonzero;
  }
}

}  // namespace

const Expr* to_expr(Context& context, Value value) {
  switch (value.kind) {
    case Kind::Symbolic:
      return value.expr;
    case Kind::Int:
    case Kind::Bool:
      return context.algebra.number(value.integer);
    case Kind::Condition:
      return indicator(context, *value.condition);
    default:
      return nullptr;
  }
}

Value compute(Context& context, Arithmetic operation, Value a, Value b) {
  if (!is_one_of(a, kNumbers) || !is_one_of(b, kNumbers)) {
    if (a.is_failed() || b.is_failed()) return Value::failed();
    if (operation == Add && is_one_of(a, kLists | kStrings)) return concatenate(context, a, b);
    return context.wrong_kind(fmt::format("each side of {}", sign_of(operation)), kNumbers,
                              is_one_of(a, kNumbers) ? b : a);
  }
  if (is_float(a) || is_float(b) || operation == Divide) {
    return compute_floats(context, operation, a, b);
  }
  if (a.is(Kind::Bool)) a.kind = Kind::Int;
  if (b.is(Kind::Bool)) b.kind = Kind::Int;
  if (a.is(Kind::Condition)) a = Value::of(to_expr(context, a));
  if (b.is(Kind::Condition)) b = Value::of(to_expr(context, b));

  if (const Value* operand = passed_through(operation, a, b)) return *operand;
  if (operation == Power) return power(context, a, b);
  if ((operation == FloorDivide || operation == Remainder) && b.is_int(0)) {
    return context.in_contents ? Value::unknown() : context.reject("Division by zero");
  }
  if ((operation == FloorDivide || operation == Remainder) && b.is(Kind::Symbolic) &&
      !context.in_contents && !learn(context, truth_of(context, b))) {
    return context.reject("Division by zero");
  }
  if (operation == Remainder && b.is_int(1)) return Value::number(0);
  if (a.is_unknown() || b.is_unknown()) return Value::unknown();
  if (a.is_int() && b.is_int()) return on_numbers(context, operation, a.integer, b.integer);
  return on_symbols(context, operation, a, b);
}

Value extreme(Context& context, bool largest, Value a, Value b) {
  if (a.is_int() && b.is_int()) [[likely]] {
    return (largest ? a.integer >= b.integer : a.integer <= b.integer) ? a : b;
  }
  for (const Value operand : {a, b}) {
    if (!is_one_of(operand, kNumbers)) {
      return context.wrong_kind("what min and max compare", kNumbers, operand);
    }
  }
  if (a.is_unknown() || b.is_unknown()) return a.same_origin(b) ? a : Value::unknown();
  if (is_float(a) || is_float(b)) return extreme_of_floats(context, largest, a, b);
  if (!context.spend_on_symbols()) return Value::failed();
  const Expr* left = to_expr(context, a);
  const Expr* right = to_expr(context, b);
  Facts& facts = context.facts;
  if (largest ? facts.at_least(left, right) : facts.at_least(right, left)) return a;
  if (largest ? facts.at_least(right, left) : facts.at_least(left, right)) return b;
  const Expr* best = largest ? context.algebra.max(left, right) : context.algebra.min(left, right);
  if (best == nullptr) return Value::unknown();
  return best == left ? a : best == right ? b : Value::of(best);
}

}  // namespace dimly::detail
