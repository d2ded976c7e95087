#pragma once

#include <dimly/expression.hpp>
#include <dimly/op.hpp>

namespace dimly {

namespace detail {
struct ScopeState;
struct ScopeAccess;
}  // namespace detail

/// Infers op after op, as a lazy tensor does, and keeps what they teach. Every size that a rule
/// invents has a symbol here, with a name of its own and with its bounds.
///
/// A failure leaves the scope as it was, and a call that learns nothing takes no memory. Copies are
/// independent. A scope is changed by one thread at a time.
class DIMLY_API Scope {
 public:
  Scope();
  Scope(const Scope& other);
  Scope& operator=(const Scope& other);
  ~Scope();

  /// As `Op::infer`, but under the scope's facts. The result's `facts()` are those that are new.
  /// A named symbol that has the name of an invented size is a `Usage` error.
  Inference infer(const Op& op, std::span<const Type> inputs);
  void infer(const Op& op, std::span<const Type> inputs, Inference& result);

  /// Adds a fact that the host knows. One that is found to contradict the others is `Rejected`.
  [[nodiscard]] std::optional<Error> require(const Expression& condition);
  /// An earlier type, as simple as the facts have made it since.
  Result<Type> simplified(const Type& type) const;

  /// What the symbols must satisfy for all the ops to run, and the bounds of invented sizes.
  std::vector<std::string> facts() const;
  /// What the outputs rely on without proof.
  std::vector<std::string> assumptions() const;

 private:
  friend struct detail::ScopeAccess;
  std::unique_ptr<detail::ScopeState> state_;
};

/// A tree for each line of `facts()` or `assumptions()`.
DIMLY_API std::vector<Expression> fact_trees(const Scope& scope);
DIMLY_API std::vector<Expression> assumption_trees(const Scope& scope);

}  // namespace dimly
