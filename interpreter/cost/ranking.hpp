// Finding the largest of many sums of products.
#pragma once

#include <map>
#include <optional>

#include "interpreter/symbolic/facts.hpp"

namespace dimly::detail {

using Exprs = std::vector<const Expr*>;

class Ranking {
 public:
  Ranking(Algebra& algebra, Facts& facts) : algebra_(algebra), facts_(facts) {}

  /// Drops only candidates that are nowhere larger than all of those that stay.
  void prune(Exprs& candidates);
  /// One of the two, or else their maximum; null if that is too long.
  const Expr* larger(const Expr* one, const Expr* other);
  /// The maximum of one or more candidates, or null. It is not interned, and so is only fit to be
  /// made into a `Dim`.
  const Expr* formula_of_largest(Exprs candidates);

 private:
  class Basis;

  /// A factor is at least `times * lesser + plus`.
  struct Margin {
    std::int64_t times;
    std::int64_t plus;
  };
  std::optional<Margin> margin(const Expr* factor, const Expr* lesser);
  const Expr* common_part(const Exprs& sums);

  Algebra& algebra_;
  Facts& facts_;
  Arena formulas_;
  std::map<std::pair<const Expr*, const Expr*>, std::optional<Margin>> margins_;
};

}  // namespace dimly::detail
