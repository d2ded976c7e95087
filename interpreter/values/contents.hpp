// What is known of a tensor's elements: each of them if they are few, and else their outline.
#pragma once

#include "interpreter/values/context.hpp"

namespace dimly::detail {

/// The number of elements, if the shape is all numbers and small enough to carry contents.
std::optional<std::size_t> small_count(const Context& context, Value shape);

/// Whether the type counts as far as sizes go, so that its tensors may have an outline.
bool can_have_outline(ScalarType dtype);

/// Each gives null if that would say nothing.
const Elements* make_elements(Context& context, Value shape, Value flat);
const Outline* make_outline(Context& context, const Outline& outline);

/// The tensor with these contents, cast to its type. They are a scalar, a list that is flat or
/// nested, or another tensor that has the same elements in the same order.
Value with_contents(Context& context, Tensor tensor, Value contents);

/// Whether every element is known, if only as a formula.
bool has_all_contents(const Tensor& tensor);

/// Notes in `context.lacks` that the rule has asked for the tensor's contents.
inline void note_lack(Context& context, const Tensor& tensor) {
  if (context.is_frugal || (tensor.contents != nullptr && has_all_contents(tensor))) return;
  const Tensor*& first = tensor.is_lost ? context.lacks.lost : context.lacks.data;
  if (first == nullptr) first = &tensor;
}

/// Whether the elements are a function of the graph's input sizes, known or lost.
bool follows_from_sizes(const Tensor& tensor);

/// Whether the value mentions a size that depends on data.
bool mentions_data(Value value);

}  // namespace dimly::detail
