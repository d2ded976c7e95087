// Between the public `Type` and `Attribute`, which own their data, and values.
#pragma once

#include <dimly/op.hpp>

#include "interpreter/values/context.hpp"

namespace dimly::detail {

/// A tensor, `none` for an absent input, or `Failed` for a type that is ill-formed or past a limit.
/// Its shape and dimensions get their origins from `input`, if that is not negative. Strings are
/// copied.
Value import_type(Context& context, const Type& type, int input = -1);

/// The list of an op's inputs, or the failure of one of them.
Value import_inputs(Context& context, std::span<const Type> inputs);

/// Overwrites `type`, and reuses its memory. `value` is a tensor or `none`.
void export_type(Value value, Type& type);
void export_outputs(std::span<const Value> outputs, Type* types);

inline Type export_type(Value value) {
  Type type;
  export_type(value, type);
  return type;
}

/// Types become tensors.
Value import_attribute(Context& context, const Attribute& attribute);

/// Nothing if the value, outside any tensor, is not concrete.
std::optional<Attribute> export_attribute(Context& context, Value value);

}  // namespace dimly::detail
