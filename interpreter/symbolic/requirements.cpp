// Keeping each requirement whole on the trail, also through the ways of a condition.
#include "interpreter/symbolic/facts.hpp"

namespace dimly::detail {
namespace {

bool is_requirement(const Facts::Change& change) { return change.condition != nullptr; }

}  // namespace

void Facts::require(const Condition* condition) {
  if (condition == nullptr || condition->is_required) return;
  record({.kind = Change::Kind::Required,
          .subject = algebra_.number(0),
          .condition = condition,
          .site = site});
}

/// The excuse comes first, since the requirement may be undefined where it holds.
void Facts::require_unless(const Condition* excuse, const Change& requirement) {
  const std::uint32_t outer = std::exchange(site, requirement.site);
  require(algebra_.connect(Condition::Kind::Or, excuse, requirement.condition));
  site = outer;
}

void Facts::require_by_ways(const Condition* condition, std::span<const Change> one,
                            std::span<const Change> other) {
  if (std::ranges::none_of(one, is_requirement) && std::ranges::none_of(other, is_requirement))
    return;
  const Condition* opposite = algebra_.negate(condition);
  std::size_t pairs = 0;
  for (const Change& first : one) {
    if (!is_requirement(first)) continue;
    algebra_.count_steps(other.size() / 4);
    if (std::ranges::find(other, first.condition, &Change::condition) != other.end()) {
      require_unless(first.condition, first);
    } else if (condition != nullptr) {
      require_unless(opposite, first);
    } else {
      // Nothing tells which way is taken, but one is. Leaving out some of the pairs is still true.
      constexpr std::size_t kMostPairs = 16;
      for (const Change& second : other) {
        if (is_requirement(second) && ++pairs <= kMostPairs)
          require_unless(first.condition, second);
      }
    }
  }
  for (const Change& second : other) {
    if (is_requirement(second) && !second.condition->is_required) require_unless(condition, second);
  }
}

}  // namespace dimly::detail
