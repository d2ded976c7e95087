// The messages that hold a model together, cut into their fields.
#pragma once

#include <cstdint>
#include <map>
#include <string_view>
#include <vector>

namespace dimly::detail::onnx {

using Messages = std::vector<std::string_view>;
/// Versions by pack.
using Opsets = std::map<std::string_view, std::int64_t>;

std::string_view pack_of(std::string_view domain);
void add_opset(std::string_view message, Opsets& opsets);

struct ModelParts {
  std::int64_t ir_version = 0;
  Messages graphs;
  Messages functions;
  Opsets opsets;
};

/// Throws a `GraphFailure` unless the bytes are a model with one graph.
ModelParts checked_parts(std::string_view bytes);

/// Fails by naming the format that the bytes are in, if it is another, or else with `otherwise`.
[[noreturn]] void fail_foreign(std::string_view bytes, std::string_view otherwise);

/// Definitions must be read before their uses, but a file has the nodes first.
struct GraphParts {
  Messages inputs, constants, sparse_constants, nodes, outputs, value_infos;
};

GraphParts split_graph(std::string_view message);

/// One is reused for all the nodes of a body.
struct NodeParts {
  std::string_view name, op_type, domain, overload;
  Messages inputs, outputs, attributes;

  void load(std::string_view message);
};

}  // namespace dimly::detail::onnx
