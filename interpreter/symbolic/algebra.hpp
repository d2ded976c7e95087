#pragma once

#include <array>
#include <map>
#include <vector>

#include "interpreter/support/arena.hpp"
#include "interpreter/symbolic/expr.hpp"
#include "interpreter/symbolic/intern_table.hpp"

namespace dimly::detail {

/// Makes and owns canonical expressions. It knows no facts. Every operation takes and gives null
/// for "unknown", which is also what overflow, division by zero and passing the size limit give.
class Algebra {
 public:
  /// Its work is added to `steps`, for whoever keeps to a limit.
  explicit Algebra(std::size_t max_size, std::size_t* steps = nullptr);

  /// Forgets every expression, and keeps the memory.
  void clear();
  bool empty() const { return next_id_ == 1; }
  void set_max_size(std::size_t max_size) { max_size_ = std::max<std::size_t>(max_size, 1); }
  void count_steps(std::size_t steps) {
    if (steps_ != nullptr) *steps_ += steps;
  }
  /// The memory of all that it ever made.
  std::size_t kept_bytes() const { return kept_bytes_; }

  const Expr* number(std::int64_t value) {
    if (static_cast<std::uint64_t>(value) >= small_numbers_.size()) return intern({}, value);
    const Expr*& known = small_numbers_[static_cast<std::size_t>(value)];
    return known != nullptr ? known : known = intern({}, value);
  }
  /// A size with this name. A long name counts towards the size limit.
  const Expr* symbol(std::string_view name);
  /// A new symbol, called `_0`, `_1`, ... unless another one is.
  const Expr* invent(Interval range = kAnySize, Atom::Source source = Atom::Source::Lost);
  /// The symbol with this identity. One that another algebra invented counts as named here, and
  /// keeps its name unless that is taken.
  const Expr* identified(std::uint64_t identity, std::string_view name);
  bool has_name(std::string_view name) const;
  std::size_t invented_count() const { return invented_.size(); }
  std::span<const Atom* const> invented_symbols() const { return invented_; }
  /// Changes what an invented symbol prints as.
  void rename(const Atom& symbol, std::string_view name) { symbol.name = arena_.copy(name); }

  const Expr* add(const Expr* a, const Expr* b);
  const Expr* subtract(const Expr* a, const Expr* b);
  const Expr* scale(const Expr* a, Wide factor, Wide offset = 0);
  const Expr* shift(const Expr* a, Wide offset) { return scale(a, 1, offset); }
  /// `a * times_a + b * times_b`.
  const Expr* combine(const Expr* a, Wide times_a, const Expr* b, Wide times_b);
  const Expr* multiply(const Expr* a, const Expr* b);
  const Expr* divide(const Expr* a, const Expr* b);
  const Expr* remainder(const Expr* a, const Expr* b);
  /// For values that a rule or a host computed. Those fit in 64 bits, so the highest integer is
  /// never the smaller, nor the lowest the larger. Nothing else in the algebra assumes that.
  const Expr* min(const Expr* a, const Expr* b);
  const Expr* max(const Expr* a, const Expr* b);
  /// The operation of an atom of this kind, on integers of any size.
  const Expr* apply(Atom::Kind kind, const Expr* a, const Expr* b);

  /// The sum with `map(atom)` in place of each atom.
  template <typename Map>
  const Expr* rebuild(const Expr* sum, Map map) {
    const Expr* result = sum;
    for (const Term& term : sum->terms) result = with_term(result, term, map(*term.atom));
    return result;
  }
  /// The operation of an atom, on `map(operand)` for each of its operands.
  template <typename Map>
  const Expr* reapply(const Atom& atom, Map map) {
    const Expr* result = map(atom.operands[0]);
    for (const Expr* next : atom.operands.subspan(1)) result = apply(atom.kind, result, map(next));
    return result;
  }
  /// The sum with `value` in place of the atom of one of its terms.
  const Expr* with_term(const Expr* sum, const Term& term, const Expr* value);
  const Expr* substitute(const Expr* expr, const Atom& symbol, const Expr* value);

  /// `expr` is `factor * key + expr->constant`, where `key` has no constant, no common divisor and
  /// a positive first coefficient. Facts are kept on keys.
  struct Primitive {
    const Expr* key;
    std::int64_t factor;
  };
  Primitive primitive(const Expr* expr);
  /// The largest product of a number and atoms that divides every term.
  const Expr* common_factor(const Expr* a);

  const Condition* condition(Condition::Kind kind, const Expr* expr);
  const Condition* connect(Condition::Kind kind, const Condition* left, const Condition* right);
  const Condition* negate(const Condition* condition);
  const Condition* substitute(const Condition* condition, const Atom& symbol, const Expr* value);
  /// How many conditions it has ever found too large to make.
  std::size_t dropped_conditions() const { return dropped_conditions_; }

 private:
  /// A sum under construction, on top of `terms_`.
  class Sum;
  struct Operation {
    std::size_t hash;
    Atom::Kind kind;
    const Expr* a;
    const Expr* b;
    const Expr* result;
  };

  /// What `work` gives for this operation on two known operands. It runs only the first time.
  template <typename Work>
  const Expr* remembered(Atom::Kind kind, const Expr* a, const Expr* b, Work work) {
    const std::size_t hash = mix_hash(mix_hash(static_cast<std::size_t>(kind), a->id), b->id);
    const Operation* known = operations_.find(hash, [&](const Operation& other) {
      return other.kind == kind && other.a == a && other.b == b;
    });
    if (known == nullptr) {
      known = arena_.make(Operation{hash, kind, a, b, work()});
      operations_.insert(known);
      count_kept(sizeof *known);
    }
    count_steps(1);
    return known->result;
  }

  const Expr* intern(std::span<const Term> terms, std::int64_t constant);
  const Expr* intern(Atom::Kind kind, std::span<const Expr* const> operands);
  const Expr* adopt(Atom atom);
  void count_kept(std::size_t bytes);
  const Condition* intern(Condition condition);
  const Atom* find_symbol(std::string_view name) const;
  std::string_view unused_name();
  const Expr* add_symbol(Atom symbol);
  const Atom* product_of(const Atom* a, const Atom* b);

  const Expr* divide_by_symbols(const Expr* a, const Expr* b);
  const Expr* divide_by(const Expr* a, std::int64_t divisor);
  const Expr* divide_reduced(const Expr* a, std::int64_t divisor);
  const Expr* divide_exactly(const Expr* a, const Expr* b);
  const Expr* divide_terms(const Term& a, const Term& b);
  const Expr* through_two_points(Atom::Kind kind, const Expr* a, const Expr* b);
  const Expr* extremum(Atom::Kind kind, const Expr* a, const Expr* b);

  std::size_t max_size_ = 1;
  std::size_t* steps_;
  std::size_t kept_bytes_ = 0;
  std::size_t dropped_conditions_ = 0;
  Arena arena_;
  InternTable<Expr> exprs_;
  InternTable<Atom> atoms_;
  InternTable<Condition> conditions_;
  InternTable<Operation> operations_;
  std::array<const Expr*, 4> small_numbers_ = {};
  /// Scratch stacks, so that arithmetic does not allocate.
  std::vector<Term> terms_;
  std::vector<const Expr*> operands_;
  std::uint32_t next_id_ = 1;
  std::vector<const Atom*> invented_;
  /// The symbols of other algebras, by identity and by name.
  std::map<std::uint64_t, const Atom*> foreign_;
  std::map<std::string_view, const Atom*> foreign_names_;
  std::size_t next_name_ = 0;
};

/// Whether `symbol` occurs anywhere in `expr`.
bool mentions(const Expr& expr, const Atom& symbol);

/// The atoms that an atom is the product of: its operands, or itself.
inline std::span<const Expr* const> factors_of(const Atom& atom) {
  return atom.kind == Atom::Kind::Product ? atom.operands : std::span(&atom.self, 1);
}

/// False unless it is a sum of several terms, in all of which one atom may be a factor.
bool may_share_factor(const Expr& expr);

/// The greatest common divisor of the coefficients; 0 for a constant.
std::int64_t content_of(const Expr& expr);

}  // namespace dimly::detail
