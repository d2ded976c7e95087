#pragma once

#include <cstddef>

namespace dimly {

/// Bounds on the work that any input can cause. Passing one gives an `Error::Kind::Limit` that
/// names the field, except where a field says otherwise. The defaults are far above real use.
struct Limits {
  /// Bytes in a rule or conformance file.
  std::size_t text_bytes = std::size_t{64} << 20;
  /// Bytes in a model file. Protocol buffers cannot address more.
  std::size_t model_bytes = (std::size_t{4} << 30) - 1;
  /// Brackets, blocks, types and lists inside one another.
  std::size_t nesting = 48;
  /// Subgraphs and model functions inside one another.
  std::size_t graph_nesting = 32;
  /// Expressions and calls in progress at once. The default fits a 512 KB stack.
  std::size_t call_depth = 600;
  /// Dimensions of a tensor. TensorFlow stops at 254.
  std::size_t rank = 256;
  /// Items of a list or bytes of a string that a rule builds.
  std::size_t list_length = std::size_t{1} << 20;
  /// Elements of computed contents. Larger tensors have unknown contents; this is no error.
  std::size_t contents = 256;
  /// Outputs of one node.
  std::size_t outputs = std::size_t{1} << 16;
  /// Terms and operators of a symbolic size. A larger one becomes unknown; this is no error.
  std::size_t expression_size = 1000;
  /// Calls, loop turns, list items and steps of proofs, for one node or one load of rules.
  std::size_t steps = 5'000'000;
  /// Visits to nodes in the subgraphs and functions of one graph. Any node that takes unusual time
  /// or memory counts as many.
  std::size_t graph_steps = 2'000'000;
  /// The `load` lines of one conformance file.
  std::size_t loads = 1000;
};

}  // namespace dimly
