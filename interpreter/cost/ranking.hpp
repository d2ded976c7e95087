// Finding the largest of many sums of products.
#pragma once

#include <map>

#include "interpreter/symbolic/facts.hpp"

namespace dimly::detail {

using Exprs = std::vector<const Expr*>;

class Ranking {
 public:
  Ranking(Algebra& algebra, Facts& facts) : algebra_(algebra), facts_(facts) {}

  /// Drops only candidates that are nowhere larger than all of those that stay.
  void prune(Exprs& candidates);
  /// The maximum of the candidates, of which there must be one. Null if it is too long.
  const Expr* largest(Exprs candidates);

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
  std::map<std::pair<const Expr*, const Expr*>, std::optional<Margin>> margins_;
};

}  // namespace dimly::detail
