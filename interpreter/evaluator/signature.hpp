#pragma once

#include "interpreter/evaluator/evaluator.hpp"

namespace dimly::detail {

/// Gives the active rule's inputs their names in `frame`, and its type variables and counts their
/// values. False with a failure if the inputs do not fit the signature.
bool apply_signature(Evaluator& evaluator, Value* frame);

}  // namespace dimly::detail
