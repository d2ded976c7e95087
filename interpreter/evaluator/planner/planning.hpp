#pragma once

#include "interpreter/evaluator/evaluator.hpp"

namespace dimly::detail {

/// A plan, in the arena, for the evaluator's active op on inputs of these forms. It has no code if
/// there can be none, or if all such inputs are rejected.
const Plan* make_plan(const Evaluator& evaluator, std::span<const InputForm> forms, Arena& arena);

}  // namespace dimly::detail
