#pragma once

#include "interpreter/symbolic/algebra.hpp"

namespace dimly::detail {

class Facts;
class Question;

/// One bounded attempt at proving an inequality. "False" only means that no proof was found.
///
/// Each step swaps the question `e >= 0` for others that imply it. Those are about scratch
/// expressions, whose values may lie far outside 64 bits; one whose own numbers overflow is null,
/// and is not proved.
class Prover {
 public:
  /// Without `facts`, only what holds for all sizes is proved.
  Prover(Algebra& algebra, const Facts* facts) : algebra_(algebra), facts_(facts) {}

  bool nonnegative(const Expr* expr);
  bool at_least(const Expr* a, const Expr* b);
  Interval range(const Expr& expr);
  /// The least and the greatest of some values that a sum of atoms takes; empty if none was found.
  /// What one of them breaks has no proof, so none need be sought.
  Interval samples(const Expr& expr);

 private:
  Expr::Notes& sample_notes(const Expr& key) const;
  void take_sample(const Question& question, const Expr& key);
  Interval range(const Atom& atom);
  bool search(const Expr* expr);
  bool stands_alone(const Expr& sum, const Atom& symbol) const;
  bool by_cases(const Expr* expr, const Term& term);
  bool by_unrounding(const Expr* expr, const Term& term);
  bool by_clearing(const Expr* expr, const Term& term);
  bool by_bounding(const Expr* expr, const Term& term);
  bool by_factoring(const Expr* expr);
  bool by_relations(const Expr* expr);

  /// Enough for the nested clamps of two slices; it bounds both time and recursion.
  static constexpr int kAttempts = 80;

  Algebra& algebra_;
  const Facts* facts_;
  /// What was asked first, while its proof is sought.
  const Question* question_ = nullptr;
  int attempts_left_ = kAttempts;
  bool may_relate_ = true;
};

}  // namespace dimly::detail
