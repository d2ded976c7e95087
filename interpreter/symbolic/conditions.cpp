// The canonical forms of conditions.
#include "interpreter/symbolic/algebra.hpp"

namespace dimly::detail {

const Condition* Algebra::intern(Condition condition) {
  // A broadcast alone mentions each of its sizes twice.
  constexpr std::size_t kSizesInCondition = 8;
  if (condition.summary.size / kSizesInCondition > max_size_ ||
      ++condition.summary.depth / kSizesInCondition > kDeepestExpression) {
    return ++dropped_conditions_, nullptr;
  }
  const Condition* found = conditions_.find(condition.hash, [&](const Condition& other) {
    return other.kind == condition.kind && other.expr == condition.expr &&
           other.left == condition.left && other.right == condition.right;
  });
  if (found != nullptr) return found;
  const Condition* made = arena_.make(condition);
  count_kept(sizeof condition);
  conditions_.insert(made);
  return made;
}

const Condition* Algebra::condition(Condition::Kind kind, const Expr* expr) {
  if (expr != nullptr && kind != Condition::Kind::AtLeastZero && !expr->is_constant() &&
      expr->terms[0].coefficient < 0) {
    expr = scale(expr, -1);
  }
  if (expr == nullptr) return nullptr;
  return intern(Condition{kind, expr, nullptr, nullptr,
                          mix_hash(expr->hash, static_cast<std::uint64_t>(kind)), expr->summary});
}

const Condition* Algebra::connect(Condition::Kind kind, const Condition* left,
                                  const Condition* right) {
  if (left == nullptr || right == nullptr) return nullptr;
  if (left == right) return left;
  Summary summary{1};
  summary.include(left->summary);
  summary.include(right->summary);
  const std::size_t hash =
      mix_hash(mix_hash(left->hash, static_cast<std::uint64_t>(kind)), right->hash);
  return intern(Condition{kind, nullptr, left, right, hash, summary});
}

const Condition* Algebra::negate(const Condition* condition) {
  using enum Condition::Kind;
  if (condition == nullptr) return nullptr;
  switch (condition->kind) {
    case AtLeastZero:
      return this->condition(AtLeastZero, scale(condition->expr, -1, -1));
    case Zero:
      return this->condition(NonZero, condition->expr);
    case NonZero:
      return this->condition(Zero, condition->expr);
    default:
      return connect(condition->kind == And ? Or : And, negate(condition->left),
                     negate(condition->right));
  }
}

const Condition* Algebra::substitute(const Condition* condition, const Atom& symbol,
                                     const Expr* value) {
  if (condition == nullptr) return nullptr;
  if (condition->expr != nullptr)
    return this->condition(condition->kind, substitute(condition->expr, symbol, value));
  return connect(condition->kind, substitute(condition->left, symbol, value),
                 substitute(condition->right, symbol, value));
}

}  // namespace dimly::detail
