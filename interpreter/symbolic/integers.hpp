// Integer arithmetic that rounds down and never wraps, and intervals built on it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <utility>

namespace dimly::detail {

/// Holds any sum or product of two 64-bit integers.
__extension__ using Wide = __int128;

constexpr std::int64_t kLowest = std::numeric_limits<std::int64_t>::min();
constexpr std::int64_t kHighest = std::numeric_limits<std::int64_t>::max();
/// Sizes stay below the highest integer, which slices use for "to the end".
constexpr std::int64_t kLargestSize = kHighest - 1;
/// A bound past this is only the largest size in disguise, and says nothing.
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

/// The integers from `low` to `high`. The extreme values stand for "no bound".
struct Interval {
  std::int64_t low = kLowest;
  std::int64_t high = kHighest;

  bool operator==(const Interval&) const = default;
  bool empty() const { return low > high; }
  bool is_point() const { return low == high && low != kLowest && low != kHighest; }
  Interval meet(Interval other) const {
    return {std::max(low, other.low), std::min(high, other.high)};
  }
  Interval hull(Interval other) const {
    return {std::min(low, other.low), std::max(high, other.high)};
  }
  Interval times(Interval other) const {
    const auto [least, most] = std::minmax({Wide{low} * other.low, Wide{low} * other.high,
                                            Wide{high} * other.low, Wide{high} * other.high});
    return {saturate(least), saturate(most)};
  }
};

constexpr Interval kAnySize = {0, kLargestSize};

}  // namespace dimly::detail
