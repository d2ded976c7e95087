// Exact answers about sizes and conditions in one symbol.
//
// Sums, divisions by numbers, `min` and `max` make a staircase: the sizes fall into finitely many
// stretches, and within one, the sizes with the same remainder by some period lie on a straight
// line. Two points fix a line, so a few samples tell all about a staircase.
#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "interpreter/symbolic/expr.hpp"

namespace dimly::detail {

/// Stretches and a period, within which an expression is straight, or a condition constant.
struct Stairs {
  /// Ascending, from 0.
  std::vector<std::int64_t> starts = {0};
  std::int64_t period = 1;

  /// One past the last size of a stretch.
  std::int64_t end_of(std::size_t stretch) const {
    return stretch + 1 < starts.size() ? starts[stretch + 1] : kHighest;
  }
  /// Whether the sizes of the first `periods` periods of each stretch pass, tried in their order.
  template <typename Test>
  bool all_samples(std::int64_t periods, Test test) const {
    for (std::size_t at = 0; at < starts.size(); ++at) {
      const std::int64_t count = std::min(periods * period, end_of(at) - starts[at]);
      for (std::int64_t step = 0; step < count; ++step) {
        if (!test(starts[at] + step)) return false;
      }
    }
    return true;
  }
  bool operator==(const Stairs&) const = default;
};

/// Stairs that serve for both; nothing if either is missing, or if they have too many samples.
std::optional<Stairs> merged(const std::optional<Stairs>& a, const std::optional<Stairs>& b);
std::optional<Stairs> merged(const Stairs& a, const Stairs& b);

/// In the order of first mention.
std::vector<const Atom*> symbols_of(const Condition& condition);

/// The one named symbol in it; null if there are none or several.
const Atom* sole_symbol(const Expr& expr);
const Atom* sole_symbol(const Condition& condition);

/// With `size` for every symbol. Nothing where it is undefined, or does not fit in 64 bits.
std::optional<std::int64_t> value_at(const Expr& expr, std::int64_t size);
std::optional<bool> holds_at(const Condition& condition, std::int64_t size);

/// Finds the stairs of what has a sole symbol, and remembers them. Nothing if there are none, as
/// for a square, or if they are too intricate.
class StairFinder {
 public:
  const std::optional<Stairs>& of(const Expr& expr);
  std::optional<Stairs> of(const Condition& condition);

 private:
  std::optional<Stairs> of(const Atom& atom);

  std::unordered_map<const Expr*, std::optional<Stairs>> known_;
};

}  // namespace dimly::detail
