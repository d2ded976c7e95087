// Puts nodes in an order in which they can run.
#include <fmt/core.h>

#include "interpreter/graph/builder.hpp"

namespace dimly::detail {
namespace {

/// For each node from `first` on, the nodes that must come before it, the earliest last: those that
/// give its inputs, and its subgraphs' nodes and outputs. Through these it also needs whatever its
/// subgraphs take from around them.
std::vector<std::vector<NodeId>> prerequisites(const Program& program, BodyId top, NodeId first) {
  std::vector<std::vector<NodeId>> needs(program.nodes.size() - first);
  const auto need_values = [&](NodeId node, std::span<const ValueId> values) {
    for (const ValueId value : values) {
      const NodeId producer = value == kNoId ? kNoId : program.values[value].producer;
      if (producer != kNoId) needs[node - first].push_back(producer);
    }
  };
  for (NodeId id = first; id < program.nodes.size(); ++id) {
    need_values(id, program.inputs_of(program.nodes[id]));
  }
  for (BodyId id = top + 1; id < program.bodies.size(); ++id) {
    const Program::Body& body = program.bodies[id];
    std::ranges::copy(body.nodes, std::back_inserter(needs[body.owner - first]));
    need_values(body.owner, body.outputs);
  }
  for (std::vector<NodeId>& list : needs) std::ranges::reverse(list);
  return needs;
}

/// Each of the nodes needs the next, and the last the first.
[[noreturn]] void fail_cycle(const Program& program, std::span<const NodeId> cycle) {
  constexpr std::size_t kShown = 6;
  std::string text = "the graph has a cycle: node ";
  for (std::size_t at = 0; at < std::min(cycle.size(), kShown); ++at) {
    text += fmt::format("'{}'{} needs ", program.label(cycle[at]), at == 0 ? "" : ", which");
  }
  if (cycle.size() > kShown) text += fmt::format("{} more, which need ", cycle.size() - kShown);
  fail_graph(Error::Kind::Malformed, fmt::format("{}'{}'", text, program.label(cycle.front())));
}

}  // namespace

// A search in depth, in which a node joins its body once all that it needs has. Nodes that were in
// order stay so. The path is on the heap, as a reversed chain makes it as long as the graph.
void sort_nodes(Program& program, BodyId top) {
  enum class Visit : std::uint8_t { Never, OnPath, Done };
  if (program.bodies[top].nodes.empty()) return;
  const NodeId first = program.bodies[top].nodes.front();
  std::vector<std::vector<NodeId>> needs = prerequisites(program, top, first);
  for (BodyId id = top; id < program.bodies.size(); ++id) program.bodies[id].nodes.clear();
  std::vector<Visit> visits(needs.size());
  std::vector<NodeId> path;
  const auto enter = [&](NodeId node) {
    const Visit visit = visits[node - first];
    if (visit == Visit::OnPath) fail_cycle(program, {std::ranges::find(path, node), path.end()});
    if (visit == Visit::Done) return;
    visits[node - first] = Visit::OnPath;
    path.push_back(node);
  };
  for (NodeId start = first; start < program.nodes.size(); ++start) {
    for (enter(start); !path.empty();) {
      const NodeId node = path.back();
      if (std::vector<NodeId>& left = needs[node - first]; !left.empty()) {
        enter(left.back());
        left.pop_back();
        continue;
      }
      visits[node - first] = Visit::Done;
      program.bodies[program.nodes[node].body].nodes.push_back(node);
      path.pop_back();
    }
  }
}

}  // namespace dimly::detail
