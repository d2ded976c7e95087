// Making tensors, with their parts, from what a rule computed.
#pragma once

#include "interpreter/values/contents.hpp"

namespace dimly::detail {

/// Checks that a value is a shape: unknown, or a list of sizes that are not negative.
Value checked_shape(Context& context, Value shape);

/// The tensor or container with these parts, whose depth and weight are filled in and checked.
Value with_parts(Context& context, Tensor tensor, Parts parts);

/// The steps that a copy of a tensor, or of a list of them, takes if it shares nothing. Counting
/// stops past the limit on steps.
std::size_t bulk_of(const Context& context, Value tensors);

/// A tensor as it is, or a shape as a tensor of unknown type.
Value as_tensor(Context& context, Value value);

/// The same tensor or container with another element type.
Value with_dtype(Context& context, const Tensor& tensor, ScalarType dtype);

/// The handle, referring to a tensor, a list of them, or nothing.
Value holding(Context& context, Value handle, Value held);

/// One input or output, from a list of tensors and gaps whose length need not be known.
Value packed_list(Context& context, Value list);
/// The other way: the list that rules see.
Value unpacked_list(Context& context, const Tensor& packed);

inline bool is_packed_list(Value value) {
  return value.is(Value::Kind::Tensor) && value.tensor->form == Type::Kind::List;
}

/// A container of one tensor, whose contents are dropped.
Value make_container(Context& context, Type::Kind form, Value element, Value length = {},
                     ScalarType key = ScalarType::Undefined);

}  // namespace dimly::detail
