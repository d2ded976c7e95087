// One description that holds wherever either of two does.
#pragma once

#include <functional>

#include "interpreter/values/context.hpp"

namespace dimly::detail {

/// The two ways of an undecided condition, by the facts that each learned.
struct Ways {
  std::span<const Facts::Change> first = {};
  std::span<const Facts::Change> second = {};
  /// What chose the first way, if it can be stated.
  const Condition* condition = nullptr;
};

/// What holds whether the first way gave `a` or the second gave `b`. Where a condition chose, sizes
/// that differ become a formula of it.
Value join(Context& context, Value a, Value b, const Ways& ways = {});

/// The same, but `join_sizes` says what becomes of each two sizes that stand in the same place.
using SizeJoiner = std::function<Value(Value a, Value b)>;
Value join_by(Context& context, Value a, Value b, const SizeJoiner& join_sizes);

}  // namespace dimly::detail
