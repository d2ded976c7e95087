#pragma once

#include "interpreter/evaluator/plan.hpp"
#include "interpreter/support/arena.hpp"

namespace dimly::detail {

/// The plan in `to`, in one piece, along with all of `from` that it refers to. Most of what
/// planning makes is not needed after it.
const Plan* kept_copy(const Plan& plan, const Arena& from, Arena& to);

}  // namespace dimly::detail
