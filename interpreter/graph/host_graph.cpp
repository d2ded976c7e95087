// Turns the `Graph` that a host describes into a `Program`.
#include <fmt/core.h>

#include "interpreter/graph/builder.hpp"
#include "interpreter/notation/expressions.hpp"

namespace dimly::detail {
namespace {

class HostGraphReader {
 public:
  HostGraphReader(Program& program, const Limits& limits)
      : program_(program), builder_(program, limits) {}

  void read(const Graph& graph) {
    builder_.open_main();
    read_body(graph);
    for (const Graph& function : graph.functions) {
      builder_.open_function(function.name, function.defaults);
      read_inner(function);
    }
  }

 private:
  void read_inner(const Graph& graph) {
    if (!graph.functions.empty()) {
      fail_graph(Error::Kind::Malformed,
                 fmt::format("'{}' has functions, but only the main graph may", graph.name));
    }
    read_body(graph);
  }

  void read_body(const Graph& graph) {
    builder_.expect(graph.nodes.size(), graph.inputs.size() + graph.constants.size());
    for (const auto& [name, type] : graph.inputs) {
      builder_.add_input(keep(name), builder_.add_type(type));
    }
    for (const auto& [name, type] : graph.constants) {
      builder_.add_constant(keep(name), builder_.add_type(type));
    }
    for (const dimly::Node& node : graph.nodes) read_node(node);
    for (const std::string& name : graph.outputs) builder_.add_output(name);
    for (const auto& [name, type] : graph.annotations) {
      builder_.annotate(name, builder_.add_type(type));
    }
    builder_.close_body();
  }

  void read_node(const dimly::Node& node) {
    names_.assign(node.inputs.begin(), node.inputs.end());
    for (const ComputedAttribute& attribute : node.computed) names_.push_back(attribute.value);
    const NodeId id = builder_.begin_node(keep(node.name), names_, node.outputs.size());
    const OpId op = read_op(node, id);
    names_.clear();
    for (const std::string& name : node.outputs) names_.push_back(keep(name));
    builder_.finish_node(id, op, names_);
  }

  OpId read_op(const dimly::Node& node, NodeId id) {
    Program::Op op{node.op, node.forwarded};
    op.reference.outputs = node.outputs.size();
    op.computed = node.computed;
    for (const Graph& subgraph : node.subgraphs) {
      op.reference.attributes.emplace_back(subgraph.name,
                                           builder_.open_subgraph(id, keep(subgraph.name)));
      read_inner(subgraph);
    }
    // Text cannot tell invented sizes apart, so ops with those are not shared.
    Identities invented;
    for (const auto& [name, value] : op.reference.attributes) add_identities(value, invented);
    if (!op.forwarded.empty() || !invented.empty()) return builder_.add_op(std::move(op));
    std::string text = op.reference.to_string();
    for (const ComputedAttribute& attribute : op.computed) {
      text += fmt::format(" {}:{}", attribute.item ? std::to_string(*attribute.item) : "",
                          attribute.name);
    }
    const OpId known = ops_.find(text);
    return known != kNoId ? known : ops_[keep(text)] = builder_.add_op(std::move(op));
  }

  std::string_view keep(std::string_view name) { return program_.strings.copy(name); }

  Program& program_;
  ProgramBuilder builder_;
  NameTable ops_;
  std::vector<std::string_view> names_;
};

}  // namespace

void build_program(const Graph& graph, const Limits& limits, Program& program) {
  HostGraphReader(program, limits).read(graph);
}

}  // namespace dimly::detail
