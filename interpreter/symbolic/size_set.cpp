#include "interpreter/symbolic/size_set.hpp"

namespace dimly::detail {

template <typename Test>
std::optional<SizeSet> SizeSet::tabulate(const std::optional<Stairs>& stairs, Test test) {
  if (!stairs) return std::nullopt;
  SizeSet set;
  set.stairs_ = *stairs;
  set.members_.clear();
  for (const std::int64_t size : stairs->samples(1)) {
    const std::size_t begun = set.members_.size();
    if (begun < stairs->starts.size() && size == stairs->starts[begun]) set.members_.emplace_back();
    const std::optional<bool> is_member = test(size);
    if (!is_member) return std::nullopt;
    set.members_.back().push_back(*is_member);
  }
  return set;
}

std::optional<SizeSet> SizeSet::of(const Condition& condition, StairFinder& finder) {
  std::optional<Stairs> stairs = finder.of(condition);
  if (stairs && stairs->period > 1) {
    std::erase_if(stairs->starts, [](std::int64_t start) { return start >= kOrdinarySizes; });
  }
  return tabulate(stairs, [&](std::int64_t size) { return holds_at(condition, size); });
}

std::size_t SizeSet::stretch_of(std::int64_t size) const {
  const auto after = std::ranges::upper_bound(stairs_.starts, size);
  return static_cast<std::size_t>(after - stairs_.starts.begin()) - 1;
}

bool SizeSet::contains(std::int64_t size) const {
  const std::size_t at = stretch_of(size);
  return members_[at][static_cast<std::size_t>((size - stairs_.starts[at]) % stairs_.period)];
}

std::optional<std::int64_t> SizeSet::next(std::int64_t size) const {
  for (std::size_t at = stretch_of(size); at < members_.size(); size = stairs_.end_of(at++)) {
    const std::int64_t count = std::min(stairs_.period, stairs_.end_of(at) - size);
    for (std::int64_t step = 0; step < count; ++step) {
      if (contains(size + step)) return size + step;
    }
  }
  return std::nullopt;
}

std::optional<std::int64_t> SizeSet::previous(std::int64_t size) const {
  while (size >= 0) {
    const std::int64_t start = stairs_.starts[stretch_of(size)];
    for (std::int64_t step = 0; step < stairs_.period && size - step >= start; ++step) {
      if (contains(size - step)) return size - step;
    }
    size = start - 1;
  }
  return std::nullopt;
}

bool SizeSet::includes(const SizeSet& other) const {
  const std::optional<Stairs> both = merged(stairs_, other.stairs_);
  return both && std::ranges::all_of(both->samples(1), [&](std::int64_t size) {
           return contains(size) || !other.contains(size);
         });
}

SizeSet SizeSet::complement() const {
  SizeSet rest = *this;
  for (std::vector<bool>& members : rest.members_) members.flip();
  return rest;
}

std::optional<SizeSet> SizeSet::meet(const SizeSet& other) const {
  return tabulate(merged(stairs_, other.stairs_),
                  [&](std::int64_t size) { return contains(size) && other.contains(size); });
}

std::optional<SizeSet> SizeSet::join(const SizeSet& other) const {
  return tabulate(merged(stairs_, other.stairs_),
                  [&](std::int64_t size) { return contains(size) || other.contains(size); });
}

}  // namespace dimly::detail
