#pragma once

#include <chrono>
#include <dimly/registry.hpp>
#include <functional>

namespace dimly {

namespace detail {
struct Findings;
struct GraphAccess;
}  // namespace detail

struct NamedType {
  std::string name;
  Type type = {};
};

/// An attribute that a value of the graph gives: a scalar for a number, and a vector or a list of
/// scalars for a list of them. What is not known of the value's contents is unknown to the rule.
struct ComputedAttribute {
  std::string name;
  std::string value;
  /// With this, the value is one item of a list that the node's op has otherwise, as in `[?,-1]`.
  std::optional<std::size_t> item = {};
};

/// A graph, subgraph or function as a host describes it. Each value is defined once, and the
/// nodes may come in any order.
struct Graph {
  /// One use of an op, or a call of one of the graph's `functions`.
  struct Node {
    /// Its number of `outputs` is taken from the node.
    OpReference op;
    /// Values by name. An empty name leaves an optional one out.
    std::vector<std::string> inputs = {};
    std::vector<std::string> outputs = {};
    /// Only for messages.
    std::string name = {};
    /// Each is the value of the attribute that has its `name`, and sees the values around the node.
    std::vector<Graph> subgraphs = {};
    /// Inside a function: attributes of this node, each with the function's attribute that it
    /// takes.
    std::vector<std::pair<std::string, std::string>> forwarded = {};
    std::vector<ComputedAttribute> computed = {};
  };

  /// For a subgraph, the attribute that holds it; for a function, the op name that calls it.
  std::string name = {};
  /// Subgraphs and functions get their inputs' types from the node that runs them.
  std::vector<NamedType> inputs = {};
  std::vector<NamedType> constants = {};
  std::vector<Node> nodes = {};
  std::vector<std::string> outputs = {};
  /// What the host believes of computed values. This is checked, and relied on only for the outputs
  /// of an op with no rule. A name given here for a data-dependent size replaces the invented one.
  std::vector<NamedType> annotations = {};
  /// Of the main graph only. They come before the registry's ops of the same names.
  std::vector<Graph> functions = {};
  /// Of a function only: values for the attributes that a call leaves out.
  Attributes defaults = {};
};

using Node = Graph::Node;

struct GraphOptions {
  /// Types that replace the declared ones. One without an element type keeps the declared one.
  std::vector<NamedType> inputs = {};
  /// Values for the inputs' sizes, by name. A size that is written as an expression, such as
  /// `past + 1`, may be given whole, and is then no longer taken for that expression.
  Sizes sizes = {};
  /// Takes an input that has a default value to be that constant, though a caller may override it.
  bool use_defaults = false;
  /// Measures each node's `time`.
  bool profile = false;
  /// If false, only what holds without any assumption is inferred.
  bool assume = true;
  /// Assumes that an input which is declared with just the shape of its default keeps that default.
  bool assume_defaults = false;
  /// Uses an annotation wherever inference cannot tell, and infers on from it.
  bool trust_annotations = false;
  /// Names that the inputs use for sizes that need not be equal. Each use gets a name of its own.
  std::vector<std::string> distinct = {};
  /// Called between nodes, on the inferring thread. Once it gives true, inference ends with a
  /// `Limit` error.
  std::function<bool()> should_stop = {};
};

/// Something wrong with a graph, after which inference went on.
struct DIMLY_API Problem {
  enum class Kind : std::uint8_t {
    Failed,            ///< A node was rejected, or its rule could not run; `error.kind` tells.
    BrokenConstraint,  ///< The options' sizes break a constraint; it names the nearest that fit.
    NoRule,            ///< Reported once for each op, at its first node.
    DeadBranch,        ///< A node was rejected in a subgraph that need not run.
    UnknownAttribute,  ///< The op's rule lacks it, and ran without it.
    StaleAnnotation,
    MissingOpset,           ///< The model names no version for some ops, so the newest rules ran.
    NewerOpset,             ///< It names a version that is newer than the shipped rules.
    IncompleteConstraints,  ///< A node's condition on the sizes was too large to keep.
    OnlyEmpty,              ///< A node runs only if one of the inputs' sizes is 0.
  };

  Kind kind = Kind::Failed;
  Error error = {};
  /// The node that it is about, if any: its name, its op with the attributes, and its inputs.
  std::string node = {};
  std::string op = {};
  std::vector<NamedType> inputs = {};
  /// For `NoRule`, a rule file to fill in.
  std::string stub = {};
  /// For `StaleAnnotation`: its rank, its element type or a number in it is wrong at all sizes.
  bool never_holds = false;

  /// The other kinds are warnings.
  bool is_error() const { return kind == Kind::Failed || kind == Kind::BrokenConstraint; }
  /// All of the above in a few lines, safe to print on a terminal.
  std::string to_string() const;
};

/// One value of an inferred graph. Its views live as long as the `GraphInference`.
struct ValueView {
  enum class Role : std::uint8_t { Input, Constant, Computed };
  enum class Status : std::uint8_t {
    Resolved,       ///< The element type is known, and every size follows from the inputs' sizes.
    DataDependent,  ///< The same, except for sizes that only the data can tell.
    Unresolved,
    Unreached,  ///< In a subgraph that never runs.
  };

  std::string_view name;
  /// Empty in the main graph; else the nodes and attributes that lead here, as in `loop/body`.
  std::string_view scope;
  /// Never null. Values of one type often share the pointer.
  const Type* type = nullptr;
  Role role = Role::Computed;
  Status status = Status::Unresolved;
  /// What the model's signature calls this input or output, if it has one.
  std::string_view key = {};
};

/// One node of an inferred graph. Its views live as long as the `GraphInference`.
struct NodeView {
  /// Stands for an input or output that is left out.
  static constexpr std::uint32_t absent = 0xffffffff;

  /// May be empty.
  std::string_view name;
  std::string_view scope;
  /// With its pack, such as "onnx.MatMul".
  std::string_view op;
  /// Positions for `GraphInference::value`.
  std::span<const std::uint32_t> inputs;
  std::span<const std::uint32_t> outputs;
  /// Includes the subgraphs and functions that it ran.
  std::chrono::nanoseconds time = {};
};

/// What is known of every value of a graph and its subgraphs. It is immutable and cheap to copy.
class DIMLY_API GraphInference {
 public:
  /// No problem is an error.
  bool ok() const;
  const std::vector<Problem>& problems() const;
  /// What the inputs' symbols must satisfy for the graph to run, such as `seq <= 512`.
  const std::vector<std::string>& constraints() const;
  /// What the types rely on without proof.
  const std::vector<std::string>& assumptions() const;

  /// The type of a value, or null if there is none of that name. The main graph's names come first.
  const Type* find(std::string_view name) const;
  /// A few lines on how a value got its shape, or on which node lost it and why.
  Result<std::string> explain(std::string_view name) const;

  /// Values and nodes in the order of their definition. A position past the end throws
  /// `std::out_of_range`.
  std::size_t value_count() const;
  ValueView value(std::size_t position) const;
  std::size_t node_count() const;
  NodeView node(std::size_t position) const;
  /// The main graph's, as positions for `value`.
  std::span<const std::uint32_t> inputs() const;
  std::span<const std::uint32_t> outputs() const;

 private:
  friend struct detail::GraphAccess;
  explicit GraphInference(std::shared_ptr<const detail::Findings> findings)
      : findings_(std::move(findings)) {}
  std::shared_ptr<const detail::Findings> findings_;
};

/// Infers every value. An error means that there is no result at all: the graph is malformed, the
/// options do not fit it, or it passes a limit. What goes wrong at a node is among the
/// `problems()`.
DIMLY_API Result<GraphInference> infer_graph(const Registry& registry, const Graph& graph,
                                             const GraphOptions& options = {});

}  // namespace dimly
