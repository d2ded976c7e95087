// What a walk keeps for working out the cost of a graph.
#pragma once

#include "interpreter/evaluator/meter.hpp"
#include "interpreter/graph/program.hpp"
#include "interpreter/graph/type_table.hpp"

namespace dimly::detail {

/// A body may run many times, on other types each time, and a walker remembers only the last.
struct Ledger {
  struct Run {
    BodyId body;
    /// For each of the body's nodes, in their order.
    std::vector<const Effort*> efforts = {};
    /// The outputs of all those nodes, one after another; null for one that is left out.
    std::vector<TypeRef> outputs = {};
  };

  /// What stands for the effort of a node that has no rule, or whose rule did not run.
  static constexpr Effort kNotRun = {};

  /// Keeps the run that has just ended, and gives its number.
  std::uint32_t close(const Program& program, BodyId body, std::span<const TypeRef> values) {
    Run& run = runs.emplace_back(Run{body});
    for (const NodeId id : program.bodies[body].nodes) {
      run.efforts.push_back(efforts[id]);
      for (const ValueId output : program.outputs_of(program.nodes[id])) {
        run.outputs.push_back(output == kNoId ? nullptr : values[output]);
      }
    }
    return static_cast<std::uint32_t>(runs.size() - 1);
  }

  /// By node, in the last run of its body.
  std::vector<const Effort*> efforts;
  std::vector<Run> runs = {};
};

}  // namespace dimly::detail
