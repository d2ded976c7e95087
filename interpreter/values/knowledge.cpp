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
    context.reject("Shapes must be equal rank, but are {} and {}", a.size, b.size);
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
      context.reject(
          "Dimension {} in both shapes must be equal, but are {} and {}. Shapes are {} and {}.", at,
          to_text(context, left), to_text(context, right), to_text(context, a),
          to_text(context, b));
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
  Tensor merged{a.form, dtype.dtype, merge(context, a.shape, b.shape), a.contents,
                a.parts != nullptr ? a.parts : b.parts};
  return merged.shape.is_failed() ? merged.shape : context.make(merged);
}

class Joiner {
 public:
  Joiner(Context& context, const Ways& ways) : context_(context), ways_(ways) {}

  Value join(Value a, Value b) {
    if (a.is_size() && b.is_size()) return join_sizes(a, b);
    if (a.kind != b.kind && !(is_one_of(a, kTruths) && is_one_of(b, kTruths))) {
      return Value::unknown();
    }
    if (a.is_list()) return join_lists(a, b);
    if (a.is(Kind::Tensor)) return a.tensor == b.tensor ? a : join_tensors(*a.tensor, *b.tensor);
    if (same(context_, a, b)) return a;
    return is_one_of(a, kTruths) ? join_truths(a, b) : Value::unknown();
  }

 private:
  /// Whether the other way's value will do for this way's own. It must not divide by zero here.
  bool serves(std::span<const Facts::Change> changes, const Expr* other, const Expr* own) {
    const Facts::Mark mark = context_.facts.mark();
    context_.facts.redo(changes);
    const bool equal = context_.facts.equal(other, own) && context_.facts.is_defined(*other);
    context_.facts.undo(mark);
    return equal;
  }

  Value join_sizes(Value a, Value b) {
    if (a.is_unknown() || b.is_unknown()) {
      return a.kind == b.kind && a.same_origin(b) ? a : Value::unknown();
    }
    if (same(context_, a, b)) return a.same_origin(b) ? a : a.without_origin();
    if (a.is_int() && b.is_int()) return Value::unknown();
    if (!context_.spend_on_symbols()) return Value::failed();
    const Expr* first = to_expr(context_, a);
    const Expr* second = to_expr(context_, b);
    if (b.is_int() && serves(ways_.first, second, first)) return b.without_origin();
    if (serves(ways_.second, first, second)) return a.without_origin();
    if (serves(ways_.first, second, first)) return b.without_origin();
    return Value::of(as_extremum(first, second));
  }

  /// `a if a >= b else b` is `max(a, b)`.
  const Expr* as_extremum(const Expr* a, const Expr* b) {
    const Condition* condition = ways_.condition;
    if (condition == nullptr || condition->kind != Condition::Kind::AtLeastZero) return nullptr;
    Algebra& algebra = context_.algebra;
    const auto tests = [&](const Expr* gap) {
      return gap != nullptr &&
             (gap == condition->expr || algebra.shift(gap, -1) == condition->expr);
    };
    if (tests(algebra.subtract(a, b))) return algebra.max(a, b);
    return tests(algebra.subtract(b, a)) ? algebra.min(a, b) : nullptr;
  }

  Value join_truths(Value a, Value b) {
    const Value chosen = truth_of(context_, ways_.condition);
    return disjunction(context_, conjunction(context_, chosen, a),
                       conjunction(context_, negation(context_, chosen), b));
  }

  Value join_lists(Value a, Value b) {
    if (a.size != b.size) return Value::unknown();
    if (a.first == b.first) return a.source == b.source ? a : a.without_origin();
    const Context::Descent descent(context_, 0);
    if (!descent) return Value::failed();
    return context_.build_list(a.size,
                               [&](std::size_t at) { return join(a.first[at], b.first[at]); });
  }

  Value join_tensors(const Tensor& a, const Tensor& b) {
    if (a.form != b.form) return context_.make({});
    const Context::Descent descent(context_, 1);
    if (!descent) return Value::failed();
    Tensor joined{a.form, a.dtype == b.dtype ? a.dtype : ScalarType::Undefined,
                  join(a.shape, b.shape)};
    if (joined.shape.is_failed()) return Value::failed();
    if (a.contents != nullptr && b.contents != nullptr &&
        same(context_, a.contents->shape, b.contents->shape)) {
      const Value flat = join(a.contents->flat, b.contents->flat);
      if (flat.is_failed()) return flat;
      joined.contents = make_elements(context_, a.contents->shape, flat);
    }
    if (a.parts != nullptr && b.parts != nullptr && a.parts->inner.size == b.parts->inner.size) {
      const Parts parts = join_parts(*a.parts, *b.parts);
      if (context_.exhausted()) return Value::failed();
      return with_parts(context_, joined, parts);
    }
    return context_.make(joined);
  }

  /// An empty sequence says nothing against the other's elements.
  Parts join_parts(const Parts& a, const Parts& b) {
    const Value inner = a.length.is_int(0)   ? b.inner
                        : b.length.is_int(0) ? a.inner
                                             : join(a.inner, b.inner);
    return {inner, join(a.length, b.length), join(a.items, b.items)};
  }

  Context& context_;
  const Ways& ways_;
};

bool same_tensors(Context& context, const Tensor& a, const Tensor& b) {
  if (a.form != b.form || a.dtype != b.dtype ||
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
                                same(context, a.parts->items, b.parts->items));
}

}  // namespace

Value merge(Context& context, Value a, Value b) {
  if (a.is_size() && b.is_size()) {
    const Side side = merge_sizes(context, a, b);
    if (side != Side::Conflict) return side == Side::Right ? b : a;
    context.reject("Dimensions must be equal, but are {} and {}", to_text(context, a),
                   to_text(context, b));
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

Value join(Context& context, Value a, Value b, const Ways& ways) {
  return Joiner(context, ways).join(a, b);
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
