#include "interpreter/values/joining.hpp"

#include "interpreter/values/arithmetic.hpp"
#include "interpreter/values/floats.hpp"
#include "interpreter/values/knowledge.hpp"
#include "interpreter/values/logic.hpp"
#include "interpreter/values/tensors.hpp"

namespace dimly::detail {
namespace {

using Kind = Value::Kind;
using Changes = std::span<const Facts::Change>;

constexpr Kinds kFloats = kinds(Kind::Float, Kind::Ratio);

/// One expression that is `a` in the first way and `b` in the second.
class Chooser {
 public:
  Chooser(Context& context, const Ways& ways)
      : context_(context), algebra_(context.algebra), facts_(context.facts), ways_(ways) {}

  const Expr* choose(const Expr* a, const Expr* b) {
    if (b->is_constant() && serves(ways_.first, b, a)) return b;
    if (serves(ways_.second, a, b)) return a;
    if (serves(ways_.first, b, a)) return b;
    if (ways_.condition == nullptr) return nullptr;
    a = defined_everywhere(ways_.first, a);
    b = defined_everywhere(ways_.second, b);
    if (a == nullptr || b == nullptr) return nullptr;
    // If each way's own value is the larger there, the larger is right in both.
    if (exceeds(ways_.first, a, b) && exceeds(ways_.second, b, a)) {
      return algebra_.apply(Atom::Kind::Max, a, b);
    }
    if (exceeds(ways_.first, b, a) && exceeds(ways_.second, a, b)) {
      return algebra_.apply(Atom::Kind::Min, a, b);
    }
    const Expr* blended = blend(a, b);
    // That form cancels best, so the others serve only to keep a long one within the limit.
    constexpr std::size_t kLong = 96;
    if (blended != nullptr && blended->summary.size < kLong) return blended;
    return shortest({blended, corrected(b, a, true), corrected(a, b, false)});
  }

 private:
  template <typename Question>
  auto under(Changes way, Question question) {
    const Facts::Mark mark = facts_.mark();
    facts_.redo(way);
    const auto answer = question();
    facts_.undo(mark);
    return answer;
  }

  /// `b`, plus the difference where the first way is taken. A term of that which is 0 in the second
  /// way, as those of a later trip of a loop are, needs no such factor.
  const Expr* blend(const Expr* a, const Expr* b) {
    const Expr* difference = algebra_.subtract(a, b);
    if (difference == nullptr) return nullptr;
    const Expr* rest = under(ways_.second, [&] {
      return algebra_.rebuild(difference, [&](const Atom& atom) {
        return facts_.range(atom.self) == Interval{0, 0} ? algebra_.number(0) : atom.self;
      });
    });
    const Expr* one_or_zero = to_expr(context_, truth_of(context_, ways_.condition));
    return algebra_.add(algebra_.subtract(a, rest), algebra_.multiply(one_or_zero, rest));
  }

  static const Expr* shortest(std::initializer_list<const Expr*> forms) {
    return *std::ranges::min_element(forms, {}, [](const Expr* form) {
      return form != nullptr ? form->summary.size : UINT32_MAX;
    });
  }

  /// `base`, plus what `own` differs by in its way. That counts only there, so it may be anything
  /// that it equals there. A product repeats the way's truth for each of its terms, unless they are
  /// gathered in one atom: `d` is `max(d, low)` for any lower bound, and likewise for an upper one.
  const Expr* corrected(const Expr* base, const Expr* own, bool is_first) {
    const Changes way = is_first ? ways_.first : ways_.second;
    const Expr* whole = algebra_.subtract(own, base);
    const Expr* simple = under(way, [&] { return facts_.simplify(whole); });
    if (simple == nullptr) return nullptr;
    const Expr* difference = facts_.is_defined(*simple) ? simple : whole;
    const Interval range = under(way, [&] { return facts_.range(difference); });
    const Expr* gathered =
        range.low > -kHugeSize   ? algebra_.max(difference, algebra_.number(range.low))
        : range.high < kHugeSize ? algebra_.min(difference, algebra_.number(range.high))
                                 : nullptr;
    const Value chosen = truth_of(context_, ways_.condition);
    const Expr* taken = to_expr(context_, is_first ? chosen : negation(context_, chosen));
    return shortest({algebra_.add(base, algebra_.multiply(taken, difference)),
                     algebra_.add(base, algebra_.multiply(taken, gathered))});
  }

  /// Whether the other way's value will do for this way's own. It must not divide by zero here.
  bool serves(Changes way, const Expr* other, const Expr* own) {
    return under(way, [&] { return facts_.equal(other, own) && facts_.is_defined(*other); });
  }

  bool exceeds(Changes way, const Expr* a, const Expr* b) {
    return under(way, [&] { return facts_.at_least(a, b); });
  }

  /// A formula computes each value in the other way too, where a divisor may be 0. Null, or an
  /// expression that is always defined and equals this one in its own way.
  const Expr* defined_everywhere(Changes way, const Expr* expr) {
    if (facts_.is_defined(*expr)) return expr;
    expr = under(way, [&] { return with_positive_divisors(expr); });
    return expr != nullptr && facts_.is_defined(*expr) ? expr : nullptr;
  }

  /// A divisor that is at least 1 equals `max(divisor, 1)`.
  const Expr* with_positive_divisors(const Expr* expr) {
    return algebra_.rebuild(expr, [&](const Atom& atom) {
      if (atom.operands.empty()) return atom.self;
      const Expr* one = algebra_.number(1);
      const Expr* result = with_positive_divisors(atom.operands[0]);
      for (const Expr* operand : atom.operands.subspan(1)) {
        const Expr* next = with_positive_divisors(operand);
        if (atom.divides() && facts_.at_least(operand, one)) {
          next = algebra_.apply(Atom::Kind::Max, next, one);
        }
        result = algebra_.apply(atom.kind, result, next);
      }
      return result;
    });
  }

  Context& context_;
  Algebra& algebra_;
  Facts& facts_;
  const Ways& ways_;
};

class Joiner {
 public:
  Joiner(Context& context, const Ways& ways, const SizeJoiner* own_rule = nullptr)
      : context_(context), ways_(ways), own_rule_(own_rule) {}

  Value join(Value a, Value b) {
    if (a.is_size() && b.is_size()) {
      return own_rule_ != nullptr ? (*own_rule_)(a, b) : join_sizes(a, b);
    }
    if (is_one_of(a, kFloats) && is_one_of(b, kFloats)) return join_reals(a, b);
    if (a.kind != b.kind && !(is_one_of(a, kTruths) && is_one_of(b, kTruths))) {
      return Value::unknown();
    }
    if (a.is_list()) return join_lists(a, b);
    if (a.is(Kind::Tensor)) {
      return a.tensor == b.tensor && own_rule_ == nullptr ? a : join_tensors(*a.tensor, *b.tensor);
    }
    if (same(context_, a, b)) return a;
    return is_one_of(a, kTruths) ? join_truths(a, b) : Value::unknown();
  }

 private:
  Value join_sizes(Value a, Value b) {
    if (a.is_unknown() || b.is_unknown()) {
      return a.kind == b.kind && a.same_origin(b) ? a : Value::unknown();
    }
    if (same(context_, a, b)) return a.same_origin(b) ? a : a.without_origin();
    if (a.is_int() && b.is_int() && ways_.condition == nullptr) return Value::unknown();
    if (!context_.spend_on_symbols()) return Value::failed();
    return Value::of(Chooser(context_, ways_).choose(to_expr(context_, a), to_expr(context_, b)));
  }

  /// A rule of its own also judges numerators that are alike, as it does sizes.
  Value join_reals(Value a, Value b) {
    const bool is_judged = own_rule_ != nullptr && a.is(Kind::Ratio) && a.ratio->exact;
    if (!is_judged && same(context_, a, b)) return a;
    return join_floats(context_, a, b, [&](Value left, Value right) { return join(left, right); });
  }

  Value join_truths(Value a, Value b) {
    const Value chosen = truth_of(context_, ways_.condition);
    return disjunction(context_, conjunction(context_, chosen, a),
                       conjunction(context_, negation(context_, chosen), b));
  }

  Value join_lists(Value a, Value b) {
    if (a.size != b.size) return Value::unknown();
    if (a.first == b.first && own_rule_ == nullptr) {
      return a.source == b.source ? a : a.without_origin();
    }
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
    if (a.shape.is_list() && b.shape.is_list() && a.shape.size != b.shape.size) {
      context_.rank_fork = ways_.condition;
    }
    join_contents(a, b, joined);
    const bool has_parts =
        a.parts != nullptr && b.parts != nullptr && a.parts->inner.size == b.parts->inner.size;
    const Parts parts = has_parts ? join_parts(*a.parts, *b.parts) : Parts{};
    if (context_.exhausted()) return Value::failed();
    return has_parts ? with_parts(context_, joined, parts) : context_.make(joined);
  }

  void join_contents(const Tensor& a, const Tensor& b, Tensor& joined) {
    if (a.contents != nullptr && b.contents != nullptr &&
        same(context_, a.contents->shape, b.contents->shape)) {
      const Value flat = join(a.contents->flat, b.contents->flat);
      if (flat.is_list()) joined.contents = make_elements(context_, a.contents->shape, flat);
    } else if (a.outline != nullptr && b.outline != nullptr) {
      joined.outline = make_outline(
          context_,
          {join(a.outline->first, b.outline->first), join(a.outline->last, b.outline->last),
           join(a.outline->step, b.outline->step), join(a.outline->columns, b.outline->columns)});
    }
    joined.is_lost = context_.lacks.data == nullptr && !has_all_contents(joined) &&
                     follows_from_sizes(a) && follows_from_sizes(b);
  }

  /// An empty sequence says nothing against the other's elements.
  Parts join_parts(const Parts& a, const Parts& b) {
    const Value inner = b.length.is_int(0)   ? a.inner
                        : a.length.is_int(0) ? b.inner
                                             : join(a.inner, b.inner);
    return {inner, join(a.length, b.length), join(a.items, b.items), join(a.runs, b.runs),
            join(a.counts, b.counts)};
  }

  Context& context_;
  const Ways& ways_;
  const SizeJoiner* own_rule_;
};

}  // namespace

Value join(Context& context, Value a, Value b, const Ways& ways) {
  return Joiner(context, ways).join(a, b);
}

Value join_by(Context& context, Value a, Value b, const SizeJoiner& join_sizes) {
  return Joiner(context, {}, &join_sizes).join(a, b);
}

}  // namespace dimly::detail
