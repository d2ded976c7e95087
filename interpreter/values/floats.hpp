// The part of arithmetic.hpp that has a float on either side.
#pragma once

#include "interpreter/values/arithmetic.hpp"
#include "interpreter/values/joining.hpp"

namespace dimly::detail {

constexpr double kTwoTo63 = 9223372036854775808.0;

/// The nearest float of a precision; `Undefined` is double precision.
double round_to(double real, ScalarType precision);

Value compute_floats(Context& context, Arithmetic operation, Value a, Value b);
Value extreme_of_floats(Context& context, bool largest, Value a, Value b);

/// Joins two exact floats by their numerators over a common denominator; unknown for others.
Value join_floats(Context& context, Value a, Value b, const SizeJoiner& join_sizes);

/// A `Ratio` with a value for a symbol; unknown unless it is exact.
Value substitute_in_float(Context& context, Value number, const Atom& symbol, const Expr* value);

}  // namespace dimly::detail
