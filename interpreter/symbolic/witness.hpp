// Lets tools/audit see each conclusion of the algebra and the facts, to check it independently.
#pragma once

#include "interpreter/symbolic/facts.hpp"

namespace dimly::detail {

/// Each call claims something wherever the expressions given are defined and the facts hold. A
/// witness only reads, and may be called from several threads.
class Witness {
 public:
  enum class Operation : std::uint8_t { Add, Subtract, Multiply, Divide, Remainder, Min, Max };
  using Changes = std::span<const Facts::Change>;

  virtual ~Witness() = default;

  /// Whatever expressions this algebra had, or an earlier one at its address, are gone.
  virtual void restarted(const Algebra& algebra) = 0;
  /// `result` is the canonical form of the operation, whatever the facts.
  virtual void computed(const Algebra& algebra, Operation operation, const Expr& a, const Expr& b,
                        const Expr& result) = 0;
  virtual void simplified(const Facts& facts, const Expr& expr, const Expr& simple) = 0;
  virtual void bounded(const Facts& facts, const Expr& expr, Interval range) = 0;
  /// `a == b`, or else `a >= b`.
  virtual void compared(const Facts& facts, const Expr& a, const Expr& b, bool equal) = 0;
  virtual void decided(const Facts& facts, const Condition& condition, bool truth) = 0;
  /// The facts since `start` follow from the earlier ones and the condition; or those contradict
  /// each other.
  virtual void learned(const Facts& facts, Facts::Mark start, const Condition& condition,
                       bool is_possible) = 0;
  /// The facts since `start` follow from the earlier ones and the changes of one way.
  virtual void joined(const Facts& facts, Facts::Mark start, Changes way) = 0;
};

/// Null in every program but the audit's, which sets it before `main`.
inline Witness* witness = nullptr;

/// Passes the result of an operation on, by way of the witness.
inline const Expr* witnessed(const Algebra& algebra, Witness::Operation operation, const Expr* a,
                             const Expr* b, const Expr* result) {
  if (witness != nullptr && result != nullptr) [[unlikely]] {
    witness->computed(algebra, operation, *a, *b, *result);
  }
  return result;
}

}  // namespace dimly::detail
