// A cost need not grow with every size: padding to a window, for one, comes and goes.
#include "interpreter/cost/replay.hpp"
#include "interpreter/symbolic/formula.hpp"
#include "interpreter/symbolic/ranges.hpp"
#include "ranges.hpp"

namespace dimly::cli {
namespace {

using detail::DimAccess;
using detail::Interval;

detail::Algebra roomy_algebra() {
  return detail::Algebra(detail::kLongerThanSizes * Limits().expression_size);
}

/// A symbol without a range may be any size.
Interval range_in(const detail::Expr& expr, const Box& box) {
  return range_of_sum(expr, [&](const detail::Atom& atom) {
    if (!atom.operands.empty()) {
      return range_of_operation(atom,
                                [&](const detail::Expr& part) { return range_in(part, box); });
    }
    const auto own = std::ranges::find(box, atom.name, &SizeRange::name);
    return own == box.end() ? atom.range : Interval{own->low, own->high};
  });
}

class Maximiser {
 public:
  Maximiser(const Dim& amount, Box box) : amount_(amount), box_(std::move(box)) {}

  Worst run() {
    const detail::Expr* whole = DimAccess::to_expr(amount_, algebra_);
    if (whole == nullptr) return {};
    if (is_closed(whole)) return search(*whole);
    // This is how a batch without a range mostly comes in.
    const detail::Expr* factor = algebra_.common_factor(whole);
    const detail::Expr* rest = factor != nullptr && factor->range.low >= 0 && is_free(factor)
                                   ? algebra_.divide(whole, factor)
                                   : nullptr;
    if (rest != nullptr && is_closed(rest)) {
      const auto [most, at] = search(*rest);
      return {DimAccess::from_expr(algebra_.multiply(factor, DimAccess::to_expr(most, algebra_))),
              at};
    }
    const Sizes top = corner_of(box_, &SizeRange::high);
    const detail::Expr* most = bound(*whole, true);
    const bool is_reached = most != nullptr && most == DimAccess::to_expr(amount_, algebra_, &top);
    return {DimAccess::from_expr(most), is_reached ? std::optional(top) : std::nullopt};
  }

 private:
  std::size_t ranged_among(const std::vector<std::string>& names) const {
    return std::ranges::count_if(
        box_, [&](const SizeRange& range) { return std::ranges::count(names, range.name) != 0; });
  }
  bool is_free(const detail::Expr* expr) const {
    return ranged_among(DimAccess::from_expr(expr).symbols()) == 0;
  }
  bool is_closed(const detail::Expr* expr) const {
    const std::vector<std::string> names = DimAccess::from_expr(expr).symbols();
    return ranged_among(names) == names.size();
  }

  /// Halves the box that may hold the most, until none may hold more than a corner that was seen.
  Worst search(const detail::Expr& expr) {
    constexpr std::size_t kMostHalvings = 20'000;
    std::multimap<std::int64_t, Box, std::greater<>> open;
    std::int64_t best = detail::kLowest;
    Sizes best_at;
    const auto visit = [&](const Box& box) {
      Box top = box;
      for (SizeRange& range : top) range.low = range.high;
      if (const std::int64_t there = range_in(expr, top).low; there > best) {
        best = there;
        best_at = corner_of(top, &SizeRange::high);
      }
      open.emplace(range_in(expr, box).high, box);
    };
    visit(box_);
    for (std::size_t count = 0; count < kMostHalvings && open.begin()->first > best; ++count) {
      const std::optional<std::size_t> place = longest_in(expr, open.begin()->second);
      if (!place) break;
      const Box box = std::move(open.extract(open.begin()).mapped());
      const auto [lower, upper] = box[*place].halves();
      visit(with_range(box, *place, upper));
      visit(with_range(box, *place, lower));
    }
    const std::int64_t most = std::max(open.begin()->first, best);
    if (most == detail::kHighest) return {};
    return {most, most == best ? std::optional(best_at) : std::nullopt};
  }

  std::optional<std::size_t> longest_in(const detail::Expr& expr, const Box& box) {
    std::optional<std::size_t> longest;
    for (std::size_t at = 0; at < box.size(); ++at) {
      if (box[at].steps() > (longest ? box[*longest].steps() : 0) &&
          mentions(expr, *algebra_.symbol(box[at].name)->as_atom())) {
        longest = at;
      }
    }
    return longest;
  }

  /// An upper or a lower bound in the symbols that have no range; null if there is none.
  const detail::Expr* bound(const detail::Expr& expr, bool is_upper) {
    const detail::Expr* sum = algebra_.number(expr.constant);
    for (const auto& [times, atom] : expr.terms) {
      sum = algebra_.combine(sum, 1, bound(*atom, is_upper == (times > 0)), times);
    }
    return sum;
  }

  /// Extremes, divisions by a number and products of what is not negative grow with each operand.
  /// A quotient of such shrinks with its divisor, and a remainder stays below that.
  const detail::Expr* bound(const detail::Atom& atom, bool is_upper) {
    using enum detail::Atom::Kind;
    if (is_free(atom.self)) return atom.self;
    if (is_closed(atom.self)) {
      const Interval range = range_in(*atom.self, box_);
      if (!range.has_low() || !range.has_high()) return nullptr;
      return algebra_.number(is_upper ? range.high : range.low);
    }
    const bool needs_signs = !atom.is_extremum() && atom.constant_divisor() <= 0;
    const detail::Expr* result = nullptr;
    for (std::size_t at = 0; at < atom.operands.size(); ++at) {
      const detail::Expr* own =
          bound(*atom.operands[at], is_upper != (atom.kind == Div && at == 1));
      if (own == nullptr) return nullptr;
      if (needs_signs && (range_in(*atom.operands[at], box_).low < 0 || own->range.low < 0)) {
        return nullptr;
      }
      if (atom.kind == Mod && at == 1)
        return is_upper ? algebra_.shift(own, -1) : algebra_.number(0);
      result = at == 0 ? own : algebra_.apply(atom.kind, result, own);
    }
    return result;
  }

  const Dim& amount_;
  const Box box_;
  detail::Algebra algebra_ = roomy_algebra();
};

}  // namespace

Worst worst_of(const Dim& amount, const Box& box) { return Maximiser(amount, box).run(); }

Dim amount_at(const Dim& amount, const Sizes& sizes) {
  detail::Algebra algebra = roomy_algebra();
  return DimAccess::from_expr(DimAccess::to_expr(amount, algebra, &sizes));
}

}  // namespace dimly::cli
