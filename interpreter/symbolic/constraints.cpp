// A requirement may rest on any assumption that was made before it. What every run meets is thus
// "the requirement, or one of those is false". Such clauses are simplified against one another,
// exactly for single symbols and by the prover otherwise, and each step keeps their conjunction
// wherever the assumptions hold.
#include "interpreter/symbolic/constraints.hpp"

#include <set>

#include "interpreter/symbolic/clauses.hpp"
#include "interpreter/symbolic/printing.hpp"
#include "interpreter/symbolic/witness.hpp"

namespace dimly::detail {
namespace {

/// Past this many, clauses are no longer compared in pairs.
constexpr std::size_t kMostCompared = 64;
/// Past this many lines, one that the others imply is not worth the search.
constexpr std::size_t kMostProvedLines = 24;

/// Clauses that all hold: the sizes of single symbols, and the others. It keeps them among the
/// facts, to simplify later ones by.
class Conjunction {
 public:
  Conjunction(Facts& facts, Algebra& algebra, const SizeSets& given)
      : facts_(facts), algebra_(algebra), given_(given), sizes_(given) {}

  /// Clauses on one symbol come first, since they say most about the others. No line repeats
  /// what the clauses of `known` come to beside those.
  void add_all(std::vector<Clause> clauses, const Conjunction* known = nullptr) {
    clauses = narrow_by(std::move(clauses));
    for (const Alternative& own : singles_) {
      for (const Condition* line : lines_of(own, given_)) keep(line);
    }
    if (known != nullptr && !clauses.empty()) learn_from(known->others_);
    join_opposite_bounds(clauses);
    add_others(clauses);
    others_ = std::move(clauses);
  }

  /// Takes in what the clauses of another come to for single symbols here. It makes no lines.
  void meet(const Conjunction& other) {
    if (other.others_.size() <= kMostCompared) narrow_by(other.others_);
  }

  /// Drops the alternatives that cannot hold. False if one must, and so the clause says nothing.
  bool simplify(Clause& clause) {
    std::vector<Alternative>& all = clause.alternatives;
    std::size_t open = 0;
    for (std::size_t at = 0; at < all.size(); ++at) {
      const Truth truth = decide(all[at]);
      if (truth == Truth::True) return false;
      if (truth == Truth::Undecided && open++ != at) std::swap(all[open - 1], all[at]);
    }
    // A clause that nothing meets is left for the reader to see.
    is_empty_ |= open == 0;
    if (open != 0) all.resize(open);
    return true;
  }

  const SizeSets& sizes() const { return sizes_; }
  SizeSets take_sizes() { return std::move(sizes_); }
  const Conditions& lines() const { return lines_; }
  /// Whether it was found that no sizes meet all the clauses.
  bool is_empty() const { return is_empty_; }

 private:
  /// Gives the clauses that are still about several symbols.
  std::vector<Clause> narrow_by(std::vector<Clause> clauses) {
    for (bool has_narrowed = true; has_narrowed && !clauses.empty();) {
      has_narrowed = false;
      std::vector<Clause> left;
      for (Clause& clause : clauses) {
        if (!simplify(clause)) continue;
        const bool is_taken = clause.is_on_one_symbol() && narrow(clause.alternatives[0]);
        has_narrowed |= is_taken;
        if (!is_taken) left.push_back(std::move(clause));
      }
      clauses = merged_clauses(std::move(left));
    }
    return clauses;
  }

  void learn_from(const std::vector<Clause>& clauses) {
    for (Clause clause : std::span(clauses).first(std::min(clauses.size(), kMostProvedLines))) {
      if (simplify(clause) && clause.alternatives.size() == 1)
        facts_.learn(clause.alternatives[0].condition);
    }
  }

  static const SizeSet& sizes_in(const SizeSets& sets, const Atom* symbol) {
    static const SizeSet kAll;
    const auto found = sets.find(symbol);
    return found != sets.end() ? found->second : kAll;
  }

  Truth decide(const Alternative& alternative) {
    if (alternative.symbol == nullptr) return facts_.decide(alternative.condition);
    const SizeSet& known = sizes_in(sizes_, alternative.symbol);
    if (alternative.sizes.includes(known)) return Truth::True;
    return alternative.sizes.complement().includes(known) ? Truth::False : Truth::Undecided;
  }

  bool narrow(const Alternative& alternative) {
    std::optional<SizeSet> both = sizes_in(sizes_, alternative.symbol).meet(alternative.sizes);
    if (!both || both->empty()) return false;
    const auto [place, is_new] = places_.try_emplace(alternative.symbol, singles_.size());
    if (is_new) singles_.push_back(alternative);
    if (!singles_[place->second].combine(algebra_, Condition::Kind::And, alternative)) return false;
    // The prover gets the bounds, for its questions about several symbols.
    const Expr* symbol = alternative.symbol->self;
    const std::int64_t high = *both->previous(kLargestSize);
    facts_.learn(
        algebra_.condition(Condition::Kind::AtLeastZero, algebra_.shift(symbol, -*both->next(0))));
    if (high < kHugeSize)
      facts_.learn(
          algebra_.condition(Condition::Kind::AtLeastZero, algebra_.scale(symbol, -1, high)));
    sizes_[alternative.symbol] = *std::move(both);
    return true;
  }

  std::vector<Clause> merged_clauses(std::vector<Clause> clauses) {
    std::vector<Clause> kept;
    for (Clause& clause : clauses) {
      const auto covers = [&](Clause& known) {
        return known.implies(clause) || known.absorb(algebra_, clause);
      };
      if (kept.size() <= kMostCompared) {
        if (std::ranges::any_of(kept, covers)) continue;
        std::erase_if(kept, [&](const Clause& known) { return clause.implies(known); });
      }
      kept.push_back(std::move(clause));
    }
    return kept;
  }

  Conditions lines_of(const Alternative& alternative, const SizeSets& within) {
    if (alternative.symbol == nullptr) return {shortened(alternative.condition)};
    const SizeSet& known = sizes_in(within, alternative.symbol);
    std::optional<Conditions> lines =
        describe_sizes(algebra_, *alternative.symbol, alternative.sizes, known);
    if (!lines) lines = describe_sizes(algebra_, *alternative.symbol, alternative.sizes, {});
    return lines && !lines->empty() ? *lines : Conditions{alternative.condition};
  }

  const Condition* shortened(const Condition* condition) {
    if (!shortener_) shortener_.emplace(algebra_, sizes_);
    const Condition* other =
        condition->expr != nullptr
            ? algebra_.condition(condition->kind, shortener_->shorten(condition->expr))
            : algebra_.connect(condition->kind, shortened(condition->left),
                               shortened(condition->right));
    return other != nullptr ? other : condition;
  }

  /// Layers that are alike repeat their alternatives, and each is put into words once.
  const Condition* condition_of(const Alternative& alternative) {
    const auto [entry, is_new] = worded_.try_emplace(alternative.condition);
    if (!is_new && alternative.condition != nullptr) return entry->second;
    const Conditions lines = lines_of(alternative, sizes_);
    const Condition* all = lines[0];
    for (const Condition* line : lines) all = algebra_.connect(Condition::Kind::And, all, line);
    return entry->second = all;
  }

  /// An alternative that may divide by 0 comes after those that cannot, one of which then holds.
  const Condition* condition_of(Clause clause) {
    const auto is_safe = [](const Alternative& alternative) {
      return alternative.symbol != nullptr || !alternative.condition->summary.may_be_undefined;
    };
    std::stable_partition(clause.alternatives.begin(), clause.alternatives.end(), is_safe);
    const Condition* any = nullptr;
    for (const Alternative& alternative : clause.alternatives) {
      const Condition* all = condition_of(alternative);
      any = &alternative == clause.alternatives.data()
                ? all
                : algebra_.connect(Condition::Kind::Or, any, all);
    }
    return any;
  }

  bool is_implied(const Condition* line) {
    constexpr std::size_t kMostSplit = 4;
    const std::vector<const Atom*> symbols = symbols_of(*line);
    const bool may_split = line->kind == Condition::Kind::Or && symbols.size() <= kMostSplit;
    return holds_by_cases(line, std::span(symbols).first(may_split ? symbols.size() : 0));
  }

  /// Each symbol is its least value, or exceeds that by 1 and some size. With that put in,
  /// `a * b >= a + b - 1` and its like come apart into terms that are not negative.
  bool holds_by_cases(const Condition* line, std::span<const Atom* const> symbols) {
    if (line == nullptr) return false;
    const Truth truth = facts_.decide(line);
    if (truth != Truth::Undecided || symbols.empty()) return truth == Truth::True;
    const Atom& symbol = *symbols.front();
    const std::int64_t low = facts_.range(symbol.self).low;
    const Expr* least = algebra_.number(low);
    const Expr* larger =
        algebra_.shift(algebra_.invent(kAnySize, Atom::Source::Trip), Wide{low} + 1);
    return holds_by_cases(algebra_.substitute(line, symbol, least), symbols.subspan(1)) &&
           holds_by_cases(algebra_.substitute(line, symbol, larger), symbols.subspan(1));
  }

  /// `a >= b` and `b >= a` both become `a == b`, of which the second is then implied.
  void join_opposite_bounds(std::vector<Clause>& clauses) {
    std::map<const Expr*, Alternative*> bounds;
    for (Clause& clause : clauses) {
      Alternative& only = clause.alternatives[0];
      if (clause.alternatives.size() != 1 || only.symbol != nullptr) continue;
      if (only.condition->kind != Condition::Kind::AtLeastZero) continue;
      const Expr* expr = only.condition->expr;
      bounds[expr] = &only;
      const auto opposite = bounds.find(algebra_.scale(expr, -1));
      const Condition* both =
          opposite != bounds.end() ? algebra_.condition(Condition::Kind::Zero, expr) : nullptr;
      if (both != nullptr) only.condition = opposite->second->condition = both;
    }
  }

  /// A line goes if those before it imply it, and then if those after it do.
  void add_others(std::vector<Clause>& clauses) {
    const Facts::Mark start = facts_.mark();
    Conditions needed;
    std::set<const Condition*> seen;
    for (Clause& clause : clauses) {
      const Condition* line = simplify(clause) ? condition_of(clause) : nullptr;
      const bool is_early = needed.size() < kMostProvedLines;
      if (line == nullptr || !seen.insert(line).second || (is_early && is_implied(line))) continue;
      needed.push_back(line);
      is_empty_ |= is_early && !facts_.learn(line);
    }
    if (needed.size() > kMostProvedLines) {
      lines_.insert(lines_.end(), needed.begin(), needed.end());
      return;
    }
    facts_.undo(start);
    const auto place = std::ssize(lines_);
    for (auto line = needed.rbegin(); line != needed.rend(); ++line) {
      if (facts_.decide(*line) != Truth::True) keep(*line);
    }
    std::reverse(lines_.begin() + place, lines_.end());
  }

  void keep(const Condition* line) {
    if (line == nullptr) return;
    lines_.push_back(line);
    is_empty_ |= !facts_.learn(line);
  }

  Facts& facts_;
  Algebra& algebra_;
  const SizeSets& given_;
  SizeSets sizes_;
  /// Made when `sizes_` is final.
  std::optional<Shortener> shortener_;
  std::unordered_map<const Condition*, const Condition*> worded_;
  /// What the clauses say of each symbol, in the order of first mention.
  std::vector<Alternative> singles_;
  std::unordered_map<const Atom*, std::size_t> places_;
  std::vector<Clause> others_;
  Conditions lines_;
  bool is_empty_ = false;
};

bool is_periodic(const Clause& clause) {
  return std::ranges::any_of(clause.alternatives,
                             [](const Alternative& one) { return one.sizes.stairs().period > 1; });
}

/// Sorts requirements into those that every run meets, and those that are better told as assumed.
class Sorter {
 public:
  Sorter(Algebra& algebra, std::span<const Condition* const> assumed)
      : algebra_(algebra), maker_(algebra), assumed_(assumed) {}

  struct Required {
    Clause clause;
    /// The same with an alternative for each way in which the assumptions before it may be false.
    /// Nothing if one of those cannot be stated.
    std::optional<Clause> qualified;
  };

  void add(const Condition& condition, std::size_t assumed_before) {
    for (; denied_ < assumed_before && escapes_; ++denied_) deny(*assumed_[denied_]);
    for (Clause& clause : maker_.clauses_of(condition)) {
      std::optional<Clause> qualified = escapes_ ? std::optional(clause) : std::nullopt;
      const Clause* ways_out = !escapes_             ? nullptr
                               : is_periodic(clause) ? &ordinary_escapes_
                                                     : &*escapes_;
      for (std::size_t at = 0; ways_out != nullptr && at < ways_out->alternatives.size(); ++at) {
        qualified->add(algebra_, ways_out->alternatives[at]);
      }
      required.push_back({std::move(clause), std::move(qualified)});
    }
  }

  std::vector<Clause> assumed_clauses() {
    std::vector<Clause> all;
    for (const Condition* condition : assumed_) {
      for (Clause& clause : maker_.clauses_of(*condition)) all.push_back(std::move(clause));
    }
    return all;
  }

  std::vector<Required> required;

 private:
  void deny(const Condition& assumption) {
    // A line with more alternatives than this would help nobody.
    constexpr std::size_t kMostEscapes = 16;
    const Condition* opposite = algebra_.negate(&assumption);
    if (opposite == nullptr || opposite->summary.newest_invented != 0) return escapes_.reset();
    std::vector<Clause> clauses = maker_.clauses_of(*opposite);
    if (clauses.size() != 1) clauses = {Clause{{{opposite}}}};
    for (const Alternative& escape : clauses[0].alternatives) {
      escapes_->add(algebra_, escape);
      if (escape.symbol == nullptr || escape.sizes.next(0).value_or(0) < kOrdinarySizes)
        ordinary_escapes_.add(algebra_, escape);
    }
    if (escapes_->alternatives.size() > kMostEscapes) escapes_.reset();
  }

  Algebra& algebra_;
  ClauseMaker maker_;
  std::span<const Condition* const> assumed_;
  std::size_t denied_ = 0;
  std::optional<Clause> escapes_ = Clause();
  /// A periodic clause is claimed only for ordinary sizes, and needs no way out beyond those.
  Clause ordinary_escapes_;
};

const Condition* condition_of(Algebra& algebra, const Facts::Change& change, bool is_upper) {
  using enum Condition::Kind;
  const Expr* subject = change.subject;
  if (change.kind == Facts::Change::Kind::Range) {
    const Interval range = change.after;
    if (is_upper)
      return range.high < kHugeSize
                 ? algebra.condition(AtLeastZero, algebra.scale(subject, -1, range.high))
                 : nullptr;
    return range.has_low()
               ? algebra.condition(AtLeastZero, algebra.shift(subject, -Wide{range.low}))
               : nullptr;
  }
  if (is_upper) return nullptr;
  return change.kind == Facts::Change::Kind::NonZero
             ? algebra.condition(NonZero, subject)
             : algebra.condition(Zero, algebra.subtract(subject, change.replacement));
}

/// A requirement on an invented symbol cannot be stated, but what was learned from it may be.
void add_requirements(Sorter& sorter, Algebra& algebra, std::span<const Facts::Change> trail) {
  const Facts::Change* last = nullptr;
  for (const Facts::Change& change : trail) {
    const bool is_requirement = change.kind == Facts::Change::Kind::Required;
    if (is_requirement) last = &change;
    if (last == nullptr || is_requirement == (last->condition->summary.newest_invented != 0))
      continue;
    const std::array parts = {
        is_requirement ? change.condition : condition_of(algebra, change, false),
        is_requirement ? nullptr : condition_of(algebra, change, true)};
    for (const Condition* part : parts) {
      if (part != nullptr && part->summary.newest_invented == 0) sorter.add(*part, change.assumed);
    }
  }
}

/// `a >= 1 or b == 0` says less to a reader than that both are assumed not to be 0.
bool is_mere_emptiness(const Clause& clause) {
  return clause.is_on_one_symbol() && !clause.alternatives[0].sizes.complement().next(1);
}

/// Whether the ways out through the assumptions make a line too long to read.
bool is_buried(const Clause& clause, const Clause& qualified) {
  constexpr std::size_t kLongest = 16;
  std::size_t size = 0;
  for (const Alternative& one : qualified.alternatives) {
    size += one.symbol == nullptr ? one.condition->summary.size : 2;
  }
  return qualified.alternatives.size() > clause.alternatives.size() && size > kLongest;
}

/// Each stage of a network may excuse its pattern at small sizes of its own, which keeps the
/// stages' clauses from merging. So all get the same excuses: the sizes that the assumptions rule
/// out. A wider clause is still true, and says what it did wherever the assumptions hold.
void share_excuses(std::vector<Clause>& clauses, const std::vector<Clause>& assumed,
                   Algebra& algebra) {
  constexpr std::int64_t kSmallSizes = 256;
  for (Clause& clause : clauses) {
    if (clause.alternatives.size() < 2 || !is_periodic(clause)) continue;
    for (const Clause& assumption : assumed) {
      const Alternative& usual = assumption.alternatives[0];
      if (!assumption.is_on_one_symbol() || (clause.symbols() & assumption.symbols()) == 0)
        continue;
      const Alternative excuse{algebra.negate(usual.condition), usual.symbol,
                               usual.sizes.complement()};
      if (excuse.sizes.next(kSmallSizes)) continue;
      for (Alternative& own : clause.alternatives)
        own.combine(algebra, Condition::Kind::Or, excuse);
    }
  }
}

/// For the audit: a constraint is claimed for ordinary sizes.
const Condition* or_extraordinary(Algebra& algebra, const Condition* line) {
  for (const Atom* symbol : symbols_of(*line)) {
    const Expr* excess = algebra.shift(symbol->self, -kOrdinarySizes);
    line = algebra.connect(Condition::Kind::Or, line,
                           algebra.condition(Condition::Kind::AtLeastZero, excess));
  }
  return line;
}

}  // namespace

std::vector<std::string> texts_of(const Conditions& conditions) {
  std::vector<std::string> texts;
  for (const Condition* condition : conditions) texts.push_back(to_text(*condition));
  return texts;
}

Validity validity_of(Facts& facts, Algebra& algebra) {
  Sorter sorter(algebra, facts.assumed());
  add_requirements(sorter, algebra, facts.trail());
  std::vector<Clause> sure;
  std::vector<Clause> assumed = sorter.assumed_clauses();
  for (auto& [clause, qualified] : sorter.required) {
    const bool is_doubtful = !qualified || is_buried(clause, *qualified) ||
                             (is_mere_emptiness(clause) && !qualified->is_on_one_symbol());
    (is_doubtful ? assumed : sure)
        .push_back(is_doubtful ? std::move(clause) : *std::move(qualified));
  }
  if (assumed.size() <= kMostCompared) share_excuses(sure, assumed, algebra);

  Arena arena;
  const auto trail = facts.set_aside(0, arena);
  const SizeSets any_sizes;
  Conjunction constraints(facts, algebra, any_sizes);
  constraints.add_all(std::move(sure));
  Conjunction assumptions(facts, algebra, constraints.sizes());
  assumptions.add_all(std::move(assumed), &constraints);
  if (!assumptions.lines().empty()) assumptions.meet(constraints);
  facts.undo(0);
  facts.redo(trail);
  for (const Condition* line : witness != nullptr ? constraints.lines() : Conditions()) {
    if (const Condition* claim = or_extraordinary(algebra, line))
      witness->decided(facts, *claim, true);
  }
  return {constraints.lines(), assumptions.lines(), constraints.take_sizes(),
          assumptions.take_sizes(), assumptions.is_empty() && !constraints.is_empty()};
}

std::vector<std::string> Facts::constraints() {
  return texts_of(validity_of(*this, algebra_).constraints);
}

std::vector<std::string> Facts::assumptions() {
  return assumption_texts(validity_of(*this, algebra_).assumptions);
}

std::vector<std::string> Facts::assumption_texts(
    std::span<const Condition* const> conditions) const {
  std::vector<std::string> texts = texts_of({conditions.begin(), conditions.end()});
  texts.insert(texts.end(), assumed_texts_.begin(), assumed_texts_.end());
  return texts;
}

}  // namespace dimly::detail
