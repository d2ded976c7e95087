#include "interpreter/support/arena.hpp"

#if DIMLY_GUARDED_ARENA
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(start, size) ((void)(start), (void)(size))
#define ASAN_UNPOISON_MEMORY_REGION(start, size) ((void)(start), (void)(size))
#endif

namespace dimly::detail {

void Arena::next_block(std::size_t bytes) {
  // Blocks start small, since every bound op has an arena, and double up to a megabyte.
  constexpr std::size_t kFirstBlock = 1000;
  constexpr std::size_t kDoublings = 10;
  const std::size_t index = top_.blocks_used;
  if (index == blocks_.size()) blocks_.push_back({nullptr, 0});
  if (blocks_[index].size <= bytes) {
    const std::size_t size =
        std::max(bytes + kAlignment, kFirstBlock << std::min(index, kDoublings));
    blocks_[index] = {std::make_unique_for_overwrite<std::byte[]>(size), size};
    ASAN_POISON_MEMORY_REGION(blocks_[index].bytes.get(), size);
  }
  top_ = start_of(index);
}

void Arena::unlock(std::byte* room, std::size_t bytes) {
  ASAN_UNPOISON_MEMORY_REGION(room, bytes);
  // What is read before it is written is then no valid kind or pointer.
  std::fill_n(room, bytes, std::byte{0xAB});
}

void Arena::lock_since(const Mark& mark) const {
  Mark from = mark;
  for (; from.blocks_used < top_.blocks_used; from = start_of(from.blocks_used)) {
    ASAN_POISON_MEMORY_REGION(from.next, static_cast<std::size_t>(from.end - from.next));
  }
  if (from.blocks_used != top_.blocks_used || from.next >= top_.next) return;
  ASAN_POISON_MEMORY_REGION(from.next, static_cast<std::size_t>(top_.next - from.next));
}

}  // namespace dimly::detail
