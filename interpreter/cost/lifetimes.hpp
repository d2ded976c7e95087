#pragma once

#include "interpreter/graph/program.hpp"

namespace dimly::detail {

/// By value: the place among its body's nodes of the last one that needs it, or `kNoId` for an
/// output of the body. A node needs all that its subgraphs do. What nothing reads ends where it
/// begins.
std::vector<std::uint32_t> last_uses(const Program& program);

}  // namespace dimly::detail
