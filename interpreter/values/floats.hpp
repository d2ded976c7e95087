// The part of arithmetic.hpp that has a float on either side.
#pragma once

#include "interpreter/values/arithmetic.hpp"

namespace dimly::detail {

Value compute_floats(Context& context, Arithmetic operation, Value a, Value b);
Value extreme_of_floats(Context& context, bool largest, Value a, Value b);

}  // namespace dimly::detail
