#pragma once

#include "interpreter/formats/pt2/json.hpp"

namespace dimly::detail::pt2 {

/// Makes `preconditions` of the ranges and guards that PyTorch checks before it runs a program, and
/// a warning of each guard that is no plain condition on sizes. `arguments` has the value of each
/// that the user passes, or `kNoId`; `example` has the sizes that the program was exported at.
void read_guards(Json exported, std::span<const ValueId> arguments, const Sizes& example,
                 ModelFile& file);

}  // namespace dimly::detail::pt2
