#include "interpreter/values/knowledge.hpp"

#include <bit>

#include "interpreter/values/arithmetic.hpp"
#include "interpreter/values/logic.hpp"
#include "interpreter/values/printing.hpp"
#include "interpreter/values/tensors.hpp"

namespace dimly::detail {
namespace {

using Kind = Value::Kind;

enum class Side : std::uint8_t { Either, Left, Right, Conflict };

/// Requires two sizes to be equal, and says which is better known.
Side merge_sizes(Context& context, Value a, Value b) {
  if (a.is_int() && b.is_int()) return a.integer == b.integer ? Side::Either : Side::Conflict;
  if (a.is_unknown() || b.is_unknown()) {
    return a.kind == b.kind ? Side::Either : a.is_unknown() ? Side::Right : Side::Left;
  }
  if (!learn(context, equal(context, a, b))) return Side::Conflict;
  return a.kind == b.kind ? Side::Either : a.is_int() ? Side::Left : Side::Right;
}

/// Notes the input, and the dimension, that the later side came from, or else the earlier one.
Value blame_either(Context& context, Value a, Value b) {
  const Value culprit = b.source != 0 ? b : a;
  context.failure.input = culprit.source - 1;
  if (culprit.is_size() && culprit.source != 0)
    context.failure.dimension = static_cast<int>(culprit.size);
  return Value::failed();
}

Value merge_lists(Context& context, Value a, Value b) {
  if (a.size != b.size) {
    context.reject(Reason::UnequalRanks, {Value::count(a.size), Value::count(b.size)});
    return blame_either(context, a, b);
  }
  const Context::Descent descent(context, a.size);
  if (!descent) return Value::failed();
  bool left_covers = true;
  bool right_covers = true;
  for (std::size_t at = 0; at < a.size; ++at) {
    const Value left = a.first[at];
    const Value right = b.first[at];
    if (!left.is_size() || !right.is_size()) {
      left_covers = right_covers = false;
      continue;
    }
    const Side side = merge_sizes(context, left, right);
    if (side == Side::Conflict) {
      context.reject(Reason::UnequalShapes, {a, b, Value::count(at)});
      context.failure.dimension = static_cast<int>(at);
      return blame_either(context, a, b);
    }
    left_covers &= side != Side::Right;
    right_covers &= side != Side::Left;
  }
  if (left_covers || right_covers) return left_covers ? a : b;
  return context.build_list(
      a.size, [&](std::size_t at) { return merge(context, a.first[at], b.first[at]); });
}

Value merge_tensors(Context& context, const Tensor& a, const Tensor& b) {
  if (a.says_nothing() || b.says_nothing()) return Value::of(a.says_nothing() ? &b : &a);
  const Value dtype = merge(context, Value::of(a.dtype), Value::of(b.dtype));
  if (dtype.is_failed()) return dtype;
  if (a.form != b.form) {
    return context.reject("Types must be equal, but are {} and {}", to_text(context, Value::of(&a)),
                          to_text(context, Value::of(&b)));
  }
  Tensor merged{a.form,
                dtype.dtype,
                merge(context, a.shape, b.shape),
                a.contents,
                a.parts != nullptr ? a.parts : b.parts,
                a.outline};
  return merged.shape.is_failed() ? merged.shape : context.make(merged);
}

Value sharpened_tensor(Context& context, Tensor a, const Tensor& b) {
  if (a.says_nothing() || a.form != b.form) return Value::of(&b);
  if (a.dtype == ScalarType::Undefined) a.dtype = b.dtype;
  a.shape = sharpened(context, a.shape, b.shape);
  if (!has_all_contents(a) && b.contents != nullptr) {
    const Value flat = a.contents != nullptr ? a.contents->flat : Value();
    a.contents =
        make_elements(context, b.contents->shape, sharpened(context, flat, b.contents->flat));
    a.outline = nullptr;
  }
  a.is_lost = a.is_lost && !has_all_contents(a);
  if (!a.is_container() || context.exhausted()) return context.make(a);
  const Parts& with_runs = a.parts->runs.is_list() ? *a.parts : *b.parts;
  return with_parts(
      context, a,
      {sharpened(context, a.parts->inner, b.parts->inner),
       sharpened(context, a.parts->length, b.parts->length),
       sharpened(context, a.parts->items, b.parts->items), with_runs.runs, with_runs.counts});
}

bool same_outlines(Context& context, const Outline* a, const Outline* b) {
  if (a == nullptr || b == nullptr) return a == b;
  return same(context, a->first, b->first) && same(context, a->last, b->last) &&
         same(context, a->step, b->step) && same(context, a->columns, b->columns);
}

bool same_tensors(Context& context, const Tensor& a, const Tensor& b) {
  if (a.form != b.form || a.dtype != b.dtype || !same_outlines(context, a.outline, b.outline) ||
      (a.contents == nullptr) != (b.contents == nullptr) ||
      (a.parts == nullptr) != (b.parts == nullptr) || !same(context, a.shape, b.shape)) {
    return false;
  }
  if (a.contents != nullptr && !(same(context, a.contents->shape, b.contents->shape) &&
                                 same(context, a.contents->flat, b.contents->flat))) {
    return false;
  }
  return a.parts == nullptr || (same(context, a.parts->inner, b.parts->inner) &&
                                same(context, a.parts->length, b.parts->length) &&
                                same(context, a.parts->items, b.parts->items) &&
                                same(context, a.parts->runs, b.parts->runs) &&
                                same(context, a.parts->counts, b.parts->counts));
}

}  // namespace

Value merge(Context& context, Value a, Value b) {
  if (a.is_size() && b.is_size()) {
    const Side side = merge_sizes(context, a, b);
    if (side != Side::Conflict) return side == Side::Right ? b : a;
    context.reject(Reason::UnequalSizes, {a, b});
    return blame_either(context, a, b);
  }
  if (a.is_failed() || b.is_failed()) return Value::failed();
  if (a.is_none() || b.is_none()) return a.is_none() ? b : a;
  if (a.is_unknown() || b.is_unknown()) return a.is_unknown() ? b : a;
  if (a.is_list() && b.is_list()) return merge_lists(context, a, b);
  if (a.is(Kind::Tensor) && b.is(Kind::Tensor)) return merge_tensors(context, *a.tensor, *b.tensor);
  if (a.kind != b.kind && !(is_one_of(a, kNumbers) && is_one_of(b, kNumbers))) {
    context.fault("cannot merge {} with {}", describe(kinds(a.kind)), describe(kinds(b.kind)));
    context.failure.found = kinds(a.kind, b.kind);
    return Value::failed();
  }
  if (learn(context, equal(context, a, b))) return a;
  return context.reject("{} must be equal, but are {} and {}",
                        a.is(Kind::DType) ? "Element types" : "Values", to_text(context, a),
                        to_text(context, b));
}

Value sharpened(Context& context, Value a, Value b) {
  if (a.is_unknown()) return b;
  if (a.kind != b.kind || a.size != b.size) return a;
  const Context::Descent descent(context, 1);
  if (!descent) return a;
  if (a.is(Kind::Tensor)) return sharpened_tensor(context, *a.tensor, *b.tensor);
  if (!a.is_list()) return a;
  const Value list = context.build_list(
      a.size, [&](std::size_t at) { return sharpened(context, a.first[at], b.first[at]); });
  return list.is_failed() ? a : list;
}

Value invent_size(Context& context, Value low, Value high, Atom::Source source) {
  if (!context.spend_on_symbols()) return Value::failed();
  if (is_true(equal(context, low, high))) return low.without_origin();
  const Interval range{std::max(context.facts.range(to_expr(context, low)).low, -kLargestSize),
                       std::min(context.facts.range(to_expr(context, high)).high, kLargestSize)};
  if (range.empty() || !learn(context, below(context, low, high, true))) {
    return context.reject("No size lies from {} to {}", to_text(context, low),
                          to_text(context, high));
  }
  const Value symbol = Value::of(context.algebra.invent(range, source));
  suppose(context, below(context, low, symbol, true));
  suppose(context, below(context, symbol, high, true));
  return symbol;
}

bool is_known(Context& context, Value value, bool numbers_only) {
  switch (value.kind) {
    case Kind::Unknown:
      return false;
    case Kind::Symbolic:
    case Kind::Condition:
    case Kind::Ratio:
      return !numbers_only;
    case Kind::List: {
      const Context::Descent descent(context, value.size);
      return descent && std::ranges::all_of(value.items(), [&](Value item) {
               return item.is_int() || is_known(context, item, numbers_only);
             });
    }
    case Kind::Tensor:
      return is_known(context, value.tensor->innermost().shape, numbers_only);
    case Kind::String:
      // `sorted` counts on this walk to pay for its comparisons.
      return context.spend(value.size / 64);
    default:
      return true;
  }
}

bool same(Context& context, Value a, Value b) {
  if (a.kind != b.kind || a.dtype != b.dtype) return false;
  switch (a.kind) {
    case Kind::Unknown:
    case Kind::None:
    case Kind::DType:
      return true;
    case Kind::String:
    case Kind::Function:
      return context.spend(a.size / 64) && a.text() == b.text();
    case Kind::Ratio:
      return a.ratio->top == b.ratio->top && a.ratio->bottom == b.ratio->bottom &&
             a.ratio->exact == b.ratio->exact;
    case Kind::List: {
      if (a.size != b.size || a.first == b.first) return a.size == b.size;
      const Context::Descent descent(context, a.size);
      return descent && std::ranges::equal(a.items(), b.items(),
                                           [&](Value x, Value y) { return same(context, x, y); });
    }
    case Kind::Tensor:
      return a.tensor == b.tensor || same_tensors(context, *a.tensor, *b.tensor);
    case Kind::Symbolic:
      return a.expr == b.expr;
    case Kind::Condition:
      return a.condition == b.condition;
    case Kind::Float:
      return std::bit_cast<std::uint64_t>(a.real) == std::bit_cast<std::uint64_t>(b.real);
    default:
      return a.integer == b.integer;
  }
}

}  // namespace dimly::detail
