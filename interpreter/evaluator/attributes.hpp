#pragma once

#include "interpreter/evaluator/evaluator.hpp"

namespace dimly::detail {

/// The attribute as a value of one of the slot's kinds. A wrong kind is a `Usage` failure.
Value import_attribute_as(Context& context, const AttributeSlot& slot, const Attribute& attribute);

/// As a rule writes them: `int | [string]`.
std::string to_text(std::span<const AttributeKind> kinds);

/// The value as one of that kind, such as a float for an integer; `Failed` if it is none.
Value coerce(Context& context, Value value, AttributeKind kind);

constexpr auto kAttributeKindNames = std::to_array<std::string_view>(
    {"int", "float", "bool", "number", "string", "dtype", "shape", "tensor", "func", "any"});

/// Moves the last inputs of a run into the attributes that they compute. False after a failure.
bool take_computed_attributes(Evaluator& evaluator, Value* frame);

}  // namespace dimly::detail
