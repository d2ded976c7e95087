// Findings keep no expressions and no facts. Questions that need those walk the graph again.
#pragma once

#include "interpreter/graph/findings.hpp"
#include "interpreter/graph/walker.hpp"
#include "interpreter/symbolic/constraints.hpp"

namespace dimly::detail {

/// A sum over a whole graph may be this many times as long as one of its sizes.
constexpr std::size_t kLongerThanSizes = 20;

/// A finished walk, whose symbols have the names that they have in the findings. Its facts include
/// the constraints and the assumptions.
class Replay {
 public:
  /// Throws a `GraphFailure` past a limit. The findings must outlive it.
  Replay(const Findings& findings, bool is_metered);

  /// As short as the facts make it; null for null.
  const Expr* simplest(const Expr* expr);
  /// Holds what the algebra did since the last call, as the work for one node, to the graph's
  /// budget.
  void count_work();
  /// The memory of the formulas that were made for the public, which counts too.
  std::size_t exported_bytes = 0;
  /// Adds those to the facts that do not contradict them.
  void learn(const Conditions& lines);

  const Findings& findings;
  const Program& program;
  Walker walker;
  Algebra& algebra = walker.evaluator.algebra;
  Facts& facts = walker.evaluator.facts;
  /// Empty unless it is metered.
  Ledger ledger;
  Validity validity;

 private:
  Budget::Work counted_;
  Shortener shortener_{algebra, validity.assumed_sizes};
};

}  // namespace dimly::detail
