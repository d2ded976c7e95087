// What a graph's source says that the sizes of its inputs meet.
#pragma once

#include "interpreter/graph/inputs.hpp"

namespace dimly::detail {

/// The program's `preconditions`, in terms of the sizes that the inputs have under the options. A
/// symbol that those do not tell is unknown.
std::vector<Expression> preconditions_on(const Program& program, const Inputs& inputs);

/// The sizes of a type, and then the one that it holds if it is a symbolic integer.
std::vector<Dim> sizes_in(const Type& type);

}  // namespace dimly::detail
