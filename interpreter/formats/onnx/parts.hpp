// The messages that hold a model together, cut into their fields.
#pragma once

#include <cstdint>
#include <map>

#include "interpreter/formats/onnx/schema.hpp"

namespace dimly::detail::onnx {

/// Versions by pack.
using Opsets = std::map<std::string_view, std::int64_t>;

std::string_view pack_of(std::string_view domain);
void add_opset(std::string_view message, Opsets& opsets);

struct ModelParts {
  std::int64_t ir_version = 0;
  /// The parts of the one main graph. Protobuf merges a message that is given several times.
  Messages graph;
  Messages functions;
  Messages metadata;
  Opsets opsets;
};

/// Throws a `GraphFailure` for a model that is cut short.
ModelParts checked_parts(std::string_view bytes);

/// Definitions must be read before their uses, but a file has the nodes first.
struct GraphParts {
  Messages inputs, constants, sparse_constants, nodes, outputs, value_infos;
  /// The end of the nodes and constants with which the first part starts.
  const char* body_end = nullptr;
};

GraphParts split_graph(const Messages& graph);

/// One is reused for all the nodes of a body.
struct NodeParts {
  std::string_view name, op_type, domain, overload;
  Messages inputs, outputs, attributes;

  void load(std::string_view message);
};

}  // namespace dimly::detail::onnx
