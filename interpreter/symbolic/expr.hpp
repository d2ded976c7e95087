// Symbolic integers and conditions. An `Algebra` interns them, so equal forms are one pointer.
//
// Expressions stand for mathematical integers, which never overflow. A symbol takes any value in
// its `range`. Division rounds down, and is undefined for a divisor of 0. Whatever is said of an
// expression is said only of the sizes at which it is defined, and an expression that takes
// another's place is defined at least there. docs/soundness.md has the whole contract.
#pragma once

#include <span>
#include <string_view>

#include "interpreter/symbolic/integers.hpp"

namespace dimly::detail {

struct Expr;

/// A name counts as one more term for each of these, so that an expression's text is bounded too.
constexpr std::size_t kNameBytesPerTerm = 64;

/// Operations inside one another. Whatever walks an expression recurses, and so does Python.
constexpr std::uint16_t kDeepestExpression = 100;

/// What atoms and expressions know about the symbols within them.
struct Summary {
  /// Terms and operators, counted as when printed.
  std::uint32_t size = 0;
  /// The id of the newest invented symbol, or 0 if all are named.
  std::uint32_t newest_invented = 0;
  /// One bit for each symbol, by id modulo 64.
  std::uint64_t symbols = 0;
  std::uint16_t depth = 0;
  /// It has a divisor that is not positive at all sizes.
  bool may_be_undefined = false;

  void include(const Summary& part) {
    size += part.size;
    newest_invented = std::max(newest_invented, part.newest_invented);
    symbols |= part.symbols;
    depth = std::max(depth, part.depth);
    may_be_undefined |= part.may_be_undefined;
  }
};

/// What a polynomial is a sum of multiples of.
struct Atom {
  /// A `Product` has two or more other atoms as operands, sorted by id. A remainder by a number is
  /// written with `Div`, so that it cancels; `Mod` is only for symbolic divisors.
  enum class Kind : std::uint8_t { Symbol, Product, Div, Mod, Min, Max };

  /// Why a symbol was invented, if it was.
  enum class Source : std::uint8_t {
    Named,
    Data,  ///< The elements of tensors decide it.
    Lost,  ///< Inference could not tell it.
    Trip,  ///< It follows from the number of a loop's trip.
  };

  Kind kind = Kind::Symbol;
  mutable Source source = Source::Named;
  /// Grows with the time of creation.
  std::uint32_t id = 0;
  std::size_t hash = 0;
  std::span<const Expr* const> operands = {};
  mutable std::string_view name = {};
  /// The atom as an expression.
  const Expr* self = nullptr;
  /// Holds without any fact.
  Interval range = {};
  Summary summary = {};
  /// Tells an invented symbol from those of all other inferences, whatever its name; else 0.
  std::uint64_t identity = 0;
  /// What the current facts say that a symbol equals.
  mutable const Expr* replacement = nullptr;
  /// Kept by `Facts`: where its list of the facts about a symbol starts; 0 if there are none.
  mutable std::uint32_t last_mention = 0;

  bool is_invented() const { return kind == Kind::Symbol && summary.newest_invented != 0; }
  bool is_extremum() const { return kind == Kind::Min || kind == Kind::Max; }
  bool divides() const { return kind == Kind::Div || kind == Kind::Mod; }
  /// The divisor of a division by a number, else 0.
  std::int64_t constant_divisor() const;
};

struct Term {
  std::int64_t coefficient = 0;
  const Atom* atom = nullptr;
  bool operator==(const Term&) const = default;

  /// Of an extremum in a sum: that is not negative only if it is not with each operand in its
  /// place. Otherwise any one of them will do.
  bool needs_every_case() const { return (atom->kind == Atom::Kind::Min) == (coefficient > 0); }
};

/// `constant` plus `terms`, which are sorted by atom id. A null `Expr*` is an unknown integer.
struct Expr {
  std::int64_t constant = 0;
  std::span<const Term> terms = {};
  std::uint32_t id = 0;
  std::size_t hash = 0;
  /// Holds without any fact.
  Interval range = {};
  Summary summary = {};

  /// Kept by `Facts`: what they say of this very expression, and answers that hold in one state.
  struct Notes {
    Interval range = {};
    bool nonzero = false;
    bool nonnegative = false;
    /// Of a key: at how many points it was evaluated in `sampled_state`, and the values there.
    std::uint8_t samples = 0;
    std::uint64_t sampled_state = 0;
    Interval sampled = {};
    std::uint64_t nonnegative_state = 0;
    std::uint64_t simplified_state = 0;
    const Expr* simplified = nullptr;
    std::uint64_t proved_range_state = 0;
    Interval proved_range = {};
  };
  mutable Notes notes = {};
  /// Kept by `Algebra::primitive`.
  mutable const Expr* key = nullptr;

  bool is_constant() const { return terms.empty(); }
  /// The atom, if the expression is nothing more.
  const Atom* as_atom() const {
    return constant == 0 && terms.size() == 1 && terms[0].coefficient == 1 ? terms[0].atom
                                                                           : nullptr;
  }
};

inline std::int64_t Atom::constant_divisor() const {
  return kind == Kind::Div && operands[1]->is_constant() ? operands[1]->constant : 0;
}

/// Calls `visit` with each symbol of an expression, as often as it occurs.
template <typename Visit>
void for_each_symbol(const Expr& expr, Visit&& visit) {
  for (const Term& term : expr.terms) {
    if (term.atom->kind == Atom::Kind::Symbol) visit(*term.atom);
    for (const Expr* operand : term.atom->operands) for_each_symbol(*operand, visit);
  }
}

/// A truth that depends on symbols. The right side of `And` and `Or` need only be defined where the
/// left one does not settle the matter. A null `Condition*` is an unknown truth.
struct Condition {
  enum class Kind : std::uint8_t { AtLeastZero, Zero, NonZero, And, Or };

  Kind kind = Kind::Zero;
  const Expr* expr = nullptr;
  const Condition* left = nullptr;
  const Condition* right = nullptr;
  std::size_t hash = 0;
  Summary summary = {};
  /// Kept by `Facts`: it stands on the trail as a requirement.
  mutable bool is_required = false;
};

template <typename Visit>
void for_each_symbol(const Condition& condition, Visit&& visit) {
  if (condition.expr != nullptr) return for_each_symbol(*condition.expr, visit);
  for_each_symbol(*condition.left, visit);
  for_each_symbol(*condition.right, visit);
}

enum class Truth : std::uint8_t { False, True, Undecided };

}  // namespace dimly::detail
