#pragma once

#include "interpreter/graph/program.hpp"

namespace dimly::detail {

/// Fills a `Program`, and resolves names by scope. A body's nodes may come in any order. Names are
/// borrowed. What is malformed or passes a limit throws a `GraphFailure`.
class ProgramBuilder {
 public:
  /// `is_partial` is as in `ReadOptions`.
  ProgramBuilder(Program& program, const Limits& limits, bool is_partial = false)
      : program_(program), limits_(limits), is_partial_(is_partial) {}

  /// Each lasts until `close_body`, and the main graph comes first. Only a subgraph may be opened
  /// inside another body, between `begin_node` and `finish_node`; the name that it gives is the
  /// value of its attribute.
  void open_main();
  void open_function(std::string_view op_name, Attributes defaults);
  FunctionName open_subgraph(NodeId owner, std::string_view attribute);
  /// A subgraph whose names stay defined after it. What uses them there sees its last run.
  FunctionName open_region(NodeId owner);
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
  /// The body's `outputs` are complete once the outermost body is closed.
  void add_output(std::string_view name);
  /// Comes after the body's nodes. Gives the value, or `kNoId` if this body has none of that name.
  /// Only a computed one keeps it.
  ValueId annotate(std::string_view name, GivenTypeId type);

 private:
  /// A use of a name that had no definition at the time.
  struct Dangling {
    std::string_view name;
    /// An input of this node, at a position in `edges`; or else an output of `body`.
    NodeId node;
    BodyId body;
    std::size_t position;
  };
  struct Scope {
    BodyId body;
    Program::Body* parts;
    /// Its own uses in `dangling_`, and those of its subgraphs, start here.
    std::size_t first_dangling;
    /// What the names of this body meant before it.
    std::vector<std::pair<std::string_view, ValueId>> hidden = {};
    bool is_region = false;
  };

  BodyId open(Program::Body body);
  Program::Body& body() { return *scopes_.back().parts; }
  ValueId define(std::string_view name, NodeId producer);
  void add_edges(NodeId node, std::span<const std::string_view> inputs, std::size_t output_count);
  void resolve_dangling();
  ValueId stand_in(const Dangling& use);

  Program& program_;
  const Limits& limits_;
  bool is_partial_;
  NameTable names_;
  std::vector<Scope> scopes_;
  std::vector<Dangling> dangling_;
  bool is_in_order_ = true;
  /// In a partial graph, the declared types of names that nothing has defined.
  NameTable orphan_types_;
};

/// Orders the nodes of the last graph or function, `top`, and of its subgraphs, so that each comes
/// after those that it needs. A cycle throws a `GraphFailure` that names it.
void sort_nodes(Program& program, BodyId top);

/// A host's graph, with copies of its names.
void build_program(const Graph& graph, const Limits& limits, Program& program);

}  // namespace dimly::detail
