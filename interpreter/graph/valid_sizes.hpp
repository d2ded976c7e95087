// Why a graph cannot run at the sizes that a caller gave, and at which others it can.
#pragma once

#include "interpreter/graph/findings.hpp"

namespace dimly::detail {

/// With numbers for symbols, a broken constraint shows only as a rejected node somewhere. A second
/// inference, with symbols for those numbers, tells which constraint it is.
std::vector<Problem> broken_constraints(const Registry& registry, const Program& program,
                                        GraphOptions options);

}  // namespace dimly::detail
