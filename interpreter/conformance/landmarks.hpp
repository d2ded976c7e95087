// The sizes at which a rule may change its behaviour.
#pragma once

#include <dimly/op.hpp>

namespace dimly::detail {

/// Sizes from 3 on, in ascending order: each number that is mentioned, without its sign, and its
/// two neighbours. No size is in both lists.
struct Landmarks {
  /// From the rule, the functions that it calls, and the attributes.
  std::vector<std::int64_t> of_op;
  std::vector<std::int64_t> of_inputs;
};

Landmarks landmarks_of(const Op& op, std::vector<Type> inputs);

}  // namespace dimly::detail
