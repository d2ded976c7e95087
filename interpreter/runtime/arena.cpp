#include "interpreter/runtime/arena.hpp"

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
  }
  top_ = start_of(index);
}

}  // namespace dimly::detail
