#include "interpreter/symbolic/clauses.hpp"

#include "interpreter/symbolic/prover.hpp"

namespace dimly::detail {
namespace {

/// Multiplying a choice out makes more clauses, which reads worse past this.
constexpr std::size_t kMostClauses = 16;

bool alternative_implies(const Alternative& a, const Alternative& b) {
  if (a.symbol == nullptr && b.symbol == nullptr) return a.condition == b.condition;
  return a.symbol == b.symbol && b.sizes.includes(a.sizes);
}

bool is_covered(const Alternative& one, const Clause& clause) {
  const auto follows = [&](const Alternative& other) { return alternative_implies(one, other); };
  return std::ranges::any_of(clause.alternatives, follows);
}

}  // namespace

bool Alternative::combine(Algebra& algebra, Condition::Kind kind, const Alternative& other) {
  if (symbol == nullptr || symbol != other.symbol) return false;
  const bool is_or = kind == Condition::Kind::Or;
  if (is_or ? sizes.includes(other.sizes) : other.sizes.includes(sizes)) return true;
  if (is_or ? other.sizes.includes(sizes) : sizes.includes(other.sizes)) return *this = other, true;
  std::optional<SizeSet> both = is_or ? sizes.join(other.sizes) : sizes.meet(other.sizes);
  if (!both) return false;
  const Condition* whole = algebra.connect(kind, condition, other.condition);
  if (whole == nullptr && !describe_sizes(algebra, *symbol, *both, {})) return false;
  *this = {whole, symbol, *std::move(both)};
  return true;
}

std::uint64_t Clause::symbols() const {
  std::uint64_t all = 0;
  for (const Alternative& one : alternatives) {
    all |= (one.symbol != nullptr ? one.symbol->summary : one.condition->summary).symbols;
  }
  return all;
}

void Clause::add(Algebra& algebra, const Alternative& alternative) {
  for (Alternative& known : alternatives) {
    const bool is_same = known.symbol == nullptr && known.condition == alternative.condition;
    if (is_same || known.combine(algebra, Condition::Kind::Or, alternative)) return;
  }
  alternatives.push_back(alternative);
}

bool Clause::implies(const Clause& other) const {
  if ((symbols() & ~other.symbols()) != 0) return false;
  return std::ranges::all_of(alternatives,
                             [&](const Alternative& one) { return is_covered(one, other); });
}

/// `(a or r) and (b or r)` is `(a and b) or r`.
bool Clause::absorb(Algebra& algebra, const Clause& other) {
  if (alternatives.size() != other.alternatives.size() || symbols() != other.symbols())
    return false;
  Alternative* mine = nullptr;
  const Alternative* theirs = nullptr;
  for (Alternative& one : alternatives) {
    const auto match = std::ranges::find_if(other.alternatives, [&](const Alternative& two) {
      return one.symbol != nullptr ? one.symbol == two.symbol : one.condition == two.condition;
    });
    if (match == other.alternatives.end()) return false;
    if (alternative_implies(one, *match) && alternative_implies(*match, one)) continue;
    if (std::exchange(mine, &one) != nullptr) return false;
    theirs = &*match;
  }
  return mine != nullptr && mine->combine(algebra, Condition::Kind::And, *theirs);
}

std::vector<Clause> ClauseMaker::clauses_of(const Condition& condition) {
  if (const Condition* plainer = by_dividend(condition)) return clauses_of(*plainer);
  if (const Atom* symbol = sole_symbol(condition)) {
    if (std::optional<SizeSet> sizes = sizes_of(condition))
      return {Clause{{{&condition, symbol, *std::move(sizes)}}}};
  }
  const Condition* parts = condition.expr != nullptr ? taken_apart(condition) : &condition;
  if (parts == nullptr) return {Clause{{{&condition}}}};
  if (parts->expr != nullptr) return clauses_of(*parts);
  std::vector<Clause> left = clauses_of(*parts->left);
  const std::vector<Clause> right = clauses_of(*parts->right);
  if (parts->kind == Condition::Kind::And) {
    left.insert(left.end(), right.begin(), right.end());
    return left;
  }
  if (left.size() * right.size() > kMostClauses) return {Clause{{{&condition}}}};
  std::vector<Clause> pairs;
  for (const Clause& first : left) {
    for (const Clause& second : right) {
      Clause& both = pairs.emplace_back(first);
      for (const Alternative& alternative : second.alternatives) both.add(algebra_, alternative);
    }
  }
  return pairs;
}

/// Most conditions compare a bare symbol with a number, and share their sets whatever its name.
std::optional<SizeSet> ClauseMaker::sizes_of(const Condition& condition) {
  const Expr* expr = condition.expr;
  if (expr == nullptr || expr->summary.depth != 0) return SizeSet::of(condition, finder_);
  const auto [entry, is_new] =
      plain_sets_.try_emplace({condition.kind, expr->terms[0].coefficient, expr->constant});
  if (is_new) entry->second = SizeSet::of(condition, finder_);
  return entry->second;
}

/// The same comparison, in terms of smaller ones; null if it has none.
const Condition* ClauseMaker::taken_apart(const Condition& condition) {
  if (condition.expr->is_constant()) return nullptr;
  if (const Condition* parts = by_factors(condition)) return parts;
  if (condition.kind == Condition::Kind::AtLeastZero) return by_operands(condition);
  // What is never negative is 0 where it is at most 0, and otherwise at least 1.
  const bool is_zero = condition.kind == Condition::Kind::Zero;
  for (const Expr* expr : {condition.expr, algebra_.scale(condition.expr, -1)}) {
    if (!Prover(algebra_, nullptr).nonnegative(expr)) continue;
    const Condition* bound = algebra_.condition(
        Condition::Kind::AtLeastZero, algebra_.scale(expr, is_zero ? -1 : 1, is_zero ? 0 : -1));
    return bound != nullptr ? by_operands(*bound) : nullptr;
  }
  return nullptr;
}

/// `x//d >= k` is `x >= k*d`, and `x//d <= k` is `x < (k+1)*d`.
const Condition* ClauseMaker::by_dividend(const Condition& condition) {
  if (condition.kind != Condition::Kind::AtLeastZero || condition.expr->terms.size() != 1)
    return nullptr;
  const auto [coefficient, atom] = condition.expr->terms[0];
  const std::int64_t divisor = atom->constant_divisor();
  if (divisor == 0) return nullptr;
  const Wide room = floor_quotient<Wide>(condition.expr->constant, std::abs(coefficient)) * divisor;
  const Expr* bound = coefficient > 0 ? algebra_.shift(atom->operands[0], room)
                                      : algebra_.scale(atom->operands[0], -1, room + divisor - 1);
  return algebra_.condition(condition.kind, bound);
}

/// A product is 0 where a factor is. One that cannot be negative is at least 1 where it is not 0.
const Condition* ClauseMaker::by_factors(const Condition& condition) {
  using enum Condition::Kind;
  const Expr* expr = condition.expr;
  Condition::Kind kind = condition.kind;
  if (kind == AtLeastZero) {
    const Term& term = expr->terms[0];
    const Wide bound = floor_quotient<Wide>(expr->constant, std::abs(term.coefficient));
    const bool is_emptiness = bound == (term.coefficient > 0 ? -1 : 0);
    if (expr->terms.size() != 1 || term.atom->range.low < 0 || !is_emptiness) return nullptr;
    kind = term.coefficient > 0 ? NonZero : Zero;
    expr = term.atom->self;
  }
  const Expr* common = algebra_.common_factor(expr);
  const Expr* rest =
      common != nullptr && !common->is_constant() ? algebra_.divide(expr, common) : nullptr;
  if (rest == nullptr) return nullptr;
  std::vector<const Expr*> factors(factors_of(*common->terms[0].atom).begin(),
                                   factors_of(*common->terms[0].atom).end());
  if (!rest->is_constant()) factors.push_back(rest);
  if (factors.size() < 2) return nullptr;
  const Condition* all = algebra_.condition(kind, factors[0]);
  for (const Expr* factor : std::span(factors).subspan(1)) {
    all = algebra_.connect(kind == Zero ? Or : And, all, algebra_.condition(kind, factor));
  }
  return all;
}

/// `min(a, b) >= x` says it of both, and `max(a, b) >= x` of either. With several extremes the
/// parts would multiply.
const Condition* ClauseMaker::by_operands(const Condition& condition) {
  const auto terms = condition.expr->terms;
  const auto is_extremum = [](const Term& term) { return term.atom->is_extremum(); };
  if (std::ranges::count_if(terms, is_extremum) != 1) return nullptr;
  const Term& term = *std::ranges::find_if(terms, is_extremum);
  const bool needs_all = term.needs_every_case();
  const Condition* all = nullptr;
  for (const Expr* operand : term.atom->operands) {
    const Condition* one =
        algebra_.condition(condition.kind, algebra_.with_term(condition.expr, term, operand));
    all = operand == term.atom->operands[0]
              ? one
              : algebra_.connect(needs_all ? Condition::Kind::And : Condition::Kind::Or, all, one);
  }
  return all;
}

}  // namespace dimly::detail
