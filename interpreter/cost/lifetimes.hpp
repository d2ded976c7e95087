// When each value of a program is needed.
#pragma once

#include "interpreter/graph/program.hpp"

namespace dimly::detail {

/// The values and nodes that a file has beside its model, such as those that save its variables.
/// They do not run, and cost nothing.
class Aside {
 public:
  explicit Aside(const Program& program);

  bool has_value(ValueId id) const {
    return id >= program_.first_aside && id < program_.own_values;
  }
  bool has_node(NodeId id) const { return id >= first_node_ && id < program_.own_nodes; }

 private:
  const Program& program_;
  NodeId first_node_ = kNoId;
};

/// By value: the place among its body's nodes of the last one that needs it, or `kNoId` for an
/// output of the body. A node needs all that its subgraphs do. What nothing reads ends where it
/// begins.
std::vector<std::uint32_t> last_uses(const Program& program, const Aside& aside);

}  // namespace dimly::detail
