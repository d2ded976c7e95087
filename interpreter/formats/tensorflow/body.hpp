// The nodes of a graph or a function, with their inputs resolved.
#pragma once

#include <dimly/signature.hpp>

#include "interpreter/formats/tensorflow/parts.hpp"

namespace dimly::detail {
struct OpEntry;
}

namespace dimly::detail::tensorflow {

/// A position in `Body::nodes`.
using Index = std::uint32_t;
/// One flag for each node.
using NodeSet = std::vector<bool>;

/// One output of a node.
struct Edge {
  Index node = kNoId;
  std::uint32_t output = 0;
  auto operator<=>(const Edge&) const = default;
};

/// What a node is to the structure of its graph. Its rule tells all the rest.
enum class Role : std::uint8_t {
  Plain,
  Argument,  ///< Its outputs are inputs of the body.
  Unplaced,  ///< Stands for an output that cannot be told by its name.
  Constant,
  Placeholder,
  Defaulted,  ///< A placeholder that need not be fed.
  Identity,
  Switch,
  IndexSwitch,
  Merge,
  Enter,
  Exit,
  NextIteration,
  LoopCond,
  Checkpoint,  ///< Saves or restores variables.
  Upkeep,      ///< Sets or inspects a variable, which makes it no output of a model.
};

/// What is known of an op's or a function's outputs and attributes.
struct Callee {
  /// None for an op with no rule.
  std::optional<Signature> signature = {};
  bool is_function = false;
  Role role = Role::Plain;
  const OpEntry* rule = nullptr;
  /// What `ignores` has answered.
  mutable std::map<std::string_view, bool> ignored = {};

  /// Whether its rule accepts the attribute and never reads it.
  bool ignores(std::string_view attribute) const;
};

struct NodeDef {
  std::string_view name;
  std::string_view op = {};
  const Callee* callee = nullptr;
  Role role = Role::Plain;
  std::vector<Edge> inputs = {};
  std::vector<Index> controls = {};
  /// Settled, and without those that start with `_`.
  Entries attributes = {};
  /// The list of `_output_shapes`.
  std::string_view shapes = {};
  /// For each output of its signature, the number of tensors if that is told. Empty if all have
  /// one.
  std::vector<std::optional<std::size_t>> lengths = {};
  std::uint32_t output_count = 0;
  /// Where its outputs start in `Body::names`.
  std::uint32_t first_output = 0;
};

struct Body {
  std::vector<NodeDef> nodes;
  NameTable by_name;
  /// Of all outputs; empty for scratch space that nothing reads.
  std::vector<std::string_view> names;
  /// Of a function, whose arguments are its first nodes.
  std::vector<Edge> results;
  std::vector<Index> effects;

  std::string_view name_of(Edge edge) const {
    return names[nodes[edge.node].first_output + edge.output];
  }
  /// The tensor that this one only passes on.
  Edge origin_of(Edge edge) const;
  /// Adds all that the nodes in the set need.
  void add_ancestors(NodeSet& set) const;
  /// Adds all that need a node in the set.
  void add_descendants(NodeSet& set) const;
};

/// Bounds what a small file can make the reader build, as by calling a function many times.
class Allowance {
 public:
  Allowance(const Limits& limits, std::size_t main_nodes);
  /// Throws a `GraphFailure` when none is left.
  void spend(std::size_t parts);
  const Limits& limits;

 private:
  std::size_t left_;
};

/// Reads bodies. What is malformed throws a `GraphFailure`.
class BodyReader {
 public:
  BodyReader(const GraphParts& parts, const Registry& registry, Program& program,
             Allowance& allowance)
      : parts_(parts), registry_(registry), program_(program), allowance_(allowance) {}

  /// Its `results` are the signature's outputs.
  Body read_graph();
  /// `arguments` are the values for the attributes of a function that has some.
  Body read_function(std::string_view function, const Entries& arguments);

 private:
  /// The inputs of each node, as they are written.
  using References = std::vector<Messages>;

  const Callee& callee_of(std::string_view op);
  Index add_node(NodeDef node, Body& body);
  Messages read_node(std::string_view message, const Entries& arguments, Body& body);
  void connect(const References& references, bool is_function, Body& body);
  Edge numbered_output(std::string_view reference, std::string_view user, Body& body) const;
  void add_named_outputs(std::string_view reference, std::string_view user, Body& body,
                         std::vector<Edge>& edges);
  Edge unplaced_output(std::string_view reference, Index producer, Body& body);
  void name_outputs(Body& body);

  const GraphParts& parts_;
  const Registry& registry_;
  Program& program_;
  Allowance& allowance_;
  std::map<std::string_view, Callee> callees_;
};

/// The node and the output that `node` or `node:1` names; no node if the body lacks it.
Edge find_tensor(const Body& body, std::string_view name);

}  // namespace dimly::detail::tensorflow
