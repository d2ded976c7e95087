#include "interpreter/conformance/moves.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "interpreter/notation/expressions.hpp"

namespace dimly::detail {
namespace {

/// A long axis and a large tensor, as real models have them.
constexpr std::int64_t kLongAxis = std::int64_t{1} << 12;
constexpr std::int64_t kLargeTensor = std::int64_t{1} << 31;

class Planner {
 public:
  Planner(const Family& family, std::size_t most, Dice& dice)
      : family_(family), most_(most), dice_(dice) {
    for (const auto& [symbol, size] : family.home) symbols_.push_back(symbol);
  }

  std::vector<Sizes> plan(const Landmarks& landmarks) && {
    add_tier({1, 2, 0, kLongAxis, even_side()}, &Planner::together);
    add_tier({2, kLongAxis / 4}, &Planner::scaled);
    add_tier({1, 2, 0, kLongAxis, kLargeTensor}, &Planner::alone);
    add_tier(landmarks.of_op, &Planner::together);
    add_tier(landmarks.of_op, &Planner::alone);
    add_mixtures(landmarks);
    add_tier(landmarks.of_inputs, &Planner::alone);
    return std::move(moves_);
  }

 private:
  using Maker = void (Planner::*)(std::int64_t size, std::vector<Sizes>& moves) const;

  /// A tier that is too large takes half of the room that is left, so that later ones get some.
  void add_tier(std::vector<std::int64_t> sizes, Maker make) {
    const std::size_t room = (most_ - moves_.size() + 1) / 2;
    dice_.thin(sizes, room);
    std::vector<Sizes> tier;
    for (const std::int64_t size : sizes) (this->*make)(size, tier);
    dice_.thin(tier, room);
    std::ranges::move(tier, std::back_inserter(moves_));
  }

  void alone(std::int64_t size, std::vector<Sizes>& moves) const {
    for (const std::string& symbol : symbols_) moves.push_back({{symbol, size}});
  }

  /// A size of 1 often means something, as in a broadcast, so there is a move that keeps them.
  void together(std::int64_t size, std::vector<Sizes>& moves) const {
    Sizes all;
    Sizes above_one;
    for (const auto& [symbol, home] : family_.home) {
      all[symbol] = size;
      if (home > 1) above_one[symbol] = size;
    }
    if (!above_one.empty() && above_one.size() < all.size()) moves.push_back(std::move(above_one));
    moves.push_back(std::move(all));
  }

  /// Keeps sums and ratios between sizes as they are.
  void scaled(std::int64_t factor, std::vector<Sizes>& moves) const {
    Sizes& move = moves.emplace_back();
    for (const auto& [symbol, home] : family_.home) {
      if (home > 1 && home < kLargeTensor) move[symbol] = home * factor;
    }
  }

  /// The side of a large tensor of the highest rank among the inputs.
  std::int64_t even_side() const {
    std::size_t rank = 1;
    for (const Type& type : family_.inputs) rank = std::max(rank, type.dims.size());
    return std::llround(std::ceil(std::pow(kLargeTensor, 1.0 / static_cast<double>(rank))));
  }

  void add_mixtures(const Landmarks& landmarks) {
    std::vector<std::int64_t> sizes = landmarks.of_op;
    dice_.thin(sizes, 4);
    sizes.insert(sizes.end(), {0, 1, 1, 2, 3, kLongAxis});
    const std::size_t wanted = symbols_.size() > 1 ? most_ / 12 : 0;
    for (std::size_t count = std::min(wanted, most_ - moves_.size()); count > 0; --count) {
      Sizes& move = moves_.emplace_back();
      for (std::size_t left = 2 + dice_.below(3); left > 0; --left) {
        const std::string& symbol = dice_.pick(symbols_);
        move[symbol] = dice_.pick(sizes);
      }
    }
  }

  const Family& family_;
  std::size_t most_;
  Dice& dice_;
  std::vector<std::string> symbols_;
  std::vector<Sizes> moves_;
};

void add_comparisons(const Expression& condition, std::vector<const Expression*>& comparisons) {
  using enum Expression::Kind;
  if (condition.kind >= Equal && condition.kind <= GreaterOrEqual) {
    comparisons.push_back(&condition);
  } else if (condition.kind == And || condition.kind == Or) {
    for (const Expression& part : condition.operands) add_comparisons(part, comparisons);
  }
}

bool has_remainder(const Expression& tree) {
  return tree.kind == Expression::Kind::FloorMod ||
         std::ranges::any_of(tree.operands, has_remainder);
}

/// Looks for a size of one symbol that makes a comparison true.
class Solver {
 public:
  Solver(const Expression& comparison, Sizes& sizes, std::int64_t& size)
      : comparison_(comparison), sizes_(sizes), size_(size), start_(size) {}

  /// Each leaves the size as it was if it fails.
  bool anywhere() { return try_side(1) || try_side(0) || try_crossing() || nearby(); }

  /// Meets a condition on a remainder.
  bool nearby() {
    constexpr std::int64_t kReach = 16;
    if (comparison_.kind != Expression::Kind::NotEqual && !has_remainder(comparison_)) return false;
    for (std::int64_t step = 1; step <= kReach; ++step) {
      if (try_size(saturate(Wide{start_} + step))) return true;
    }
    return false;
  }

 private:
  bool try_size(std::int64_t size) {
    size_ = size;
    if (size >= 0 && size <= kLargestSize && comparison_.evaluate(sizes_) == 1) return true;
    size_ = start_;
    return false;
  }

  std::optional<std::int64_t> side(std::size_t which) const {
    return comparison_.operands[which].evaluate(sizes_);
  }

  bool try_side(std::size_t which) {
    const std::optional<std::int64_t> value = side(which);
    return value && try_size(*value);
  }

  /// Bisects for the size at which the two sides change their order.
  bool try_crossing() {
    const auto at_zero = order_at(0);
    std::int64_t low = 0;
    std::int64_t high = 1;
    for (; high <= kLargeTensor && order_at(high) == at_zero; high *= kLongAxis) low = high;
    if (order_at(high) == at_zero) return try_size(0);
    while (high - low > 1) {
      const std::int64_t middle = low + (high - low) / 2;
      (order_at(middle) == at_zero ? low : high) = middle;
    }
    return try_size(high) || try_size(low);
  }

  std::partial_ordering order_at(std::int64_t size) {
    size_ = size;
    const std::optional<std::int64_t> left = side(0);
    const std::optional<std::int64_t> right = side(1);
    if (!left || !right) return std::partial_ordering::unordered;
    return *left <=> *right;
  }

  const Expression& comparison_;
  const Sizes& sizes_;
  /// The symbol's entry in `sizes_`.
  std::int64_t& size_;
  const std::int64_t start_;
};

/// Changes a symbol that is not yet settled, which then is; failing that, nudges one that is.
void mend(const Expression& comparison, Sizes& sizes, std::set<std::string>& settled) {
  std::vector<std::string> symbols;
  visit_symbols(comparison, [&](const std::string& name, std::uint64_t) {
    if (sizes.contains(name) && std::ranges::count(symbols, name) == 0) symbols.push_back(name);
  });
  const auto solver = [&](const std::string& symbol) {
    return Solver(comparison, sizes, sizes[symbol]);
  };
  for (const std::string& symbol : symbols) {
    if (settled.contains(symbol) || !solver(symbol).anywhere()) continue;
    settled.insert(symbol);
    return;
  }
  for (const std::string& symbol : symbols) {
    if (settled.contains(symbol) && solver(symbol).nearby()) return;
  }
}

}  // namespace

std::vector<Sizes> moves_for(const Family& family, const Landmarks& landmarks, std::size_t most,
                             Dice& dice) {
  return Planner(family, most, dice).plan(landmarks);
}

Sizes moved(Sizes start, const Sizes& move) {
  for (const auto& [symbol, size] : move) start[symbol] = size;
  return start;
}

Sizes mended(Sizes sizes, const Sizes& move, std::span<const Expression> facts) {
  // Mending one fact may break an earlier one, as in `a == b` and `a == c` when `c` moves.
  constexpr int kPasses = 3;
  std::set<std::string> settled;
  for (const auto& [symbol, size] : move) settled.insert(symbol);
  for (int pass = 0; pass < kPasses; ++pass) {
    const Sizes before = sizes;
    for (const Expression& fact : facts) {
      std::vector<const Expression*> comparisons;
      if (fact.evaluate(sizes) == 0) add_comparisons(fact, comparisons);
      for (const Expression* comparison : comparisons) {
        if (comparison->evaluate(sizes) == 0) mend(*comparison, sizes, settled);
        if (fact.evaluate(sizes) == 1) break;
      }
    }
    if (sizes == before) break;
  }
  return sizes;
}

}  // namespace dimly::detail
