#include "interpreter/evaluator/attributes.hpp"

#include "interpreter/evaluator/evaluator.hpp"
#include "interpreter/values/exchange.hpp"
#include "interpreter/values/printing.hpp"
#include "interpreter/values/tensors.hpp"

namespace dimly::detail {
namespace {

using Base = AttributeKind::Base;
using Kind = Value::Kind;

Value coerce_one(Value value, Base base) {
  const auto only = [&](Kind kind) { return value.is(kind) ? value : Value::failed(); };
  switch (base) {
    case Base::Int:
      return value.is(Kind::Bool) ? Value::number(value.integer)
             : value.is_size()    ? value
                                  : Value::failed();
    case Base::Float:
      return value.is_int() ? Value::floating(static_cast<double>(value.integer))
             : is_one_of(value, kIntegers | kinds(Kind::Float, Kind::Ratio)) ? value
                                                                             : Value::failed();
    case Base::Bool:
      return value.is_int()              ? Value::boolean(value.integer != 0)
             : is_one_of(value, kTruths) ? value
                                         : Value::failed();
    case Base::Number:
      return is_one_of(value, kNumbers) ? value : Value::failed();
    case Base::String:
      return only(Kind::String);
    case Base::DType:
      return value.is_unknown() ? value : only(Kind::DType);
    case Base::Shape:
      if (value.is(Kind::Tensor)) return value.tensor->shape.without_origin();
      if (value.is_list() && std::ranges::all_of(value.items(), &Value::is_size)) return value;
      return only(Kind::Unknown);
    case Base::Tensor:
      return only(Kind::Tensor);
    case Base::Func:
      return value.is(Kind::String) ? Value::string(value.text(), Kind::Function)
                                    : only(Kind::Function);
    default:
      return value;
  }
}

}  // namespace

Value coerce(Context& context, Value value, AttributeKind kind) {
  if (kind.lists == 0) return coerce_one(value, kind.base);
  if (!value.is_list()) return value.is_unknown() ? value : Value::failed();
  const AttributeKind inner{kind.base, static_cast<std::uint8_t>(kind.lists - 1)};
  Value* copy = nullptr;
  for (std::size_t at = 0; at < value.size; ++at) {
    const Value item = coerce(context, value.first[at], inner);
    if (item.is_failed()) return item;
    if (item.kind == value.first[at].kind && !item.is_list()) continue;
    if (copy == nullptr) copy = context.arena.copy(value.items()).data();
    copy[at] = item;
  }
  return copy != nullptr ? Value::list({copy, value.size}) : value;
}

std::string to_text(std::span<const AttributeKind> kinds) {
  std::string text;
  for (const auto [base, lists] : kinds) {
    text += text.empty() ? "" : " | ";
    text.append(lists, '[')
        .append(kAttributeKindNames[static_cast<std::size_t>(base)])
        .append(lists, ']');
  }
  return text;
}

namespace {

/// Failed, with no failure set, if it is of none of the slot's kinds.
Value coerce_to_any(Context& context, const AttributeSlot& slot, Value value) {
  for (const AttributeKind kind : slot.kinds) {
    const Value coerced = coerce(context, value, kind);
    if (!coerced.is_failed()) return coerced;
  }
  return Value::failed();
}

Value refuse_kind(Context& context, const AttributeSlot& slot, Value value) {
  const Atom* name = value.is(Kind::Symbolic) ? value.expr->as_atom() : nullptr;
  const std::string found =
      name == nullptr || name->name.empty()
          ? describe(kinds(value.kind))
          : fmt::format(
                "the symbol {0}, and no element type such as float32; write \"{0}\" for a string",
                name->name);
  context.reject("attribute '{}' must be of kind {}, but is {}", slot.name, to_text(slot.kinds),
                 found);
  context.failure.kind = Error::Kind::Usage;
  return Value::failed();
}

/// The number of a scalar, or the numbers of a vector or of a list of scalars.
Value numbers_in(Context& context, Value input) {
  if (!input.is(Kind::Tensor)) return input;
  const Tensor& tensor = *input.tensor;
  if (is_packed_list(input)) {
    const Value items = unpacked_list(context, tensor);
    if (!items.is_list()) return items.without_origin();
    return context.build_list(items.size,
                              [&](std::size_t at) { return numbers_in(context, items.first[at]); });
  }
  note_lack(context, tensor);
  const Value shape = tensor.contents != nullptr ? tensor.contents->shape : tensor.shape;
  const std::optional<std::size_t> count = small_count(context, shape);
  if (!count) return Value::unknown();
  const Value flat = tensor.contents != nullptr ? tensor.contents->flat : context.unknowns(*count);
  return shape.size == 0 && flat.is_list() ? flat.first[0] : flat;
}

Value computed_attribute(Context& context, const AttributeSlot& slot, Value before,
                         std::optional<std::size_t> item, Value input) {
  if (input.is_none() && !item) return slot.fallback;
  const bool wants_tensor = !item && slot.kinds[0].base == Base::Tensor;
  Value value = wants_tensor ? input : numbers_in(context, input);
  if (value.is_failed()) return value;
  if (item) {
    const Value number = value.is_list() && value.size == 1 ? value.first[0] : value;
    value = context.build_list(
        before.size, [&](std::size_t at) { return at == item ? number : before.first[at]; });
  }
  const Value coerced = value.is_failed() ? value : coerce_to_any(context, slot, value);
  return coerced.is_failed() && !context.exhausted() ? refuse_kind(context, slot, value) : coerced;
}

}  // namespace

Value import_attribute_as(Context& context, const AttributeSlot& slot, const Attribute& attribute) {
  const auto* type = std::get_if<Type>(&attribute.value);
  const Value value = type != nullptr && slot.kinds[0].base == Base::Tensor
                          ? import_type(context, *type)
                          : import_attribute(context, attribute);
  if (value.is_failed()) return value;
  const Value coerced = coerce_to_any(context, slot, value);
  return coerced.is_failed() ? refuse_kind(context, slot, value) : coerced;
}

bool take_computed_attributes(Evaluator& evaluator, Value* frame) {
  const Binding& binding = *evaluator.active.binding;
  std::span<const Value>& inputs = evaluator.active.inputs;
  const Value* input = inputs.last(binding.computed.size()).data();
  inputs = inputs.first(inputs.size() - binding.computed.size());
  while (!inputs.empty() && inputs.back().is_none()) inputs = inputs.first(inputs.size() - 1);
  for (const auto& [slot, item] : binding.computed) {
    const Value given = *input++;
    if (slot == kNoSlot) continue;
    frame[slot] =
        computed_attribute(evaluator, binding.rule->attributes[slot], frame[slot], item, given);
    if (frame[slot].is_failed() && (item || !given.is_none())) return false;
  }
  return true;
}

}  // namespace dimly::detail
