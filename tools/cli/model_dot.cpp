// `dimly model --dot`: the graph for Graphviz, with shapes on the edges.
#include <fmt/core.h>

#include "interpreter/cost/parameters.hpp"
#include "interpreter/support/text.hpp"
#include "model_report.hpp"

namespace dimly::cli {
namespace {

/// For the inside of a quoted label, where Graphviz also reads HTML entities.
std::string escaped(std::string_view text) {
  // Graphviz refuses strings of 16 KB.
  constexpr std::size_t kLongestLabel = 1000;
  std::string label;
  for (const char c : printable(text.substr(0, kLongestLabel))) {
    if (c == '"' || c == '\\') label += '\\';
    label += c;
    if (c == '&') label += "amp;";
  }
  return text.size() > kLongestLabel ? label + "..." : label;
}

std::string edge_label(const Type& type) { return escaped(shape_text(type)); }

/// Tells the nodes that handle data from those that only give constants or compute with shapes.
class Clutter {
 public:
  explicit Clutter(const detail::Findings& findings)
      : findings_(findings), program_(*findings.program), is_constant_(program_.own_values) {
    for (detail::ValueId id = 0; id < is_constant_.size(); ++id) {
      is_constant_[id] = detail::parameter_type(findings, id) != nullptr;
    }
    std::set<detail::NodeId> owners;
    for (const detail::Program::Body& body : program_.bodies) owners.insert(body.owner);
    for (const detail::Program::Body& body : program_.bodies) {
      for (const detail::NodeId node : body.nodes) {
        if (node < program_.own_nodes && !owners.contains(node)) judge(node);
      }
    }
    for (const detail::ValueId output : program_.main().outputs) keep_sources_of(output);
  }

  bool has_node(detail::NodeId node) const { return nodes_.contains(node); }
  bool has_value(detail::ValueId id) const {
    const detail::NodeId producer = program_.values[id].producer;
    return producer == detail::kNoId ? is_constant_[id] : has_node(producer);
  }

 private:
  /// What is not resolved is what the reader of a drawing looks for.
  void judge(detail::NodeId id) {
    const detail::Program::Node& node = program_.nodes[id];
    const auto all = [](std::span<const detail::ValueId> values, auto test) {
      return std::ranges::all_of(
          values, [&](detail::ValueId one) { return one == detail::kNoId || test(one); });
    };
    const auto outputs = program_.outputs_of(node);
    if (!all(outputs, [&](auto one) {
          return findings_.entry_of(one).status != ValueView::Status::Unresolved;
        }))
      return;
    const auto is_constant = [&](detail::ValueId one) -> bool { return is_constant_[one]; };
    const bool gives_constants =
        node.input_count != 0
            ? all(program_.inputs_of(node), is_constant)
            : tensor_held_by(program_, node) != nullptr || all(outputs, is_constant);
    for (const detail::ValueId output : outputs) {
      if (output != detail::kNoId) is_constant_[output] = gives_constants;
    }
    const auto is_known = [&](detail::ValueId one) {
      return findings_.entry_of(one).elements == detail::Findings::Entry::Knowledge::All;
    };
    if (gives_constants || all(outputs, is_known)) nodes_.insert(id);
  }

  /// An output needs the way that leads to it, though that be all arithmetic on shapes.
  void keep_sources_of(detail::ValueId output) {
    for (std::vector<detail::ValueId> waiting = {output}; !waiting.empty();) {
      const detail::NodeId producer = program_.values[waiting.back()].producer;
      is_constant_[waiting.back()] = false;
      waiting.pop_back();
      if (nodes_.erase(producer) == 0) continue;
      for (const detail::ValueId input : program_.inputs_of(program_.nodes[producer])) {
        if (input != detail::kNoId && !is_constant_[input]) waiting.push_back(input);
      }
    }
  }

  const detail::Findings& findings_;
  const detail::Program& program_;
  std::vector<bool> is_constant_;
  std::set<detail::NodeId> nodes_;
};

class Drawing {
 public:
  Drawing(const GraphInference& inference, bool all)
      : inference_(inference), sources_(inference.value_count()) {
    if (!all) clutter_.emplace(detail::GraphAccess::findings(inference));
  }

  std::string draw(std::string_view file) {
    for (std::size_t at = 0; at < inference_.value_count(); ++at) add_value(at);
    for (std::size_t at = 0; at < inference_.node_count(); ++at) add_node(at);
    for (const auto& [input, node] : uses_) add_edge(input, node);
    std::size_t count = 0;
    for (const std::uint32_t output : inference_.outputs()) {
      const std::string id = fmt::format("o{}", count++);
      add_shape({}, id, escaped(inference_.value(output).name), ", shape=ellipse");
      add_edge(output, id);
    }
    std::string text = fmt::format("digraph \"{}\" {{\n  node [shape=box];\n", escaped(file));
    for (const auto& [scope, shapes] : scopes_) {
      text += scope.empty() ? shapes
                            : fmt::format("  subgraph cluster{} {{\n  label=\"{}\";\n{}  }}\n",
                                          count++, escaped(scope), shapes);
    }
    return text + edges_ + "}\n";
  }

 private:
  void add_value(std::size_t position) {
    const ValueView value = inference_.value(position);
    if (value.role == ValueView::Role::Computed) return;
    if (clutter_ && clutter_->has_value(static_cast<detail::ValueId>(position))) return;
    sources_[position] = fmt::format("v{}", position);
    add_shape(value.scope, sources_[position], escaped(value.name),
              value.role == ValueView::Role::Input ? ", shape=ellipse" : ", shape=plaintext");
  }

  void add_node(std::size_t position) {
    if (clutter_ && clutter_->has_node(static_cast<detail::NodeId>(position))) return;
    const NodeView node = inference_.node(position);
    const std::string id = fmt::format("n{}", position);
    add_shape(node.scope, id,
              escaped(node.op) + (node.name.empty() ? "" : "\\n") + escaped(node.name), "");
    for (const std::uint32_t input : node.inputs) {
      if (input != NodeView::absent) uses_.emplace_back(input, id);
    }
    for (const std::uint32_t output : node.outputs) {
      if (output != NodeView::absent) sources_[output] = id;
    }
  }

  void add_shape(std::string_view scope, std::string_view id, std::string_view label,
                 std::string_view style) {
    scopes_[scope] += fmt::format("  {} [label=\"{}\"{}];\n", id, label, style);
  }

  void add_edge(std::uint32_t position, std::string_view target) {
    if (sources_[position].empty()) return;
    const ValueView value = inference_.value(position);
    edges_ += fmt::format("  {} -> {} [label=\"{}\"{}];\n", sources_[position], target,
                          labels_(value.type),
                          value.status == ValueView::Status::Unresolved ? ", color=red" : "");
  }

  const GraphInference& inference_;
  std::optional<Clutter> clutter_;
  /// Edges wait for all nodes, since a file may use a value before it defines it.
  std::vector<std::pair<std::uint32_t, std::string>> uses_;
  /// By value: what its edges start from, if it is drawn.
  std::vector<std::string> sources_;
  std::map<std::string_view, std::string> scopes_;
  std::string edges_;
  TypeTexts labels_{edge_label};
};

}  // namespace

std::string model_dot(const GraphInference& inference, std::string_view file, bool all) {
  return Drawing(inference, all).draw(file);
}

}  // namespace dimly::cli
