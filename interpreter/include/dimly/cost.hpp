// What it takes to run a graph, as formulas of its sizes.
#pragma once

#include <dimly/graph.hpp>

namespace dimly {

/// A count of which a part may be missing.
struct Amount {
  /// All that could be counted, and so a lower bound. It is never unknown.
  Dim counted = 0;
  bool is_complete = true;

  /// Unknown unless it is complete.
  Dim total() const { return is_complete ? counted : Dim(); }
};

struct Amounts {
  /// The elements of the constants and weights, and the memory that they take.
  Amount parameters = {};
  Amount parameter_bytes = {};
  /// What the rules' `flops` lines add up to.
  Amount flops = {};
  /// The most that inputs and computed tensors take at once, if the nodes run in their order and
  /// each tensor is freed after its last use.
  Amount peak_bytes = {};
};

/// The formulas hold wherever the inference's constraints and assumptions do.
struct Cost : Amounts {
  /// The nodes of one op, in subgraphs and functions too. A parameter goes with the first node that
  /// reads it, and the peak is the highest while one of these nodes runs.
  struct OfOp : Amounts {
    std::string op;
    std::size_t nodes = 0;
  };
  /// One node of the main graph, with the loops, branches and functions that it runs. A subgraph
  /// that simply runs once has its nodes listed too, before its owner and apart from it.
  struct OfNode : Amounts {
    /// A position for `GraphInference::node`.
    std::uint32_t node = 0;
  };
  /// Something that is missing from the amounts.
  struct Uncounted {
    enum class Kind : std::uint8_t { Parameters, Flops, PeakBytes };
    Kind kind = Kind::Flops;
    /// Such as "node 'fc' (onnx.Gemm)" or "tensor 'x'".
    std::string subject;
    std::string reason;
  };
  /// A symbol in the formulas whose value depends on data.
  struct DataSize {
    std::string name;
    /// The node at which it first appears.
    std::string node;
  };

  /// By name.
  std::vector<OfOp> ops;
  /// In the order in which they run.
  std::vector<OfNode> nodes;
  std::vector<Uncounted> uncounted;
  std::vector<DataSize> data_sizes;
};

/// Infers the graph once more, this time counting. It fails only if that passes a limit.
DIMLY_API Result<Cost> cost_of(const GraphInference& inference);

}  // namespace dimly
