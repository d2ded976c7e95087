// Integers of 128 bits and overflow checks, which standard C++ lacks.
#pragma once

#include "interpreter/platform/hints.hpp"

// The library of MSVC has no division for the __int128 of clang-cl either.
#if defined(__SIZEOF_INT128__) && !defined(_MSC_VER) && !defined(DIMLY_PORTABLE_WIDE)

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

#else

#include "interpreter/platform/portable_wide.hpp"

namespace dimly::detail {
using portable::add_overflows, portable::subtract_overflows, portable::multiply_overflows;
using portable::Wide;
}  // namespace dimly::detail

#endif
