#include "interpreter/symbolic/staircase.hpp"

#include <bit>
#include <numeric>

#include "interpreter/symbolic/sampler.hpp"

namespace dimly::detail {
namespace {

/// Five halvings and a window of 7 need a few hundred. It bounds the work on each operation.
constexpr Wide kMostSamples = 8192;

using Number = std::optional<std::int64_t>;

template <typename Subject>
const Atom* sole_symbol_of(const Subject& subject) {
  if (subject.summary.newest_invented != 0 || !std::has_single_bit(subject.summary.symbols)) {
    return nullptr;
  }
  const Atom* found = nullptr;
  bool is_sole = true;
  for_each_symbol(subject, [&](const Atom& symbol) {
    is_sole &= found == nullptr || found == &symbol;
    found = &symbol;
  });
  return is_sole ? found : nullptr;
}

std::optional<Stairs> within_bounds(Stairs stairs) {
  if (!std::ranges::is_sorted(stairs.starts)) std::ranges::sort(stairs.starts);
  stairs.starts.erase(std::unique(stairs.starts.begin(), stairs.starts.end()), stairs.starts.end());
  Wide samples = 0;
  for (std::size_t at = 0; at < stairs.starts.size(); ++at) {
    samples += std::min(stairs.period, stairs.end_of(at) - stairs.starts[at]);
  }
  return samples <= kMostSamples ? std::optional(std::move(stairs)) : std::nullopt;
}

/// The values `first + k * rise` at the sizes `size + k * period`, for `k` below `count`.
struct Line {
  std::int64_t size;
  std::int64_t count;
  Wide first;
  Wide rise;
};

/// The lines of `a - b` that have more than one point; `b` may be null. Nothing after an overflow.
std::optional<std::vector<Line>> lines_of(const Stairs& stairs, const Expr& a, const Expr* b) {
  std::vector<Line> lines;
  lines.reserve(static_cast<std::size_t>(stairs.period));
  bool is_valid = true;
  const auto at = [&](std::int64_t size) -> Wide {
    const Number left = detail::value_at(a, size);
    const Number right = b != nullptr ? detail::value_at(*b, size) : 0;
    is_valid = is_valid && left && right;
    return is_valid ? Wide{*left} - *right : 0;
  };
  for (std::size_t stretch = 0; stretch < stairs.starts.size(); ++stretch) {
    const std::int64_t start = stairs.starts[stretch];
    const std::int64_t end = stairs.end_of(stretch);
    for (std::int64_t size = start; size - start < stairs.period && end - size > stairs.period;
         ++size) {
      const Wide first = at(size);
      lines.push_back(
          {size, (end - size - 1) / stairs.period + 1, first, at(size + stairs.period) - first});
    }
  }
  return is_valid ? std::optional(std::move(lines)) : std::nullopt;
}

/// Cuts the stretches so that on each line `a - b >= least` is constant, for each `least` from 0 to
/// `most`. A line passes a bound once.
std::optional<Stairs> cut_at(std::optional<Stairs> stairs, const Expr& a, const Expr* b, int most) {
  const auto lines = stairs ? lines_of(*stairs, a, b) : std::nullopt;
  if (!lines) return std::nullopt;
  for (const auto& [size, count, first, rise] : *lines) {
    for (int least = 0; least <= most && rise != 0; ++least) {
      const Wide margin = first - least;
      if ((margin >= 0) == (rise > 0)) continue;
      const Wide steps = rise > 0 ? -floor_quotient(margin, rise) : margin / -rise + 1;
      if (steps < count) stairs->starts.push_back(saturate(size + steps * stairs->period));
    }
  }
  return within_bounds(*std::move(stairs));
}

/// A quotient is straight along the points at which the dividend has risen by a multiple.
std::optional<Stairs> divided(Stairs stairs, const Expr& dividend, std::int64_t divisor) {
  const auto lines = lines_of(stairs, dividend, nullptr);
  if (!lines || divisor > kMostSamples) return std::nullopt;
  std::int64_t longer = 1;
  for (const Line& line : *lines) {
    longer = std::lcm(longer, divisor / std::gcd(divisor, saturate(line.rise % divisor)));
  }
  stairs.period *= longer;
  return within_bounds(std::move(stairs));
}

/// A product is straight where at most one of its factors changes.
bool is_straight(const Stairs& stairs, std::span<const Expr* const> factors) {
  std::vector<bool> changes;
  for (const Expr* factor : factors) {
    const auto lines = lines_of(stairs, *factor, nullptr);
    if (!lines) return false;
    changes.resize(lines->size());
    for (std::size_t at = 0; at < lines->size(); ++at) {
      if ((*lines)[at].rise == 0) continue;
      if (changes[at]) return false;
      changes[at] = true;
    }
  }
  return true;
}

}  // namespace

std::optional<Stairs> merged(const std::optional<Stairs>& a, const std::optional<Stairs>& b) {
  if (!a || !b) return std::nullopt;
  return merged(*a, *b);
}

/// What is straight or constant on a line is so on any part of it.
std::optional<Stairs> merged(const Stairs& a, const Stairs& b) {
  Stairs both{std::vector<std::int64_t>(a.starts.size() + b.starts.size()),
              std::lcm(a.period, b.period)};
  std::ranges::merge(a.starts, b.starts, both.starts.begin());
  return within_bounds(std::move(both));
}

std::vector<const Atom*> symbols_of(const Condition& condition) {
  std::vector<const Atom*> symbols;
  for_each_symbol(condition, [&](const Atom& symbol) {
    if (std::ranges::count(symbols, &symbol) == 0) symbols.push_back(&symbol);
  });
  return symbols;
}

const Atom* sole_symbol(const Expr& expr) { return sole_symbol_of(expr); }

const Atom* sole_symbol(const Condition& condition) { return sole_symbol_of(condition); }

Number value_at(const Expr& expr, std::int64_t size) {
  return Sampler([size](const Atom&) { return size; })(expr);
}

std::optional<bool> holds_at(const Condition& condition, std::int64_t size) {
  using enum Condition::Kind;
  if (condition.expr == nullptr) {
    const std::optional<bool> left = holds_at(*condition.left, size);
    return !left || *left == (condition.kind == Or) ? left : holds_at(*condition.right, size);
  }
  const Number value = value_at(*condition.expr, size);
  if (!value) return std::nullopt;
  return condition.kind == AtLeastZero ? *value >= 0 : (*value == 0) == (condition.kind == Zero);
}

const std::optional<Stairs>& StairFinder::of(const Expr& expr) {
  if (const auto found = known_.find(&expr); found != known_.end()) return found->second;
  std::optional<Stairs> stairs = Stairs();
  for (const Term& term : expr.terms) {
    if (stairs && !term.atom->operands.empty()) stairs = merged(stairs, of(*term.atom));
  }
  return known_[&expr] = std::move(stairs);
}

std::optional<Stairs> StairFinder::of(const Atom& atom) {
  const auto operands = atom.operands;
  std::optional<Stairs> stairs = Stairs();
  for (const Expr* operand : operands) stairs = merged(stairs, of(*operand));
  if (!stairs) return stairs;
  if (const std::int64_t divisor = atom.constant_divisor(); divisor != 0) {
    return divided(*stairs, *operands[0], divisor);
  }
  if (!atom.is_extremum()) {
    return atom.kind == Atom::Kind::Product && is_straight(*stairs, operands) ? stairs
                                                                              : std::nullopt;
  }
  // Where the order of the operands is constant, the extremum is one of them.
  for (std::size_t one = 0; one < operands.size(); ++one) {
    for (const Expr* other : operands.first(one)) stairs = cut_at(stairs, *operands[one], other, 0);
  }
  return stairs;
}

std::optional<Stairs> StairFinder::of(const Condition& condition) {
  if (condition.expr == nullptr) return merged(of(*condition.left), of(*condition.right));
  const bool is_bound = condition.kind == Condition::Kind::AtLeastZero;
  return cut_at(of(*condition.expr), *condition.expr, nullptr, is_bound ? 0 : 1);
}

}  // namespace dimly::detail
