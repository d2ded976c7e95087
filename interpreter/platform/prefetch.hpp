#pragma once

namespace dimly::detail {

/// Asks for memory that will soon be read, so that several waits for it overlap. Any address will
/// do.
inline void prefetch([[maybe_unused]] const void* address) {
#if defined(__GNUC__) || defined(__clang__)
  __builtin_prefetch(address);
#endif
}

}  // namespace dimly::detail
