#include "interpreter/symbolic/size_set.hpp"

#include "interpreter/platform/hints.hpp"

namespace dimly::detail {

template <typename Test>
std::optional<SizeSet> SizeSet::tabulate(std::optional<Stairs> stairs, Test test) {
  if (!stairs) return std::nullopt;
  Table table{*std::move(stairs), {}};
  const std::vector<std::int64_t>& starts = table.stairs.starts;
  table.members.reserve(starts.size());
  const bool is_defined = table.stairs.all_samples(1, [&](std::int64_t size) {
    const std::size_t begun = table.members.size();
    if (begun < starts.size() && size == starts[begun]) table.members.emplace_back();
    const std::optional<bool> is_member = test(size);
    table.members.back().push_back(is_member.value_or(false) ? 1 : 0);
    return is_member.has_value();
  });
  if (!is_defined) return std::nullopt;
  coarsen(table);
  SizeSet set;
  set.table_ = std::make_shared<const Table>(std::move(table));
  return set;
}

/// A set in which no pattern comes round again needs no period, and a stretch only where it
/// changes.
void SizeSet::coarsen(Table& table) {
  constexpr std::size_t kMostRuns = 16;
  const Stairs& stairs = table.stairs;
  Table runs{{{}, 1}, {}};
  for (std::size_t at = 0; at < stairs.starts.size(); ++at) {
    const std::string& members = table.members[at];
    const bool repeats = stairs.end_of(at) - stairs.starts[at] > stairs.period;
    for (std::int64_t size = stairs.starts[at]; const char member : members) {
      if ((repeats && member != members[0]) || runs.members.size() > kMostRuns) return;
      if (runs.members.empty() || runs.members.back()[0] != member) {
        runs.stairs.starts.push_back(size);
        runs.members.emplace_back(1, member);
      }
      ++size;
    }
  }
  table = std::move(runs);
}

const SizeSet::Table& SizeSet::table() const {
  static const Table kAll;
  return table_ != nullptr ? *table_ : kAll;
}

std::optional<SizeSet> SizeSet::of(const Condition& condition, StairFinder& finder) {
  std::optional<Stairs> stairs = finder.of(condition);
  if (stairs && stairs->period > 1) {
    std::erase_if(stairs->starts, [](std::int64_t start) { return start >= kOrdinarySizes; });
  }
  return tabulate(std::move(stairs), [&](std::int64_t size) { return holds_at(condition, size); });
}

std::size_t SizeSet::stretch_of(std::int64_t size) const {
  const auto after = std::ranges::upper_bound(stairs().starts, size);
  return static_cast<std::size_t>(after - stairs().starts.begin()) - 1;
}

DIMLY_FLATTEN bool SizeSet::contains(std::int64_t size) const {
  const std::size_t at = stretch_of(size);
  const auto step = static_cast<std::size_t>((size - stairs().starts[at]) % stairs().period);
  return (table().members[at][step] != 0) != is_complement_;
}

std::optional<std::int64_t> SizeSet::next(std::int64_t size) const {
  for (std::size_t at = stretch_of(size); at < stairs().starts.size();
       size = stairs().end_of(at++)) {
    const std::int64_t count = std::min(stairs().period, stairs().end_of(at) - size);
    for (std::int64_t step = 0; step < count; ++step) {
      if (contains(size + step)) return size + step;
    }
  }
  return std::nullopt;
}

std::optional<std::int64_t> SizeSet::previous(std::int64_t size) const {
  while (size >= 0) {
    const std::int64_t start = stairs().starts[stretch_of(size)];
    for (std::int64_t step = 0; step < stairs().period && size - step >= start; ++step) {
      if (contains(size - step)) return size - step;
    }
    size = start - 1;
  }
  return std::nullopt;
}

bool SizeSet::includes(const SizeSet& other) const {
  if (table_ == other.table_ && is_complement_ == other.is_complement_) return true;
  const auto is_covered = [&](std::int64_t size) {
    return contains(size) || !other.contains(size);
  };
  if (stairs().period == 1 && other.stairs().period == 1) {
    return stairs().all_samples(1, is_covered) && other.stairs().all_samples(1, is_covered);
  }
  const std::optional<Stairs> both = merged(stairs(), other.stairs());
  return both && both->all_samples(1, is_covered);
}

SizeSet SizeSet::complement() const {
  SizeSet rest = *this;
  rest.is_complement_ = !is_complement_;
  return rest;
}

std::optional<SizeSet> SizeSet::meet(const SizeSet& other) const {
  if (table_ == nullptr && !is_complement_) return other;
  if (other.table_ == nullptr && !other.is_complement_) return *this;
  return tabulate(merged(stairs(), other.stairs()),
                  [&](std::int64_t size) { return contains(size) && other.contains(size); });
}

std::optional<SizeSet> SizeSet::join(const SizeSet& other) const {
  return tabulate(merged(stairs(), other.stairs()),
                  [&](std::int64_t size) { return contains(size) || other.contains(size); });
}

}  // namespace dimly::detail
