// The prover is too slow to compare thousands of sums, and weak on products of rounded sizes. So
// each factor is written in terms of slacks, which are never negative: `batch >= 1` is `1 + b`, and
// `(h+1)//2` is `2*((h+3)//4) - 1 + c`. These are identities, so a sum keeps its value. Once it is
// multiplied out, it is at least as large as any other that has no larger coefficient.
#include "interpreter/cost/ranking.hpp"

#include <set>
#include <unordered_map>

#include "interpreter/symbolic/staircase.hpp"

namespace dimly::detail {
namespace {

/// A candidate is compared with so many of the latest ones.
constexpr std::size_t kMostRivals = 96;
/// More are not worth the prover's time; no formula of so many is short. Real models leave a dozen.
constexpr std::size_t kMostProved = 24;
/// In terms and operators: some hundreds of kilobytes of text.
constexpr std::size_t kLongestFormula = 50'000;
/// Past these, a sum is not expanded, and so neither drops another nor is dropped.
constexpr std::size_t kLongestExpansion = 20'000;
constexpr std::size_t kMostExpansionBytes = std::size_t{128} << 20;

/// Only for guessing which factors are the larger, and by how much.
std::int64_t magnitude(const Expr* factor) {
  constexpr std::int64_t kSample = std::int64_t{1} << 20;
  return value_at(*factor, kSample).value_or(0);
}

std::int64_t coefficient_in(const Expr& sum, const Atom* atom) {
  const auto id_of = [](const Term& term) { return term.atom->id; };
  const auto term = std::ranges::lower_bound(sum.terms, atom->id, {}, id_of);
  return term != sum.terms.end() && term->atom == atom ? term->coefficient : 0;
}

/// Whether `test` holds of the coefficients that the sums have for each atom, and of the constants.
template <typename Test>
bool all_coefficients(const Expr& a, const Expr& b, const Expr& c, Test test) {
  const auto passes = [&](const Term& term) {
    return test(coefficient_in(a, term.atom), coefficient_in(b, term.atom),
                coefficient_in(c, term.atom));
  };
  return test(a.constant, b.constant, c.constant) && std::ranges::all_of(c.terms, passes) &&
         std::ranges::all_of(a.terms, passes) && std::ranges::all_of(b.terms, passes);
}

/// The newest terms are those in which neighbours differ, so they are compared first.
bool outweighs(const Expr* a, const Expr* c) {
  if (a == nullptr || c == nullptr || a->constant < c->constant) return false;
  auto mine = a->terms.rbegin();
  for (auto theirs = c->terms.rbegin(); theirs != c->terms.rend() || mine != a->terms.rend();) {
    const std::uint32_t left = mine != a->terms.rend() ? mine->atom->id : 0;
    const std::uint32_t right = theirs != c->terms.rend() ? theirs->atom->id : 0;
    const std::int64_t own = left >= right ? (mine++)->coefficient : 0;
    if (own < (right >= left ? (theirs++)->coefficient : 0)) return false;
  }
  return true;
}

/// Whether `t*a + (1-t)*b` outweighs `c` for some `t` from 0 to 1. No such mean is above both ends.
bool mean_outweighs(const Expr* a, const Expr* b, const Expr* c) {
  struct Fraction {
    Wide top;
    Wide bottom;
    bool exceeds(Fraction other) const { return top * other.bottom > other.top * bottom; }
  };
  Fraction least = {0, 1};
  Fraction most = {1, 1};
  const auto narrow = [&](Wide x, Wide y, Wide z) {
    if (!fits(x - y) || !fits(z - y)) return false;
    if (x > y && Fraction{z - y, x - y}.exceeds(least)) least = {z - y, x - y};
    if (x < y && most.exceeds({y - z, y - x})) most = {y - z, y - x};
    return std::max(x, y) >= z && !least.exceeds(most);
  };
  return a != nullptr && b != nullptr && c != nullptr && all_coefficients(*a, *b, *c, narrow);
}

struct Candidate {
  const Expr* sum;
  /// In terms of slacks; null if that is too large.
  const Expr* expanded;
};

void offer(std::vector<Candidate>& kept, Candidate next) {
  const auto rivals = kept.end() - std::min(std::ssize(kept), std::ptrdiff_t{kMostRivals});
  const auto wins = [&](const Candidate& rival) {
    return outweighs(rival.expanded, next.expanded);
  };
  const auto loses = [&](const Candidate& rival) {
    return outweighs(next.expanded, rival.expanded);
  };
  if (std::any_of(rivals, kept.end(), wins)) return;
  kept.erase(std::remove_if(rivals, kept.end(), loses), kept.end());
  kept.push_back(next);
}

bool is_outdone(const Candidate& one, std::span<const Candidate> others, Facts& facts) {
  for (std::size_t first = 0; first < others.size(); ++first) {
    for (const Candidate& second : others.first(first)) {
      if (mean_outweighs(others[first].expanded, second.expanded, one.expanded)) return true;
    }
  }
  // Only the prover knows upper bounds, as in `seq*seq <= 512*seq`.
  return std::ranges::any_of(
      others, [&](const Candidate& other) { return facts.at_least(other.sum, one.sum); });
}

}  // namespace

/// The factors of some sums, each as a polynomial of slacks.
class Ranking::Basis {
 public:
  Basis(Ranking& ranking, const Exprs& sums) : ranking_(ranking) {
    // Each factor is tied to the next smaller one of the same symbols.
    std::map<std::uint64_t, const Expr*> lesser;
    for (const Expr* factor : factors_in(sums)) {
      expansions_[factor->as_atom()] =
          from_slacks(factor, std::exchange(lesser[factor->summary.symbols], factor));
    }
  }

  const Expr* expand(const Expr& sum) {
    // Adding in pairs keeps the memory for a long sum from growing as its square.
    Exprs parts = {slacks_.number(sum.constant)};
    for (const Term& term : sum.terms) {
      if (slacks_.kept_bytes() > kMostExpansionBytes) return nullptr;
      parts.push_back(slacks_.scale(expand(*term.atom), term.coefficient));
    }
    for (std::size_t at = 0; at + 1 < parts.size(); at += 2) {
      parts.push_back(slacks_.add(parts[at], parts[at + 1]));
    }
    return parts.back();
  }

 private:
  /// Smallest first.
  static Exprs factors_in(const Exprs& sums) {
    std::map<std::uint32_t, const Expr*> by_id;
    for (const Expr* sum : sums) {
      for (const Term& term : sum->terms) {
        for (const Expr* factor : factors_of(*term.atom)) by_id.emplace(factor->id, factor);
      }
    }
    Exprs factors;
    for (const auto& [id, factor] : by_id) factors.push_back(factor);
    std::ranges::stable_sort(factors, {}, magnitude);
    return factors;
  }

  const Expr* from_slacks(const Expr* factor, const Expr* lesser) {
    const Expr* slack = slacks_.invent();
    if (const auto margin = lesser != nullptr ? ranking_.margin(factor, lesser) : std::nullopt) {
      const Expr* least =
          slacks_.scale(expansions_[lesser->as_atom()], margin->times, margin->plus);
      return slacks_.add(least, slack);
    }
    const Interval range = ranking_.facts_.range(factor);
    // Any integer is the difference of two slacks.
    return range.low > -kHugeSize ? slacks_.shift(slack, range.low)
                                  : slacks_.subtract(slack, slacks_.invent());
  }

  const Expr* expand(const Atom& atom) {
    if (const auto known = expansions_.find(&atom); known != expansions_.end())
      return known->second;
    const Expr* product = slacks_.number(1);
    for (const Expr* factor : atom.operands) {
      product = slacks_.multiply(product, expansions_[factor->as_atom()]);
    }
    return expansions_[&atom] = product;
  }

  Ranking& ranking_;
  Algebra slacks_{kLongestExpansion};
  std::unordered_map<const Atom*, const Expr*> expansions_;
};

std::optional<Ranking::Margin> Ranking::margin(const Expr* factor, const Expr* lesser) {
  const auto [entry, is_new] = margins_.try_emplace({factor, lesser});
  if (!is_new) return entry->second;
  // Strides are small, and rounding moves a size by less than its stride.
  constexpr std::int64_t kLargestStride = 16;
  const std::int64_t unit = std::max<std::int64_t>(magnitude(lesser), 1);
  const std::int64_t ratio = saturate((Wide{magnitude(factor)} + unit / 2) / unit);
  for (const std::int64_t times :
       {std::clamp<std::int64_t>(ratio, 1, kLargestStride), std::int64_t{1}}) {
    for (std::int64_t plus = 2 * times; plus > -2 * times; --plus) {
      if (!facts_.at_least(factor, algebra_.scale(lesser, times, plus))) continue;
      return entry->second = Margin{times, plus};
    }
  }
  return std::nullopt;
}

void Ranking::prune(Exprs& candidates) {
  std::set<const Expr*> seen;
  std::erase_if(candidates, [&](const Expr* sum) { return !seen.insert(sum).second; });
  if (candidates.size() < 2) return;
  Basis basis(*this, candidates);
  std::vector<Candidate> kept;
  for (const Expr* sum : candidates) offer(kept, {sum, basis.expand(*sum)});
  // One goes only for others that are still there, so that no two can excuse each other.
  for (std::size_t turns = kept.size() <= kMostProved ? kept.size() : 0; turns > 0; --turns) {
    const Candidate first = kept.front();
    kept.erase(kept.begin());
    if (!is_outdone(first, kept, facts_)) kept.push_back(first);
  }
  candidates.clear();
  for (const Candidate& candidate : kept) candidates.push_back(candidate.sum);
}

/// As much of each term as all of the sums have.
const Expr* Ranking::common_part(const Exprs& sums) {
  const auto least = [&](auto part_of) {
    return std::max<std::int64_t>(part_of(std::ranges::min(sums, {}, part_of)), 0);
  };
  const Expr* common = algebra_.number(least([](const Expr* sum) { return sum->constant; }));
  for (const Term& term : sums.front()->terms) {
    const auto share = least([&](const Expr* sum) { return coefficient_in(*sum, term.atom); });
    common = algebra_.combine(common, 1, term.atom->self, share);
  }
  return common;
}

const Expr* Ranking::larger(const Expr* one, const Expr* other) {
  Exprs both = {one, other};
  prune(both);
  return algebra_.apply(Atom::Kind::Max, both.front(), both.back());
}

/// The algebra would compare all pairs of the operands again, and takes only a few of them.
const Expr* Ranking::formula_of_largest(Exprs candidates) {
  prune(candidates);
  if (candidates.size() == 1) return candidates.front();
  const Expr* common = common_part(candidates);
  std::size_t length = 0;
  for (const Expr*& sum : candidates) {
    sum = algebra_.subtract(sum, common);
    if (sum == nullptr) return nullptr;
    length += sum->summary.size;
  }
  if (length > kLongestFormula) return nullptr;
  std::vector<Term> terms(common->terms.begin(), common->terms.end());
  const auto operands = formulas_.copy<const Expr*>(candidates);
  terms.push_back({1, formulas_.make(Atom{.kind = Atom::Kind::Max, .operands = operands})});
  return formulas_.make(Expr{common->constant, formulas_.copy<Term>(terms)});
}

}  // namespace dimly::detail
