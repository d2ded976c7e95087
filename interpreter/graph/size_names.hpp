// The names by which a caller and a graph speak of sizes.
#pragma once

#include "interpreter/graph/findings.hpp"

namespace dimly::detail {

using InferWith = std::function<std::shared_ptr<Findings>(const GraphOptions&)>;

/// The options with each of their `sizes` under the name of a symbol. A caller may also write it as
/// the graph spells it or as it is printed, and may name a whole expression.
GraphOptions resolve_size_names(const Program& program, GraphOptions options,
                                const InferWith& infer);

/// Some exporters' names only look like arithmetic. That shows when the graph declares the same
/// expression for a size that is something else. Reading it as arithmetic is then an assumption, or
/// if the options do not allow for that, it is added to their `distinct` and inference is repeated.
std::shared_ptr<Findings> infer_doubting_names(GraphOptions& options, const InferWith& infer);

/// Tells, at the first error or else the first stale annotation, of the inputs' expressions that
/// the given sizes were put into.
void hint_at_expressions(Findings& findings);

}  // namespace dimly::detail
