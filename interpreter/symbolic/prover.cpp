#include "interpreter/symbolic/prover.hpp"

#include "interpreter/symbolic/question.hpp"
#include "interpreter/symbolic/ranges.hpp"

namespace dimly::detail {
namespace {

Interval sampled_values(const Expr& expr, Algebra::Primitive primitive) {
  const Interval of_key = primitive.key->notes.sampled;
  if (of_key.empty()) return of_key;
  const auto at = [&](std::int64_t value) {
    return saturate(Wide{value} * primitive.factor + expr.constant);
  };
  return primitive.factor > 0 ? Interval{at(of_key.low), at(of_key.high)}
                              : Interval{at(of_key.high), at(of_key.low)};
}

}  // namespace

Interval Prover::range(const Atom& atom) {
  // The notes belong to the facts, on which a canonical form must not depend.
  if (facts_ == nullptr) return atom.range;
  const Interval noted = atom.range.meet(atom.self->notes.range);
  if (atom.operands.empty()) return noted;
  return noted.meet(range_of_operation(atom, [&](const Expr& operand) { return range(operand); }));
}

Interval Prover::range(const Expr& expr) {
  if (facts_ == nullptr || !facts_->may_concern(expr)) return expr.range;
  if (expr.notes.proved_range_state == facts_->state()) return expr.notes.proved_range;
  algebra_.count_steps(expr.terms.size());
  Interval found = range_of_sum(expr, [&](const Atom& atom) {
    return atom.operands.empty() || atom.self == &expr ? range(atom) : range(*atom.self);
  });
  if (expr.terms.size() > 1) {
    const auto [key, factor] = algebra_.primitive(&expr);
    found = found.meet(expr.range).meet(key->notes.range.times(factor).plus(expr.constant));
  }
  expr.notes.proved_range_state = facts_->state();
  return expr.notes.proved_range = found;
}

bool Prover::at_least(const Expr* a, const Expr* b) {
  if (a == nullptr || b == nullptr) return false;
  // Ranges come first, because a difference with an extreme number would overflow.
  return a == b || range(*a).at_least(range(*b)) || nonnegative(algebra_.subtract(a, b));
}

/// The samples are kept on the key, where they serve every bound on it, from either side.
Expr::Notes& Prover::sample_notes(const Expr& key) const {
  // Without facts, the state is that of an empty trail.
  const std::uint64_t state = facts_ != nullptr && facts_->may_concern(key) ? facts_->state() : 1;
  Expr::Notes& notes = key.notes;
  if (std::exchange(notes.sampled_state, state) != state) {
    notes.samples = 0;
    notes.sampled = kNoIntegers;
  }
  return notes;
}

void Prover::take_sample(const Question& question, const Expr& key) {
  algebra_.count_steps(1 + (key.summary.size + question.relations().size()) / 4);
  if (const auto value = question.sample(key.notes.samples++)) {
    key.notes.sampled = key.notes.sampled.hull({*value, *value});
  }
}

Interval Prover::samples(const Expr& expr) {
  const Algebra::Primitive primitive = algebra_.primitive(&expr);
  const Expr& key = *primitive.key;
  if (sample_notes(key).samples == 0) {
    const Question question(key, facts_);
    take_sample(question, key);
    take_sample(question, key);
  }
  return sampled_values(expr, primitive);
}

/// Most questions have no proof, and a few samples show that far sooner than a search does.
bool Prover::nonnegative(const Expr* expr) {
  if (expr == nullptr) return false;
  const Interval known = range(*expr);
  if (known.low >= 0 || known.high < 0) return known.low >= 0;
  const Algebra::Primitive primitive = algebra_.primitive(expr);
  const Expr::Notes& notes = sample_notes(*primitive.key);
  const auto is_refuted = [&] { return sampled_values(*expr, primitive).low < 0; };
  if (is_refuted()) return false;
  const Question question(*primitive.key, facts_);
  while (notes.samples < Question::kPoints) {
    take_sample(question, *primitive.key);
    if (notes.samples > 1 && is_refuted()) return false;
  }
  question_ = &question;
  const bool proved = search(expr);
  question_ = nullptr;
  return proved;
}

/// Whether nothing ties a symbol to the rest of the sum.
bool Prover::stands_alone(const Expr& sum, const Atom& symbol) const {
  const auto involves = [&](const Term& other) {
    return !other.atom->operands.empty() && mentions(*other.atom->self, symbol);
  };
  const auto ties = [&](const Facts::Change* relation) {
    return mentions(*relation->subject, symbol);
  };
  return std::ranges::none_of(sum.terms, involves) &&
         std::ranges::none_of(question_->relations(), ties);
}

bool Prover::search(const Expr* expr) {
  if (expr == nullptr) return false;
  const Interval known = range(*expr);
  if (known.low >= 0) return true;
  if (known.high < 0 || --attempts_left_ < 0) return false;
  algebra_.count_steps(expr->terms.size() * (1 + question_->relations().size() / 4));

  // A symbol that is free to take its worst value does, which ends most hopeless searches at once.
  // That can only lower the sum, so it is sound even if a tie to the symbol was overlooked.
  for (const Term& term : expr->terms) {
    if (term.atom->kind != Atom::Kind::Symbol || !stands_alone(*expr, *term.atom)) continue;
    const std::int64_t worst =
        term.coefficient > 0 ? range(*term.atom).low : range(*term.atom).high;
    return worst < kHugeSize && worst > -kHugeSize &&
           search(algebra_.with_term(expr, term, algebra_.number(worst)));
  }
  // A minimum that is added must pass in every case, so nothing is lost by splitting on it first.
  for (const Term& term : expr->terms) {
    if (term.atom->is_extremum() && term.needs_every_case()) {
      return by_cases(expr, term) || by_relations(expr);
    }
  }
  // The newest atom is the outermost.
  for (auto term = expr->terms.rbegin(); term != expr->terms.rend(); ++term) {
    if (term->atom->kind == Atom::Kind::Symbol) continue;
    const bool proved = term->atom->is_extremum() ? by_cases(expr, *term)
                        : term->atom->constant_divisor() != 0
                            ? by_unrounding(expr, *term)
                            : by_bounding(expr, *term) || by_clearing(expr, *term);
    if (proved) return true;
    // Each further term would cost a copy of the whole sum, for no attempt.
    if (term->atom->constant_divisor() != 0 || attempts_left_ < 0) break;
  }
  return by_relations(expr) || by_factoring(expr);
}

/// An extremum equals one of its operands, so a proof for all of them will do. One is enough where
/// putting it in can only lower the sum: for a maximum that is added, or a minimum taken away.
bool Prover::by_cases(const Expr* expr, const Term& term) {
  const auto holds_for = [&](const Expr* operand) {
    return search(algebra_.with_term(expr, term, operand));
  };
  return term.needs_every_case() ? std::ranges::all_of(term.atom->operands, holds_for)
                                 : std::ranges::any_of(term.atom->operands, holds_for);
}

/// `d * (x//d)` lies from `x - (d-1)` to `x`, which gives a lower bound of `d` times the sum. If
/// that is at least `1 - d`, the sum is an integer above -1.
bool Prover::by_unrounding(const Expr* expr, const Term& term) {
  const std::int64_t divisor = term.atom->constant_divisor();
  const Expr* others = algebra_.with_term(expr, term, algebra_.number(0));
  const Expr* worst =
      algebra_.shift(term.atom->operands[0], term.coefficient > 0 ? 1 - divisor : 0);
  return search(
      algebra_.shift(algebra_.combine(others, divisor, worst, term.coefficient), divisor - 1));
}

/// The same for all quotients by one symbolic divisor. That is not negative, and so is at least 1
/// wherever they are defined.
bool Prover::by_clearing(const Expr* expr, const Term& term) {
  if (term.atom->kind != Atom::Kind::Div || range(*term.atom->operands[1]).low < 0) return false;
  const Expr* divisor = term.atom->operands[1];
  const Expr* largest_rest = algebra_.shift(divisor, -1);
  const Expr* others = expr;
  const Expr* bound = largest_rest;
  for (const Term& each : expr->terms) {
    if (each.atom->kind != Atom::Kind::Div || each.atom->operands[1] != divisor) continue;
    const Expr* dividend = each.atom->operands[0];
    const Expr* worst = each.coefficient > 0 ? algebra_.subtract(dividend, largest_rest) : dividend;
    others = algebra_.with_term(others, each, algebra_.number(0));
    bound = algebra_.combine(bound, 1, worst, each.coefficient);
  }
  return search(algebra_.add(bound, algebra_.multiply(others, divisor)));
}

/// Puts a simpler bound in place of a product, or of a division by a symbolic size: a lower bound
/// if it is added, and an upper one if it is taken away. With no operand negative, `x//y` and `x%y`
/// are at most `x`, and `x%y` is below `y`, which is not 0. If `y` is at least `l`, then `x*y` is
/// `b*y + (x-b)*l` plus `(x-b) * (y-l)`, whose sign is known for a bound `b` of `x`.
bool Prover::by_bounding(const Expr* expr, const Term& term) {
  const auto operands = term.atom->operands;
  const auto holds_for = [&](const Expr* bound) {
    return search(algebra_.with_term(expr, term, bound));
  };
  if (!std::ranges::all_of(operands, [&](const Expr* part) { return range(*part).low >= 0; })) {
    // The factors' signs may still be proved, and then the product is at least 0.
    return term.atom->kind == Atom::Kind::Product && term.coefficient > 0 &&
           holds_for(algebra_.number(0)) &&
           std::ranges::all_of(operands, [&](const Expr* part) { return search(part); });
  }
  if (term.atom->kind != Atom::Kind::Product) {
    return term.coefficient < 0 &&
           (holds_for(operands[0]) ||
            (term.atom->kind == Atom::Kind::Mod && holds_for(algebra_.shift(operands[1], -1))));
  }
  return std::ranges::any_of(operands, [&](const Expr* const& factor) {
    const std::int64_t bound = term.coefficient > 0 ? range(*factor).low : range(*factor).high;
    if (bound <= 0 || bound >= kHugeSize) return false;
    const Expr* rest = algebra_.number(1);
    for (const Expr* const& other : operands) {
      if (&other != &factor) rest = algebra_.multiply(rest, other);
    }
    if (rest == nullptr) return false;
    const Expr* excess = algebra_.shift(factor, -bound);
    return holds_for(algebra_.combine(rest, bound, excess, std::max<Wide>(range(*rest).low, 0)));
  });
}

/// A factor of every term that is not negative can go: where it is 0 so is the sum, and elsewhere
/// the quotient has the sum's sign. This is what bounds a multiple of padding, `i * (-b % 7)`.
bool Prover::by_factoring(const Expr* expr) {
  if (!may_share_factor(*expr)) return false;
  const Expr* common = algebra_.common_factor(expr);
  return common != nullptr && !common->is_constant() && range(*common).low >= 0 &&
         search(algebra_.divide(expr, common));
}

/// Subtracts one known inequality between several atoms, scaled so that an atom cancels. What is
/// left is a positive multiple of the sum, less something that the fact says is not negative.
bool Prover::by_relations(const Expr* expr) {
  if (!may_relate_) return false;
  may_relate_ = false;
  // A relation that brings in further symbols seldom helps.
  int detours_left = 4;
  const bool proved = std::ranges::any_of(question_->relations(), [&](const Facts::Change* change) {
    const Expr* key = change->subject;
    const bool is_detour = (key->summary.symbols & ~expr->summary.symbols) != 0;
    if (key->terms.size() < 2 || (is_detour && detours_left == 0)) return false;
    const auto shared =
        std::ranges::find_first_of(key->terms, expr->terms, {}, &Term::atom, &Term::atom);
    if (shared == key->terms.end()) return false;
    const Wide mine = std::ranges::find(expr->terms, shared->atom, &Term::atom)->coefficient;
    const Wide theirs = shared->coefficient;
    const bool from_below = (mine > 0) == (theirs > 0);
    const std::int64_t bound = from_below ? change->after.low : change->after.high;
    if (bound <= -kLargestSize || bound >= kLargestSize) return false;
    if (is_detour) --detours_left;
    const Wide sign = theirs > 0 ? 1 : -1;
    return search(
        algebra_.combine(expr, sign * theirs, algebra_.shift(key, -Wide{bound}), -sign * mine));
  });
  may_relate_ = true;
  return proved;
}

}  // namespace dimly::detail
