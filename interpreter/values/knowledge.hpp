// Combining and inspecting what is known of values.
#pragma once

#include "interpreter/values/context.hpp"

namespace dimly::detail {

/// Requires two values to be equal, and gives the better known. `none` merges with anything.
Value merge(Context& context, Value a, Value b);

/// The two ways of an undecided condition, by the facts that each learned.
struct Ways {
  std::span<const Facts::Change> first = {};
  std::span<const Facts::Change> second = {};
  /// What chose the first way, if it can be stated.
  const Condition* condition = nullptr;
};

/// What holds whether the first way gave `a` or the second gave `b`.
Value join(Context& context, Value a, Value b, const Ways& ways = {});

/// No `?` is in it, nor, with `numbers_only`, a symbol.
bool is_known(Context& context, Value value, bool numbers_only);

/// The descriptions are alike, whatever their origins; `?` is like `?`.
bool same(Context& context, Value a, Value b);

}  // namespace dimly::detail
