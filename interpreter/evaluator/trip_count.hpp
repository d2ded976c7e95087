// How many trips a loop makes, from the conditions on which it starts and goes on.
#pragma once

#include "interpreter/evaluator/evaluator.hpp"

namespace dimly::detail {

/// Conditions that must all hold for a trip to be made.
struct Guard {
  /// Those that can be stated, as one truth.
  Value stated = Value::boolean(true);
  /// There are others, which are unknown.
  bool is_open = false;

  /// Adds a truth or a list of them. False if that is a failure.
  bool add(Context& context, Value truths);
  Value truth() const;
};

struct TripCount {
  /// Unknown if there is no bound.
  Value most;
  bool is_exact = false;
};

/// For a loop that makes its first trip if `starts` holds, and after trip `i` another if `goes_on`
/// does. Symbols that were invented after `i` may differ from trip to trip.
TripCount count_trips(Evaluator& evaluator, const Guard& starts, const Guard& goes_on,
                      const Atom& i);

}  // namespace dimly::detail
