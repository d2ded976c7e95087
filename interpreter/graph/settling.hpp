// Letting later nodes settle what earlier ones leave open, by trying each possibility.
#pragma once

#include "interpreter/graph/walker.hpp"

namespace dimly::detail {

/// Walks the program. If only one rank of an input, or only one way of a branch, lets the rest of
/// the graph run, it is added to `inputs`, which must outlive the result.
std::unique_ptr<Walker> settled_walk(const Registry& registry, const Program& program,
                                     Inputs& inputs, bool profile);

/// In place of a walk whose assumptions contradict its constraints: one under the opposite of an
/// assumption, or else without any.
std::unique_ptr<Walker> reconciled_walk(const Registry& registry, const Program& program,
                                        Inputs& inputs, bool profile, const Walker& contradictory);

}  // namespace dimly::detail
