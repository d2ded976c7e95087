#include "interpreter/formats/tensorflow/interface.hpp"

#include <set>

#include "interpreter/formats/tensorflow/values.hpp"

namespace dimly::detail::tensorflow {
namespace {

class InterfaceFinder {
 public:
  InterfaceFinder(const GraphParts& parts, const Limits& limits, Body& graph)
      : parts_(parts), limits_(limits), graph_(graph) {}

  Interface find() {
    result_.needed.resize(graph_.nodes.size());
    parts_.has_signature ? follow_signature() : follow_edges();
    graph_.add_ancestors(result_.needed);
    for (Index node = 0; node < graph_.nodes.size(); ++node) {
      if (result_.needed[node] && is_fed_unnamed(node)) feed({node}, {}, {});
    }
    feed_remaining_outputs();
    set_rest_aside();
    return std::move(result_);
  }

 private:
  Role role(Index node) const { return graph_.nodes[node].role; }

  template <typename Test>
  NodeSet with_descendants(const Test& test) const {
    NodeSet set(graph_.nodes.size());
    for (Index node = 0; node < set.size(); ++node) set[node] = test(node);
    graph_.add_descendants(set);
    return set;
  }

  /// A signature feeds only what it names, so other placeholders keep their defaults.
  bool is_fed_unnamed(Index node) const {
    return role(node) == Role::Placeholder ||
           (role(node) == Role::Defaulted && !parts_.has_signature);
  }

  bool is_checkpoint(Index node) const {
    return role(node) == Role::Checkpoint || node == checkpoint_path_;
  }

  Type placeholder_type(const NodeDef& node) const {
    // Earlier graphs could not tell a scalar from an unknown rank.
    constexpr std::int64_t kFirstWithScalars = 22;
    const std::string_view shape =
        find_bytes(value_of(node.attributes, "shape"), attr_value::kShape);
    Type type = shape.data() != nullptr ? read_shape(shape, limits_) : Type();
    if (type.dims.empty() && node.op == "Placeholder" && parts_.version < kFirstWithScalars) {
      type.has_rank = false;
    }
    type.dtype = dtype_of(find_integer(value_of(node.attributes, "dtype"), attr_value::kType));
    return type;
  }

  void feed(Edge tensor, std::string_view key, Type type) {
    if (!fed_.insert(tensor).second) return;
    NodeDef& node = graph_.nodes[tensor.node];
    Interface::Port input{tensor, key, std::move(type)};
    if (node.role == Role::Placeholder || node.role == Role::Defaulted) {
      input.type = placeholder_type(node);
    }
    if (node.role == Role::Defaulted && role(node.inputs[0].node) == Role::Constant) {
      input.fallback = node.inputs[0].node;
    }
    node.role = Role::Argument;
    node.inputs.clear();
    node.controls.clear();
    result_.inputs.push_back(std::move(input));
  }

  /// A signature may feed some outputs of any node. The node is then not run at all.
  void feed_remaining_outputs() {
    const auto feed_if_cut = [&](Edge tensor) {
      if (role(tensor.node) == Role::Argument) feed(tensor, {}, {});
    };
    for (Index node = 0; node < graph_.nodes.size(); ++node) {
      if (result_.needed[node]) std::ranges::for_each(graph_.nodes[node].inputs, feed_if_cut);
    }
    std::ranges::for_each(graph_.results, feed_if_cut);
  }

  void follow_signature() {
    for (const Endpoint& input : parts_.inputs) {
      feed(find_tensor(graph_, input.tensor), input.key, input.type);
    }
    for (std::size_t at = 0; at < parts_.outputs.size(); ++at) {
      result_.outputs.push_back({graph_.results[at], parts_.outputs[at].key});
      result_.needed[graph_.results[at].node] = true;
    }
  }

  /// Without a signature, the model ends in the nodes that nothing uses.
  void follow_edges() {
    NodeSet is_used = with_descendants([&](Index node) { return is_checkpoint(node); });
    const NodeSet is_chore = is_used;
    for (Index node = 0; node < graph_.nodes.size(); ++node) {
      for (const Edge input : graph_.nodes[node].inputs) is_used[input.node] = true;
      for (const Index control : graph_.nodes[node].controls) is_used[control] = true;
    }
    const NodeSet sees_input = with_descendants([&](Index node) { return is_input(node); });
    for (Index node = 0; node < graph_.nodes.size(); ++node) {
      if (!is_chore[node] && sees_input[node]) result_.needed[node] = true;
      if (!is_used[node] && is_result(node)) add_outputs(node);
    }
  }

  /// Freezing leaves placeholders behind that nothing reads.
  bool is_input(Index node) const {
    return role(node) == Role::Placeholder &&
           !graph_.nodes[node].name.starts_with("unused_control_flow_input");
  }

  /// A branch starts with an `Identity` of a `Switch`, whether it uses that or not.
  bool is_result(Index node) const {
    const Role origin = role(graph_.origin_of({node}).node);
    return role(node) != Role::Constant && role(node) != Role::Placeholder &&
           role(node) != Role::Upkeep && origin != Role::Switch && origin != Role::IndexSwitch;
  }

  void add_outputs(Index node) {
    const std::uint32_t count = role(node) == Role::Merge ? 1 : graph_.nodes[node].output_count;
    for (std::uint32_t output = 0; output < count; ++output) {
      if (graph_.name_of({node, output}).empty()) continue;
      result_.outputs.push_back({{node, output}});
      result_.needed[node] = true;
    }
  }

  void set_rest_aside() {
    result_.aside = with_descendants([&](Index node) {
      const NodeDef& own = graph_.nodes[node];
      return is_checkpoint(node) || !own.callee->signature || own.role == Role::Argument ||
             own.role == Role::Placeholder || own.role == Role::Switch ||
             own.role == Role::IndexSwitch || own.role == Role::Enter;
    });
    for (Index node = 0; node < graph_.nodes.size(); ++node) {
      result_.aside[node] =
          !result_.aside[node] && !result_.needed[node] && graph_.nodes[node].output_count != 0;
    }
  }

  const GraphParts& parts_;
  const Limits& limits_;
  Body& graph_;
  const Index checkpoint_path_ = find_tensor(graph_, parts_.checkpoint_path).node;
  Interface result_;
  std::set<Edge> fed_;
};

}  // namespace

Interface find_interface(const GraphParts& parts, const Limits& limits, Body& graph) {
  return InterfaceFinder(parts, limits, graph).find();
}

}  // namespace dimly::detail::tensorflow
