// `dimly model --dot`: the graph for Graphviz, with shapes on the edges.
#include <fmt/core.h>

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

class Drawing {
 public:
  explicit Drawing(const GraphInference& inference)
      : inference_(inference), sources_(inference.value_count()) {}

  std::string draw(std::string_view file) {
    for (std::size_t at = 0; at < inference_.value_count(); ++at) add_value(at);
    for (std::size_t at = 0; at < inference_.node_count(); ++at) add_node(at);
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
    sources_[position] = fmt::format("v{}", position);
    add_shape(value.scope, sources_[position], escaped(value.name),
              value.role == ValueView::Role::Input ? ", shape=ellipse" : ", shape=plaintext");
  }

  void add_node(std::size_t position) {
    const NodeView node = inference_.node(position);
    const std::string id = fmt::format("n{}", position);
    add_shape(node.scope, id,
              escaped(node.op) + (node.name.empty() ? "" : "\\n") + escaped(node.name), "");
    for (const std::uint32_t input : node.inputs) {
      if (input != NodeView::absent) add_edge(input, id);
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
    const ValueView value = inference_.value(position);
    edges_ += fmt::format("  {} -> {} [label=\"{}\"{}];\n", sources_[position], target,
                          labels_(value.type),
                          value.status == ValueView::Status::Unresolved ? ", color=red" : "");
  }

  const GraphInference& inference_;
  /// By value: what its edges start from.
  std::vector<std::string> sources_;
  std::map<std::string_view, std::string> scopes_;
  std::string edges_;
  TypeTexts labels_{edge_label};
};

}  // namespace

std::string model_dot(const GraphInference& inference, std::string_view file) {
  return Drawing(inference).draw(file);
}

}  // namespace dimly::cli
