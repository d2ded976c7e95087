// Recognises ONNX models, and loads all of them but their weights.
#include "interpreter/formats/onnx/onnx.hpp"
#include "interpreter/formats/onnx/schema.hpp"

namespace dimly::detail {
namespace onnx {
namespace {

/// Where a model keeps its weights.
struct Structure {
  enum class Part : std::uint8_t {
    Model,
    Function,
    Graph,
    Node,
    Attribute,
    Sparse,
    Tensor,
    Plain,
    Bulk
  };

  using enum Part;
  static constexpr MessageEdge<Part> kEdges[] = {
      {Graph, graph_proto::kNode, Node},
      {Graph, graph_proto::kInitializer, Tensor},
      {Graph, graph_proto::kSparseInitializer, Sparse},
      {Tensor, tensor_proto::kRawData, Bulk},
      {Tensor, tensor_proto::kPackedFloats, Bulk},
      {Tensor, tensor_proto::kPackedDoubles, Bulk},
      {Tensor, tensor_proto::kPackedInt32s, Bulk},
      {Tensor, tensor_proto::kPackedInt64s, Bulk},
      {Tensor, tensor_proto::kPackedUInt64s, Bulk},
      {Node, node_proto::kAttribute, Attribute},
      {Attribute, attribute_proto::kTensor, Tensor},
      {Attribute, attribute_proto::kTensors, Tensor},
      {Attribute, attribute_proto::kGraph, Graph},
      {Attribute, attribute_proto::kGraphs, Graph},
      {Attribute, attribute_proto::kSparseTensor, Sparse},
      {Attribute, attribute_proto::kSparseTensors, Sparse},
      {Sparse, sparse_tensor_proto::kValues, Tensor},
      {Sparse, sparse_tensor_proto::kIndices, Tensor},
      {Function, function_proto::kNode, Node},
      {Function, function_proto::kAttributeDefault, Attribute},
      {Model, model_proto::kGraph, Graph},
      {Model, model_proto::kFunctions, Function},
      {Model, model_proto::kTrainingInfo, Bulk},
  };
};

class SiteAnnotator final : public Annotator {
 public:
  explicit SiteAnnotator(Sites sites) : sites_(std::move(sites)) {}

  Rope annotate(const ModelFile& file, const Findings& findings) const override {
    return annotate_model(file, sites_, findings);
  }

 private:
  Sites sites_;
};

class OnnxFormat final : public Format {
 public:
  std::string_view description() const override { return "an ONNX model"; }

  std::optional<std::filesystem::path> file_in(const std::filesystem::path& folder) const override {
    std::vector<Error> errors;
    const Paths files = find_files({folder}, {FileKind::Model}, errors);
    return files.size() == 1 ? std::optional(files.front()) : std::nullopt;
  }

  /// A model is a message with a graph. Every known writer puts the IR version first, which tells
  /// one that ends too early from other bytes.
  bool recognises(Snapshot& source) const override {
    const std::string_view bytes = source.bytes();
    bool has_graph = false;
    try {
      for (Fields fields(bytes); next_loaded(fields, source); fields.skip()) {
        has_graph = has_graph || fields.field() == model_proto::kGraph;
      }
      return has_graph;
    } catch (const protozero::exception&) {
      return has_graph && bytes.front() == model_proto::kIrVersion;
    }
  }

  void read(ModelFile& file) const override {
    // The parser's lengths have 32 bits.
    constexpr std::size_t kLargest = 0xffffffff;
    const std::string_view bytes = file.source.bytes();
    if (bytes.size() > kLargest) fail_limit("bytes in a model", "model_bytes", kLargest);
    if (!file.source.is_whole()) {
      load_structure<Structure>(file.source, file.limits, bytes, Structure::Model);
    }
    file.annotator = std::make_unique<SiteAnnotator>(read_model(file));
  }
};

}  // namespace
}  // namespace onnx

const Format& onnx_format() {
  static const onnx::OnnxFormat format;
  return format;
}

}  // namespace dimly::detail
