#pragma once

#include "interpreter/graph/program.hpp"

namespace dimly::detail {

/// Fills a `Program` in the order of definition, and resolves names by scope. Names are borrowed.
/// What is malformed or passes a limit throws a `GraphFailure`.
class ProgramBuilder {
 public:
  /// A use of a name that had no definition at the time.
  struct Dangling {
    std::string_view name;
    NodeId node;
    std::uint32_t edge;
  };

  ProgramBuilder(Program& program, const Limits& limits) : program_(program), limits_(limits) {}

  /// Each lasts until `close_body`, and the main graph comes first. Only a subgraph may be opened
  /// inside another body, between `begin_node` and `finish_node`; the name that it gives is the
  /// value of its attribute.
  void open_main();
  void open_function(std::string_view op_name, Attributes defaults);
  FunctionName open_subgraph(NodeId owner, std::string_view attribute);
  void close_body();
  BodyId current_body() const { return scopes_.back().body; }
  /// A hint: about this many more nodes and other values will come.
  void expect(std::size_t nodes, std::size_t values);

  GivenTypeId add_type(Type type);
  OpId add_op(Program::Op op);

  /// The value that the current body has defined under a name, or `kNoId`.
  ValueId find_local(std::string_view name) const;
  ValueId add_input(std::string_view name, GivenTypeId type);
  /// A constant with the name of an input is its default value.
  ValueId add_constant(std::string_view name, GivenTypeId type);
  NodeId begin_node(std::string_view name, std::span<const std::string_view> inputs,
                    std::size_t output_count);
  void finish_node(NodeId node, OpId op, std::span<const std::string_view> outputs);
  ValueId add_output(std::string_view name);
  /// Gives the value, or `kNoId` if this body has none of that name. Only a computed one keeps it.
  ValueId annotate(std::string_view name, GivenTypeId type);

 private:
  struct Scope {
    BodyId body;
    /// What the names of this body meant before it.
    std::vector<std::pair<std::string_view, ValueId>> hidden = {};
  };

  BodyId open(Program::Body body);
  Program::Body& body() { return program_.bodies[current_body()]; }
  ValueId define(std::string_view name, NodeId producer);

  Program& program_;
  const Limits& limits_;
  NameTable names_;
  std::vector<Scope> scopes_;
  std::vector<Dangling> dangling_;
};

/// Says whether the first of these names is missing, comes too late, or lies on a cycle.
std::string describe_disorder(Program& program, std::span<const ProgramBuilder::Dangling> uses);

/// A host's graph, with copies of its names.
void build_program(const Graph& graph, const Limits& limits, Program& program);

}  // namespace dimly::detail
