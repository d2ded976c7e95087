#include "interpreter/cost/lifetimes.hpp"

namespace dimly::detail {

Aside::Aside(const Program& program) : program_(program) {
  for (ValueId id = program.first_aside; has_value(id); ++id) {
    first_node_ = std::min(first_node_, program.values[id].producer);
  }
}

std::vector<std::uint32_t> last_uses(const Program& program, const Aside& aside) {
  std::vector<std::uint32_t> places(program.nodes.size());
  for (const Program::Body& body : program.bodies) {
    for (std::uint32_t place = 0; const NodeId node : body.nodes) places[node] = place++;
  }
  std::vector<std::uint32_t> last(program.values.size());
  const auto use = [&](ValueId value, NodeId user) {
    if (value == kNoId || aside.has_node(user)) return;
    while (user != kNoId && program.nodes[user].body != program.values[value].body) {
      user = program.bodies[program.nodes[user].body].owner;
    }
    if (user != kNoId) last[value] = std::max(last[value], places[user]);
  };
  for (BodyId id = 0; id < program.bodies.size(); ++id) {
    const Program::Body& body = program.bodies[id];
    for (const NodeId node : body.nodes) {
      for (const ValueId input : program.inputs_of(program.nodes[node])) use(input, node);
      for (const ValueId output : program.outputs_of(program.nodes[node])) use(output, node);
    }
    for (const ValueId output : body.outputs) {
      if (output != kNoId && program.values[output].body == id) last[output] = kNoId;
      use(output, body.owner);
    }
  }
  return last;
}

}  // namespace dimly::detail
