// A node whose shapes fit only where they have no elements, as those of a mistaken reshape do. That
// is no rejection, but far more likely a mistake than what the model's author meant.
#pragma once

#include "interpreter/graph/walker.hpp"

namespace dimly::detail {

/// Logs a warning at the first node, if any, that requires one of the inputs' sizes to be 0.
void warn_of_emptiness(Walker& walker, const Program& program);

}  // namespace dimly::detail
