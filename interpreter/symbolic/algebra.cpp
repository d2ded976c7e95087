// Interning, sums, products and extremes. The rest is in division.cpp and conditions.cpp.
#include "interpreter/symbolic/algebra.hpp"

#include <numeric>

#include "interpreter/symbolic/prover.hpp"
#include "interpreter/symbolic/ranges.hpp"
#include "interpreter/symbolic/witness.hpp"

namespace dimly::detail {
namespace {

bool is_number(const Expr* expr, std::int64_t value) {
  return expr != nullptr && expr->is_constant() && expr->constant == value;
}

/// The bounds of `k*x - k*d*(x//d) + c`, which is `k * (x%d) + c`; none for any other sum.
Interval range_as_remainder(const Expr& sum) {
  // A quotient is newer than the atoms of its dividend.
  const std::int64_t divisor = sum.terms.size() < 2 ? 0 : sum.terms.back().atom->constant_divisor();
  if (divisor == 0 || sum.terms.back().coefficient % divisor != 0) return {};
  const std::int64_t times = -sum.terms.back().coefficient / divisor;
  const Expr& dividend = *sum.terms.back().atom->operands[0];
  const auto is_multiple = [&](const Term& own, const Term& part) {
    return own.atom == part.atom && own.coefficient == Wide{times} * part.coefficient;
  };
  const Wide offset = sum.constant - Wide{times} * dividend.constant;
  const bool matches =
      std::ranges::equal(sum.terms.first(sum.terms.size() - 1), dividend.terms, is_multiple);
  return matches && fits(offset) ? Interval{0, divisor - 1}.times(times).plus(saturate(offset))
                                 : Interval{};
}

/// A term that is `coefficient * ((times * base + plus) // divisor)`.
struct Stair {
  const Atom* base;
  std::int64_t times = 1;
  std::int64_t plus = 0;
  std::int64_t divisor = 1;
};

Stair stair_of(const Atom& atom) {
  const std::int64_t divisor = atom.constant_divisor();
  if (divisor == 0 || atom.operands[0]->terms.size() != 1) return {&atom};
  const Expr& dividend = *atom.operands[0];
  return {dividend.terms[0].atom, dividend.terms[0].coefficient, dividend.constant, divisor};
}

/// The bounds of a sum of quotients of one atom whose slopes cancel, such as the padding
/// `2*((n+5)//8) - (n+1)//4`; none for any other sum. Each `x//d` lies from `(x-d+1)/d` to `x/d`,
/// and the sum is whole, also after the common factor of its coefficients is taken out.
Interval range_as_periodic(const Expr& sum) {
  // With numbers below this, no product here leaves 128 bits.
  constexpr std::int64_t kLargest = std::int64_t{1} << 20;
  if (sum.terms.size() < 2 || sum.terms.back().atom->constant_divisor() == 0) return {};
  const Atom* base = stair_of(*sum.terms.back().atom).base;
  std::int64_t period = 1;
  for (const Term& term : sum.terms) {
    const Stair stair = stair_of(*term.atom);
    if (stair.base != base || std::max(stair.divisor, std::abs(stair.times)) > kLargest) return {};
    period = std::lcm(period, stair.divisor);
    if (period > kLargest) return {};
  }
  const std::int64_t content = content_of(sum);
  Wide slope = 0;
  Wide low = 0;
  Wide high = 0;
  for (const Term& term : sum.terms) {
    const Stair stair = stair_of(*term.atom);
    const Wide weight = Wide{term.coefficient / content} * (period / stair.divisor);
    slope += weight * stair.times;
    low += weight * (stair.plus - (weight > 0 ? stair.divisor - 1 : 0));
    high += weight * (stair.plus - (weight > 0 ? 0 : stair.divisor - 1));
  }
  if (slope != 0) return {};
  const Interval key{saturate(-floor_quotient<Wide>(-low, period)),
                     saturate(floor_quotient<Wide>(high, period))};
  return key.times(content).plus(sum.constant);
}

/// Whether it is a number, or its bounds leave room for just two values.
bool has_two_values_at_most(const Expr& expr) {
  return expr.is_constant() || (expr.range.has_low() && expr.range.high < kHugeSize &&
                                Wide{expr.range.high} - expr.range.low == content_of(expr));
}

}  // namespace

/// Its numbers are exact: one that does not fit makes the whole sum unknown.
class Algebra::Sum {
 public:
  explicit Sum(Algebra& algebra) : algebra_(algebra), start_(algebra.terms_.size()) {}
  Sum(const Sum&) = delete;
  Sum& operator=(const Sum&) = delete;
  ~Sum() { algebra_.terms_.resize(start_); }

  void add(Wide constant) { overflowed_ |= add_overflows(constant_, constant, constant_); }

  void add(Wide coefficient, const Atom* atom) {
    // The lowest integer has no opposite, so it is no coefficient.
    overflowed_ |= atom == nullptr || !fits(coefficient) || coefficient == kLowest;
    if (coefficient != 0) algebra_.terms_.push_back({static_cast<std::int64_t>(coefficient), atom});
  }

  void add(const Expr& expr, Wide factor) {
    overflowed_ |= !fits(factor);
    if (overflowed_ || factor == 0) return;
    const auto times = static_cast<std::int64_t>(factor);
    add(Wide{expr.constant} * times);
    for (Term term : expr.terms) {
      overflowed_ |= multiply_overflows(term.coefficient, times, term.coefficient);
      overflowed_ |= term.coefficient == kLowest;
      algebra_.terms_.push_back(term);
    }
  }

  const Expr* finish() {
    if (overflowed_ || !fits(constant_)) return nullptr;
    const std::span<Term> terms = std::span(algebra_.terms_).subspan(start_);
    sort(terms);
    std::size_t kept = 0;
    for (std::size_t at = 0; at < terms.size();) {
      const Atom* atom = terms[at].atom;
      Wide total = 0;
      for (; at < terms.size() && terms[at].atom == atom; ++at) total += terms[at].coefficient;
      if (!fits(total) || total == kLowest) return nullptr;
      if (total != 0) terms[kept++] = {static_cast<std::int64_t>(total), atom};
    }
    return algebra_.intern(terms.first(kept), static_cast<std::int64_t>(constant_));
  }

 private:
  /// A sum is mostly two sorted ones, end to end.
  static void sort(std::span<Term> terms) {
    constexpr std::size_t kFewTerms = 24;
    const auto is_older = [](const Term& a, const Term& b) { return a.atom->id < b.atom->id; };
    if (terms.size() > kFewTerms) {
      const auto middle = std::is_sorted_until(terms.begin(), terms.end(), is_older);
      std::sort(middle, terms.end(), is_older);
      return std::inplace_merge(terms.begin(), middle, terms.end(), is_older);
    }
    for (std::size_t next = 1; next < terms.size(); ++next) {
      for (std::size_t at = next; at > 0 && is_older(terms[at], terms[at - 1]); --at)
        std::swap(terms[at], terms[at - 1]);
    }
  }

  Algebra& algebra_;
  std::size_t start_;
  Wide constant_ = 0;
  bool overflowed_ = false;
};

Algebra::Algebra(std::size_t max_size, std::size_t* steps) : steps_(steps) {
  set_max_size(max_size);
  if (witness != nullptr) witness->restarted(*this);
}

void Algebra::clear() {
  if (witness != nullptr) witness->restarted(*this);
  arena_.clear();
  exprs_.clear();
  atoms_.clear();
  conditions_.clear();
  operations_.clear();
  small_numbers_ = {};
  next_id_ = 1;
  invented_.clear();
  foreign_.clear();
  foreign_names_.clear();
  next_name_ = 0;
}

void Algebra::count_kept(std::size_t bytes) {
  kept_bytes_ += bytes;
  count_steps(bytes / 16);
}

const Expr* Algebra::intern(std::span<const Term> terms, std::int64_t constant) {
  count_steps(1 + terms.size() / 2);
  std::size_t hash = mix_hash(1, static_cast<std::uint64_t>(constant));
  for (const Term& term : terms) {
    hash = mix_hash(mix_hash(hash, term.atom->id), static_cast<std::uint64_t>(term.coefficient));
  }
  const Expr* found = exprs_.find(hash, [&](const Expr& expr) {
    return expr.constant == constant && std::ranges::equal(expr.terms, terms);
  });
  if (found != nullptr) return found;

  Expr expr{constant, terms, next_id_, hash};
  expr.summary.size = constant != 0 ? 1 : 0;
  for (const Term& term : terms) expr.summary.include(term.atom->summary);
  if (expr.summary.size > max_size_ && !terms.empty()) return nullptr;
  ++next_id_;
  expr.terms = arena_.copy(terms);
  count_kept(sizeof expr + terms.size_bytes());
  expr.range = range_of_sum(expr, [](const Atom& atom) { return atom.range; });
  expr.range = expr.range.meet(range_as_remainder(expr)).meet(range_as_periodic(expr));
  const Expr* made = arena_.make(expr);
  exprs_.insert(made);
  return made;
}

const Expr* Algebra::adopt(Atom atom) {
  atom.id = next_id_++;
  Atom* made = arena_.make(atom);
  count_kept(sizeof atom + atom.operands.size_bytes() + atom.name.size());
  const Term term{1, made};
  made->self = intern({&term, 1}, 0);
  if (made->is_invented()) {
    invented_.push_back(made);
  } else {
    atoms_.insert(made);
  }
  return made->self;
}

const Expr* Algebra::intern(Atom::Kind kind, std::span<const Expr* const> operands) {
  Atom atom{.kind = kind, .hash = static_cast<std::size_t>(kind), .operands = operands};
  atom.summary.size = 1;
  count_steps(operands.size());
  for (const Expr* operand : operands) {
    if (operand == nullptr) return nullptr;
    atom.hash = mix_hash(atom.hash, operand->id);
    atom.summary.include(operand->summary);
  }
  if (atom.summary.size > max_size_ || ++atom.summary.depth > kDeepestExpression) return nullptr;
  atom.summary.may_be_undefined |= atom.divides() && operands[1]->range.low <= 0;
  const Atom* found = atoms_.find(atom.hash, [&](const Atom& other) {
    return other.kind == kind && std::ranges::equal(other.operands, operands);
  });
  if (found != nullptr) return found->self;
  atom.operands = arena_.copy(operands);
  atom.range = range_of_operation(atom, [](const Expr& operand) { return operand.range; });
  return adopt(atom);
}

const Expr* Algebra::add(const Expr* a, const Expr* b) {
  return witnessed(*this, Witness::Operation::Add, a, b, combine(a, 1, b, 1));
}

const Expr* Algebra::subtract(const Expr* a, const Expr* b) {
  return witnessed(*this, Witness::Operation::Subtract, a, b, combine(a, 1, b, -1));
}

const Expr* Algebra::scale(const Expr* a, Wide factor, Wide offset) {
  if (a == nullptr || (factor == 1 && offset == 0)) return a;
  if (factor == 1 && fits(offset) && fits(a->constant + offset)) {
    return intern(a->terms, saturate(a->constant + offset));
  }
  Sum sum(*this);
  sum.add(*a, factor);
  sum.add(offset);
  return sum.finish();
}

const Expr* Algebra::combine(const Expr* a, Wide times_a, const Expr* b, Wide times_b) {
  if (a == nullptr || b == nullptr) return nullptr;
  if (b->is_constant() && fits(times_b)) return scale(a, times_a, b->constant * times_b);
  if (a->is_constant() && fits(times_a)) return scale(b, times_b, a->constant * times_a);
  Sum sum(*this);
  sum.add(*a, times_a);
  sum.add(*b, times_b);
  return sum.finish();
}

const Expr* Algebra::with_term(const Expr* sum, const Term& term, const Expr* value) {
  if (sum == nullptr || value == nullptr) return nullptr;
  if (value == term.atom->self) return sum;
  Sum result(*this);
  result.add(*sum, 1);
  result.add(-term.coefficient, term.atom);
  result.add(*value, term.coefficient);
  return result.finish();
}

/// What is 0 or 1 is its own square.
const Atom* Algebra::product_of(const Atom* a, const Atom* b) {
  const auto left = factors_of(*a);
  const auto right = factors_of(*b);
  const std::size_t start = operands_.size();
  std::ranges::merge(left, right, std::back_inserter(operands_), {}, &Expr::id, &Expr::id);
  const auto repeats = [](const Expr* one, const Expr* other) {
    return one == other && one->range.low >= 0 && one->range.high <= 1;
  };
  const auto first = operands_.begin() + static_cast<std::ptrdiff_t>(start);
  const std::span factors(first, std::unique(first, operands_.end(), repeats));
  const Expr* product = factors.size() == 1 ? factors[0] : intern(Atom::Kind::Product, factors);
  operands_.resize(start);
  return product != nullptr ? product->as_atom() : nullptr;
}

/// Where both operands follow from one key with two neighbouring values, so does the result, and
/// two points lie on a line. Null for other operands.
const Expr* Algebra::through_two_points(Atom::Kind kind, const Expr* a, const Expr* b) {
  if (!has_two_values_at_most(*a) || !has_two_values_at_most(*b)) return nullptr;
  if (a->is_constant() && b->is_constant()) return nullptr;
  const Expr* key = primitive(a->is_constant() ? b : a).key;
  if (key == nullptr || !has_two_values_at_most(*key)) return nullptr;
  const Primitive left = a->is_constant() ? Primitive{key, 0} : primitive(a);
  const Primitive right = b->is_constant() ? Primitive{key, 0} : primitive(b);
  if (right.key != key) return nullptr;
  const auto result_at = [&](std::int64_t value) {
    return apply(kind, scale(number(value), left.factor, a->constant),
                 scale(number(value), right.factor, b->constant));
  };
  const Expr* first = result_at(key->range.low);
  const Expr* rise = subtract(result_at(key->range.high), first);
  if (rise == nullptr) return nullptr;
  return scale(shift(key, -Wide{key->range.low}), rise->constant, first->constant);
}

const Expr* Algebra::multiply(const Expr* a, const Expr* b) {
  if (a == nullptr || b == nullptr || a->terms.size() * b->terms.size() > max_size_) return nullptr;
  // Long division multiplies by single terms, and needs those products as they are.
  if (a->terms.size() > 1 && b->terms.size() > 1) {
    if (const Expr* line = through_two_points(Atom::Kind::Product, a, b))
      return witnessed(*this, Witness::Operation::Multiply, a, b, line);
  }
  Sum sum(*this);
  sum.add(*a, b->constant);
  for (const Term& right : b->terms) {
    sum.add(Wide{a->constant} * right.coefficient, right.atom);
    for (const Term& left : a->terms) {
      sum.add(Wide{left.coefficient} * right.coefficient, product_of(left.atom, right.atom));
    }
  }
  return witnessed(*this, Witness::Operation::Multiply, a, b, sum.finish());
}

const Expr* Algebra::min(const Expr* a, const Expr* b) {
  if (is_number(a, kHighest) || is_number(b, kHighest)) return is_number(b, kHighest) ? a : b;
  return apply(Atom::Kind::Min, a, b);
}

const Expr* Algebra::max(const Expr* a, const Expr* b) {
  if (is_number(a, kLowest) || is_number(b, kLowest)) return is_number(b, kLowest) ? a : b;
  return apply(Atom::Kind::Max, a, b);
}

/// `min(min(x, y) + c, z)` is `min(x + c, y + c, z)`. An operand is left out only where one that
/// stays is proved to beat it at all sizes. One that overflows is null, which nothing beats, and
/// which makes the result unknown.
const Expr* Algebra::extremum(Atom::Kind kind, const Expr* a, const Expr* b) {
  const auto beats = [&](const Expr* x, const Expr* y) {
    Prover prover(*this, nullptr);
    return kind == Atom::Kind::Min ? prover.at_least(y, x) : prover.at_least(x, y);
  };
  if (beats(a, b)) return a;
  if (beats(b, a)) return b;
  if (const Expr* line = through_two_points(kind, a, b)) return line;

  // A proof may grow `operands_`, so no iterator into it is held across one.
  const std::size_t start = operands_.size();
  const auto offer = [&](const Expr* candidate) {
    const std::size_t end = operands_.size();
    for (std::size_t at = start; at < end; ++at) {
      if (beats(operands_[at], candidate)) return;
    }
    std::size_t kept = start;
    for (std::size_t at = start; at < end; ++at) {
      if (!beats(candidate, operands_[at])) operands_[kept++] = operands_[at];
    }
    operands_.resize(kept);
    operands_.push_back(candidate);
  };
  for (const Expr* side : {a, b}) {
    const Term& term = side->terms.empty() ? Term{} : side->terms[0];
    if (side->terms.size() == 1 && term.coefficient == 1 && term.atom->kind == kind) {
      for (const Expr* operand : term.atom->operands) {
        // The operands of one side have been compared already.
        const Expr* shifted = shift(operand, side->constant);
        side == a ? operands_.push_back(shifted) : offer(shifted);
      }
    } else {
      offer(side);
    }
  }
  const auto kept = std::span(operands_).subspan(start);
  std::ranges::sort(kept, {}, [](const Expr* expr) { return expr != nullptr ? expr->id : 0; });
  // Building one takes a proof for each pair of its operands, every time that it is imported.
  constexpr std::size_t kMostOperands = 32;
  const Expr* result = kept.size() == 1               ? kept[0]
                       : kept.size() <= kMostOperands ? intern(kind, kept)
                                                      : nullptr;
  operands_.resize(start);
  return result;
}

const Expr* Algebra::apply(Atom::Kind kind, const Expr* a, const Expr* b) {
  switch (kind) {
    case Atom::Kind::Product:
      return multiply(a, b);
    case Atom::Kind::Div:
      return divide(a, b);
    case Atom::Kind::Mod:
      return remainder(a, b);
    default:
      if (a == nullptr || b == nullptr) return nullptr;
      return witnessed(*this,
                       kind == Atom::Kind::Min ? Witness::Operation::Min : Witness::Operation::Max,
                       a, b, remembered(kind, a, b, [&] { return extremum(kind, a, b); }));
  }
}

const Expr* Algebra::substitute(const Expr* expr, const Atom& symbol, const Expr* value) {
  if (expr == nullptr) return nullptr;
  return rebuild(expr, [&](const Atom& atom) {
    if (&atom == &symbol) return value;
    if (atom.operands.empty() || !mentions(*atom.self, symbol)) return atom.self;
    return reapply(atom, [&](const Expr* operand) { return substitute(operand, symbol, value); });
  });
}

Algebra::Primitive Algebra::primitive(const Expr* expr) {
  const Term& first = expr->terms[0];
  if (expr->terms.size() == 1) return {first.atom->self, first.coefficient};
  if (expr->key == nullptr) {
    const std::int64_t factor = content_of(*expr) * (first.coefficient < 0 ? -1 : 1);
    if (factor == 1) return {expr->key = expr->constant == 0 ? expr : intern(expr->terms, 0), 1};
    Sum sum(*this);
    for (const Term& term : expr->terms) sum.add(term.coefficient / factor, term.atom);
    expr->key = sum.finish();
  }
  return {expr->key, first.coefficient / expr->key->terms[0].coefficient};
}

bool mentions(const Expr& expr, const Atom& symbol) {
  if ((expr.summary.symbols & symbol.summary.symbols) == 0) return false;
  return std::ranges::any_of(expr.terms, [&](const Term& term) {
    return term.atom == &symbol ||
           std::ranges::any_of(term.atom->operands,
                               [&](const Expr* operand) { return mentions(*operand, symbol); });
  });
}

bool may_share_factor(const Expr& expr) {
  if (expr.constant != 0 || expr.terms.size() < 2) return false;
  return std::ranges::any_of(factors_of(*expr.terms[0].atom), [&](const Expr* factor) {
    return std::ranges::all_of(expr.terms.subspan(1), [&](const Term& term) {
      return std::ranges::count(factors_of(*term.atom), factor) != 0;
    });
  });
}

std::int64_t content_of(const Expr& expr) {
  std::int64_t divisor = 0;
  for (const Term& term : expr.terms) {
    divisor = std::gcd(divisor, term.coefficient);
    if (divisor == 1) break;
  }
  return divisor;
}

}  // namespace dimly::detail
