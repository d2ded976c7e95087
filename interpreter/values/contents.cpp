#include "interpreter/values/contents.hpp"

#include "interpreter/values/arithmetic.hpp"
#include "interpreter/values/rewriting.hpp"

namespace dimly::detail {
namespace {

using Kind = Value::Kind;

/// Writes the elements of a nested list to `flat`. False if they are not exactly that many.
bool flatten(Context& context, Value nested, std::span<Value>& flat) {
  if (!nested.is_list()) {
    if (flat.empty()) return false;
    flat[0] = nested.without_origin();
    flat = flat.subspan(1);
    return true;
  }
  const Context::Descent descent(context, nested.size);
  return descent && std::ranges::all_of(nested.items(),
                                        [&](Value item) { return flatten(context, item, flat); });
}

Value with_elements(Context& context, Tensor tensor, std::size_t count, Value nested) {
  Value* room = context.allocate(count);
  if (room == nullptr) return Value::failed();
  std::span<Value> unfilled(room, count);
  if (!flatten(context, nested, unfilled) || !unfilled.empty()) return context.make(tensor);
  for (Value& element : std::span(room, count)) {
    if (!is_one_of(element, kNumbers | kStrings)) {
      element = Value::unknown();
    } else if (tensor.dtype != ScalarType::Undefined) {
      element = cast(context, element, tensor.dtype);
    }
  }
  tensor.contents = make_elements(context, tensor.shape, Value::list({room, count}));
  return context.make(tensor);
}

Value term_of(Context& context, const Outline& outline, Value position) {
  return compute<Arithmetic::Add>(context, outline.first,
                                  compute<Arithmetic::Multiply>(context, position, outline.step));
}

Value last_position(Context& context, Value shape) {
  Value count = shape.is_list() ? Value::number(1) : Value::unknown();
  for (const Value size : shape.is_list() ? shape.items() : std::span<const Value>()) {
    count = compute<Arithmetic::Multiply>(context, count, size);
  }
  return compute<Arithmetic::Subtract>(context, count, Value::number(1)).without_origin();
}

/// A whole element of one type as a whole element of another; unknown where it would change. Floats
/// hold every integer up to a power of two, and no rounding below that bound can go unnoticed.
Value converted(Context& context, Value whole, ScalarType from, ScalarType to) {
  if (!whole.is_size()) return Value::unknown();
  if (!is_computed_float(to)) {
    return cast(context, is_computed_float(from) ? cast(context, whole, from) : whole, to);
  }
  const std::int64_t exact = std::int64_t{1} << (to == ScalarType::Float ? 24 : 53);
  return whole.is_int() && (whole.integer >= exact || whole.integer <= -exact) ? Value() : whole;
}

Value with_outline_of(Context& context, Tensor tensor, const Tensor& source) {
  if (source.outline == nullptr || !can_have_outline(tensor.dtype)) return context.make(tensor);
  Outline outline = *source.outline;
  if (outline.last.is_unknown()) {
    outline.last = term_of(context, outline, last_position(context, tensor.shape));
  }
  // The elements lie between the ends, so they all fit the type if those do.
  const bool had_last = !outline.last.is_unknown();
  outline.first = converted(context, outline.first, source.dtype, tensor.dtype);
  outline.last = converted(context, outline.last, source.dtype, tensor.dtype);
  const bool fits = !outline.last.is_unknown() || (!had_last && tensor.dtype == ScalarType::Long);
  if (fits) tensor.outline = make_outline(context, outline);
  return context.make(tensor);
}

Value elements_of(Context& context, const Tensor& source, std::size_t count) {
  if (source.contents != nullptr) return source.contents->flat;
  if (source.outline == nullptr || source.outline->step.is_unknown()) return Value::unknown();
  return context.build_list(count, [&](std::size_t at) {
    const Value term = term_of(context, *source.outline, Value::count(at));
    return is_computed_float(source.dtype) ? cast(context, term, source.dtype) : term;
  });
}

}  // namespace

std::optional<std::size_t> small_count(const Context& context, Value shape) {
  if (!shape.is_list() || shape.size > context.limits.nesting) return std::nullopt;
  // Sizes beside a 0 count too, since they would be the lengths of nested lists.
  Wide extent = 1;
  bool is_empty = false;
  for (const Value size : shape.items()) {
    if (!size.is_int() || size.integer < 0) return std::nullopt;
    is_empty |= size.integer == 0;
    extent *= std::max<std::int64_t>(size.integer, 1);
    if (extent > context.limits.contents) return std::nullopt;
  }
  return is_empty ? 0 : static_cast<std::size_t>(extent);
}

const Elements* make_elements(Context& context, Value shape, Value flat) {
  if (flat.size != 0 && std::ranges::all_of(flat.items(), &Value::is_unknown)) return nullptr;
  return context.arena.make(Elements{shape.without_origin(), flat});
}

bool can_have_outline(ScalarType dtype) {
  using enum ScalarType;
  return dtype == Long || dtype == Int || dtype == Float || dtype == Double;
}

const Outline* make_outline(Context& context, const Outline& outline) {
  const bool says_nothing =
      outline.first.is_unknown() || (outline.last.is_unknown() && outline.step.is_unknown());
  return says_nothing ? nullptr : context.arena.make(outline);
}

Value with_contents(Context& context, Tensor tensor, Value contents) {
  const auto count = small_count(context, tensor.shape);
  tensor.contents = nullptr;
  tensor.outline = nullptr;
  if (contents.is(Kind::Tensor)) {
    if (!count) return with_outline_of(context, tensor, *contents.tensor);
    contents = elements_of(context, *contents.tensor, *count);
  }
  if (contents.is_failed()) return contents;
  if (!count || contents.is_unknown() || contents.is_none()) return context.make(tensor);
  return with_elements(context, tensor, *count, contents);
}

bool has_all_contents(const Tensor& tensor) {
  return tensor.contents != nullptr &&
         std::ranges::none_of(tensor.contents->flat.items(), &Value::is_unknown);
}

bool follows_from_sizes(const Tensor& tensor) {
  return tensor.is_lost || (has_all_contents(tensor) && !mentions_data(tensor.contents->flat));
}

bool mentions_data(Value value) {
  bool found = false;
  for_each_invented(value,
                    [&](const Atom& symbol) { found |= symbol.source == Atom::Source::Data; });
  return found;
}

}  // namespace dimly::detail
