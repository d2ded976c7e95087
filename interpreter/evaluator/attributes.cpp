#include "interpreter/evaluator/attributes.hpp"

#include "interpreter/values/exchange.hpp"

namespace dimly::detail {
namespace {

using Base = AttributeKind::Base;
using Kind = Value::Kind;

Value coerce_one(Value value, Base base) {
  const auto only = [&](Kind kind) { return value.is(kind) ? value : Value::failed(); };
  switch (base) {
    case Base::Int:
      return value.is(Kind::Bool) ? Value::number(value.integer) : only(Kind::Int);
    case Base::Float:
      return value.is_int() ? Value::floating(static_cast<double>(value.integer))
                            : only(Kind::Float);
    case Base::Bool:
      return value.is_int() ? Value::boolean(value.integer != 0) : only(Kind::Bool);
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
  if (!value.is_list()) return Value::failed();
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

Value import_attribute_as(Context& context, const AttributeSlot& slot, const Attribute& attribute) {
  const Value value = import_attribute(context, attribute);
  if (value.is_failed()) return value;
  for (const AttributeKind kind : slot.kinds) {
    const Value coerced = coerce(context, value, kind);
    if (!coerced.is_failed()) return coerced;
  }
  context.reject("attribute '{}' must be of kind {}, but is {}", slot.name, to_text(slot.kinds),
                 describe(kinds(value.kind)));
  context.failure.kind = Error::Kind::Usage;
  return Value::failed();
}

}  // namespace dimly::detail
