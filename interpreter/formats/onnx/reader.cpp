// Turns a `ModelProto` into a `Program`.
#include <fmt/core.h>

#include "interpreter/formats/onnx/attributes.hpp"
#include "interpreter/formats/onnx/onnx.hpp"
#include "interpreter/formats/onnx/op_names.hpp"
#include "interpreter/graph/builder.hpp"

namespace dimly::detail::onnx {
namespace {

/// Ops and constants are looked up by their bytes only below this size: longer ones hold weights.
constexpr std::size_t kLongestKey = 4096;

/// Ids by the bytes that they were made from.
class Keys {
 public:
  std::uint32_t find(std::string_view key) const {
    return key.size() > kLongestKey ? kNoId : ids_.find(key);
  }
  std::uint32_t add(std::string_view key, std::uint32_t id) {
    return key.size() > kLongestKey ? id : ids_[bytes_.copy(key)] = id;
  }

 private:
  NameTable ids_;
  Arena bytes_;
};

class Reader {
 public:
  Reader(ModelFile& file, const ModelParts& model)
      : file_(file),
        model_(model),
        builder_(file.program, file.limits, file.options.partial),
        tensors_(file),
        types_(file.program, file.limits),
        op_names_(model.functions),
        opset_check_(file.program) {}

  Sites read() {
    use_opsets(model_.opsets);
    builder_.open_main();
    read_graph(model_.graph);
    for (const std::string_view function : model_.functions) read_function(function, model_.opsets);
    file_.program.annotations_assume = std::ranges::any_of(model_.metadata, [](auto entry) {
      return find_bytes(entry, entry_proto::kKey) == kAssumptionsKey;
    });
    return std::move(sites_);
  }

 private:
  void use_opsets(const Opsets& opsets) {
    if (opsets == opsets_) return;
    opsets_ = opsets;
    ops_ = {};
  }

  void read_function(std::string_view message, Opsets opsets) {
    using namespace function_proto;
    for_each_bytes(message, kOpsetImport, [&](auto opset) { add_opset(opset, opsets); });
    use_opsets(opsets);
    builder_.open_function(op_names_.of(callee_of_function(message)), read_defaults(message));
    NodeParts node;
    for_each_bytes(message, kInput, [&](auto name) { builder_.add_input(name, kNoId); });
    for_each_bytes(message, kNode, [&](auto bytes) { read_node(bytes, node); });
    for_each_bytes(message, kOutput, [&](auto name) { builder_.add_output(name); });
    for_each_bytes(message, kValueInfo, [&](auto info) { annotate(info); });
    builder_.close_body();
  }

  Attributes read_defaults(std::string_view function) {
    using namespace attribute_proto;
    Program::Op op;
    graph_defaults_.clear();
    for_each_bytes(function, function_proto::kAttributeDefault, [&](std::string_view attribute) {
      if (find_all(attribute, kGraph).empty() && find_all(attribute, kGraphs).empty()) {
        read_attribute(attribute, tensors_, types_, {}, file_.program.strings, op);
      } else {
        graph_defaults_[find_bytes(attribute, kName)] = attribute;
      }
    });
    // Nodes that are alike differ in what they forward to.
    if (!graph_defaults_.empty()) ops_ = {};
    for (const auto& [name, decode] : op.deferred)
      op.reference.attributes.emplace_back(name, decode());
    return std::move(op.reference.attributes);
  }

  /// A default that is a graph sees the values around the node that takes it, so each such node
  /// gets a copy, which a caller's own attribute overrides.
  void read_graph_defaults(const SubgraphReader& read_subgraph, Program::Op& op) {
    for (const auto& [name, source] : op.forwarded) {
      // It is out of the map while it is read, as it might refer to itself.
      auto entry = graph_defaults_.extract(source);
      if (!entry) continue;
      // A node takes at least this many bytes.
      constexpr std::size_t kBytesPerStep = 8;
      copied_bytes_ += entry.mapped().size();
      if (copied_bytes_ / kBytesPerStep > file_.limits.graph_steps) {
        fail_limit("steps for one graph", "graph_steps", file_.limits.graph_steps);
      }
      Program::Op copy;
      read_attribute(entry.mapped(), tensors_, types_, read_subgraph, file_.program.strings, copy);
      for (auto& value : copy.reference.attributes)
        op.reference.attributes.emplace_back(name, std::move(value.second));
      graph_defaults_.insert(std::move(entry));
    }
  }

  void read_graph(const Messages& graph) {
    const GraphParts parts = split_graph(graph);
    Site site{builder_.current_body()};
    site.undeclared_start = static_cast<std::size_t>(parts.body_end - graph.front().data());
    builder_.expect(parts.nodes.size(), parts.inputs.size() + parts.constants.size());
    // Before IR version 4 every initializer had to be listed as an input too.
    if (model_.ir_version < 4) read_constants(parts);
    for (const std::string_view input : parts.inputs) site.inputs.push_back(read_input(input));
    if (model_.ir_version >= 4) read_constants(parts);
    NodeParts node;
    for (const std::string_view bytes : parts.nodes) {
      if (read_node(bytes, node)) site.parents.push_back(bytes.data());
    }
    for (const std::string_view info : parts.value_infos)
      site.value_infos.push_back(annotate(info));
    for (const std::string_view output : parts.outputs) {
      builder_.add_output(find_bytes(output, value_info_proto::kName));
      annotate(output);
    }
    builder_.close_body();
    sites_[graph.front().data()] = std::move(site);
  }

  ValueId read_input(std::string_view info) {
    const std::string_view name = find_bytes(info, value_info_proto::kName);
    if (model_.ir_version < 4 && builder_.find_local(name) != kNoId) return kNoId;
    return builder_.add_input(name, declared_type(info, builder_.current_body() == kMainBody));
  }

  ValueId annotate(std::string_view info) {
    return builder_.annotate(find_bytes(info, value_info_proto::kName), declared_type(info));
  }

  GivenTypeId declared_type(std::string_view info, bool declares = false) {
    const std::string_view type =
        find_message(info, value_info_proto::kType, file_.program.strings);
    if (type.empty()) return kNoId;
    GivenTypeId& id = declared_types_[type];
    if (id == kNoId) id = builder_.add_type(types_.read(type, declares));
    return id;
  }

  void read_constants(const GraphParts& parts) {
    for (const std::string_view constant : parts.constants) {
      tensors_.load(constant);
      add_loaded_constant();
    }
    for (const std::string_view constant : parts.sparse_constants) {
      tensors_.load_sparse(constant);
      add_loaded_constant();
    }
  }

  void add_loaded_constant() {
    key_.clear();
    tensors_.append_key(key_);
    GivenTypeId type = constant_types_.find(key_);
    if (type == kNoId) type = constant_types_.add(key_, builder_.add_type(tensors_.type()));
    const ValueId value = builder_.add_constant(tensors_.name(), type);
    if (tensors_.has_unread()) note_unread(value);
  }

  void note_unread(ValueId value) {
    std::string cause = tensors_.take_unread();
    if (value != kNoId) file_.program.unread[value] = std::move(cause);
  }

  /// Gives whether the node has a subgraph.
  bool read_node(std::string_view message, NodeParts& node) {
    node.load(message);
    const NodeId id = builder_.begin_node(node.name, node.inputs, node.outputs.size());
    const std::string_view key = op_key(node);
    OpId op = ops_.find(key);
    bool has_subgraph = false;
    if (op == kNoId) {
      const std::size_t bodies = file_.program.bodies.size();
      op = builder_.add_op(read_op(node, id));
      has_subgraph = file_.program.bodies.size() != bodies;
      // A subgraph means something else wherever it stands.
      if (!key.empty() && !has_subgraph) ops_.add(key, op);
    }
    builder_.finish_node(id, op, node.outputs);
    if (tensors_.has_unread()) {
      note_unread(node.outputs.empty() ? kNoId
                                       : file_.program.outputs_of(file_.program.nodes[id])[0]);
    }
    return has_subgraph;
  }

  /// All that the node's op depends on, until the next call; empty if that is too long.
  std::string_view op_key(const NodeParts& node) {
    char* end = write_varint(op_key_.data(), node.outputs.size());
    const auto add = [&](std::string_view part) {
      if (static_cast<std::size_t>(end - op_key_.data()) + part.size() > kLongestKey) return false;
      end = write_sized(end, part);
      return true;
    };
    const bool fits = add(node.op_type) && add(node.domain) && add(node.overload) &&
                      std::ranges::all_of(node.attributes, add);
    return {op_key_.data(), fits ? end : op_key_.data()};
  }

  Program::Op read_op(const NodeParts& node, NodeId id) {
    Program::Op op{{.name = op_names_.of({node.domain, node.op_type, node.overload}),
                    .version = opset_check_.version_of(node.domain, opsets_),
                    .outputs = node.outputs.size()}};
    // The standard ops have no state, and draw no sizes at random.
    op.is_repeatable = pack_of(node.domain) == "onnx";
    const SubgraphReader read_subgraph = [this, id](std::string_view name, const Messages& graph) {
      FunctionName key = builder_.open_subgraph(id, name);
      read_graph(graph);
      return key;
    };
    op.reference.attributes.reserve(node.attributes.size());
    for (const std::string_view attribute : node.attributes) {
      read_attribute(attribute, tensors_, types_, read_subgraph, file_.program.strings, op);
    }
    read_graph_defaults(read_subgraph, op);
    return op;
  }

  ModelFile& file_;
  const ModelParts& model_;
  ProgramBuilder builder_;
  TensorReader tensors_;
  TypeReader types_;
  OpNames op_names_;
  OpsetCheck opset_check_;
  Sites sites_;
  /// Of the function being read, by name.
  std::map<std::string_view, std::string_view> graph_defaults_;
  std::size_t copied_bytes_ = 0;
  Opsets opsets_;
  NameTable declared_types_;
  Keys constant_types_;
  Keys ops_;
  std::string key_;
  std::array<char, kLongestKey + protozero::max_varint_length> op_key_ = {};
};

}  // namespace

Sites read_model(ModelFile& file) {
  try {
    return Reader(file, checked_parts(file.source.bytes())).read();
  } catch (const protozero::exception& error) {
    fail_graph(Error::Kind::Malformed,
               fmt::format("the model is corrupt: a message inside it cannot be decoded ({})",
                           error.what()));
  }
}

}  // namespace dimly::detail::onnx
