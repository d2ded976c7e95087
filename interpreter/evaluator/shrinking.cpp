// Write `m` for `min(initial, cap)`, `d` for the divisor and `r` for the rest. As `cap >= r`, no
// trip takes the size above the cap, and floors by positive numbers compose. So `k` trips, from 1
// on, leave `(m - r) // d^k + r`, which is at least `t` just where `m >= r + (t - r) * d^k`. For
// `t > r` these bounds rise with `k`, so each implies the earlier ones and tells by itself whether
// trip `k` is made. The notation has no powers, but `d^k` is 1 plus `(d - 1) * d^j` for each trip.
#include "interpreter/evaluator/shrinking.hpp"

#include "interpreter/evaluator/branching.hpp"
#include "interpreter/values/arithmetic.hpp"

namespace dimly::detail {
namespace {

/// A size without a cap is assumed to stay below this, which halves the length of the formulas.
constexpr std::int64_t kLargestDivided = (std::int64_t{1} << 31) - 1;
constexpr std::int64_t kMostDivisions = 33;

Value is_at_least(Evaluator& evaluator, Value size, std::int64_t least) {
  return below(evaluator, Value::number(least), size, true);
}

/// The answer to a question where a truth holds.
template <typename Ask>
auto supposing(Evaluator& evaluator, Value truth, Ask ask) {
  const Facts::Mark start = evaluator.facts.mark();
  suppose(evaluator, truth);
  const auto answer = ask();
  evaluator.facts.undo(start);
  return answer;
}

bool assume_ordinary(Evaluator& evaluator, Value size) {
  const Value is_small = negation(evaluator, is_at_least(evaluator, size, kLargestDivided + 1));
  if (!is_small.is(Value::Kind::Condition)) return is_true(is_small);
  if (!evaluator.may_assume || size.expr->summary.newest_invented != 0) return false;
  evaluator.facts.assume(is_small.condition);
  return true;
}

}  // namespace

std::optional<Shrinkage> Shrinkage::of(Value size, Value next) {
  if (!size.is(Value::Kind::Symbolic) || !next.is(Value::Kind::Symbolic)) return std::nullopt;
  const auto only_atom = [](const Expr& sum) {
    return sum.terms.size() == 1 && sum.terms[0].coefficient == 1 ? sum.terms[0].atom : nullptr;
  };
  const Atom* quotient = only_atom(*next.expr);
  if (quotient == nullptr || quotient->constant_divisor() < 2) return std::nullopt;
  const Atom* divided = only_atom(*quotient->operands[0]);
  if (divided == nullptr) return std::nullopt;

  Shrinkage found;
  found.next_ = next.expr;
  found.divisor_ = quotient->constant_divisor();
  for (const Expr* part :
       divided->kind == Atom::Kind::Min ? divided->operands : std::span(&divided->self, 1)) {
    if (part != size.expr && !part->is_constant()) return std::nullopt;
    if (part != size.expr) found.cap_ = std::min(found.cap_, part->constant);
  }
  // `(x + a) // d + b` is `(x - r) // d + r` if `(d - 1) * r` is `a + b * d`.
  const Wide offset = quotient->operands[0]->constant + Wide{next.expr->constant} * found.divisor_;
  found.rest_ = saturate(offset / (found.divisor_ - 1));
  const bool fits_form = Wide{found.rest_} * (found.divisor_ - 1) == offset;
  return fits_form && found.rest_ <= found.cap_ ? std::optional(found) : std::nullopt;
}

/// The `t` for which the condition says `next >= t` and no more.
std::optional<std::int64_t> Shrinkage::least_to_go_on(Evaluator& evaluator,
                                                      const Condition& goes_on) const {
  if (goes_on.kind == Condition::Kind::And) {
    const auto holds = [&](auto* part) { return evaluator.facts.decide(part) == Truth::True; };
    if (holds(goes_on.left)) return least_to_go_on(evaluator, *goes_on.right);
    return holds(goes_on.right) ? least_to_go_on(evaluator, *goes_on.left) : std::nullopt;
  }
  if (goes_on.kind != Condition::Kind::AtLeastZero) return std::nullopt;
  const Expr* least = evaluator.algebra.subtract(next_, goes_on.expr);
  return least != nullptr && least->is_constant() ? std::optional(least->constant) : std::nullopt;
}

std::vector<const Expr*> Shrinkage::trips_made(Evaluator& evaluator, Value initial,
                                               const Guard& starts, const Guard& goes_on,
                                               const Atom& i) const {
  if (starts.is_open || goes_on.is_open || !goes_on.stated.is(Value::Kind::Condition)) return {};
  const Value is_early = below(evaluator, Value::of(i.self), Value::number(kMostDivisions), true);
  const std::optional<std::int64_t> least = supposing(
      evaluator, is_early, [&] { return least_to_go_on(evaluator, *goes_on.stated.condition); });
  if (!least || *least <= rest_ || rest_ < -kLargestDivided) return {};
  if (cap_ > kLargestDivided && !assume_ordinary(evaluator, initial)) return {};

  const std::int64_t most =
      std::min({cap_, kLargestDivided, evaluator.facts.range(initial.expr).high});
  std::vector<const Expr*> made = {to_expr(evaluator, starts.stated)};
  Value also = starts.stated;
  for (Wide reach = (Wide{*least} - rest_) * divisor_; reach + rest_ <= most; reach *= divisor_) {
    const Value is_large = is_at_least(evaluator, initial, saturate(reach + rest_));
    if (!is_true(also) &&
        is_true(supposing(evaluator, is_large, [&] { return truth_of(evaluator, also); })))
      also = Value::boolean(true);
    made.push_back(to_expr(evaluator, conjunction(evaluator, also, is_large)));
  }
  return made;
}

Value Shrinkage::after(Evaluator& evaluator, Value initial, const Guard& starts,
                       std::span<const Expr* const> made) const {
  Algebra& algebra = evaluator.algebra;
  const Expr* total = algebra.number(1);
  const Expr* power = algebra.number(1);
  for (const Expr* is_made : made) {
    total = algebra.combine(total, 1, algebra.multiply(power, is_made), divisor_ - 1);
    power = algebra.scale(power, divisor_);
  }
  const Value capped = both_ways(
      evaluator, starts.stated,
      [&] { return extreme(evaluator, false, initial, Value::number(cap_)); },
      [&] { return initial; });
  if (capped.is_failed()) return capped;
  const Expr* above = algebra.shift(to_expr(evaluator, capped), -Wide{rest_});
  return Value::of(algebra.shift(algebra.divide(above, total), rest_));
}

}  // namespace dimly::detail
