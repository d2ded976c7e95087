// Replaces the allocation functions, since no allocator reports single requests by thread.
#include "allocations.hpp"

#include <cstdlib>
#include <new>

namespace {
thread_local std::int64_t requested = 0;
}

std::int64_t dimly::cli::allocated_bytes() { return requested; }

void* operator new(std::size_t size, const std::nothrow_t&) noexcept {
  requested += static_cast<std::int64_t>(size);
  return std::malloc(size == 0 ? 1 : size);
}

void* operator new(std::size_t size) {
  if (void* memory = operator new(size, std::nothrow)) return memory;
  throw std::bad_alloc();
}

void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t) noexcept { std::free(memory); }
