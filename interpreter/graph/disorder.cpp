// Why a name was used before its definition.
#include <fmt/core.h>

#include <unordered_map>

#include "interpreter/graph/builder.hpp"

namespace dimly::detail {
namespace {

using Dangling = ProgramBuilder::Dangling;

/// Finds definitions wherever in their bodies they stand.
class Definitions {
 public:
  explicit Definitions(const Program& program) : program_(program) {
    for (ValueId id = 0; id < program.values.size(); ++id) {
      by_body_[program.values[id].body][program.values[id].name] = id;
    }
  }

  ValueId find(const Dangling& use) {
    for (NodeId node = use.node; node != kNoId;) {
      const BodyId body = program_.nodes[node].body;
      if (const ValueId id = by_body_[body].find(use.name); id != kNoId) return id;
      node = program_.bodies[body].owner;
    }
    return kNoId;
  }

 private:
  const Program& program_;
  std::unordered_map<BodyId, NameTable> by_body_;
};

/// For each node, the nodes that must run first: its inputs' producers and its subgraphs' nodes.
std::vector<std::vector<NodeId>> prerequisites(const Program& program) {
  std::vector<std::vector<NodeId>> needs(program.nodes.size());
  for (NodeId id = 0; id < program.nodes.size(); ++id) {
    const Program::Node& node = program.nodes[id];
    for (const ValueId input : program.inputs_of(node)) {
      const NodeId producer = input == kNoId ? kNoId : program.values[input].producer;
      if (producer != kNoId) needs[id].push_back(producer);
    }
    const NodeId owner = program.bodies[node.body].owner;
    if (owner != kNoId) needs[owner].push_back(id);
  }
  return needs;
}

/// The nodes of one cycle, each needing the next; empty if there is none.
std::vector<NodeId> find_cycle(std::vector<std::vector<NodeId>> needs) {
  enum class Visit : std::uint8_t { Never, OnPath, Done };
  std::vector<Visit> visits(needs.size());
  std::vector<NodeId> path;
  for (NodeId start = 0; start < needs.size(); ++start) {
    for (path = {start}; !path.empty();) {
      const NodeId node = path.back();
      visits[node] = needs[node].empty() ? Visit::Done : Visit::OnPath;
      if (needs[node].empty()) {
        path.pop_back();
        continue;
      }
      const NodeId next = needs[node].back();
      needs[node].pop_back();
      if (visits[next] == Visit::OnPath) return {std::ranges::find(path, next), path.end()};
      if (visits[next] == Visit::Never) path.push_back(next);
    }
  }
  return {};
}

std::string describe_cycle(const Program& program, const std::vector<NodeId>& cycle) {
  constexpr std::size_t kShown = 6;
  std::string text = "the graph has a cycle: node ";
  for (std::size_t at = 0; at < std::min(cycle.size(), kShown); ++at) {
    text += fmt::format("'{}'{} needs ", program.label(cycle[at]), at == 0 ? "" : ", which");
  }
  if (cycle.size() > kShown) text += fmt::format("{} more, which need ", cycle.size() - kShown);
  return fmt::format("{}'{}'", text, program.label(cycle.front()));
}

}  // namespace

std::string describe_disorder(Program& program, std::span<const Dangling> uses) {
  Definitions definitions(program);
  for (const Dangling& use : uses) {
    const ValueId value = definitions.find(use);
    if (value == kNoId) {
      return fmt::format("node '{}' uses '{}', which no input, constant or node defines",
                         program.label(use.node), use.name);
    }
    if (use.edge != kNoId) program.edges[use.edge] = value;
  }
  const std::vector<NodeId> cycle = find_cycle(prerequisites(program));
  if (!cycle.empty()) return describe_cycle(program, cycle);
  const Dangling& first = uses.front();
  return fmt::format(
      "the nodes are not sorted topologically: node '{}' uses '{}' before node '{}' computes it",
      program.label(first.node), first.name,
      program.label(program.values[definitions.find(first)].producer));
}

}  // namespace dimly::detail
