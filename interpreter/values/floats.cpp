// Floats as the machine computes them, and conversions between element types. Those that depend on
// sizes are left to `Fractions`.
#include "interpreter/values/floats.hpp"

#include <cmath>

#include "interpreter/values/fractions.hpp"
#include "interpreter/values/logic.hpp"

namespace dimly::detail {
namespace {

using enum Arithmetic;
using Kind = Value::Kind;

/// Rounds to a narrower binary format, given its precision and exponent range.
double round_to_format(double real, int digits, int least_exponent, int greatest_exponent) {
  if (!std::isfinite(real) || real == 0) return real;
  const int shift = digits - 1 - std::max(std::ilogb(real), least_exponent);
  const double rounded = std::ldexp(std::nearbyint(std::ldexp(real, shift)), -shift);
  return rounded != 0 && std::ilogb(rounded) > greatest_exponent ? real * INFINITY : rounded;
}

ScalarType precision_of(Value a, Value b) {
  return a.dtype != ScalarType::Undefined ? a.dtype : b.dtype;
}

double on_reals(Arithmetic operation, double a, double b) {
  switch (operation) {
    case Add:
      return a + b;
    case Subtract:
      return a - b;
    case Multiply:
      return a * b;
    case Divide:
      return a / b;
    case FloorDivide:
      return std::floor(a / b);
    case Power:
      return std::pow(a, b);
    default:
      const double rest = std::fmod(a, b);
      return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
  }
}

/// What `combine` makes of two numbers as fractions.
template <typename Combine>
Value on_fractions(Context& context, Value a, Value b, Combine combine) {
  if (!context.spend_on_symbols()) return Value::failed();
  Fractions fractions(context, precision_of(a, b));
  const Fraction left = fractions.of(a);
  const Fraction right = fractions.of(b);
  return left && right ? fractions.to_value(combine(fractions, left, right)) : Value::unknown();
}

std::optional<Interval> integer_range(ScalarType dtype) {
  using enum ScalarType;
  const int bits = bit_width(dtype);
  if ((dtype >= Int2 && dtype <= Long) || (dtype >= Int1 && dtype <= Int7))
    return Interval{kLowest >> (64 - bits), kHighest >> (64 - bits)};
  if ((dtype >= UInt2 && dtype <= UInt64) || (dtype >= UInt1 && dtype <= UInt7))
    return Interval{0, kHighest >> std::max(63 - bits, 0)};
  return std::nullopt;
}

Value cast_to_integer(Context& context, Value element, ScalarType dtype, Interval allowed) {
  const Value integer = to_integer(context, element, Rounding::TowardsZero);
  if (integer.is_int()) {
    return integer.integer >= allowed.low && integer.integer <= allowed.high ? integer
                                                                             : Value::unknown();
  }
  if (!integer.is(Kind::Symbolic) || dtype == ScalarType::Long) return integer;
  const Interval range = context.facts.range(integer.expr);
  if (range.meet(allowed) == range) return integer;
  if (bit_width(dtype) < 32 || (allowed.low == 0 && range.low < 0)) return Value::unknown();
  if (!context.may_assume) return Value::unknown();
  context.facts.assume("sizes held in 32-bit integers fit them");
  return integer;
}

}  // namespace

double round_to(double real, ScalarType precision) {
  switch (precision) {
    case ScalarType::Float:
      return round_to_format(real, 24, -126, 127);
    case ScalarType::Half:
      return round_to_format(real, 11, -14, 15);
    case ScalarType::BFloat16:
      return round_to_format(real, 8, -126, 127);
    default:
      return real;
  }
}

bool is_computed_float(ScalarType dtype) {
  return dtype >= ScalarType::Half && dtype <= ScalarType::Double;
}

double to_real(Value number, ScalarType precision) {
  return round_to(number.is(Kind::Float) ? number.real : static_cast<double>(number.integer),
                  precision);
}

Value compute_floats(Context& context, Arithmetic operation, Value a, Value b) {
  const ScalarType precision = precision_of(a, b);
  if (is_plain_number(a) && is_plain_number(b)) {
    const double real = on_reals(operation, to_real(a, precision), to_real(b, precision));
    return Value::floating(round_to(real, precision), precision);
  }
  if (a.is_unknown() || b.is_unknown()) return Value::unknown();
  return on_fractions(context, a, b, [&](Fractions& fractions, auto& left, auto& right) {
    return fractions.compute(operation, left, right);
  });
}

Value extreme_of_floats(Context& context, bool largest, Value a, Value b) {
  const ScalarType precision = precision_of(a, b);
  if (is_plain_number(a) && is_plain_number(b)) {
    const double left = to_real(a, precision);
    const double right = to_real(b, precision);
    if (std::isnan(left) || std::isnan(right)) return Value::unknown();
    return Value::floating(largest ? std::max(left, right) : std::min(left, right), precision);
  }
  return on_fractions(context, a, b, [&](Fractions& fractions, auto& left, auto& right) {
    return fractions.extreme(largest, left, right);
  });
}

Value join_floats(Context& context, Value a, Value b, const SizeJoiner& join_sizes) {
  Fractions fractions(context, a.dtype);
  const Fraction first = a.dtype == b.dtype ? fractions.of(a) : Fraction();
  const Fraction second = first.exact ? fractions.of(b) : Fraction();
  if (!second.exact) return Value::unknown();
  const Fractions::Aligned both = fractions.align(first, second);
  const Expr* top = to_expr(context, join_sizes(Value::of(both.left), Value::of(both.right)));
  if (top == nullptr) return Value::unknown();
  fractions.assume_exact();
  return top == both.left ? a : fractions.to_value({top, both.bottom, true});
}

Value substitute_in_float(Context& context, Value number, const Atom& symbol, const Expr* value) {
  if (!number.ratio->exact) return Value::unknown();
  const Expr* top = context.algebra.substitute(number.ratio->top, symbol, value);
  return Fractions(context, number.dtype).to_value({top, number.ratio->bottom, true});
}

const Expr* ordering_of(Context& context, Value a, Value b) {
  const Kinds floats = kinds(Kind::Float, Kind::Ratio);
  if (!is_one_of(a, floats) && !is_one_of(b, floats)) {
    return context.algebra.subtract(to_expr(context, a), to_expr(context, b));
  }
  Fractions fractions(context, precision_of(a, b));
  const Fraction left = fractions.of(a);
  const Fraction right = fractions.of(b);
  return left && right ? fractions.ordering(left, right) : nullptr;
}

Value to_integer(Context& context, Value number, Rounding rounding) {
  if (number.is(Kind::Ratio)) {
    Fractions fractions(context, number.dtype);
    return Value::of(fractions.to_integer(fractions.of(number), rounding));
  }
  if (number.is(Kind::Bool)) return Value::number(number.integer);
  if (number.is(Kind::Condition)) return Value::of(to_expr(context, number));
  if (!number.is(Kind::Float)) return number;
  const double whole = rounding == Rounding::Down          ? std::floor(number.real)
                       : rounding == Rounding::Up          ? std::ceil(number.real)
                       : rounding == Rounding::TowardsZero ? std::trunc(number.real)
                                                           : std::nearbyint(number.real);
  return whole >= -kTwoTo63 && whole < kTwoTo63 ? Value::number(static_cast<std::int64_t>(whole))
                                                : Value::unknown();
}

Value cast(Context& context, Value element, ScalarType dtype) {
  if (dtype == ScalarType::Long && element.is_size()) return element;
  if (element.is(Kind::String)) return dtype == ScalarType::String ? element : Value::unknown();
  if (!is_one_of(element, kNumbers)) {
    return context.wrong_kind("an element", kNumbers | kStrings, element);
  }
  if (element.is_unknown()) return element;
  if (dtype == ScalarType::Bool) return truth_of(context, element);
  if (const auto allowed = integer_range(dtype)) {
    return cast_to_integer(context, element, dtype, *allowed);
  }
  if (!is_computed_float(dtype)) return Value::unknown();
  if (is_plain_number(element)) return Value::floating(to_real(element, dtype), dtype);
  // It may leave as an element of a result, and never be rounded.
  if (element.is(Kind::Ratio) && element.dtype == ScalarType::Float) {
    Fractions(context, element.dtype).assume_exact();
  }
  Fractions fractions(context, dtype);
  return fractions.to_value(fractions.of(element));
}

}  // namespace dimly::detail
