// Arithmetic on numbers, symbolic integers and floats. Results may be `Failed`.
#pragma once

#include "interpreter/values/context.hpp"

namespace dimly::detail {

enum class Arithmetic : std::uint8_t {
  Add,
  Subtract,
  Multiply,
  FloorDivide,
  Remainder,
  Divide,
  Power
};
enum class Rounding : std::uint8_t { Down, Up, TowardsZero, HalfToEven };

/// Any operands, lists and strings for `Add` included.
Value compute(Context& context, Arithmetic operation, Value a, Value b);

/// The usual cases of plain numbers, and `Failed` for all others.
template <Arithmetic operation>
Value compute_plain(Value a, Value b) {
  using enum Arithmetic;
  if (a.is_int() && b.is_int()) [[likely]] {
    std::int64_t result = 0;
    if constexpr (operation == Add) {
      if (a.integer == 0 || b.integer == 0) return a.integer == 0 ? b : a;
      if (!add_overflows(a.integer, b.integer, result)) return Value::number(result);
    } else if constexpr (operation == Subtract) {
      if (b.integer == 0) return a;
      if (!subtract_overflows(a.integer, b.integer, result)) return Value::number(result);
    } else if constexpr (operation == Multiply) {
      if (a.integer == 0 || b.integer == 0) return a.integer == 0 ? a : b;
      if (a.integer == 1 || b.integer == 1) return a.integer == 1 ? b : a;
      if (!multiply_overflows(a.integer, b.integer, result)) return Value::number(result);
    } else if constexpr (operation == FloorDivide) {
      if (b.integer == 1) return a;
      if (b.integer > 0) return Value::number(floor_quotient(a.integer, b.integer));
    } else if constexpr (operation == Remainder) {
      if (a.integer >= 0 && b.integer > 0) return Value::number(a.integer % b.integer);
    }
  }
  return Value::failed();
}

template <Arithmetic operation>
Value compute(Context& context, Value a, Value b) {
  const Value result = compute_plain<operation>(a, b);
  return result.is_failed() ? compute(context, operation, a, b) : result;
}

/// The smaller or the larger; the left one if they are equal.
Value extreme(Context& context, bool largest, Value a, Value b);

Value to_integer(Context& context, Value number, Rounding rounding);

/// As the machine converts an element; unknown if it does not fit.
Value cast(Context& context, Value element, ScalarType dtype);

/// An integer or a truth as an expression; null for anything else.
const Expr* to_expr(Context& context, Value value);

/// Orders two numbers of any kind by the sign of an integer; null if that cannot be done.
const Expr* ordering_of(Context& context, Value a, Value b);

/// The float types that arithmetic follows; those of 8 bits and less are not among them.
bool is_computed_float(ScalarType dtype);

/// A number or a truth as a double, rounded to a precision.
double to_real(Value number, ScalarType precision);

inline bool is_plain_number(Value value) {
  return is_one_of(value, kinds(Value::Kind::Int, Value::Kind::Bool, Value::Kind::Float));
}

}  // namespace dimly::detail
