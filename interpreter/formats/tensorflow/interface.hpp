// What of a main graph is the model: its inputs, its outputs and the nodes between them.
#pragma once

#include "interpreter/formats/tensorflow/body.hpp"

namespace dimly::detail::tensorflow {

struct Interface {
  struct Port {
    Edge tensor;
    std::string_view key = {};
    Type type = {};
    /// The constant that an input has if it is not fed.
    Index fallback = kNoId;
  };
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  NodeSet needed;
  /// What no output needs, and no input or checkpoint affects: variables and their initial values.
  NodeSet aside;
};

/// Makes the nodes that are fed into arguments, which cuts them from their own inputs.
Interface find_interface(const GraphParts& parts, const Limits& limits, Body& graph);

}  // namespace dimly::detail::tensorflow
