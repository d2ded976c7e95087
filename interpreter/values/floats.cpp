// Floats as the machine computes them, symbolic floats, and conversions between element types.
//
// A symbolic float is a fraction, and each step on one rests on a single reported assumption: that
// its numerator, like those of the floats it came from, is below 2^p in a format of p digits.
// - The format then holds it exactly if the denominator is a power of two. A sum, product or
//   extreme of exact floats is again such a fraction, so the machine does not round it.
// - A quotient `t/b` of exact floats is rounded, by less than `1/b`. Unless it is an integer, which
//   is exact, it lies at least that far from one, so its floor and ceiling are those of `t/b`.
// - Scaling by a power of two commutes with rounding, and is all that an inexact float survives.
#include "interpreter/values/floats.hpp"

#include <bit>
#include <cmath>

#include "interpreter/values/logic.hpp"

namespace dimly::detail {
namespace {

using enum Arithmetic;
using Kind = Value::Kind;

constexpr double kTwoTo63 = 9223372036854775808.0;
constexpr Ratio kNoRatio = {nullptr, nullptr, false};

/// Rounds to a narrower binary format, given its precision and exponent range.
double round_to_format(double real, int digits, int least_exponent, int greatest_exponent) {
  if (!std::isfinite(real) || real == 0) return real;
  const int shift = digits - 1 - std::max(std::ilogb(real), least_exponent);
  const double rounded = std::ldexp(std::nearbyint(std::ldexp(real, shift)), -shift);
  return rounded != 0 && std::ilogb(rounded) > greatest_exponent ? real * INFINITY : rounded;
}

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

bool is_power_of_two(const Expr* expr) {
  return expr->is_constant() && expr->constant > 0 &&
         std::has_single_bit(static_cast<std::uint64_t>(expr->constant));
}

/// Whole numbers, powers of two and sixteenths leave room in a numerator for ordinary sizes.
Ratio to_ratio(Algebra& algebra, double real) {
  constexpr int kFractionBits = 4;
  constexpr int kSmallestPower = 30;
  for (int bits = 0; bits <= kSmallestPower; ++bits) {
    const double scaled = std::ldexp(real, bits);
    if (scaled != std::trunc(scaled) || std::abs(scaled) >= kTwoTo63) continue;
    if (bits > kFractionBits && std::abs(scaled) != 1) break;
    return {algebra.number(static_cast<std::int64_t>(scaled)),
            algebra.number(std::int64_t{1} << bits), true};
  }
  return kNoRatio;
}

void assume_exact(Context& context, ScalarType precision) {
  context.facts.assume(precision == ScalarType::Float
                           ? "sizes computed in float32 stay exact (numerators below 2^24)"
                           : "sizes computed in float64 stay exact (numerators below 2^53)");
}

/// The value as an operand of this precision, or `kNoRatio`.
Ratio to_ratio(Context& context, Value value, ScalarType precision) {
  // That a float holds a symbolic size exactly is always an assumption.
  if (!context.may_assume) return kNoRatio;
  // Ordinary sizes are already too large for 16 bits to hold exactly.
  if (precision != ScalarType::Undefined && bit_width(precision) < 32) return kNoRatio;
  if (value.is(Kind::Float)) return to_ratio(context.algebra, to_real(value, precision));
  if (!value.is(Kind::Ratio)) return {to_expr(context, value), context.algebra.number(1), true};
  if (value.dtype == ScalarType::Float && precision != ScalarType::Float) {
    // A wider format would let an error of float32 be scaled up until it shows.
    if (!value.ratio->exact) return kNoRatio;
    assume_exact(context, value.dtype);
  }
  return *value.ratio;
}

Value from_ratio(Context& context, Ratio ratio, ScalarType precision) {
  if (ratio.top == nullptr || ratio.bottom == nullptr) return Value::unknown();
  Algebra& algebra = context.algebra;
  if (ratio.top->is_constant() && ratio.bottom->is_constant()) {
    // The symbols have cancelled, so no later rounding will report what that took.
    assume_exact(context, precision);
    const double real =
        static_cast<double>(ratio.top->constant) / static_cast<double>(ratio.bottom->constant);
    return Value::floating(round_to(real, precision), precision);
  }
  if (ratio.bottom->is_constant() &&
      algebra.remainder(ratio.top, ratio.bottom) == algebra.number(0)) {
    ratio = {algebra.divide(ratio.top, ratio.bottom), algebra.number(1), true};
  }
  Value value = Value::of_kind(Kind::Ratio);
  value.dtype = precision;
  value.ratio = context.arena.make(ratio);
  return value;
}

Ratio on_ratios(Algebra& algebra, Arithmetic operation, Ratio a, Ratio b) {
  const auto scales_exactly = [&](const Ratio& factor) {
    return factor.exact && (is_power_of_two(factor.top) || factor.top == algebra.number(-1));
  };
  const bool both_exact = a.exact && b.exact;
  if (operation == Multiply && (both_exact || scales_exactly(a) || scales_exactly(b))) {
    return {algebra.multiply(a.top, b.top), algebra.multiply(a.bottom, b.bottom), both_exact};
  }
  if (operation == Divide && (both_exact || scales_exactly(b))) {
    return {algebra.multiply(a.top, b.bottom), algebra.multiply(a.bottom, b.top),
            both_exact && is_power_of_two(b.top)};
  }
  if ((operation == Add || operation == Subtract) && both_exact) {
    const std::int64_t bottom = std::max(a.bottom->constant, b.bottom->constant);
    const std::int64_t sign = operation == Add ? 1 : -1;
    return {algebra.combine(a.top, bottom / a.bottom->constant, b.top,
                            Wide{sign} * (bottom / b.bottom->constant)),
            algebra.number(bottom), true};
  }
  return kNoRatio;
}

Value round_ratio(Context& context, Value number, Rounding rounding) {
  Algebra& algebra = context.algebra;
  const auto [top, bottom, exact] = *number.ratio;
  assume_exact(context, number.dtype);
  if (bottom == algebra.number(1)) return Value::of(top);
  // Unlike an integer division, this one does not fail on 0: it gives what no formula describes.
  const Condition* defined = algebra.condition(Condition::Kind::NonZero, bottom);
  const Truth is_defined = context.facts.decide(defined);
  if (defined == nullptr || is_defined == Truth::False) return Value::unknown();
  if (is_defined == Truth::Undecided) context.facts.assume(defined);
  const Expr* down = algebra.divide(top, bottom);
  const Expr* up = algebra.scale(algebra.divide(algebra.scale(top, -1), bottom), -1);
  switch (rounding) {
    case Rounding::Down:
      return Value::of(down);
    case Rounding::Up:
      return Value::of(up);
    case Rounding::TowardsZero:
      if (context.facts.nonnegative(down)) return Value::of(down);
      return Value::of(algebra.max(down, algebra.min(up, algebra.number(0))));
    default:
      return Value::unknown();
  }
}

std::optional<Interval> integer_range(ScalarType dtype) {
  using enum ScalarType;
  const int bits = bit_width(dtype);
  if (dtype >= Int2 && dtype <= Long)
    return Interval{kLowest >> (64 - bits), kHighest >> (64 - bits)};
  if (dtype >= UInt2 && dtype <= UInt64) return Interval{0, kHighest >> std::max(63 - bits, 0)};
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
  if (!context.spend_on_symbols()) return Value::failed();
  const Ratio left = to_ratio(context, a, precision);
  const Ratio right = to_ratio(context, b, precision);
  if (left.top == nullptr || right.top == nullptr) return Value::unknown();
  const Ratio result = on_ratios(context.algebra, operation, left, right);
  return result.bottom == context.algebra.number(0) ? Value::unknown()
                                                    : from_ratio(context, result, precision);
}

Value extreme_of_floats(Context& context, bool largest, Value a, Value b) {
  const ScalarType precision = precision_of(a, b);
  if (is_plain_number(a) && is_plain_number(b)) {
    const double left = to_real(a, precision);
    const double right = to_real(b, precision);
    if (std::isnan(left) || std::isnan(right)) return Value::unknown();
    return Value::floating(largest ? std::max(left, right) : std::min(left, right), precision);
  }
  const Ratio left = to_ratio(context, a, precision);
  const Ratio right = to_ratio(context, b, precision);
  if (!left.exact || !right.exact) return Value::unknown();
  Algebra& algebra = context.algebra;
  const std::int64_t bottom = std::max(left.bottom->constant, right.bottom->constant);
  const Expr* top = algebra.apply(largest ? Atom::Kind::Max : Atom::Kind::Min,
                                  algebra.scale(left.top, bottom / left.bottom->constant),
                                  algebra.scale(right.top, bottom / right.bottom->constant));
  return from_ratio(context, {top, algebra.number(bottom), true}, precision);
}

const Expr* ordering_of(Context& context, Value a, Value b) {
  const Kinds floats = kinds(Kind::Float, Kind::Ratio);
  if (!is_one_of(a, floats) && !is_one_of(b, floats)) {
    return context.algebra.subtract(to_expr(context, a), to_expr(context, b));
  }
  const ScalarType precision = precision_of(a, b);
  const Ratio left = to_ratio(context, a, precision);
  const Ratio right = to_ratio(context, b, precision);
  if (left.top == nullptr || right.top == nullptr) return nullptr;
  const Expr* difference = on_ratios(context.algebra, Subtract, left, right).top;
  if (difference != nullptr) assume_exact(context, precision);
  return difference;
}

Value to_integer(Context& context, Value number, Rounding rounding) {
  if (number.is(Kind::Ratio)) return round_ratio(context, number, rounding);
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
    assume_exact(context, element.dtype);
  }
  return from_ratio(context, to_ratio(context, element, dtype), dtype);
}

}  // namespace dimly::detail
