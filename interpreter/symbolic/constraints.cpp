// The facts and assumptions as a user should read them.
#include <map>
#include <numeric>
#include <set>

#include "interpreter/symbolic/facts.hpp"
#include "interpreter/symbolic/printing.hpp"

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

/// The equations on one symbol that only look at its remainders.
struct Remainders {
  std::int64_t period = 1;
  std::vector<const Expr*> zeros;

  /// The one equation `x % m == r` that says the same as all of them, if there is one.
  const Expr* combined(Algebra& algebra, const Atom& symbol) const {
    std::vector<std::int64_t> allowed;
    for (std::int64_t size = 0; size < period; ++size) {
      const auto holds = [&](const Expr* zero) { return Staircase::at(*zero, size) == 0; };
      if (std::ranges::all_of(zeros, holds)) allowed.push_back(size);
    }
    if (allowed.empty() || period % std::ssize(allowed) != 0) return nullptr;
    const std::int64_t modulus = period / std::ssize(allowed);
    const auto agrees = [&](std::int64_t size) { return size % modulus == allowed[0]; };
    if (!std::ranges::all_of(allowed, agrees)) return nullptr;
    return algebra.shift(algebra.remainder(symbol.self, algebra.number(modulus)), -allowed[0]);
  }
};

class Report {
 public:
  explicit Report(Algebra& algebra) : algebra_(algebra) {}

  void add(Condition::Kind kind, const Expr* expr) {
    if (expr == nullptr || expr->is_constant() || expr->summary.newest_invented != 0) return;
    std::string text = to_text(*algebra_.condition(kind, expr));
    if (seen_.insert(text).second) lines_.push_back(std::move(text));
  }

  void add_zero(const Expr* zero) {
    if (zero == nullptr) return;
    Staircase stairs;
    const std::int64_t period = stairs.measure(*zero);
    if (stairs.valid && period > 1 && Staircase::at(*zero, 0) == Staircase::at(*zero, period)) {
      auto& [symbol, group] = periodic_[stairs.symbol->id];
      if (std::lcm(group.period, period) <= kLongestPeriod) {
        symbol = stairs.symbol;
        group.period = std::lcm(group.period, period);
        group.zeros.push_back(zero);
        return;
      }
    }
    add(Condition::Kind::Zero, zero);
  }

  std::vector<std::string> finish() {
    for (const auto& [id, entry] : periodic_) {
      const auto& [symbol, group] = entry;
      if (const Expr* zero = group.combined(algebra_, *symbol)) {
        add(Condition::Kind::Zero, zero);
        continue;
      }
      for (const Expr* zero : group.zeros) add(Condition::Kind::Zero, zero);
    }
    return std::move(lines_);
  }

 private:
  Algebra& algebra_;
  std::vector<std::string> lines_;
  std::set<std::string> seen_;
  std::map<std::uint32_t, std::pair<const Atom*, Remainders>> periodic_;
};

}  // namespace

std::vector<std::string> Facts::constraints() {
  Report report(algebra_);
  for (std::size_t at = 0; at < trail_.size(); ++at) {
    const Change change = trail_[at];
    const Expr* subject = change.subject;
    if (subject->summary.newest_invented != 0) continue;
    if (change.kind == Change::Kind::Replacement) {
      report.add(Condition::Kind::Zero, algebra_.subtract(subject, simplify(subject)));
    } else if (change.kind == Change::Kind::NonZero) {
      if (simplify(subject) == subject) report.add(Condition::Kind::NonZero, subject);
    } else if (change.after == subject->notes.range) {
      // Each bound is reported unless the other facts imply it.
      subject->notes.range = {};
      trail_[at].after = {};
      const std::uint64_t state = std::exchange(trail_.back().state, ++last_state_);
      const Expr* above = algebra_.shift(subject, -Wide{change.after.low});
      const Expr* below = algebra_.scale(subject, -1, change.after.high);
      const bool says_low = change.after.low > -kLargestSize && !nonnegative(above);
      const bool says_high = change.after.high < kLargestSize && !nonnegative(below);
      const bool restated = simplify(subject) != subject;
      subject->notes.range = trail_[at].after = change.after;
      trail_.back().state = state;

      if (change.after.is_point() && (says_low || says_high)) {
        report.add_zero(above);
      } else if (!restated) {
        if (says_low) report.add(Condition::Kind::AtLeastZero, above);
        if (says_high) report.add(Condition::Kind::AtLeastZero, below);
      }
    }
  }
  return report.finish();
}

std::vector<std::string> Facts::assumptions() {
  std::vector<std::string> lines;
  for (const Condition* condition : assumed_) {
    if (decide(condition) != Truth::True) lines.push_back(to_text(*condition));
  }
  lines.insert(lines.end(), assumed_texts_.begin(), assumed_texts_.end());
  return lines;
}

}  // namespace dimly::detail
