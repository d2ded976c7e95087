#include "interpreter/values/tensors.hpp"

#include "interpreter/values/arithmetic.hpp"
#include "interpreter/values/logic.hpp"
#include "interpreter/values/printing.hpp"

namespace dimly::detail {
namespace {

using Kind = Value::Kind;

std::size_t bulk_of_items(Value list) {
  if (!list.is_list()) return 0;
  std::size_t bulk = list.size;
  for (const Value item : list.items()) {
    if (item.kind <= Kind::Int) continue;
    if (item.is(Kind::String)) bulk += item.size / sizeof(Value);
    if (item.is(Kind::Symbolic)) bulk += std::size_t{8} * item.expr->summary.size;
    if (item.is(Kind::Ratio)) bulk += std::size_t{8} * item.ratio->top->summary.size;
  }
  return 2 * bulk;
}

}  // namespace

std::size_t bulk_of(const Context& context, Value tensors) {
  std::size_t bulk = 0;
  for (const Value value :
       tensors.is_list() ? tensors.items() : std::span<const Value>(&tensors, 1)) {
    if (!value.is(Kind::Tensor)) continue;
    if (bulk > context.limits.steps) break;
    const Tensor& tensor = *value.tensor;
    bulk += 8 + bulk_of_items(tensor.shape);
    if (tensor.contents != nullptr) bulk += bulk_of_items(tensor.contents->flat);
    if (tensor.parts != nullptr) bulk += tensor.parts->bulk;
  }
  return bulk;
}

Value checked_shape(Context& context, Value shape) {
  if (!shape.is_list()) {
    if (!shape.is_unknown()) return context.wrong_kind("a shape", kLists, shape);
    return shape.size == Value::kWholeShape ? shape : Value::unknown();
  }
  if (shape.source != 0) return shape;
  if (shape.size > context.limits.rank) {
    return context.exceed("dimensions", "rank", context.limits.rank);
  }
  for (const Value size : shape.items()) {
    if (size.is_int() ? size.integer >= 0 : size.is_unknown()) continue;
    if (!size.is_size()) return context.wrong_kind("a dimension", kIntegers, size);
    if (size.is_int() || !learn(context, below(context, Value::number(0), size, true))) {
      return context.reject("Negative dimension size {} in shape {}", to_text(context, size),
                            to_text(context, shape));
    }
  }
  return shape;
}

Value with_parts(Context& context, Tensor tensor, Parts parts) {
  std::size_t weight = 1;
  parts.depth = 1;
  for (const Value list : {parts.inner, parts.items, parts.runs}) {
    for (const Value part : list.is_list() ? list.items() : std::span<const Value>()) {
      if (part.is_none() && tensor.form == Type::Kind::List) continue;
      if (!part.is(Kind::Tensor)) return context.wrong_kind("a part of a type", kTensors, part);
      const Parts* within = part.tensor->parts;
      weight += within != nullptr ? within->weight : 1;
      if (within != nullptr) parts.depth = std::max(parts.depth, within->depth + 1);
    }
  }
  if (parts.depth > context.limits.nesting) {
    return context.exceed("types inside one another", "nesting", context.limits.nesting);
  }
  if (weight > context.limits.outputs) {
    return context.exceed("tensors within one type", "outputs", context.limits.outputs);
  }
  parts.bulk = bulk_of(context, parts.inner) + bulk_of(context, parts.items) +
               bulk_of(context, parts.runs) + bulk_of_items(parts.counts);
  if (!context.spend(weight + parts.bulk / 8)) return Value::failed();
  parts.weight = static_cast<std::uint32_t>(weight);
  tensor.parts = context.arena.make(parts);
  return context.make(tensor);
}

Value as_tensor(Context& context, Value value) {
  if (value.is(Kind::Tensor) || value.is_failed()) return value;
  const Value shape = checked_shape(context, value);
  return shape.is_failed() ? shape : context.make({.shape = shape});
}

Value with_dtype(Context& context, const Tensor& tensor, ScalarType dtype) {
  const ScalarType present = tensor.innermost().dtype;
  if (present == dtype || dtype == ScalarType::Undefined) return Value::of(&tensor);
  Tensor changed = tensor;
  if (!tensor.is_container()) {
    changed.dtype = dtype;
    changed.outline = nullptr;
    if (tensor.contents == nullptr) return context.make(changed);
    const Value flat = tensor.contents->flat;
    const Value converted = context.build_list(flat.size, [&](std::size_t at) {
      return present == ScalarType::Undefined ? cast(context, flat.first[at], dtype) : Value();
    });
    if (converted.is_failed()) return converted;
    changed.contents = make_elements(context, tensor.contents->shape, converted);
    return context.make(changed);
  }
  const auto retyped = [&](Value list) {
    if (!list.is_list()) return list;
    return context.build_list(list.size, [&](std::size_t at) {
      const Value item = list.first[at];
      return item.is_none() ? item : with_dtype(context, *item.tensor, dtype);
    });
  };
  const Parts parts{retyped(tensor.parts->inner), tensor.parts->length,
                    retyped(tensor.parts->items)};
  return context.exhausted() ? Value::failed() : with_parts(context, changed, parts);
}

Value holding(Context& context, Value handle, Value held) {
  if (held.is_failed() || !handle.is(Kind::Tensor) || handle.tensor->is_container()) {
    return held.is_failed() ? held : handle;
  }
  Tensor tensor = *handle.tensor;
  // `holding progression(...)` is an older spelling of `= progression(...)`.
  if (held.is(Kind::Tensor) && held.tensor->says_nothing() && held.tensor->outline != nullptr) {
    return tensor.contents != nullptr ? handle : with_contents(context, tensor, held);
  }
  tensor.parts = nullptr;
  if (held.is(Kind::Tensor)) held = Value::list({context.arena.make(held), 1});
  if (!is_one_of(held, kLists | kNone)) return context.wrong_kind("what is held", kTensors, held);
  if (!held.is_list() || held.size == 0) return context.make(tensor);
  held = context.build_list(held.size,
                            [&](std::size_t at) { return as_tensor(context, held.first[at]); });
  return held.is_failed() ? held : with_parts(context, tensor, {held});
}

Value packed_list(Context& context, Value list) {
  const Value common = as_tensor(context, list.is_alike() ? list.alike_item() : Value());
  if (common.is_failed()) return common;
  const Value length = list.is_list()    ? Value::count(list.size)
                       : list.is_alike() ? list.alike_length()
                                         : Value();
  return with_parts(
      context, {Type::Kind::List},
      {Value::list({context.arena.make(common), 1}), length, list.is_list() ? list : Value()});
}

Value unpacked_list(Context& context, const Tensor& packed) {
  if (packed.parts == nullptr) return Value::unknown();
  const Parts& parts = *packed.parts;
  if (parts.items.is_list()) return parts.items;
  // The facts may have told the length since.
  if (!parts.length.is_int() ||
      std::cmp_greater(parts.length.integer, context.limits.list_length)) {
    return context.make_alike(parts.inner.first[0], parts.length);
  }
  return context.build_list(static_cast<std::size_t>(parts.length.integer),
                            [&](std::size_t) { return parts.inner.first[0]; });
}

Value make_container(Context& context, Type::Kind form, Value element, Value length,
                     ScalarType key) {
  element = as_tensor(context, element);
  if (element.is_failed()) return element;
  if (length.is_int() && length.integer < 0) {
    return context.reject("Negative sequence length {}", length.integer);
  }
  Tensor held = *element.tensor;
  held.contents = nullptr;
  held.outline = nullptr;
  const Value* inner = context.arena.make(context.make(held));
  return with_parts(context, {form, key}, {Value::list({inner, 1}), length.without_origin()});
}

}  // namespace dimly::detail
