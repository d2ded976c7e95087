// Recognises GraphDefs, MetaGraphs and SavedModels, and loads all of them but their weights.
#include <fmt/core.h>

#include "interpreter/formats/tensorflow/parts.hpp"

namespace dimly::detail {
namespace tensorflow {
namespace {

/// Where a file keeps its weights, and the rest that inference has no use for.
struct Structure {
  enum class Part : std::uint8_t {
    SavedModel,
    MetaGraph,
    Graph,
    Library,
    Function,
    Node,
    NamedAttribute,
    Attribute,
    Tensor,
    Plain,
    Bulk
  };
  using enum Part;
  static constexpr MessageEdge<Part> kEdges[] = {
      {SavedModel, saved_model::kMetaGraphs, MetaGraph},
      {MetaGraph, meta_graph::kGraph, Graph},
      {MetaGraph, meta_graph::kCollections, Bulk},
      {MetaGraph, meta_graph::kObjects, Bulk},
      {Graph, graph_def::kNodes, Node},
      {Graph, graph_def::kLibrary, Library},
      {Graph, graph_def::kDebugInfo, Bulk},
      {Library, graph_def::kFunctions, Function},
      {Function, function_def::kNodes, Node},
      {Node, node_def::kAttributes, NamedAttribute},
      {NamedAttribute, map_entry::kValue, Attribute},
      {Attribute, attr_value::kTensor, Tensor},
      {Tensor, tensor_proto::kContent, Bulk},
      {Tensor, tensor_proto::kStrings, Bulk},
      {Tensor, bytes_field(tensor_proto::kFloats), Bulk},
      {Tensor, bytes_field(tensor_proto::kDoubles), Bulk},
      {Tensor, bytes_field(tensor_proto::kInts), Bulk},
      {Tensor, bytes_field(tensor_proto::kComplexFloats), Bulk},
      {Tensor, bytes_field(tensor_proto::kInt64s), Bulk},
      {Tensor, bytes_field(tensor_proto::kBools), Bulk},
      {Tensor, bytes_field(tensor_proto::kComplexDoubles), Bulk},
      {Tensor, bytes_field(tensor_proto::kHalves), Bulk},
      {Tensor, bytes_field(tensor_proto::kUInt32s), Bulk},
      {Tensor, bytes_field(tensor_proto::kUInt64s), Bulk},
      {Tensor, bytes_field(tensor_proto::kFloat8s), Bulk},
  };
};

/// The first field of a message that may be cut short, and as much of its bytes as there is.
struct Opening {
  std::uint64_t field = 0;
  std::string_view inside = {};
  std::string_view rest = {};
};

Opening opening_of(std::string_view message) {
  const char* at = message.data();
  const char* end = at + message.size();
  try {
    const std::uint64_t field = protozero::decode_varint(&at, end);
    const std::uint64_t number = protozero::decode_varint(&at, end);
    const std::string_view after(at, end);
    const std::size_t size =
        field == (field | 2U) ? std::min<std::uint64_t>(number, after.size()) : 0;
    return {field, after.substr(0, size), after.substr(size)};
  } catch (const protozero::exception&) {
    return {};
  }
}

bool is_word(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](char c) { return c > ' ' && c <= '~'; });
}

/// A name, then an op.
bool starts_as_node(std::string_view message) {
  const Opening name = opening_of(message);
  const Opening op = opening_of(name.rest);
  return name.field == node_def::kName && is_word(name.inside) && op.field == node_def::kOp &&
         is_word(op.inside);
}

bool starts_as_graph(std::string_view message) {
  const Opening first = opening_of(message);
  return first.field == graph_def::kNodes && starts_as_node(first.inside);
}

/// The graph comes after a list of ops, which may reach past what is loaded.
bool is_meta_graph(std::string_view message, Snapshot& source) {
  constexpr std::size_t kNodeStart = 4096;
  const Opening first = opening_of(message);
  const std::string_view rest = first.field == meta_graph::kInfo ? first.rest : message;
  source.load(rest.substr(0, kNodeStart));
  const Opening graph = opening_of(rest);
  return graph.field == meta_graph::kGraph && starts_as_graph(graph.inside);
}

/// Whether it has no field that a GraphDef lacks, as the bare graph of an ONNX model would.
bool has_graph_fields(Snapshot& source) {
  try {
    for (Fields fields(source.bytes()); next_loaded(fields, source); fields.skip()) {
      if (fields.field() > graph_def::kDebugInfo) return false;
    }
  } catch (const protozero::exception&) {
    // The reader will report it.
    return true;
  }
  return true;
}

/// Every writer puts the fields in the order of their numbers.
std::optional<Container> container_of(Snapshot& source) {
  const std::string_view bytes = source.bytes();
  if (starts_as_graph(bytes) && has_graph_fields(source)) return Container::GraphDef;
  if (is_meta_graph(bytes, source)) return Container::MetaGraph;
  const Opening first = opening_of(bytes);
  const Opening meta = first.field == saved_model::kSchemaVersion ? opening_of(first.rest) : first;
  if (meta.field != saved_model::kMetaGraphs) return std::nullopt;
  // The one version of the schema tells a file that ends before its graph from other bytes.
  const bool is_cut_early = bytes.starts_with("\x08\x01") && meta.rest.empty() &&
                            opening_of(meta.inside).field == meta_graph::kInfo;
  return is_cut_early || is_meta_graph(meta.inside, source) ? std::optional(Container::SavedModel)
                                                            : std::nullopt;
}

void require_whole(std::string_view bytes) {
  try {
    for (Fields fields(bytes); fields.next();) fields.skip();
  } catch (const protozero::end_of_buffer_exception&) {
    fail_graph(
        Error::Kind::Malformed,
        fmt::format("the graph is truncated: it ends in the middle of a field, after {} bytes",
                    bytes.size()));
  }
}

template <typename Work>
auto decoding(const Work& work) {
  try {
    return work();
  } catch (const protozero::exception& error) {
    fail_graph(Error::Kind::Malformed,
               fmt::format("the graph is corrupt: a message inside it cannot be decoded ({})",
                           error.what()));
  }
}

class TensorFlowFormat final : public Format {
 public:
  std::string_view description() const override { return "a TensorFlow graph"; }

  /// The text form gets as far as the message that says what it is.
  std::optional<std::filesystem::path> file_in(const std::filesystem::path& folder) const override {
    for (const char* name : {"saved_model.pb", "saved_model.pbtxt"}) {
      std::error_code ignored;
      if (std::filesystem::exists(folder / name, ignored)) return folder / name;
    }
    return std::nullopt;
  }

  bool recognises(Snapshot& source) const override { return container_of(source).has_value(); }

  void read(ModelFile& file) const override {
    // The parser's lengths have 32 bits.
    constexpr std::size_t kLargest = 0xffffffff;
    const std::string_view bytes = file.source.bytes();
    if (bytes.size() > kLargest) fail_limit("bytes in a model", "model_bytes", kLargest);
    const Container container = container_of(file.source).value_or(Container::GraphDef);
    if (!file.source.is_whole()) {
      load_structure<Structure>(file.source, file.limits, bytes,
                                container == Container::SavedModel  ? Structure::SavedModel
                                : container == Container::MetaGraph ? Structure::MetaGraph
                                                                    : Structure::Graph);
    }
    GraphParts parts = decoding([&] { return require_whole(bytes), split_file(file, container); });
    file.link = [parts = std::move(parts), limits = file.limits](const Registry& registry,
                                                                 Program& program) {
      decoding([&] { link_program(parts, limits, registry, program); });
    };
  }
};

}  // namespace
}  // namespace tensorflow

const Format& tensorflow_format() {
  static const tensorflow::TensorFlowFormat format;
  return format;
}

}  // namespace dimly::detail
