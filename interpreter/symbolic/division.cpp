// The canonical forms of floor division and remainder.
#include <numeric>

#include "interpreter/symbolic/algebra.hpp"
#include "interpreter/symbolic/prover.hpp"
#include "interpreter/symbolic/ranges.hpp"
#include "interpreter/symbolic/witness.hpp"

namespace dimly::detail {
namespace {

/// Orders products by degree, then by their newest factors, as long division needs.
bool comes_before(const Term& a, const Term& b) {
  const auto left = factors_of(*a.atom);
  const auto right = factors_of(*b.atom);
  if (left.size() != right.size()) return left.size() < right.size();
  return std::lexicographical_compare(left.rbegin(), left.rend(), right.rbegin(), right.rend(),
                                      [](const Expr* x, const Expr* y) { return x->id < y->id; });
}

const Term& leading_term(const Expr& expr) {
  return *std::ranges::max_element(expr.terms, comes_before);
}

std::ptrdiff_t power_of(const Expr* factor, const Atom& product) {
  return std::ranges::count(factors_of(product), factor);
}

}  // namespace

const Expr* Algebra::divide(const Expr* a, const Expr* b) {
  if (a == nullptr || b == nullptr) return nullptr;
  const Expr* quotient = remembered(Atom::Kind::Div, a, b, [&] {
    if (const Expr* line = through_two_points(Atom::Kind::Div, a, b)) return line;
    return b->is_constant() ? divide_by(a, b->constant) : divide_by_symbols(a, b);
  });
  return witnessed(*this, Witness::Operation::Divide, a, b, quotient);
}

/// Where the division is defined no factor of the divisor is 0. Cancelling one that divides both
/// sides exactly, of either sign, leaves the fraction and so its floor as they are.
const Expr* Algebra::divide_by_symbols(const Expr* a, const Expr* b) {
  if (a == number(0)) return a;
  if (const Expr* whole = b->constant == 0 && b->terms.size() == 1 ? divide_exactly(a, b) : nullptr)
    return whole;
  const Expr* monomial = common_factor(b);
  const Expr* polynomial = divide_exactly(b, monomial);
  if (polynomial == nullptr) return nullptr;
  const auto cancel = [&](const Expr* factor) {
    const Expr* top = divide_exactly(a, factor);
    const Expr* bottom = top != nullptr ? divide_exactly(b, factor) : nullptr;
    if (bottom == nullptr) return;
    a = top;
    b = bottom;
  };
  if (!polynomial->is_constant()) cancel(polynomial);
  if (!monomial->is_constant()) {
    for (const Expr* factor : factors_of(*monomial->terms[0].atom)) cancel(factor);
  }
  if (b->is_constant()) return divide_by(a, b->constant);
  // What lies from 0 to below the divisor is all remainder.
  Prover prover(*this, nullptr);
  if (a->range.low >= 0 && prover.at_least(b, shift(a, 1))) return number(0);
  if (a->constant != kLowest && b->constant != kLowest) {
    const std::int64_t top = std::gcd(content_of(*a), a->constant);
    cancel(number(std::gcd(top, std::gcd(content_of(*b), b->constant))));
  }
  return intern(Atom::Kind::Div, std::array{a, b});
}

/// `a % b` is `a - b * (a // b)` by definition.
const Expr* Algebra::remainder(const Expr* a, const Expr* b) {
  const Expr* quotient = divide(a, b);
  if (quotient == nullptr) return nullptr;
  const Expr* rest = subtract(a, multiply(b, quotient));
  const Atom* atom = quotient->as_atom();
  const bool is_plain = atom == nullptr || atom->kind != Atom::Kind::Div ||
                        atom->constant_divisor() != 0 || b->is_constant() ||
                        (rest != nullptr && rest->is_constant());
  return witnessed(*this, Witness::Operation::Remainder, a, b,
                   is_plain ? rest : intern(Atom::Kind::Mod, std::array{a, b}));
}

const Expr* Algebra::divide_by(const Expr* a, std::int64_t divisor) {
  if (a == nullptr || divisor == 0 || divisor == kLowest) return nullptr;
  if (divisor < 0) return divide_by(scale(a, -1), -divisor);
  if (divisor == 1) return a;

  // `(d*w + r) // d` is `w + r//d`. A constant `r` is from 0 to `d - 1`, and then adds nothing.
  const Expr* whole = number(floor_quotient(a->constant, divisor));
  for (const Term& term : a->terms) {
    if (term.coefficient % divisor != 0) continue;
    whole = combine(whole, 1, term.atom->self, term.coefficient / divisor);
  }
  const Expr* rest = combine(a, 1, whole, -divisor);
  if (rest == nullptr) return nullptr;
  return rest->is_constant() ? whole : add(whole, divide_reduced(rest, divisor));
}

/// No coefficient of `a` is a multiple of the divisor, and its constant is a remainder by it.
const Expr* Algebra::divide_reduced(const Expr* a, std::int64_t divisor) {
  // `a // (g*e)` is `a // g // e`, and what the constant has over a multiple of `g` is rounded off.
  if (const std::int64_t common = std::gcd(content_of(*a), divisor); common > 1) {
    return divide_by(divide_by(shift(a, -(a->constant % common)), common), divisor / common);
  }
  // The floor of `a/d` is minus the ceiling of `-a/d`.
  if (std::ranges::all_of(a->terms, [](const Term& term) { return term.coefficient < 0; })) {
    return scale(divide_by(scale(a, -1, divisor - 1), divisor), -1);
  }
  for (const Term& term : a->terms) {
    // `(x//n + y) // d` is `(x + n*y) // n // d`, and floors by positive numbers compose.
    const std::int64_t inner = term.atom->constant_divisor();
    if (term.coefficient != 1 || inner == 0 || !fits(Wide{inner} * divisor)) continue;
    const Expr* others = subtract(a, term.atom->self);
    return divide_by(combine(term.atom->operands[0], 1, others, inner), inner * divisor);
  }
  const Interval range = range_of_quotient(a->range, {divisor, divisor});
  if (range.is_point()) return number(range.low);
  return intern(Atom::Kind::Div, std::array{a, number(divisor)});
}

const Expr* Algebra::common_factor(const Expr* a) {
  if (a->constant == kLowest) return number(1);
  const Expr* common = number(std::gcd(content_of(*a), a->constant));
  if (a->constant != 0) return common;
  const Expr* previous = nullptr;
  std::ptrdiff_t power = 0;
  for (const Expr* factor : factors_of(*a->terms[0].atom)) {
    power = factor == previous ? power + 1 : 1;
    previous = factor;
    const auto has_it = [&](const Term& term) { return power_of(factor, *term.atom) >= power; };
    if (std::ranges::all_of(a->terms, has_it)) common = multiply(common, factor);
  }
  return common;
}

const Expr* Algebra::divide_terms(const Term& a, const Term& b) {
  if (a.coefficient % b.coefficient != 0) return nullptr;
  const Expr* quotient = number(a.coefficient / b.coefficient);
  auto wanted = factors_of(*b.atom);
  for (const Expr* factor : factors_of(*a.atom)) {
    if (!wanted.empty() && wanted[0] == factor) {
      wanted = wanted.subspan(1);
    } else {
      quotient = multiply(quotient, factor);
    }
  }
  return wanted.empty() ? quotient : nullptr;
}

/// The polynomial `q` with `a == q * b`, if there is one. Long division keeps `a + q*b` as it is,
/// so the answer is right if `a` reaches 0; an overflow on the way gives none.
const Expr* Algebra::divide_exactly(const Expr* a, const Expr* b) {
  if (a == nullptr || b == nullptr) return nullptr;
  if (b == number(1) || a == b) return a == b ? number(1) : a;
  if (b->is_constant()) {
    const Expr* quotient = divide_by(a, b->constant);
    return content_of(*a) % b->constant == 0 && scale(quotient, b->constant) == a ? quotient
                                                                                  : nullptr;
  }
  const Expr* quotient = number(0);
  if (b->constant == 0 && b->terms.size() == 1) {
    if (a->constant != 0) return nullptr;
    for (const Term& term : a->terms) quotient = add(quotient, divide_terms(term, b->terms[0]));
    return quotient;
  }
  while (a != nullptr && quotient != nullptr && !a->is_constant()) {
    const Expr* part = divide_terms(leading_term(*a), leading_term(*b));
    quotient = add(quotient, part);
    a = subtract(a, multiply(part, b));
  }
  return a == number(0) ? quotient : nullptr;
}

}  // namespace dimly::detail
