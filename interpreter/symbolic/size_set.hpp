#pragma once

#include <memory>
#include <string>

#include "interpreter/symbolic/algebra.hpp"
#include "interpreter/symbolic/staircase.hpp"

namespace dimly::detail {

/// A model that slices up to 2147483647 "for all of it" changes its pattern of valid sizes out
/// there. Saying so would bury the pattern, so one that holds up to this size is taken to go on.
constexpr std::int64_t kOrdinarySizes = std::int64_t{1} << 30;

/// The sizes that meet a condition on one symbol. What gives nothing would be too intricate.
class SizeSet {
 public:
  /// All sizes.
  SizeSet() = default;
  static std::optional<SizeSet> of(const Condition& condition, StairFinder& finder);

  bool contains(std::int64_t size) const;
  /// The nearest member that is at least, or at most, this size.
  std::optional<std::int64_t> next(std::int64_t size) const;
  std::optional<std::int64_t> previous(std::int64_t size) const;
  bool empty() const { return !next(0); }
  /// False also where that cannot be told.
  bool includes(const SizeSet& other) const;

  SizeSet complement() const;
  std::optional<SizeSet> meet(const SizeSet& other) const;
  std::optional<SizeSet> join(const SizeSet& other) const;

  const Stairs& stairs() const { return table().stairs; }

 private:
  struct Table {
    Stairs stairs;
    /// For each stretch, a 1 for each size of its first period that is a member, else a 0.
    std::vector<std::string> members = {{1}};
  };

  template <typename Test>
  static std::optional<SizeSet> tabulate(std::optional<Stairs> stairs, Test test);
  static void coarsen(Table& table);
  const Table& table() const;
  std::size_t stretch_of(std::int64_t size) const;

  /// Null for all sizes.
  std::shared_ptr<const Table> table_;
  bool is_complement_ = false;
};

}  // namespace dimly::detail
