// Integer arithmetic that rounds down and never wraps, and intervals built on it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <utility>

#include "interpreter/platform/wide.hpp"

namespace dimly::detail {

constexpr std::int64_t kLowest = std::numeric_limits<std::int64_t>::min();
constexpr std::int64_t kHighest = std::numeric_limits<std::int64_t>::max();
/// Sizes stay below the highest integer, which slices use for "to the end".
constexpr std::int64_t kLargestSize = kHighest - 1;
/// A bound past this is true, but is only the largest size in disguise, and not worth working with.
constexpr std::int64_t kHugeSize = std::int64_t{1} << 48;

constexpr bool fits(Wide value) { return value >= kLowest && value <= kHighest; }

constexpr std::int64_t saturate(Wide value) {
  return static_cast<std::int64_t>(std::clamp<Wide>(value, kLowest, kHighest));
}

template <typename Integer>
constexpr Integer floor_quotient(Integer a, Integer b) {
  const Integer quotient = a / b;
  return quotient * b != a && (a < 0) != (b < 0) ? quotient - 1 : quotient;
}

/// The integers from `low` to `high`, which need not fit in 64 bits: a `low` of `kLowest` and a
/// `high` of `kHighest` mean that there is no bound. Any other bound is a true one.
///
/// So saturating a bound is always sound. Past the far end it becomes a weaker bound, and past its
/// own end it becomes none. What is never sound is to compute with a bound that is not there.
struct Interval {
  std::int64_t low = kLowest;
  std::int64_t high = kHighest;

  bool operator==(const Interval&) const = default;
  bool has_low() const { return low != kLowest; }
  bool has_high() const { return high != kHighest; }
  bool empty() const { return low > high; }
  bool is_point() const { return low == high && has_low() && has_high(); }
  /// Whether no member is below any member of the other.
  bool at_least(Interval other) const { return low >= other.high && has_low() && other.has_high(); }

  Interval meet(Interval other) const {
    return {std::max(low, other.low), std::min(high, other.high)};
  }
  Interval hull(Interval other) const {
    return {std::min(low, other.low), std::max(high, other.high)};
  }
  Interval plus(std::int64_t offset) const {
    return {has_low() ? saturate(Wide{low} + offset) : kLowest,
            has_high() ? saturate(Wide{high} + offset) : kHighest};
  }
  Interval times(std::int64_t factor) const {
    const std::int64_t first = saturate(Wide{low} * factor);
    const std::int64_t last = saturate(past_high() * factor);
    return factor < 0 ? Interval{last, first} : Interval{first, last};
  }
  /// A product is least and greatest at corners.
  Interval times(Interval other) const {
    const auto [least, most] =
        std::minmax({Wide{low} * other.low, low * other.past_high(), past_high() * other.low,
                     past_high() * other.past_high()});
    return {saturate(least), saturate(most)};
  }

 private:
  /// With this, a missing bound is 2^63 from zero on either side. It then acts as an infinity: any
  /// multiple but 0 saturates to a missing bound again.
  Wide past_high() const { return Wide{high} + (has_high() ? 0 : 1); }
};

constexpr Interval kNoIntegers = {kHighest, kLowest};
constexpr Interval kAnySize = {0, kLargestSize};

}  // namespace dimly::detail
