#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "interpreter/platform/hints.hpp"

#if defined(__SANITIZE_ADDRESS__)
#define DIMLY_GUARDED_ARENA true
#elif defined(__has_feature)
#define DIMLY_GUARDED_ARENA __has_feature(address_sanitizer)
#else
#define DIMLY_GUARDED_ARENA false
#endif

namespace dimly::detail {

/// Bump allocation of trivially destructible objects. Memory is kept for reuse until it dies.
/// Under AddressSanitizer it catches overruns and use after release, as the heap does.
class Arena {
  struct Block;

 public:
  Arena() = default;
  Arena(Arena&& other) noexcept { *this = std::move(other); }
  Arena& operator=(Arena&& other) noexcept {
    std::swap(first_, other.first_);
    std::swap(top_, other.top_);
    return *this;
  }
  ~Arena() {
    if (first_ != nullptr) free_blocks();
  }

  struct Mark {
    /// Null before the first.
    Block* block = nullptr;
    std::byte* next = nullptr;
    std::byte* end = nullptr;
  };

  /// Uninitialised room for `count` objects; never null.
  template <typename T>
  DIMLY_ALWAYS_INLINE T* allocate(std::size_t count) {
    static_assert(std::is_trivially_destructible_v<T> && alignof(T) <= kAlignment);
    const std::size_t bytes = (count * sizeof(T) + kGuard + kAlignment - 1) & ~(kAlignment - 1);
    if (bytes >= static_cast<std::size_t>(top_.end - top_.next)) [[unlikely]] {
      next_block(bytes);
    }
    std::byte* room = top_.next;
    top_.next += bytes;
    if constexpr (kGuard != 0) unlock(room, count * sizeof(T));
    return reinterpret_cast<T*>(room);
  }

  template <typename T>
  T* make(const T& object) {
    return new (static_cast<void*>(allocate<T>(1))) T(object);
  }

  template <typename T>
  std::span<T> copy(std::span<const T> items) {
    T* room = allocate<T>(items.size());
    std::uninitialized_copy(items.begin(), items.end(), room);
    return {room, items.size()};
  }

  std::string_view copy(std::string_view text) {
    return {copy(std::span<const char>(text)).data(), text.size()};
  }

  bool owns(const void* object) const;
  /// The bytes in its blocks.
  std::size_t capacity() const;

  Mark mark() const { return top_; }
  /// Frees everything allocated since the mark.
  void release(const Mark& mark) {
    if constexpr (kGuard != 0) lock_since(mark);
    top_ = mark;
  }
  void clear() { release(first_ == nullptr ? Mark{} : start_of(first_)); }

 private:
  static constexpr std::size_t kAlignment = 8;
  static constexpr std::size_t kGuard = DIMLY_GUARDED_ARENA ? 16 : 0;

  /// Its bytes follow it.
  struct Block {
    Block* later;
    std::size_t size;
  };

  static Mark start_of(Block* block) {
    auto* start = reinterpret_cast<std::byte*>(block + 1);
    return {block, start, start + block->size};
  }

  void free_blocks();
  void next_block(std::size_t bytes);
  static void unlock(std::byte* room, std::size_t bytes);
  void lock_since(const Mark& mark) const;

  Block* first_ = nullptr;
  Mark top_;
};

}  // namespace dimly::detail
