// Turns a `ModelProto` into a `Program`.
#include <fmt/core.h>

#include "interpreter/formats/onnx/attributes.hpp"
#include "interpreter/formats/onnx/parts.hpp"
#include "interpreter/formats/onnx/schema.hpp"
#include "interpreter/graph/builder.hpp"

namespace dimly::detail::onnx {
namespace {

/// Ops and constants are looked up by their bytes only below this size: longer ones hold weights.
constexpr std::size_t kLongestKey = 4096;

std::string op_name(std::string_view domain, std::string_view type, std::string_view overload) {
  std::string name(pack_of(domain));
  name.append(".").append(type);
  if (!overload.empty()) name.append(":").append(overload);
  return name;
}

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
  explicit Reader(ModelFile& file)
      : file_(file), builder_(file.program, file.limits), tensors_(file), types_(file.limits) {}

  void read() {
    const ModelParts model = checked_parts(file_.bytes);
    ir_version_ = model.ir_version;
    use_opsets(model.opsets);
    builder_.open_main();
    read_graph(model.graphs.front());
    for (const std::string_view function : model.functions) read_function(function, model.opsets);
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
    builder_.open_function(op_name(find_bytes(message, kDomain), find_bytes(message, kName),
                                   find_bytes(message, kOverload)),
                           read_defaults(message));
    NodeParts node;
    for_each_bytes(message, kInput, [&](auto name) { builder_.add_input(name, kNoId); });
    for_each_bytes(message, kNode, [&](auto bytes) { read_node(bytes, node); });
    for_each_bytes(message, kOutput, [&](auto name) { builder_.add_output(name); });
    for_each_bytes(message, kValueInfo, [&](auto info) { annotate(info); });
    builder_.close_body();
  }

  Attributes read_defaults(std::string_view function) {
    Program::Op op;
    // Such a subgraph belongs to no node, so it is not read; calling it gives unknown outputs.
    const SubgraphReader skip = [](auto name, auto) { return FunctionName{std::string(name)}; };
    for_each_bytes(function, function_proto::kAttributeDefault, [&](std::string_view attribute) {
      read_attribute(attribute, tensors_, types_, skip, op);
    });
    for (const auto& [name, decode] : op.deferred)
      op.reference.attributes.emplace_back(name, decode());
    return std::move(op.reference.attributes);
  }

  void read_graph(std::string_view message) {
    const GraphParts parts = split_graph(message);
    ModelFile::Site site{builder_.current_body()};
    builder_.expect(parts.nodes.size(), parts.inputs.size() + parts.constants.size());
    // Before IR version 4 every initializer had to be listed as an input too.
    if (ir_version_ < 4) read_constants(parts);
    for (const std::string_view input : parts.inputs) site.inputs.push_back(read_input(input));
    if (ir_version_ >= 4) read_constants(parts);
    NodeParts node;
    for (const std::string_view bytes : parts.nodes) {
      const std::size_t bodies = file_.program.bodies.size();
      read_node(bytes, node);
      if (file_.program.bodies.size() != bodies) site.parents.push_back(bytes.data());
    }
    for (const std::string_view info : parts.value_infos)
      site.value_infos.push_back(annotate(info));
    for (const std::string_view output : parts.outputs) {
      site.outputs.push_back(builder_.add_output(find_bytes(output, value_info_proto::kName)));
      annotate(output);
    }
    builder_.close_body();
    file_.sites[message.data()] = std::move(site);
  }

  ValueId read_input(std::string_view info) {
    const std::string_view name = find_bytes(info, value_info_proto::kName);
    if (ir_version_ < 4 && builder_.find_local(name) != kNoId) return kNoId;
    return builder_.add_input(name, declared_type(info, builder_.current_body() == kMainBody));
  }

  ValueId annotate(std::string_view info) {
    return builder_.annotate(find_bytes(info, value_info_proto::kName), declared_type(info));
  }

  GivenTypeId declared_type(std::string_view info, bool declares = false) {
    const std::string_view type = find_bytes(info, value_info_proto::kType);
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
    builder_.add_constant(tensors_.name(), type);
  }

  void read_node(std::string_view message, NodeParts& node) {
    node.load(message);
    const NodeId id = builder_.begin_node(node.name, node.inputs, node.outputs.size());
    const std::string_view key = op_key(node);
    OpId op = ops_.find(key);
    if (op == kNoId) {
      const std::size_t bodies = file_.program.bodies.size();
      op = builder_.add_op(read_op(node, id));
      // A subgraph means something else wherever it stands.
      if (!key.empty() && file_.program.bodies.size() == bodies) ops_.add(key, op);
    }
    builder_.finish_node(id, op, node.outputs);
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
    Program::Op op{{.name = op_name(node.domain, node.op_type, node.overload),
                    .outputs = node.outputs.size()}};
    if (const auto opset = opsets_.find(pack_of(node.domain)); opset != opsets_.end()) {
      op.reference.version = opset->second;
    }
    const SubgraphReader read_subgraph = [this, id](std::string_view name, std::string_view graph) {
      FunctionName key = builder_.open_subgraph(id, name);
      read_graph(graph);
      return key;
    };
    op.reference.attributes.reserve(node.attributes.size());
    for (const std::string_view attribute : node.attributes) {
      read_attribute(attribute, tensors_, types_, read_subgraph, op);
    }
    return op;
  }

  ModelFile& file_;
  ProgramBuilder builder_;
  TensorReader tensors_;
  TypeReader types_;
  std::int64_t ir_version_ = 0;
  Opsets opsets_;
  NameTable declared_types_;
  Keys constant_types_;
  Keys ops_;
  std::string key_;
  std::array<char, kLongestKey + protozero::max_varint_length> op_key_ = {};
};

}  // namespace

void read_model(ModelFile& file) {
  // The parser's lengths have 32 bits.
  const std::size_t limit = std::min<std::size_t>(file.limits.model_bytes, 0xffffffff);
  if (file.bytes.size() > limit) {
    fail_limit("bytes in a model", "model_bytes", limit);
  }
  try {
    Reader(file).read();
  } catch (const protozero::exception& error) {
    fail_foreign(file.bytes,
                 fmt::format("the model is corrupt: a message inside it cannot be decoded ({})",
                             error.what()));
  }
}

}  // namespace dimly::detail::onnx
