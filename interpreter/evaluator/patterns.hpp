#pragma once

#include "interpreter/evaluator/evaluator.hpp"

namespace dimly::detail {

/// Binds the pattern's names in `frame`. False with a failure if the value does not match.
bool match(const Pattern& pattern, Value value, Evaluator& evaluator, Value* frame);

/// The same for a pattern that is a value.
bool match_required(Context& context, Value wanted, Value value);

/// What `s` gets in `[?, ?] as s`: the value, with the rank that the brackets have.
Value named_by_whole(Context& context, const Pattern& both, Value value);

/// Whether an input's presence, form and rank let the pattern choose its arm.
Truth fits(const Pattern& pattern, Value value);
/// The same for all the inputs of an arm.
Truth ranks_fit(const Node& arm, const Rule& rule, const Value* frame);

}  // namespace dimly::detail
