// A graph with its subgraphs and functions, flat and with every name resolved.
#pragma once

#include <deque>
#include <dimly/expression.hpp>
#include <dimly/graph.hpp>

#include "interpreter/graph/name_table.hpp"
#include "interpreter/support/arena.hpp"

namespace dimly::detail {

using ValueId = std::uint32_t;
using NodeId = std::uint32_t;
using BodyId = std::uint32_t;
using OpId = std::uint32_t;
/// A position in `Program::types`.
using GivenTypeId = std::uint32_t;

inline constexpr BodyId kMainBody = 0;
static_assert(kNoId == NodeView::absent);

/// Ends the reading or the inference of a whole graph. It never leaves the library.
struct GraphFailure {
  Error error;
};

[[noreturn]] void fail_graph(Error::Kind kind, std::string message);

/// Fails with a message such as "more than 256 dimensions (limit: rank)".
[[noreturn]] void fail_limit(std::string_view what, std::string_view limit, std::size_t value);

/// How a node's inputs and outputs make up those of its rule, where that is not one for one.
struct Grouping {
  /// One value, or a list of so many. An argument goes to the rule's input of its name, if any.
  struct Group {
    std::string name;
    std::optional<std::size_t> length = {};
  };

  std::vector<Group> arguments;
  std::vector<Group> results;
  /// Ops that the inputs pass through first. Each takes all of them, and gives as many.
  std::vector<OpReference> conversions;
};

struct Program {
  struct Value {
    std::string_view name;
    BodyId body = kNoId;
    NodeId producer = kNoId;
    /// An input's declared type, or the annotation of a computed value.
    GivenTypeId declared = kNoId;
    /// A constant, or an input's default.
    GivenTypeId constant = kNoId;
    bool is_input = false;
    /// In its framework it is a plain number, for which a scalar only stands in.
    bool is_number = false;
  };

  struct Node {
    std::string_view name;
    BodyId body = kNoId;
    OpId op = kNoId;
    /// Its inputs and then its outputs start here in `edges`.
    std::uint32_t first_edge = 0;
    std::uint32_t input_count = 0;
    std::uint32_t output_count = 0;
  };

  /// A graph, a subgraph or a function.
  struct Body {
    /// Empty for the main graph, and for a region: a subgraph that has the scope of its owner.
    std::string_view name = {};
    /// The node that holds a subgraph.
    NodeId owner = kNoId;
    std::vector<ValueId> inputs = {};
    std::vector<ValueId> constants = {};
    /// In an order in which they can run, which need not be that of their ids.
    std::vector<NodeId> nodes = {};
    std::vector<ValueId> outputs = {};
    Attributes defaults = {};
  };

  /// An op with its attributes. Nodes that are alike share one.
  struct Op {
    OpReference reference;
    /// Attributes, each with the function's attribute that it takes. If `reference` has one of them
    /// too, that is its default.
    std::vector<std::pair<std::string, std::string>> forwarded = {};
    /// Long lists, which are worth decoding only for a rule that reads them.
    std::vector<std::pair<std::string, std::function<Attribute()>>> deferred = {};
    /// A node's last inputs are the values of these.
    std::vector<ComputedAttribute> computed = {};
    std::optional<Grouping> grouping = {};
    /// Two of its nodes that read the same values give the same shapes, even where data decides
    /// them.
    bool is_repeatable = false;
  };

  std::span<const ValueId> inputs_of(const Node& node) const {
    return {edges.data() + node.first_edge, node.input_count};
  }
  std::span<const ValueId> outputs_of(const Node& node) const {
    return {edges.data() + node.first_edge + node.input_count, node.output_count};
  }
  const Body& main() const { return bodies[kMainBody]; }

  /// The node's own name, or else that of its first output.
  std::string_view label(NodeId node) const;
  /// The value's name without the `implied_suffix`.
  std::string_view short_name(ValueId value) const;
  /// Whether a name is the value's key or its short name.
  bool is_also_called(ValueId value, std::string_view name) const;
  /// The nodes and attributes that lead to a subgraph, as in `loop/body`.
  std::string scope(BodyId body) const;
  /// A node's label, after its scope.
  std::string path(NodeId node) const {
    const std::string outer = scope(nodes[node].body);
    return outer + (outer.empty() ? "" : "/") + std::string(label(node));
  }

  std::vector<Value> values;
  std::vector<Node> nodes;
  std::vector<ValueId> edges;
  std::deque<Body> bodies;
  std::deque<Op> ops;
  std::deque<Type> types;
  /// The main graph and its subgraphs come first, with this many values and nodes; then functions.
  std::size_t own_values = 0;
  std::size_t own_nodes = 0;
  /// The own values from here on serve no output. One that is not resolved counts as unreached.
  ValueId first_aside = kNoId;
  /// What a signature calls the inputs and outputs. The options may use these names too.
  std::map<ValueId, std::string_view> keys;
  /// An ending that a name may be given without, and that a symbol made from it does not have.
  std::string_view implied_suffix;
  /// Functions by their op's name, and subgraphs by their `FunctionName`.
  NameTable callables;
  /// The sizes that the source writes as text, each with its meaning; those of the inputs first.
  std::vector<std::pair<std::string_view, Dim>> spellings;
  /// What the declared sizes of the inputs meet in every run.
  std::vector<Expression> preconditions;
  /// The symbols have names such as `s77`, so a report should say what each measures.
  bool has_numbered_symbols = false;
  /// What the reader found doubtful.
  std::vector<Problem> warnings;
  /// The small constants whose elements are in a file that could not be read, each with the cause.
  std::map<ValueId, std::string> unread;
  /// The annotations come from an inference that made assumptions.
  bool annotations_assume = false;
  /// Owns the names that do not point into the graph's source.
  Arena strings;
};

}  // namespace dimly::detail
