// The facts and assumptions as a user should read them.
#include <map>
#include <numeric>
#include <set>

#include "interpreter/symbolic/facts.hpp"
#include "interpreter/symbolic/printing.hpp"
#include "interpreter/symbolic/witness.hpp"

namespace dimly::detail {
namespace {

constexpr std::int64_t kLongestPeriod = 4096;

/// An expression of one symbol, sums and divisions by numbers, which repeats but for a slope.
struct Staircase {
  const Atom* symbol = nullptr;
  bool valid = true;

  /// A period of the expression.
  std::int64_t measure(const Expr& expr) {
    std::int64_t period = 1;
    for (const Term& term : expr.terms) {
      const std::int64_t divisor = term.atom->constant_divisor();
      valid &= std::abs(term.coefficient) <= kLongestPeriod && divisor <= kLongestPeriod;
      if (term.atom->kind == Atom::Kind::Symbol && (symbol == nullptr || symbol == term.atom)) {
        symbol = term.atom;
      } else if (divisor != 0 && valid) {
        period = std::lcm(period, divisor * measure(*term.atom->operands[0]));
      } else {
        valid = false;
      }
      valid &= period <= kLongestPeriod;
      if (!valid) return 1;
    }
    return period;
  }

  static Wide at(const Expr& expr, std::int64_t size) {
    Wide total = expr.constant;
    for (const auto& [coefficient, atom] : expr.terms) {
      total += coefficient *
               (atom->operands.empty()
                    ? size
                    : floor_quotient<Wide>(at(*atom->operands[0], size), atom->constant_divisor()));
    }
    return total;
  }
};

/// The conditions on one symbol that only look at its remainders. Their slope is 0, so trying each
/// size of one period tells all about them.
struct Remainders {
  std::int64_t period = 1;
  std::vector<const Condition*> conditions;

  static bool holds(const Condition& condition, std::int64_t size) {
    const Wide value = Staircase::at(*condition.expr, size);
    return condition.kind == Condition::Kind::Zero ? value == 0 : value >= 0;
  }

  /// For each size within a period, whether it passes all of `some`.
  std::vector<bool> allowed(std::span<const Condition* const> some) const {
    std::vector<bool> passes;
    for (std::int64_t size = 0; size < period; ++size) {
      passes.push_back(std::ranges::all_of(some, [&](auto one) { return holds(*one, size); }));
    }
    return passes;
  }

  void drop_implied() {
    const std::vector<bool> all = allowed(conditions);
    for (std::size_t at = conditions.size(); at-- > 0;) {
      auto others = conditions;
      others.erase(others.begin() + static_cast<std::ptrdiff_t>(at));
      if (allowed(others) == all) conditions = std::move(others);
    }
  }

  /// The same as `some` in the form `x % m == r` or `(x + s) % m <= r`, if there is one.
  const Condition* combined(Algebra& algebra, const Atom& symbol,
                            std::span<const Condition* const> some) const {
    const std::vector<bool> passes = allowed(some);
    std::int64_t modulus = 1;
    while (period % modulus != 0 ||
           !std::equal(passes.begin() + modulus, passes.end(), passes.begin())) {
      ++modulus;
    }
    const auto passes_at = [&](std::int64_t size) {
      return passes[static_cast<std::size_t>(size % modulus)];
    };
    std::vector<std::int64_t> run_starts;
    for (std::int64_t size = 0; size < modulus; ++size) {
      if (passes_at(size) && !passes_at(size + modulus - 1)) run_starts.push_back(size);
    }
    if (run_starts.size() != 1) return nullptr;
    const auto rest = [&](std::int64_t offset) {
      return algebra.remainder(algebra.shift(symbol.self, offset), algebra.number(modulus));
    };
    const std::int64_t count = std::count(passes.begin(), passes.begin() + modulus, true);
    if (count == 1) {
      return algebra.condition(Condition::Kind::Zero, algebra.shift(rest(0), -run_starts[0]));
    }
    return algebra.condition(
        Condition::Kind::AtLeastZero,
        algebra.scale(rest((modulus - run_starts[0]) % modulus), -1, count - 1));
  }
};

}  // namespace

class Facts::Report {
 public:
  explicit Report(Facts& facts) : facts_(facts), algebra_(facts.algebra_) {}

  void add(Condition::Kind kind, const Expr* expr) {
    if (expr == nullptr || expr->is_constant() || expr->summary.newest_invented != 0) return;
    const Condition* condition = algebra_.condition(kind, expr);
    if (condition != nullptr && !add_periodic(*condition)) found_.push_back(condition);
  }

  std::vector<std::string> finish() {
    for (auto& [id, entry] : periodic_) {
      auto& [symbol, group] = entry;
      if (const Condition* all = group.combined(algebra_, *symbol, group.conditions)) {
        found_.push_back(all);
        continue;
      }
      group.drop_implied();
      for (const Condition* const& condition : group.conditions) {
        const Condition* plain = group.combined(algebra_, *symbol, {&condition, 1});
        found_.push_back(plain != nullptr ? plain : condition);
      }
    }
    return lines();
  }

 private:
  std::vector<std::string> lines() const {
    std::vector<std::string> written;
    std::set<std::string> seen;
    for (const Condition* condition : found_) {
      if (witness != nullptr) witness->decided(facts_, *condition, true);
      std::string text = to_text(*condition);
      if (seen.insert(text).second) written.push_back(std::move(text));
    }
    return written;
  }

  /// Keeps a condition on remainders for `finish`; false for any other.
  bool add_periodic(const Condition& condition) {
    constexpr std::size_t kMostCombined = 16;
    const Expr& expr = *condition.expr;
    Staircase stairs;
    const std::int64_t period = stairs.measure(expr);
    if (condition.kind == Condition::Kind::NonZero || !stairs.valid || period == 1 ||
        Staircase::at(expr, 0) != Staircase::at(expr, period)) {
      return false;
    }
    auto& [symbol, group] = periodic_[stairs.symbol->id];
    if (std::lcm(group.period, period) > kLongestPeriod ||
        group.conditions.size() == kMostCombined) {
      return false;
    }
    symbol = stairs.symbol;
    group.period = std::lcm(group.period, period);
    group.conditions.push_back(&condition);
    return true;
  }

  const Facts& facts_;
  Algebra& algebra_;
  std::vector<const Condition*> found_;
  std::map<std::uint32_t, std::pair<const Atom*, Remainders>> periodic_;
};

/// Reports each bound unless the other facts imply it. One that they do imply stays off the trail
/// for now, or two bounds that imply each other would both go unreported.
void Facts::report_range(Change& change, Report& report) {
  const Expr* subject = change.subject;
  const Interval range = change.after;
  const auto restate = [&](Interval kept) {
    subject->notes.range = change.after = kept;
    trail_.back().state = ++last_state_;
  };
  restate({});
  const Expr* above = algebra_.shift(subject, -Wide{range.low});
  const Expr* below = algebra_.scale(subject, -1, range.high);
  const bool says_low = range.low > -kLargestSize && !nonnegative(above);
  const bool says_high = range.high < kLargestSize && !nonnegative(below);
  const bool is_replaced = simplify(subject) != subject;
  // A bound that meets the opposite limit of its subject is an equation.
  const bool pins_low = says_low && nonnegative(algebra_.scale(above, -1));
  const bool pins_high = says_high && nonnegative(algebra_.scale(below, -1));
  const bool is_equation = pins_low || pins_high || (range.is_point() && (says_low || says_high));
  restate({says_low || is_equation ? range.low : kLowest,
           says_high || is_equation ? range.high : kHighest});

  if (is_equation) {
    report.add(Condition::Kind::Zero, pins_high || !says_low ? below : above);
  } else if (!is_replaced) {
    if (says_low) report.add(Condition::Kind::AtLeastZero, above);
    if (says_high) report.add(Condition::Kind::AtLeastZero, below);
  }
}

/// Each line is a fact of the trail, or says the same as some of them, so every run meets it.
std::vector<std::string> Facts::constraints() {
  const std::vector<Change> whole = trail_;
  // A range that was narrowed later is not reported, so it must not stand in for one that is.
  for (Change& change : trail_) {
    if (change.after != change.subject->notes.range) change.after = {};
  }
  Report report(*this);
  for (Change& change : trail_) {
    const Expr* subject = change.subject;
    if (subject->summary.newest_invented != 0) continue;
    if (change.kind == Change::Kind::Replacement) {
      report.add(Condition::Kind::Zero, algebra_.subtract(subject, simplify(subject)));
    } else if (change.kind == Change::Kind::NonZero) {
      if (simplify(subject) == subject) report.add(Condition::Kind::NonZero, subject);
    } else if (change.after != Interval{}) {
      report_range(change, report);
    }
  }
  undo(0);
  redo(whole);
  return report.finish();
}

std::vector<std::string> Facts::assumptions() {
  // Facts may rest on an assumption, so only the other assumptions can make it redundant.
  Arena arena;
  const auto facts = assumed_.empty() ? std::span<const Change>() : set_aside(0, arena);
  const Mark start = mark();
  auto simplest_first = assumed_;
  std::ranges::stable_sort(simplest_first, {}, [](auto one) { return one->summary.size; });
  std::vector<std::string> lines;
  for (const Condition* condition : simplest_first) {
    if (decide(condition) == Truth::True) continue;
    lines.push_back(to_text(*condition));
    const Mark before = mark();
    if (!learn(condition)) undo(before);
  }
  undo(start);
  redo(facts);
  lines.insert(lines.end(), assumed_texts_.begin(), assumed_texts_.end());
  return lines;
}

}  // namespace dimly::detail
