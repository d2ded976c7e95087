#pragma once

#include <string>
#include <vector>

#include "interpreter/symbolic/algebra.hpp"

namespace dimly::detail {

/// What is known of the symbols of one `Algebra`, on a trail that can be undone.
///
/// Each fact is defined and true on every run that gets this far. Answers rest on some of the facts
/// and never on there being no others, so dropping or overlooking one only costs sharpness.
class Facts {
 public:
  /// One step of the trail.
  struct Change {
    enum class Kind : std::uint8_t { Range, Replacement, NonZero, Required };
    Kind kind = Kind::Range;
    /// A key (see `Algebra::primitive`), a symbol, or an expression that is not zero; 0 for a
    /// requirement.
    const Expr* subject = nullptr;
    Interval before = {};
    Interval after = {};
    const Expr* replacement = nullptr;
    /// Tells it from every other change, and the same for the last one that a proof may use.
    std::uint64_t serial = 0;
    std::uint64_t state = 0;
    /// A requirement as it was made, and the `site` that made it. No proof uses it: it is kept
    /// whole, so that the constraints lack nothing that learning dropped.
    const Condition* condition = nullptr;
    std::uint32_t site = 0;
    /// How many assumptions had been made, on which it may rest.
    std::uint32_t assumed = 0;
  };
  using Mark = std::size_t;

  explicit Facts(Algebra& algebra) : algebra_(algebra) {}

  /// Goes with `Algebra::clear`.
  void clear();
  bool empty() const { return trail_.empty(); }
  /// Equal states have equal facts, though not always the same requirements.
  std::uint64_t state() const { return trail_.empty() ? 1 : trail_.back().state; }
  /// The whole trail at some time, and whether all of it still stands.
  struct Moment {
    Mark mark = 0;
    std::uint64_t serial = 0;
  };
  Moment now() const { return {mark(), trail_.empty() ? 0 : trail_.back().serial}; }
  bool has_kept(Moment past) const {
    return past.mark == 0 || (past.mark <= mark() && trail_[past.mark - 1].serial == past.serial);
  }

  const Algebra& algebra() const { return algebra_; }
  std::span<const Change> trail() const { return trail_; }
  Mark mark() const { return trail_.size(); }
  void undo(Mark mark);
  /// Undoes what was learned since the mark, and gives it in a form that `redo` takes there.
  std::span<const Change> set_aside(Mark mark, Arena& arena);
  void redo(std::span<const Change> changes);
  /// Learns what holds after either set of changes.
  void learn_common(std::span<const Change> one, std::span<const Change> other);

  /// An equal expression under the facts, as simple as they make it; never null.
  const Expr* simplify(const Expr* expr);
  Interval range(const Expr* expr);
  /// Of these, "false" only means that no proof was found.
  bool nonnegative(const Expr* expr);
  bool at_least(const Expr* a, const Expr* b);
  bool equal(const Expr* a, const Expr* b);
  /// Whether no divisor in it can be 0. An expression needs this to be used where no rule has
  /// computed it, as in the other way of a condition.
  bool is_defined(const Expr& expr);
  bool is_defined(const Condition& condition);
  Truth decide(const Condition* condition);
  /// False if it contradicts the facts, which then stay as they were. What cannot be kept, such as
  /// most alternatives, is dropped.
  bool learn(const Condition* condition);

  /// Notes that only runs which meet the condition get any further.
  void require(const Condition* condition);
  /// Requires what each way did, where it is taken; `condition` chose the first, and may be null.
  void require_by_ways(const Condition* condition, std::span<const Change> one,
                       std::span<const Change> other);
  /// For whoever makes requirements to say which of its parts is doing so.
  std::uint32_t site = 0;

  /// Records something taken without proof. Assumptions are never undone.
  void assume(const Condition* condition);
  /// `text` must outlive the facts.
  void assume(std::string_view text);

  /// The two lists of `validity_of`, as text such as `seq <= 512`.
  std::vector<std::string> constraints();
  std::vector<std::string> assumptions();
  /// These conditions, and the assumptions that were made in words.
  std::vector<std::string> assumption_texts(std::span<const Condition* const> conditions) const;
  std::span<const Condition* const> assumed() const { return assumed_; }
  bool has_assumptions() const { return !assumed_.empty() || !assumed_texts_.empty(); }

  /// False if no fact can bear on the expression.
  bool may_concern(const Expr& expr) const { return (expr.summary.symbols & concerned_) != 0; }
  /// Calls `visit`, for as long as that gives true, with the ranges and exclusions in force that
  /// mention a symbol, the newest first. The symbol's own range is not among them.
  template <typename Visit>
  void for_each_about(const Atom& symbol, Visit visit) const {
    std::uint32_t at = symbol.last_mention;
    for (std::size_t seen = 0; at != 0 && seen < kSearched; ++seen) {
      const Change& change = trail_[mentions_[at - 1].change];
      const bool is_narrowed =
          change.kind == Change::Kind::Range && change.after != change.subject->notes.range;
      if (!is_narrowed && !visit(change)) return;
      at = mentions_[at - 1].previous;
    }
  }
  /// Searches stop after so many facts about one symbol, so that time stays linear in their number.
  static constexpr std::size_t kSearched = 128;

 private:
  /// That the change at this place mentions a symbol, and the symbol's `last_mention` before that.
  struct Mention {
    const Atom* symbol;
    std::uint32_t change;
    std::uint32_t previous;
  };

  void note_mentions(const Expr& subject);
  void record(Change change);
  void apply(const Change& change);
  const Expr* simplify(const Atom& atom);
  /// Simplified, and without the factors that are surely not zero.
  const Expr* simplify_zero(const Expr* expr);
  bool negative(const Expr* expr);
  Truth decide(const Condition& condition);
  Truth decide_zero(const Expr* expr);
  Truth prove_zero(const Expr* expr);
  bool learn(const Condition& condition);
  bool learn_nonnegative(const Expr* expr);
  bool learn_zero(const Expr* expr);
  bool learn_nonzero(const Expr* expr);
  bool learn_within(const Expr* expr, Interval range);
  bool learn_cases(const Expr* expr, const Term& term);
  bool narrow(const Expr* key, Interval wanted);
  bool solve(const Expr* zero);
  bool replace(const Atom& symbol, const Expr* value);
  bool relearn(const Atom& symbol);
  void require_unless(const Condition* excuse, const Change& requirement);

  Algebra& algebra_;
  std::vector<Change> trail_;
  std::vector<Mention> mentions_;
  std::uint64_t last_serial_ = 1;
  std::uint64_t concerned_ = 0;
  /// Bounds the chain of consequences that one `learn` follows.
  int effort_left_ = 0;
  int depth_ = 0;
  std::vector<const Condition*> assumed_;
  InternTable<Condition> assumed_set_;
  std::vector<std::string_view> assumed_texts_;
};

}  // namespace dimly::detail
