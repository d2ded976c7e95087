// Whether an answer from less knowledge can be true, given the answer from more.
#pragma once

#include "interpreter/conformance/answer.hpp"

namespace dimly::detail {

struct Contradiction {
  std::string reason;
  /// The output that it is in, if it is in one.
  std::optional<std::size_t> output = {};
};

/// `sizes` gives the values of the symbols that only the inputs of `claim` have. A claim whose
/// assumptions do not hold for them claims nothing.
std::optional<Contradiction> contradiction(std::span<const Type> truth, const Answer& claim,
                                           const Sizes& sizes, double tolerance, Valuer& valuer);

/// Whether the claim has outputs, and its facts and assumptions surely hold for these sizes.
bool admits(const Answer& claim, const Sizes& sizes);

}  // namespace dimly::detail
