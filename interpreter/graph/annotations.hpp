// What a graph declares of its computed values: checking it, trusting it and revising it.
#pragma once

#include "interpreter/graph/walker.hpp"

namespace dimly::detail {

/// Marks and reports the declarations that contradict the findings.
void check_annotations(Walker& walker, Findings& findings);

/// What inference `found`, with the `declared` type wherever it cannot tell and does not refute it.
Value trusted(Context& context, const Inputs& inputs, Value found, Value declared);

}  // namespace dimly::detail
