// Interval arithmetic on expressions, given the ranges of their parts. It assumes nothing about
// overflow, since the prover applies it to expressions that no rule ever computes.
#pragma once

#include "interpreter/symbolic/expr.hpp"

namespace dimly::detail {

/// A sum has a bound only on a side where every term has one.
template <typename RangeOfAtom>
Interval range_of_sum(const Expr& expr, RangeOfAtom range_of) {
  Wide low = expr.constant;
  Wide high = expr.constant;
  bool has_low = true;
  bool has_high = true;
  for (const Term& term : expr.terms) {
    Interval range = range_of(*term.atom);
    if (term.coefficient != 1) range = range.times(term.coefficient);
    has_low &= range.has_low();
    has_high &= range.has_high();
    low += range.low;
    high += range.high;
  }
  return {has_low ? saturate(low) : kLowest, has_high ? saturate(high) : kHighest};
}

/// A divisor that is not negative is at least 1 wherever the quotient is defined. A larger one
/// moves the quotient towards 0 from above or -1 from below, and one without a bound gets there.
inline Interval range_of_quotient(Interval a, Interval b) {
  if (b.low < 0) return {};
  const auto farthest = [&](std::int64_t bound) {
    return floor_quotient(bound, std::max<std::int64_t>(b.low, 1));
  };
  const auto nearest = [&](std::int64_t bound) -> std::int64_t {
    if (!b.has_high()) return bound < 0 ? -1 : 0;
    return floor_quotient(bound, std::max<std::int64_t>(b.high, 1));
  };
  Interval range;
  if (a.has_low()) range.low = a.low < 0 ? farthest(a.low) : nearest(a.low);
  if (a.has_high()) range.high = a.high < 0 ? nearest(a.high) : farthest(a.high);
  return range;
}

/// A remainder by a positive divisor lies from 0 to just below it.
inline Interval range_of_remainder(Interval divisor) {
  if (divisor.low < 0) return {};
  return {0, divisor.has_high() ? std::max<std::int64_t>(divisor.high, 1) - 1 : kHighest};
}

template <typename RangeOfExpr>
Interval range_of_operation(const Atom& atom, RangeOfExpr range_of) {
  Interval range = range_of(*atom.operands[0]);
  for (const Expr* operand : atom.operands.subspan(1)) {
    const Interval next = range_of(*operand);
    switch (atom.kind) {
      case Atom::Kind::Product:
        range = range.times(next);
        break;
      case Atom::Kind::Div:
        range = range_of_quotient(range, next);
        break;
      case Atom::Kind::Mod:
        range = range_of_remainder(next);
        break;
      // These only choose among bounds, and a missing one compares as an infinity would.
      case Atom::Kind::Min:
        range = {std::min(range.low, next.low), std::min(range.high, next.high)};
        break;
      default:
        range = {std::max(range.low, next.low), std::max(range.high, next.high)};
    }
  }
  return range;
}

}  // namespace dimly::detail
