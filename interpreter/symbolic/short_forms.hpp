// Short ways to write a set of sizes, and a size on such a set. Each is a guess that is then held
// against every sample of the staircase, so it is exact however it was found.
#pragma once

#include <map>

#include "interpreter/symbolic/size_set.hpp"

namespace dimly::detail {

using Conditions = std::vector<const Condition*>;

/// Conditions such as `h >= 8` and `h % 4 in (0, 3)` that together hold of just these sizes, among
/// those `within`. Nothing if the set is empty, or has no short form.
std::optional<Conditions> describe_sizes(Algebra& algebra, const Atom& symbol, const SizeSet& sizes,
                                         const SizeSet& within);

/// The sizes that symbols may have. One that is not listed may have any.
using SizeSets = std::unordered_map<const Atom*, SizeSet>;

class Shortener {
 public:
  Shortener(Algebra& algebra, const SizeSets& allowed) : algebra_(algebra), allowed_(allowed) {}

  /// An expression that is no longer, and equal wherever the symbols have allowed sizes.
  const Expr* shorten(const Expr* expr);

 private:
  const Expr* shorten(const Atom& atom);
  const Expr* fit(const Expr& expr, const Atom& symbol);
  const Expr* find_fit(const Expr& expr, const Atom& symbol);

  Algebra& algebra_;
  const SizeSets& allowed_;
  StairFinder finder_;
  std::unordered_map<const Expr*, const Expr*> known_;
  std::unordered_map<const Expr*, const Expr*> fitted_;
};

}  // namespace dimly::detail
