// Whether an answer from less knowledge can be true, given the answer from more.
#pragma once

#include <dimly/op.hpp>

namespace dimly::detail {

struct Contradiction {
  std::string reason;
  /// The output that it is in, if it is in one.
  std::optional<std::size_t> output = {};
};

/// `sizes` gives the values of the symbols that only the inputs of `blurred` have. An answer whose
/// assumptions do not hold for them claims nothing.
std::optional<Contradiction> contradiction(const Inference& original, const Inference& blurred,
                                           const Sizes& sizes, double tolerance);

}  // namespace dimly::detail
