// Puts nodes in order, and finds the branches and loops that `Switch` and `Merge` spell out.
#pragma once

#include "interpreter/formats/tensorflow/body.hpp"

namespace dimly::detail::tensorflow {

struct Task;
/// Each task needs only earlier ones.
using Plan = std::vector<Task>;

struct Task {
  enum class Kind : std::uint8_t {
    Node,
    LoopSwitch,  ///< A node whose first output is given by its loop.
    Choice,
    Loop,
  };

  /// A value that a loop carries.
  struct State {
    Index merge;
    Edge initial;
    Edge next;
    /// The `Switch` through which it leaves, if it does.
    Index exit = kNoId;
  };

  Kind kind = Kind::Node;
  /// Of a choice, one of its switches; of a loop, its `LoopCond`.
  Index node = kNoId;
  /// The branches of a choice. A loop has all of a trip, then just what its `LoopCond` needs.
  std::vector<Plan> parts = {};

  /// Of a choice: the `Merge` nodes, each with its inputs in the order of the branches.
  std::vector<std::pair<Index, std::vector<Edge>>> merges = {};

  std::vector<State> states = {};
  /// What the test of a loop takes from outside.
  std::vector<Edge> invariants = {};
  /// The switches of a loop that pass on something other than a state.
  std::vector<Index> stray_exits = {};
};

/// Plans these nodes, and takes the others as given. Throws a `GraphFailure` for a cycle that is
/// no loop.
Plan plan_nodes(const Body& body, const NodeSet& nodes, Allowance& allowance);

}  // namespace dimly::detail::tensorflow
