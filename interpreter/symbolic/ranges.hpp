// Interval arithmetic on expressions, given the ranges of their parts.
#pragma once

#include "interpreter/symbolic/expr.hpp"

namespace dimly::detail {

/// The terms together are taken to be a size or a difference of sizes, never an overflow. That is
/// what lets a slice to the highest integer leave no `min` behind.
template <typename RangeOfAtom>
Interval range_of_sum(const Expr& expr, RangeOfAtom range_of) {
  Wide low = 0;
  Wide high = 0;
  bool has_low = true;
  bool has_high = true;
  for (const Term& term : expr.terms) {
    Interval range = range_of(*term.atom);
    if (term.coefficient != 1) {
      range = {saturate(Wide{range.low} * term.coefficient),
               saturate(Wide{range.high} * term.coefficient)};
      if (term.coefficient < 0) std::swap(range.low, range.high);
    }
    has_low &= range.low != kLowest;
    has_high &= range.high != kHighest;
    low += range.low;
    high += range.high;
  }
  const auto bound = [&](Wide terms) {
    return saturate(std::clamp<Wide>(terms, -kLargestSize, kLargestSize) + expr.constant);
  };
  return {bound(has_low ? low : kLowest), bound(has_high ? high : kHighest)};
}

inline Interval range_of_quotient(Interval a, Interval b) {
  if (b.low < 0) return {};
  const std::int64_t least = std::max<std::int64_t>(b.low, 1);
  const std::int64_t most = std::max<std::int64_t>(b.high, 1);
  return {floor_quotient(a.low, a.low < 0 ? least : most),
          floor_quotient(a.high, a.high < 0 ? most : least)};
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
        range = next.low < 0 ? Interval{} : Interval{0, std::max<std::int64_t>(next.high - 1, 0)};
        break;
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
