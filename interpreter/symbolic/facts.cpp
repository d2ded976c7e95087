// The trail, and answering questions from it. Learning is in learning.cpp.
#include "interpreter/symbolic/facts.hpp"

#include "interpreter/symbolic/prover.hpp"
#include "interpreter/symbolic/witness.hpp"

namespace dimly::detail {
namespace {

bool halves(const Term& term) {
  const std::int64_t divisor = term.atom->constant_divisor();
  return divisor != 0 && divisor % 2 == 0;
}

bool may_fold_halves(const Expr& expr) {
  return expr.terms.size() > 1 && std::ranges::any_of(expr.terms, halves);
}

/// Whether a sum has the same multiple of `(x+s)//(2*s)` as this term is of `x//(2*s)`.
bool has_other_half(const Expr& sum, const Term& half) {
  const Expr& dividend = *half.atom->operands[0];
  const std::int64_t divisor = half.atom->constant_divisor();
  return std::ranges::any_of(sum.terms, [&](const Term& other) {
    return other.coefficient == half.coefficient && other.atom->constant_divisor() == divisor &&
           other.atom->operands[0]->constant - dividend.constant == divisor / 2 &&
           std::ranges::equal(other.atom->operands[0]->terms, dividend.terms);
  });
}

/// Two halves are a whole, and a whole less one is the other: `x - x//2` is `(x+1)//2`, also where
/// `x` is itself a quotient that has been merged into the division. It is Hermite's identity, `x//s
/// == x//(2*s) + (x+s)//(2*s)`, which holds whether or not the whole is there to cancel.
const Expr* fold_halves(Algebra& algebra, const Expr* expr) {
  if (expr == nullptr || !may_fold_halves(*expr)) return expr;
  for (const Term& term : expr->terms) {
    if (!halves(term)) continue;
    const Expr* dividend = term.atom->operands[0];
    const std::int64_t step = term.atom->constant_divisor() / 2;
    const Expr* whole = algebra.divide(dividend, algebra.number(step));
    const Expr* rest = algebra.with_term(expr, term, whole);
    const bool cancels =
        rest != nullptr && rest->terms.size() + whole->terms.size() + 1 == expr->terms.size();
    if (!cancels && !has_other_half(*expr, term)) continue;
    const Expr* other = algebra.divide(algebra.shift(dividend, step), term.atom->operands[1]);
    const Expr* folded = algebra.combine(rest, 1, other, -Wide{term.coefficient});
    if (folded != nullptr && folded->terms.size() < expr->terms.size()) {
      return fold_halves(algebra, folded);
    }
  }
  return expr;
}

}  // namespace

void Facts::clear() {
  trail_.clear();
  mentions_.clear();
  concerned_ = 0;
  assumed_.clear();
  assumed_set_.clear();
  assumed_texts_.clear();
}

void Facts::note_mentions(const Expr& subject) {
  const auto place = static_cast<std::uint32_t>(trail_.size() - 1);
  for_each_symbol(subject, [&](const Atom& symbol) {
    if (symbol.last_mention != 0 && mentions_[symbol.last_mention - 1].change == place) return;
    mentions_.push_back({&symbol, place, symbol.last_mention});
    symbol.last_mention = static_cast<std::uint32_t>(mentions_.size());
  });
}

void Facts::record(Change change) {
  change.serial = ++last_serial_;
  change.state = change.kind == Change::Kind::Required ? state() : change.serial;
  change.assumed = static_cast<std::uint32_t>(assumed_.size());
  apply(change);
}

void Facts::apply(const Change& change) {
  trail_.push_back(change);
  concerned_ |= change.subject->summary.symbols;
  switch (change.kind) {
    case Change::Kind::Range:
      change.subject->notes.range = change.after;
      if (change.subject->terms.size() > 1 || change.subject->summary.depth > 0) {
        note_mentions(*change.subject);
      }
      break;
    case Change::Kind::Replacement:
      change.subject->as_atom()->replacement = change.replacement;
      break;
    case Change::Kind::NonZero:
      change.subject->notes.nonzero = true;
      note_mentions(*change.subject);
      break;
    case Change::Kind::Required:
      change.condition->is_required = true;
  }
}

void Facts::undo(Mark mark) {
  for (; trail_.size() > mark; trail_.pop_back()) {
    const Change& change = trail_.back();
    switch (change.kind) {
      case Change::Kind::Range:
        change.subject->notes.range = change.before;
        break;
      case Change::Kind::Replacement:
        change.subject->as_atom()->replacement = nullptr;
        break;
      case Change::Kind::NonZero:
        change.subject->notes.nonzero = false;
        break;
      case Change::Kind::Required:
        change.condition->is_required = false;
    }
  }
  for (; !mentions_.empty() && mentions_.back().change >= mark; mentions_.pop_back()) {
    mentions_.back().symbol->last_mention = mentions_.back().previous;
  }
  if (trail_.empty()) concerned_ = 0;
}

std::span<const Facts::Change> Facts::set_aside(Mark mark, Arena& arena) {
  if (mark == trail_.size()) return {};
  const auto changes = arena.copy(std::span<const Change>(trail_).subspan(mark));
  undo(mark);
  return changes;
}

void Facts::redo(std::span<const Change> changes) {
  for (const Change& change : changes) apply(change);
}

/// Each step puts equals for equals. Where one overflows or grows too large, the expression stays.
const Expr* Facts::simplify(const Expr* expr) {
  if (expr == nullptr || !(may_concern(*expr) || may_fold_halves(*expr))) return expr;
  if (expr->notes.simplified_state == state()) return expr->notes.simplified;
  // A long chain of replacements is followed only so far, to spare the stack.
  constexpr int kDeepest = 100;
  if (depth_ == kDeepest) return expr;
  ++depth_;
  const Expr* result = algebra_.rebuild(expr, [&](const Atom& atom) {
    // As an expression, an atom remembers its answer.
    return atom.is_extremum() && atom.self != expr ? simplify(atom.self) : simplify(atom);
  });
  --depth_;
  result = fold_halves(algebra_, result != nullptr ? result : expr);
  const Interval known = Prover(algebra_, this).range(*result);
  if (known.is_point()) result = algebra_.number(known.low);
  if (witness != nullptr) witness->simplified(*this, *expr, *result);
  expr->notes.simplified_state = state();
  return expr->notes.simplified = result;
}

const Expr* Facts::simplify(const Atom& atom) {
  if (atom.replacement != nullptr) return simplify(atom.replacement);
  if (atom.operands.empty() || !may_concern(*atom.self)) return atom.self;
  if (atom.self->notes.range.is_point()) return algebra_.number(atom.self->notes.range.low);

  const Expr* result = simplify(atom.operands[0]);
  if (!atom.is_extremum()) {
    const auto is_simple = [&](const Expr* operand) { return simplify(operand) == operand; };
    if (std::ranges::all_of(atom.operands, is_simple)) return atom.self;
  }
  for (const Expr* operand : atom.operands.subspan(1)) {
    const Expr* next = simplify(operand);
    const bool is_max = atom.kind == Atom::Kind::Max;
    if (atom.is_extremum() && Prover(algebra_, this).at_least(result, next)) {
      result = is_max ? result : next;
    } else if (atom.is_extremum() && Prover(algebra_, this).at_least(next, result)) {
      result = is_max ? next : result;
    } else {
      result = algebra_.apply(atom.kind, result, next);
    }
  }
  return result;
}

Interval Facts::range(const Expr* expr) {
  if (expr == nullptr) return {};
  const Interval found = Prover(algebra_, this).range(*simplify(expr));
  if (witness != nullptr) witness->bounded(*this, *expr, found);
  return found;
}

bool Facts::nonnegative(const Expr* expr) {
  if (expr == nullptr) return false;
  if (expr->range.low >= 0 || expr->range.high < 0) return expr->range.low >= 0;
  if (expr->notes.nonnegative_state != state()) {
    const Expr* simple = simplify(expr);
    expr->notes.nonnegative = Prover(algebra_, this).nonnegative(simple);
    expr->notes.nonnegative_state = state();
    if (witness != nullptr && expr->notes.nonnegative) witness->bounded(*this, *expr, {.low = 0});
  }
  return expr->notes.nonnegative;
}

/// It mostly follows a vain attempt at the opposite, whose samples then answer this too.
bool Facts::negative(const Expr* expr) {
  if (expr == nullptr) return false;
  const Expr& simple = *simplify(expr);
  Prover prover(algebra_, this);
  const Interval known = prover.range(simple);
  if (known.low >= 0 || known.high < 0) return known.high < 0;
  return !simple.is_constant() && prover.samples(simple).high < 0 &&
         nonnegative(algebra_.scale(expr, -1, -1));
}

bool Facts::at_least(const Expr* a, const Expr* b) {
  if (a == nullptr || b == nullptr) return false;
  const bool proved = a == b || a->range.at_least(b->range) || nonnegative(algebra_.subtract(a, b));
  if (witness != nullptr && proved) witness->compared(*this, *a, *b, false);
  return proved;
}

bool Facts::equal(const Expr* a, const Expr* b) {
  if (a == nullptr || a == b) return a != nullptr;
  const bool proved = decide_zero(algebra_.subtract(a, b)) == Truth::True;
  if (witness != nullptr && proved) witness->compared(*this, *a, *b, true);
  return proved;
}

bool Facts::is_defined(const Expr& expr) {
  if (!expr.summary.may_be_undefined) return true;
  return std::ranges::all_of(expr.terms, [&](const Term& term) {
    const Atom& atom = *term.atom;
    // The operands come first, since what is proved of a divisor holds only where it is defined.
    return std::ranges::all_of(atom.operands, [&](auto part) { return is_defined(*part); }) &&
           (!atom.divides() || decide_zero(atom.operands[1]) == Truth::False);
  });
}

bool Facts::is_defined(const Condition& condition) {
  return condition.expr != nullptr ? is_defined(*condition.expr)
                                   : is_defined(*condition.left) && is_defined(*condition.right);
}

/// A positive factor of every term divides the sum exactly, and does not change where it is 0.
const Expr* Facts::simplify_zero(const Expr* expr) {
  expr = simplify(expr);
  if (expr == nullptr || !may_share_factor(*expr)) return expr;
  const Expr* common = algebra_.common_factor(expr);
  if (common == nullptr || common->is_constant()) return expr;
  for (const Expr* factor : factors_of(*common->terms[0].atom)) {
    if (expr != nullptr && range(factor).low > 0) expr = algebra_.divide(expr, factor);
  }
  return expr;
}

Truth Facts::decide_zero(const Expr* expr) {
  expr = simplify_zero(expr);
  if (expr == nullptr) return Truth::Undecided;
  if (expr->is_constant()) return expr->constant == 0 ? Truth::True : Truth::False;
  if (expr->range.low > 0 || expr->range.high < 0) return Truth::False;
  const auto [key, factor] = algebra_.primitive(expr);
  // The terms add up to a multiple of the factor, so they can only cancel another.
  if (factor != 1 && Wide{expr->constant} % factor != 0) return Truth::False;
  if (factor != 1) expr = algebra_.shift(key, Wide{expr->constant} / factor);
  if (expr == nullptr) return Truth::Undecided;
  return expr->notes.nonzero ? Truth::False : prove_zero(expr);
}

/// Only those proofs are sought that the samples leave possible.
Truth Facts::prove_zero(const Expr* expr) {
  Prover prover(algebra_, this);
  const Interval known = prover.range(*expr);
  if (known.low > 0 || known.high < 0) return Truth::False;
  const Interval seen = prover.samples(*expr).meet(known);
  if (seen.low > 0 && nonnegative(algebra_.shift(expr, -1))) return Truth::False;
  if (seen.high < 0 && nonnegative(algebra_.scale(expr, -1, -1))) return Truth::False;
  const bool is_zero =
      seen.low >= 0 && seen.high <= 0 && nonnegative(expr) && nonnegative(algebra_.scale(expr, -1));
  return is_zero ? Truth::True : Truth::Undecided;
}

Truth Facts::decide(const Condition* condition) {
  if (condition == nullptr) return Truth::Undecided;
  const Truth truth = decide(*condition);
  if (witness != nullptr && truth != Truth::Undecided) {
    witness->decided(*this, *condition, truth == Truth::True);
  }
  return truth;
}

Truth Facts::decide(const Condition& condition) {
  switch (condition.kind) {
    case Condition::Kind::AtLeastZero:
      if (nonnegative(condition.expr)) return Truth::True;
      return negative(condition.expr) ? Truth::False : Truth::Undecided;
    case Condition::Kind::Zero:
      return decide_zero(condition.expr);
    case Condition::Kind::NonZero: {
      const Truth zero = decide_zero(condition.expr);
      return zero == Truth::Undecided ? zero : zero == Truth::True ? Truth::False : Truth::True;
    }
    default: {
      // Where the right side is undefined, the left one is decisive; so a decisive right side is
      // enough.
      const Truth decisive = condition.kind == Condition::Kind::Or ? Truth::True : Truth::False;
      const Truth left = decide(condition.left);
      if (left == decisive) return left;
      const Truth right = decide(condition.right);
      return right == decisive || right == left ? right : Truth::Undecided;
    }
  }
}

void Facts::assume(const Condition* condition) {
  const auto is_it = [&](const Condition& other) { return &other == condition; };
  if (assumed_set_.find(condition->hash, is_it) != nullptr) return;
  assumed_set_.insert(condition);
  assumed_.push_back(condition);
}

void Facts::assume(std::string_view text) {
  if (std::ranges::find(assumed_texts_, text) == assumed_texts_.end()) {
    assumed_texts_.push_back(text);
  }
}

}  // namespace dimly::detail
