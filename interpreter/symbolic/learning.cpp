// Turning conditions into ranges, replacements and exclusions on the trail.
//
// Each function records only what follows from its condition and the facts, and returns false only
// on a proof that those contradict each other. Returning true with nothing recorded is therefore
// always sound, and is what happens on an overflow (a null expression) or when effort runs out.
#include "interpreter/symbolic/question.hpp"
#include "interpreter/symbolic/witness.hpp"

namespace dimly::detail {
namespace {

/// Steps for one condition. Stopping early only loses sharpness.
constexpr int kEffort = 64;

/// Whether no symbol in it has a replacement. Only such values replace others, so none is circular.
bool is_settled(const Expr& expr) {
  return std::ranges::all_of(expr.terms, [](const Term& term) {
    return term.atom->replacement == nullptr &&
           std::ranges::all_of(term.atom->operands, [](auto part) { return is_settled(*part); });
  });
}

/// Whether `zero == 0` may be solved for this term. A named symbol is never replaced by invented
/// ones or by a difference, and an invented one never by a later one.
bool can_solve_for(const Expr& zero, const Term& term) {
  const Atom& symbol = *term.atom;
  if (symbol.kind != Atom::Kind::Symbol || std::abs(term.coefficient) != 1) return false;
  if (symbol.summary.newest_invented != zero.summary.newest_invented) return false;
  return std::ranges::all_of(zero.terms, [&](const Term& other) {
    if (&other == &term) return true;
    const bool opposite = (other.coefficient > 0) != (term.coefficient > 0);
    return (opposite || symbol.is_invented()) && !mentions(*other.atom->self, symbol);
  });
}

/// Whether `expr >= 0` gives a symbolic upper bound to the symbol that was invented last. That
/// neither follows from the facts nor contradicts them, and searching for either proof is slow.
bool caps_newest_symbol(const Expr& expr, const Algebra& algebra) {
  return expr.terms.size() > 1 && algebra.invented_count() != 0 &&
         std::ranges::find(expr.terms, Term{-1, algebra.invented_symbols().back()}) !=
             expr.terms.end();
}

}  // namespace

bool Facts::learn(const Condition* condition) {
  if (condition == nullptr) return true;
  const Mark start = mark();
  const bool is_possible = learn(*condition);
  if (witness != nullptr) witness->learned(*this, start, *condition, is_possible);
  if (!is_possible) undo(start);
  return is_possible;
}

bool Facts::learn(const Condition& condition) {
  effort_left_ = kEffort;
  switch (condition.kind) {
    case Condition::Kind::AtLeastZero:
      return learn_nonnegative(condition.expr);
    case Condition::Kind::Zero:
      return learn_zero(condition.expr);
    case Condition::Kind::NonZero:
      return learn_nonzero(condition.expr);
    case Condition::Kind::And:
      return learn(condition.left) && learn(condition.right);
    default:
      if (decide(condition.left) == Truth::False) return learn(condition.right);
      return decide(condition.right) != Truth::False || learn(condition.left);
  }
}

/// A missing bound teaches nothing. Nor does that of all sizes, which is true but of no use.
bool Facts::learn_within(const Expr* expr, Interval range) {
  return (range.low <= -kLargestSize ||
          learn_nonnegative(algebra_.shift(expr, -Wide{range.low}))) &&
         (range.high >= kLargestSize || learn_nonnegative(algebra_.scale(expr, -1, range.high)));
}

bool Facts::learn_nonnegative(const Expr* expr) {
  expr = simplify(expr);
  if (expr == nullptr) return true;
  const bool is_definition = caps_newest_symbol(*expr, algebra_);
  if (!is_definition && nonnegative(expr)) return true;
  if (!is_definition && negative(expr)) {
    return false;
  }
  if (--effort_left_ < 0) return true;

  for (const Term& term : expr->terms) {
    if (!term.atom->is_extremum()) continue;
    if (is_definition && term.needs_every_case()) return learn_cases(expr, term);
    if (is_definition) continue;
    if (!learn_cases(expr, term)) return false;
    if (nonnegative(expr)) return true;
  }
  expr = simplify(expr);
  if (expr->is_constant()) return expr->constant >= 0;
  // `f*key + c >= 0` is `key >= -(c // f)` for a positive `f`, and `key <= c // -f` otherwise.
  const auto [key, factor] = algebra_.primitive(expr);
  const Wide bound = floor_quotient<Wide>(expr->constant, std::abs(factor));
  return narrow(
      key, factor > 0 ? Interval{saturate(-bound), kHighest} : Interval{kLowest, saturate(bound)});
}

/// `min(a,b) >= x` says it of both; `max(a,b) >= x` says it of the only one that can.
bool Facts::learn_cases(const Expr* expr, const Term& term) {
  const bool every = term.needs_every_case();
  const Expr* only = nullptr;
  for (const Expr* operand : term.atom->operands) {
    const Expr* option = algebra_.with_term(expr, term, operand);
    if (every) {
      if (!learn_nonnegative(option)) return false;
    } else if (!negative(option)) {
      if (only != nullptr || option == nullptr) return true;
      only = option;
    }
  }
  return every || (only != nullptr && learn_nonnegative(only));
}

bool Facts::narrow(const Expr* key, Interval wanted) {
  const Atom* atom = key->as_atom();
  if (atom != nullptr && atom->constant_divisor() != 0) {
    // `x` lies from `d * (x//d)` to `d - 1` more than that.
    const std::int64_t divisor = atom->constant_divisor();
    const Interval multiple = wanted.times(divisor);
    return learn_within(atom->operands[0], multiple.hull(multiple.plus(divisor - 1)));
  }
  // A product that is not 0 has no factor that is.
  if (atom != nullptr && atom->kind == Atom::Kind::Product && wanted.low > 0) {
    for (const Expr* factor : atom->operands) {
      if (!learn_nonzero(factor)) return false;
    }
  }

  // A bound that the key is known not to equal moves inwards. A missing one is no value to exclude.
  Interval after = key->notes.range.meet(wanted);
  const auto excluded = [&](std::int64_t value) {
    const Expr* difference = algebra_.shift(key, -Wide{value});
    return value != kLowest && value != kHighest && difference != nullptr &&
           difference->notes.nonzero;
  };
  while (excluded(after.low)) ++after.low;
  while (excluded(after.high)) --after.high;
  const Interval known = after.meet(range(key));
  if (known.empty()) return false;
  if (after == key->notes.range) return true;
  if (known.is_point()) {
    const Mark before = mark();
    if (!solve(algebra_.shift(key, -Wide{known.low}))) return false;
    if (mark() != before) return true;
    after = known;
  }
  record({Change::Kind::Range, key, key->notes.range, after});
  return true;
}

bool Facts::learn_zero(const Expr* expr) {
  expr = simplify_zero(expr);
  const Truth known = decide_zero(expr);
  if (known != Truth::Undecided || expr == nullptr) return known != Truth::False;
  const auto [key, factor] = algebra_.primitive(expr);
  if (Wide{expr->constant} % factor != 0) return false;
  const Wide value = -Wide{expr->constant} / factor;
  const Mark before = mark();
  if (!solve(algebra_.shift(key, -value))) return false;
  return mark() != before || learn_within(key, {saturate(value), saturate(value)});
}

bool Facts::learn_nonzero(const Expr* expr) {
  expr = simplify_zero(expr);
  const Truth zero = decide_zero(expr);
  if (zero != Truth::Undecided || expr == nullptr) return zero != Truth::True;
  if (nonnegative(expr)) return learn_nonnegative(algebra_.shift(expr, -1));
  if (nonnegative(algebra_.scale(expr, -1))) return learn_nonnegative(algebra_.scale(expr, -1, -1));
  const auto [key, factor] = algebra_.primitive(expr);
  if (Wide{expr->constant} % factor != 0) return true;
  const Expr* normal = algebra_.shift(key, Wide{expr->constant} / factor);
  if (normal != nullptr && !normal->notes.nonzero) record({Change::Kind::NonZero, normal});
  return true;
}

/// Replaces a symbol if `zero == 0` defines one, and otherwise does nothing. With a coefficient `c`
/// of 1 or -1, `symbol - c*zero` equals the symbol and no longer mentions it.
bool Facts::solve(const Expr* zero) {
  if (zero == nullptr) return true;
  for (auto term = zero->terms.rbegin(); term != zero->terms.rend(); ++term) {
    if (term->atom->replacement != nullptr || !can_solve_for(*zero, *term)) continue;
    return replace(*term->atom, algebra_.combine(term->atom->self, 1, zero, -term->coefficient));
  }
  return true;
}

bool Facts::replace(const Atom& symbol, const Expr* value) {
  if (value == nullptr || !is_settled(*value)) return true;
  record({.kind = Change::Kind::Replacement, .subject = symbol.self, .replacement = value});
  return learn_within(value, symbol.range.meet(symbol.self->notes.range)) && relearn(symbol);
}

/// Says again, of what replaced the symbol, what was known of expressions that mention it.
bool Facts::relearn(const Atom& symbol) {
  const auto is_relation = [&](const Change& change) {
    return change.subject->summary.symbols != symbol.summary.symbols;
  };
  std::vector<Change> known;
  std::size_t partners = 0;
  for_each_about(symbol, [&](const Change& change) {
    if (!is_relation(change) || ++partners <= kMostPartners) known.push_back(change);
    return true;
  });
  const auto is_with_named = [&](const Change& change) {
    return is_relation(change) && change.subject->summary.newest_invented == 0;
  };
  if (partners > kMostPartners) std::erase_if(known, is_with_named);
  return std::all_of(known.rbegin(), known.rend(), [&](const Change& change) {
    if (--effort_left_ < 0) return true;
    return change.kind == Change::Kind::NonZero ? learn_nonzero(change.subject)
                                                : learn_within(change.subject, change.after);
  });
}

/// One of the two ways is taken, so a value lies in the hull of its ranges under each. Which values
/// are tried is a matter of sharpness alone. A symbol that one way invented is free in the other.
void Facts::learn_common(std::span<const Change> one, std::span<const Change> other) {
  if (one.empty() || other.empty()) return;
  constexpr std::size_t kCompared = 16;
  std::array<std::pair<const Expr*, Interval>, 2 * kCompared> common;
  std::size_t count = 0;
  for (const auto changes : {one, other}) {
    for (const Change& change : changes.last(std::min(changes.size(), kCompared))) {
      if (change.kind == Change::Kind::NonZero || change.kind == Change::Kind::Required) continue;
      const bool is_relation = change.replacement != nullptr && !change.replacement->is_constant();
      common[count++] = {
          is_relation ? algebra_.subtract(change.subject, change.replacement) : change.subject,
          kNoIntegers};
    }
  }
  const Mark start = mark();
  for (const auto changes : {one, other}) {
    redo(changes);
    for (auto& [subject, hull] : std::span(common).first(count)) hull = hull.hull(range(subject));
    undo(start);
  }
  for (const auto& [subject, hull] : std::span(common).first(count)) {
    const Mark before = mark();
    effort_left_ = kEffort;
    // One way may divide by what is zero in the other.
    if (subject == nullptr || !is_defined(*subject)) continue;
    const Interval bounds{hull.low < -kHugeSize ? kLowest : hull.low,
                          hull.high > kHugeSize ? kHighest : hull.high};
    if (!learn_within(subject, bounds)) undo(before);
  }
  if (witness == nullptr) return;
  for (const auto changes : {one, other}) witness->joined(*this, start, changes);
}

}  // namespace dimly::detail
