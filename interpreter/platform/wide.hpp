// Integers of 128 bits and overflow checks, which standard C++ lacks.
#pragma once

#include "interpreter/platform/hints.hpp"

namespace dimly::detail {

/// Holds any sum or product of two 64-bit integers.
__extension__ using Wide = __int128;

/// Each of these stores its result, which means nothing if it then returns true.
template <typename Integer>
DIMLY_ALWAYS_INLINE inline bool add_overflows(Integer a, Integer b, Integer& sum) {
  return __builtin_add_overflow(a, b, &sum);
}

template <typename Integer>
DIMLY_ALWAYS_INLINE inline bool subtract_overflows(Integer a, Integer b, Integer& difference) {
  return __builtin_sub_overflow(a, b, &difference);
}

template <typename Integer, typename Factor>
DIMLY_ALWAYS_INLINE inline bool multiply_overflows(Integer a, Factor b, Integer& product) {
  return __builtin_mul_overflow(a, b, &product);
}

}  // namespace dimly::detail
