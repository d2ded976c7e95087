// wide.hpp in standard C++, for compilers without a 128-bit integer.
#pragma once

#include <compare>
#include <concepts>
#include <cstdint>

namespace dimly::detail::portable {

/// A signed integer in two's complement. It wraps around, and divides towards zero.
class Wide {
 public:
  Wide() = default;
  template <std::integral Integer>
  constexpr Wide(Integer value)
      : high_(value < Integer{0} ? -1 : 0), low_(static_cast<std::uint64_t>(value)) {}

  template <std::integral Integer>
  constexpr explicit operator Integer() const {
    return std::same_as<Integer, bool> ? *this != 0 : static_cast<Integer>(low_);
  }

  friend constexpr bool operator==(const Wide&, const Wide&) = default;
  friend constexpr std::strong_ordering operator<=>(const Wide&, const Wide&) = default;

  friend constexpr Wide operator+(Wide a, Wide b) {
    const std::uint64_t low = a.low_ + b.low_;
    return of(a.upper() + b.upper() + (low < a.low_ ? 1 : 0), low);
  }
  constexpr Wide operator-() const { return of(~upper(), ~low_) + 1; }
  friend constexpr Wide operator-(Wide a, Wide b) { return a + -b; }
  friend constexpr Wide operator*(Wide a, Wide b) {
    return product_of(a.low_, b.low_) + of(a.upper() * b.low_ + a.low_ * b.upper(), 0);
  }
  friend constexpr Wide operator/(Wide a, Wide b) {
    const Wide quotient = unsigned_quotient(a < 0 ? -a : a, b < 0 ? -b : b);
    return (a < 0) == (b < 0) ? quotient : -quotient;
  }
  friend constexpr Wide operator%(Wide a, Wide b) { return a - a / b * b; }
  template <std::integral Count>
  friend constexpr Wide operator<<(Wide a, Count bits) {
    if (bits == 0) return a;
    if (bits >= 64) return of(a.low_ << (bits - 64), 0);
    return of(a.upper() << bits | a.low_ >> (64 - bits), a.low_ << bits);
  }

  constexpr Wide& operator+=(Wide other) { return *this = *this + other; }
  constexpr Wide& operator-=(Wide other) { return *this = *this - other; }
  constexpr Wide& operator*=(Wide other) { return *this = *this * other; }
  constexpr Wide& operator/=(Wide other) { return *this = *this / other; }

 private:
  static constexpr Wide of(std::uint64_t upper, std::uint64_t low) {
    Wide number = low;
    number.high_ = static_cast<std::int64_t>(upper);
    return number;
  }
  constexpr std::uint64_t upper() const { return static_cast<std::uint64_t>(high_); }

  /// By halves, whose products fit 64 bits.
  static constexpr Wide product_of(std::uint64_t a, std::uint64_t b) {
    constexpr std::uint64_t kHalf = 0xffffffff;
    const Wide middle = Wide((a >> 32U) * (b & kHalf)) + (a & kHalf) * (b >> 32U);
    return of((a >> 32U) * (b >> 32U), (a & kHalf) * (b & kHalf)) + (middle << 32);
  }

  /// Takes both as unsigned, so that the lowest number serves as its own magnitude.
  static constexpr Wide unsigned_quotient(Wide a, Wide b) {
    if (a.high_ == 0 && b.high_ == 0) return a.low_ / b.low_;
    Wide quotient = 0, rest = 0;
    for (int bit = 0; bit < 128; ++bit, a = a << 1) {
      rest = (rest << 1) + (a < 0 ? 1 : 0);
      const bool holds = rest.high_ == b.high_ ? rest.low_ >= b.low_ : rest.upper() > b.upper();
      if (holds) rest -= b;
      quotient = (quotient << 1) + (holds ? 1 : 0);
    }
    return quotient;
  }

  // In the order in which they are compared.
  std::int64_t high_;
  std::uint64_t low_;
};

/// Stores what it can of `exact`, and tells whether any was lost.
template <std::integral Integer>
constexpr bool narrowing_overflows(Wide exact, Integer& result) {
  result = static_cast<Integer>(exact);
  return result != exact;
}

template <std::integral Integer>
constexpr bool add_overflows(Integer a, Integer b, Integer& sum) {
  return narrowing_overflows(Wide{a} + b, sum);
}

constexpr bool add_overflows(Wide a, Wide b, Wide& sum) {
  sum = a + b;
  return (sum < a) != (b < 0);
}

template <std::integral Integer>
constexpr bool subtract_overflows(Integer a, Integer b, Integer& difference) {
  return narrowing_overflows(Wide{a} - b, difference);
}

/// Only a product of two unsigned factors can wrap, and it is then negative, which none stores.
template <std::integral Integer, std::integral Factor>
constexpr bool multiply_overflows(Integer a, Factor b, Integer& product) {
  return narrowing_overflows(Wide{a} * b, product);
}

}  // namespace dimly::detail::portable
