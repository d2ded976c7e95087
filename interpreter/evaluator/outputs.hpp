// Making an op's outputs from what its arm gives.
#pragma once

#include "interpreter/evaluator/evaluator.hpp"

namespace dimly::detail {

/// A shape that needs no closer look: an input's own, or a few plain sizes.
inline bool is_plain_shape(Value shape, const Limits& limits) {
  if (!shape.is_list())
    return shape.is_unknown() && (shape.source == 0 || shape.size == Value::kWholeShape);
  if (shape.source != 0) return true;
  for (const Value size : shape.items()) {
    if (size.is_int() ? size.integer < 0 : !size.is_unknown()) return false;
  }
  return shape.size <= limits.rank;
}

/// A shape or a tensor as a tensor of this element type; `none` stays.
Value as_checked_output(Context& context, Value value, ScalarType dtype);
DIMLY_ALWAYS_INLINE inline Value as_output(Context& context, Value value, ScalarType dtype) {
  return is_plain_shape(value, context.limits) ? context.make_tensor(dtype, value)
                                               : as_checked_output(context, value, dtype);
}

/// How many of the node's outputs a port gives after so many earlier ones; `none` if nothing tells.
Value output_count(const Rule& rule, std::size_t position, const Value* frame, std::size_t before);

}  // namespace dimly::detail
