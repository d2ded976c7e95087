// Conditions as a list of clauses that must all hold, each a choice between alternatives.
#pragma once

#include <tuple>

#include "interpreter/symbolic/short_forms.hpp"

namespace dimly::detail {

struct Alternative {
  /// As it was required. It may be null if `sizes` has a short form.
  const Condition* condition = nullptr;
  /// Set if it is about one symbol, and the sizes that meet it could be found.
  const Atom* symbol = nullptr;
  SizeSet sizes = {};

  /// Becomes the `And` or the `Or` of the two, if they are about the same symbol.
  bool combine(Algebra& algebra, Condition::Kind kind, const Alternative& other);
};

/// It has at most one alternative for each symbol, unless they are too intricate to be joined.
struct Clause {
  std::vector<Alternative> alternatives;

  bool is_on_one_symbol() const {
    return alternatives.size() == 1 && alternatives[0].symbol != nullptr;
  }
  /// As in a `Summary`.
  std::uint64_t symbols() const;
  void add(Algebra& algebra, const Alternative& alternative);
  /// False also where that cannot be told by comparing alternatives.
  bool implies(const Clause& other) const;
  /// Becomes the conjunction of the two, if they differ only in the sizes of one symbol.
  bool absorb(Algebra& algebra, const Clause& other);
};

class ClauseMaker {
 public:
  explicit ClauseMaker(Algebra& algebra) : algebra_(algebra) {}

  /// They say what the condition says, wherever that is defined.
  std::vector<Clause> clauses_of(const Condition& condition);

 private:
  std::optional<SizeSet> sizes_of(const Condition& condition);
  const Condition* taken_apart(const Condition& condition);
  const Condition* by_dividend(const Condition& condition);
  const Condition* by_factors(const Condition& condition);
  const Condition* by_operands(const Condition& condition);

  Algebra& algebra_;
  StairFinder finder_;
  std::map<std::tuple<Condition::Kind, std::int64_t, std::int64_t>, std::optional<SizeSet>>
      plain_sets_;
};

}  // namespace dimly::detail
