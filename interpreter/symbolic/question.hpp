#pragma once

#include <optional>

#include "interpreter/symbolic/facts.hpp"

namespace dimly::detail {

/// Where each layer of a model has a length of its own, one symbol has a relation with each of
/// them. Those say little of it, so they are passed over once there are more than this.
constexpr std::size_t kMostPartners = 6;

/// Which values an expression can have, with the few facts that bear on that. It only chooses
/// where a proof is sought, so no answer is false for anything that it overlooks.
class Question {
 public:
  /// Without `facts`, it is asked of all sizes. They must stay as they are while it lives.
  Question(const Expr& expr, const Facts* facts);

  /// The facts about more than a bare symbol, the newest first.
  std::span<const Facts::Change* const> relations() const {
    return std::span(relations_).first(relation_count_);
  }
  /// The expression's value at one of a few points, unless that point fails to meet those. The
  /// first two tend to give a low value and a high one.
  std::optional<std::int64_t> sample(std::size_t point) const;
  static constexpr std::size_t kPoints = 4;

 private:
  struct Unknown {
    const Atom* symbol;
    /// It raises the expression, where it first occurs.
    bool raises;
  };

  void add_unknowns(const Expr& expr, bool raises);
  void add_relation(const Facts::Change* relation);
  void add_relations(const Facts& facts, const Atom& symbol);
  const Unknown* find(const Atom& symbol) const;
  bool has_stranger(const Expr& expr) const;
  bool is_about(const Expr& key) const;
  Interval range_of(const Atom& symbol) const;

  const Expr& expr_;
  bool has_facts_;
  // Both are left uninitialised past their counts.
  std::array<Unknown, 16> unknowns_;
  std::array<const Facts::Change*, 32> relations_;
  std::size_t unknown_count_ = 0;
  std::size_t relation_count_ = 0;
};

}  // namespace dimly::detail
