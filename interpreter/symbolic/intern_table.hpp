#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace dimly::detail {

constexpr std::size_t mix_hash(std::size_t seed, std::uint64_t value) {
  const std::uint64_t mixed = (seed ^ value) * 0x9E3779B97F4A7C15ULL;
  return mixed ^ (mixed >> 29U);
}

/// A set of pointers to objects that carry their `hash`. Unlike the standard sets it does not
/// allocate for each entry, and keeps its memory when cleared.
template <typename T>
class InternTable {
 public:
  template <typename Matches>
  const T* find(std::size_t hash, Matches matches) const {
    if (count_ == 0) return nullptr;
    for (std::size_t at = hash & mask(); slots_[at] != nullptr; at = (at + 1) & mask()) {
      if (slots_[at]->hash == hash && matches(*slots_[at])) return slots_[at];
    }
    return nullptr;
  }

  void insert(const T* object) {
    if (2 * ++count_ > slots_.size()) grow();
    place(object);
  }

  void clear() {
    if (count_ != 0) std::ranges::fill(slots_, nullptr);
    count_ = 0;
  }

 private:
  std::size_t mask() const { return slots_.size() - 1; }

  void place(const T* object) {
    std::size_t at = object->hash & mask();
    while (slots_[at] != nullptr) at = (at + 1) & mask();
    slots_[at] = object;
  }

  void grow() {
    std::vector<const T*> old(std::max<std::size_t>(64, 2 * slots_.size()));
    old.swap(slots_);
    for (const T* object : old) {
      if (object != nullptr) place(object);
    }
  }

  std::vector<const T*> slots_;
  std::size_t count_ = 0;
};

}  // namespace dimly::detail
