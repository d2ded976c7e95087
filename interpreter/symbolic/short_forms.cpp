#include "interpreter/symbolic/short_forms.hpp"

namespace dimly::detail {
namespace {

/// More values or bands than this are no longer a line that a person reads.
constexpr std::size_t kMostListed = 8;
/// Up to so many remainders are listed even where they are neighbours.
constexpr std::size_t kMostListedNeighbours = 4;

/// The sizes from `low` to `high` whose remainder is marked.
struct Band {
  std::int64_t low = 0;
  std::int64_t high = 0;
  std::vector<bool> remainders = {true};

  bool admits(std::int64_t size) const {
    return remainders[static_cast<std::size_t>(size) % remainders.size()];
  }
};

class Describer {
  using enum Condition::Kind;

 public:
  Describer(Algebra& algebra, const Atom& symbol, const SizeSet& sizes, const SizeSet& within)
      : algebra_(algebra), symbol_(symbol), sizes_(sizes), within_(within) {}

  std::optional<Conditions> describe() {
    const Stairs& stairs = sizes_.stairs();
    if (stairs.period == 1 && stairs.starts.size() == 2 && !sizes_.contains(0)) {
      return sizes_.includes(within_) ? Conditions() : Conditions{at_least(stairs.starts[1])};
    }
    wanted_ = sizes_.meet(within_);
    const std::vector<Band> all = bands();
    if (all.empty()) return std::nullopt;
    const std::int64_t low = all.front().low;
    const std::int64_t high = all.back().high;
    const Condition* inner = one_of(all, low, high);
    if (inner == nullptr && all.size() > 1) return std::nullopt;
    Conditions lines = {at_least(low), at_most(high), inner};
    if (low == high) lines = {equals(symbol_.self, low)};
    std::erase(lines, nullptr);
    for (std::size_t at = lines.size(); at-- > 0;) {
      Conditions fewer = lines;
      fewer.erase(fewer.begin() + static_cast<std::ptrdiff_t>(at));
      if (is_exact(fewer)) lines = std::move(fewer);
    }
    return is_exact(lines) ? std::optional(lines) : std::nullopt;
  }

 private:
  bool is_exact(const Conditions& lines) {
    std::optional<SizeSet> said = within_;
    for (const Condition* line : lines) {
      const auto [entry, is_new] = meanings_.try_emplace(line);
      if (is_new) entry->second = SizeSet::of(*line, finder_);
      const std::optional<SizeSet>& set = entry->second;
      said = said && set ? said->meet(*set) : std::nullopt;
    }
    return said && sizes_.includes(*said) && wanted_ && said->includes(*wanted_);
  }

  /// The pattern of the longest stretch that has members, with its shortest period.
  std::vector<bool> main_remainders() const {
    const Stairs& stairs = sizes_.stairs();
    std::int64_t start = 0;
    std::int64_t longest = 0;
    for (std::size_t at = 0; at < stairs.starts.size(); ++at) {
      const std::int64_t length = stairs.end_of(at) - stairs.starts[at];
      if (length <= longest ||
          sizes_.next(stairs.starts[at]).value_or(kHighest) >= stairs.end_of(at))
        continue;
      start = stairs.starts[at];
      longest = length;
    }
    if (longest < stairs.period) return {true};
    std::vector<bool> marks(static_cast<std::size_t>(stairs.period));
    for (std::int64_t size = start; size - start < stairs.period; ++size) {
      marks[static_cast<std::size_t>(size % stairs.period)] = sizes_.contains(size);
    }
    std::ptrdiff_t period = 1;
    while (stairs.period % period != 0 ||
           !std::equal(marks.begin() + period, marks.end(), marks.begin()))
      ++period;
    return {marks.begin(), marks.begin() + period};
  }

  /// The band that ends at a member, and reaches down as far as the set keeps to the pattern.
  Band band_below(std::int64_t high, std::vector<bool> remainders) const {
    Band band{0, high, std::move(remainders)};
    const Stairs& stairs = sizes_.stairs();
    for (std::int64_t top = high; top >= 0;) {
      const std::int64_t start = *std::prev(std::ranges::upper_bound(stairs.starts, top));
      for (std::int64_t size = top; size >= start && top - size < stairs.period; --size) {
        if (sizes_.contains(size) == band.admits(size)) continue;
        band.low = size == high ? kHighest : *sizes_.next(size + 1);
        return band;
      }
      top = start - 1;
    }
    band.low = *sizes_.next(0);
    return band;
  }

  /// Ascending; none if they are too many.
  std::vector<Band> bands() const {
    const std::vector<bool> remainders = main_remainders();
    std::vector<Band> found;
    for (auto high = sizes_.previous(kLargestSize); high;
         high = sizes_.previous(found[0].low - 1)) {
      if (found.size() == kMostListed) return {};
      const Band solid = band_below(*high, {true});
      const Band periodic = band_below(*high, remainders);
      found.insert(found.begin(), periodic.low < solid.low ? periodic : solid);
    }
    return found;
  }

  // A null condition is one that says nothing.

  const Condition* at_least(std::int64_t low) {
    return low == 0 ? nullptr : algebra_.condition(AtLeastZero, algebra_.shift(symbol_.self, -low));
  }
  const Condition* at_most(std::int64_t high) {
    const bool is_endless = high > kLargestSize - sizes_.stairs().period;
    return is_endless ? nullptr
                      : algebra_.condition(AtLeastZero, algebra_.scale(symbol_.self, -1, high));
  }
  const Condition* equals(const Expr* expr, std::int64_t value) {
    return algebra_.condition(Zero, algebra_.shift(expr, -value));
  }
  const Condition* linked(Condition::Kind kind, const Condition* a, const Condition* b) {
    return a == nullptr ? b : b == nullptr ? a : algebra_.connect(kind, a, b);
  }

  const Condition* has_remainder(const std::vector<bool>& marks) {
    const auto period = static_cast<std::int64_t>(marks.size());
    const auto rest = [&](std::int64_t offset) {
      return algebra_.remainder(algebra_.shift(symbol_.self, offset), algebra_.number(period));
    };
    std::vector<std::int64_t> marked;
    std::vector<std::int64_t> run_starts;
    for (std::size_t at = 0; at < marks.size(); ++at) {
      if (!marks[at]) continue;
      marked.push_back(static_cast<std::int64_t>(at));
      if (!marks[(at + marks.size() - 1) % marks.size()]) run_starts.push_back(marked.back());
    }
    if (run_starts.empty()) return nullptr;
    if (marked.size() > 1 && marked.size() + 1 == marks.size()) {
      return algebra_.negate(equals(rest(0), (run_starts[0] + period - 1) % period));
    }
    if (run_starts.size() == 1 && marked.size() > kMostListedNeighbours) {
      const Expr* along = rest((period - run_starts[0]) % period);
      return algebra_.condition(AtLeastZero, algebra_.scale(along, -1, std::ssize(marked) - 1));
    }
    const Condition* any = nullptr;
    for (const std::int64_t value : marked) any = linked(Or, any, equals(rest(0), value));
    return any;
  }

  /// What tells the members from the other sizes between the least and the greatest.
  const Condition* one_of(const std::vector<Band>& all, std::int64_t low, std::int64_t high) {
    if (all.size() == 1 && high - low > 1) return has_remainder(all[0].remainders);
    const bool lacks_one = all.size() == 2 && all[0].high + 2 == all[1].low && high - low > 2 &&
                           all[0].remainders.size() + all[1].remainders.size() == 2;
    if (lacks_one) return algebra_.negate(equals(symbol_.self, all[0].high + 1));
    const Condition* any = nullptr;
    for (const Band& band : all) {
      const bool is_few = sizes_.next(band.low + 1).value_or(kHighest) >= band.high;
      any = linked(Or, any, is_few ? equals(symbol_.self, band.low) : within_band(band, low, high));
      if (is_few && band.high != band.low) any = linked(Or, any, equals(symbol_.self, band.high));
    }
    return any;
  }

  /// A pattern needs no lower bound if the set has all that it admits below that.
  const Condition* within_band(const Band& band, std::int64_t low, std::int64_t high) {
    const Condition* pattern = has_remainder(band.remainders);
    const Condition* upper = band.high == high ? nullptr : at_most(band.high);
    const Condition* loose = linked(And, linked(And, at_least(low), at_most(band.high)), pattern);
    const std::optional<SizeSet> admitted =
        loose != nullptr ? SizeSet::of(*loose, finder_) : std::nullopt;
    const Condition* lower = admitted && sizes_.includes(*admitted) ? nullptr : at_least(band.low);
    return linked(And, linked(And, lower, upper), pattern);
  }

  Algebra& algebra_;
  const Atom& symbol_;
  const SizeSet& sizes_;
  const SizeSet& within_;
  /// The sizes that are also within.
  std::optional<SizeSet> wanted_;
  StairFinder finder_;
  std::map<const Condition*, std::optional<SizeSet>> meanings_;
};

struct Point {
  std::int64_t size;
  std::int64_t value;
};

/// `times * ((size + offset) // divisor) + plus`, held between two values.
struct Steps {
  std::int64_t times = 0;
  std::int64_t offset = 0;
  std::int64_t divisor = 1;
  Wide plus = 0;
  Interval clamp = {};

  Wide unclamped(std::int64_t size) const {
    // Neither is negative, so their sum fits without a sign.
    const std::uint64_t count =
        (static_cast<std::uint64_t>(size) + static_cast<std::uint64_t>(offset)) /
        static_cast<std::uint64_t>(divisor);
    return times * Wide{count} + plus;
  }
  bool meets(Point point) const {
    return std::clamp<Wide>(unclamped(point.size), clamp.low, clamp.high) == point.value;
  }
};

/// Steps that rise by `rise` over a period, pass through the anchor, and meet all the points.
std::optional<Steps> find_steps(std::span<const Point> points, Point anchor, std::int64_t rise,
                                std::int64_t period, Interval clamp) {
  for (std::int64_t divisor = 1; divisor <= period; ++divisor) {
    if (period % divisor != 0 || rise % (period / divisor) != 0) continue;
    for (std::int64_t offset = 0; offset < divisor; ++offset) {
      Steps steps{rise / (period / divisor), offset, divisor, 0, clamp};
      steps.plus = anchor.value - steps.unclamped(anchor.size);
      const auto meets = [&](Point point) { return steps.meets(point); };
      if (std::all_of(points.rbegin(), points.rend(), meets)) return steps;
    }
  }
  return std::nullopt;
}

const Expr* expression_of(Algebra& algebra, const Atom& symbol, const Steps& steps) {
  const Expr* count =
      algebra.divide(algebra.shift(symbol.self, steps.offset), algebra.number(steps.divisor));
  const Expr* expr = algebra.scale(count, steps.times, steps.plus);
  if (steps.clamp.has_low())
    expr = algebra.apply(Atom::Kind::Max, expr, algebra.number(steps.clamp.low));
  return steps.clamp.has_high()
             ? algebra.apply(Atom::Kind::Min, expr, algebra.number(steps.clamp.high))
             : expr;
}

/// The values at the allowed samples; nothing after an overflow.
std::optional<std::vector<Point>> points_of(const Expr& expr, const Stairs& stairs,
                                            const SizeSet& allowed) {
  std::vector<Point> points;
  const bool is_defined = stairs.all_samples(2, [&](std::int64_t size) {
    if (!allowed.contains(size)) return true;
    const std::optional<std::int64_t> value = value_at(expr, size);
    points.push_back({size, value.value_or(0)});
    return value.has_value();
  });
  return is_defined ? std::optional(std::move(points)) : std::nullopt;
}

}  // namespace

std::optional<Conditions> describe_sizes(Algebra& algebra, const Atom& symbol, const SizeSet& sizes,
                                         const SizeSet& within) {
  return Describer(algebra, symbol, sizes, within).describe();
}

const Expr* Shortener::shorten(const Expr* expr) {
  const auto is_symbol = [](const Term& term) { return term.atom->operands.empty(); };
  if (std::ranges::all_of(expr->terms, is_symbol)) return expr;
  if (const auto found = known_.find(expr); found != known_.end()) return found->second;
  const Atom* symbol = sole_symbol(*expr);
  const Expr* other = symbol != nullptr ? fit(*expr, *symbol) : nullptr;
  if (other == nullptr)
    other = algebra_.rebuild(expr, [&](const Atom& atom) { return shorten(atom); });
  return known_[expr] = other != nullptr && other->summary.size < expr->summary.size ? other : expr;
}

const Expr* Shortener::shorten(const Atom& atom) {
  if (atom.operands.empty()) return atom.self;
  const Atom* symbol = sole_symbol(*atom.self);
  if (const Expr* fitted = symbol != nullptr ? fit(*atom.self, *symbol) : nullptr) return fitted;
  return algebra_.reapply(atom, [&](const Expr* operand) { return shorten(operand); });
}

/// Null if the expression is not even steps on the allowed sizes.
const Expr* Shortener::fit(const Expr& expr, const Atom& symbol) {
  const auto [entry, is_new] = fitted_.try_emplace(&expr);
  if (is_new) entry->second = find_fit(expr, symbol);
  return entry->second;
}

const Expr* Shortener::find_fit(const Expr& expr, const Atom& symbol) {
  // Each divisor of the period is tried with each offset.
  constexpr std::int64_t kLongestPeriod = 1024;
  static const SizeSet kAll;
  const auto listed = allowed_.find(&symbol);
  const bool is_one_division = expr.terms.size() == 1 &&
                               expr.terms[0].atom->constant_divisor() != 0 &&
                               expr.terms[0].atom->operands[0]->summary.size <= 2;
  const SizeSet& allowed = listed != allowed_.end() ? listed->second : kAll;
  if (is_one_division && allowed.stairs().period == 1 && allowed.contains(kLargestSize))
    return &expr;
  const std::optional<Stairs>& own = finder_.of(expr);
  const std::optional<Stairs> stairs = own ? merged(*own, allowed.stairs()) : std::nullopt;
  if (!stairs || stairs->period > kLongestPeriod) return nullptr;
  const auto points = points_of(expr, *stairs, allowed);
  if (!points || points->empty()) return nullptr;

  // The slope is that of the last stretch on which the values rise.
  Point anchor = points->back();
  std::int64_t rise = 0;
  for (auto point = points->rbegin(); point != points->rend() && rise == 0; ++point) {
    const auto earlier =
        std::ranges::lower_bound(*points, point->size - stairs->period, {}, &Point::size);
    if (earlier->size != point->size - stairs->period) continue;
    anchor = *point;
    rise = saturate(Wide{point->value} - earlier->value);
  }
  const std::int64_t least = points->front().value;
  const std::int64_t most = points->back().value;
  for (const Interval clamp : {Interval{}, Interval{least, kHighest}, Interval{kLowest, most}}) {
    const std::optional<Steps> steps = find_steps(*points, anchor, rise, stairs->period, clamp);
    const Expr* found = steps ? expression_of(algebra_, symbol, *steps) : nullptr;
    if (found == &expr) return found;
    // A clamp has stretches of its own, which need their samples too.
    const auto finer = found != nullptr ? merged(stairs, finder_.of(*found)) : std::nullopt;
    const auto all = finer == stairs ? points
                     : finer         ? points_of(expr, *finer, allowed)
                                     : std::nullopt;
    if (all && std::ranges::all_of(*all, [&](Point point) {
          return value_at(*found, point.size) == point.value;
        })) {
      return found;
    }
  }
  return nullptr;
}

}  // namespace dimly::detail
