#include "interpreter/support/arena.hpp"

#include <functional>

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
  constexpr std::size_t kLargestBlock = kFirstBlock << 10U;
  Block*& link = top_.block != nullptr ? top_.block->later : first_;
  if (link == nullptr || link->size <= bytes) {
    const std::size_t usual =
        top_.block != nullptr ? std::min(2 * top_.block->size, kLargestBlock) : kFirstBlock;
    const std::size_t size = std::max(bytes + kAlignment, usual);
    auto* block = new (::operator new(sizeof(Block) + size))
        Block{link != nullptr ? link->later : nullptr, size};
    ::operator delete(std::exchange(link, block));
    ASAN_POISON_MEMORY_REGION(block + 1, size);
  }
  top_ = start_of(link);
}

void Arena::free_blocks() {
  while (first_ != nullptr) ::operator delete(std::exchange(first_, first_->later));
}

bool Arena::owns(const void* object) const {
  const std::less<const void*> is_before;
  for (Block* block = first_; block != nullptr; block = block->later) {
    const Mark whole = start_of(block);
    if (!is_before(object, whole.next) && is_before(object, whole.end)) return true;
  }
  return false;
}

std::size_t Arena::capacity() const {
  std::size_t bytes = 0;
  for (const Block* block = first_; block != nullptr; block = block->later) bytes += block->size;
  return bytes;
}

void Arena::unlock(std::byte* room, std::size_t bytes) {
  ASAN_UNPOISON_MEMORY_REGION(room, bytes);
  // What is read before it is written is then no valid kind or pointer.
  std::fill_n(room, bytes, std::byte{0xAB});
}

void Arena::lock_since(const Mark& mark) const {
  Mark from = mark;
  while (from.block != top_.block) {
    Block* later = from.block != nullptr ? from.block->later : first_;
    // The mark of `clear` lies beyond a top that was released to before the first block.
    if (later == nullptr) return;
    ASAN_POISON_MEMORY_REGION(from.next, static_cast<std::size_t>(from.end - from.next));
    from = start_of(later);
  }
  if (from.next >= top_.next) return;
  ASAN_POISON_MEMORY_REGION(from.next, static_cast<std::size_t>(top_.next - from.next));
}

}  // namespace dimly::detail
