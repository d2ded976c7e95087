// Loops that divide a size until it is small enough, as an image pyramid does.
#pragma once

#include "interpreter/evaluator/trip_count.hpp"

namespace dimly::detail {

/// A size that each trip takes from `s` to `(min(s, cap) - rest) // divisor + rest`.
class Shrinkage {
 public:
  /// Nothing unless `next` has that form in `size`, which is a symbol.
  static std::optional<Shrinkage> of(Value size, Value next);

  /// For each trip that can be made, 1 where it is and 0 elsewhere. It is empty unless this size
  /// alone ends the loop. The guards and `i` are as for `count_trips`.
  std::vector<const Expr*> trips_made(Evaluator& evaluator, Value initial, const Guard& starts,
                                      const Guard& goes_on, const Atom& i) const;
  /// The size after those trips.
  Value after(Evaluator& evaluator, Value initial, const Guard& starts,
              std::span<const Expr* const> made) const;

 private:
  std::optional<std::int64_t> least_to_go_on(Evaluator& evaluator, const Condition& goes_on) const;

  const Expr* next_ = nullptr;
  std::int64_t divisor_ = 0;
  std::int64_t rest_ = 0;
  std::int64_t cap_ = kHighest;
};

}  // namespace dimly::detail
