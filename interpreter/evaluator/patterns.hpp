#pragma once

#include "interpreter/evaluator/evaluator.hpp"

namespace dimly::detail {

/// Binds the pattern's names in `frame`. False with a failure if the value does not match.
bool match(const Pattern& pattern, Value value, Evaluator& evaluator, Value* frame);

/// Whether an input's presence, form and rank let the pattern choose its arm.
Truth fits(const Pattern& pattern, Value value);

}  // namespace dimly::detail
