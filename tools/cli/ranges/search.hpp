#pragma once

#include "interpreter/symbolic/facts.hpp"
#include "ranges.hpp"

namespace dimly::cli {

/// Looks for sizes in a box at which a condition is false, without trying them one by one. A box is
/// passed over only if the condition is proved for all of it; any other is cut into smaller ones.
class BoxSearch {
 public:
  struct Outcome {
    std::optional<Sizes> breach = {};
    /// Without a breach: whether it was proved that there is none.
    bool is_proved = false;
  };

  /// The facts may speak only of symbols that no box has.
  BoxSearch(detail::Algebra& algebra, detail::Facts& facts) : algebra_(algebra), facts_(facts) {}

  /// A breach is false whatever the symbols outside the box are. None of its sizes could be found
  /// to be lower.
  Outcome search(const detail::Condition& condition, const Box& box);
  bool is_false_at(const detail::Condition& condition, const Sizes& sizes);

 private:
  Outcome find(const detail::Condition& condition, const Box& box);
  Outcome explore(const detail::Condition& condition, const Box& box);
  Sizes lowest(const detail::Condition& condition, const Box& box, Sizes breach);
  const detail::Condition* by_steps(const detail::Condition* condition, const Box& box);
  bool holds_by_steps(const detail::Condition* stepped, const Box& box);
  std::vector<Box> parts_of(const detail::Condition& stepped, const Box& box);
  const detail::Condition* with_least_others(const detail::Condition* condition, const Box& box);
  const detail::Atom& symbol(std::string_view name) { return *algebra_.symbol(name)->as_atom(); }

  detail::Algebra& algebra_;
  detail::Facts& facts_;
  std::size_t boxes_left_ = 0;
};

}  // namespace dimly::cli
