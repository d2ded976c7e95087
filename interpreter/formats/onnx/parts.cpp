#include "interpreter/formats/onnx/parts.hpp"

#include <fmt/core.h>

#include "interpreter/graph/program.hpp"
#include "interpreter/platform/hints.hpp"

namespace dimly::detail::onnx {
namespace {

ModelParts split_model(std::string_view bytes) {
  ModelParts parts;
  for (Fields fields(bytes); fields.next();) {
    switch (fields.field()) {
      case model_proto::kIrVersion:
        parts.ir_version = fields.get_int64();
        break;
      case model_proto::kGraph:
        parts.graph.push_back(fields.bytes());
        break;
      case model_proto::kOpsetImport:
        add_opset(fields.bytes(), parts.opsets);
        break;
      case model_proto::kMetadata:
        parts.metadata.push_back(fields.bytes());
        break;
      case model_proto::kFunctions:
        parts.functions.push_back(fields.bytes());
        break;
      default:
        fields.skip();
    }
  }
  return parts;
}

DIMLY_FLATTEN void add_graph_parts(std::string_view message, GraphParts& parts) {
  const char* start = message.data();
  for (Fields fields(message); fields.next(); start = fields.position()) {
    const std::uint32_t field = fields.field();
    if (parts.body_end == nullptr && field >= graph_proto::kInput) parts.body_end = start;
    switch (field) {
      case graph_proto::kNode:
        parts.nodes.push_back(fields.bytes());
        break;
      case graph_proto::kInitializer:
        parts.constants.push_back(fields.bytes());
        break;
      case graph_proto::kSparseInitializer:
        parts.sparse_constants.push_back(fields.bytes());
        break;
      case graph_proto::kInput:
        parts.inputs.push_back(fields.bytes());
        break;
      case graph_proto::kOutput:
        parts.outputs.push_back(fields.bytes());
        break;
      case graph_proto::kValueInfo:
        parts.value_infos.push_back(fields.bytes());
        break;
      default:
        fields.skip();
    }
  }
  if (parts.body_end == nullptr) parts.body_end = start;
}

}  // namespace

std::string_view pack_of(std::string_view domain) {
  if (domain.empty() || domain == "ai.onnx") return "onnx";
  if (domain == "ai.onnx.ml") return "onnx.ml";
  if (domain == "ai.onnx.preview.training" || domain == "ai.onnx.training") return "onnx.training";
  return domain == "com.microsoft" ? "ort" : domain;
}

void add_opset(std::string_view message, Opsets& opsets) {
  opsets[pack_of(find_bytes(message, opset_proto::kDomain))] =
      find_integer(message, opset_proto::kVersion);
}

ModelParts checked_parts(std::string_view bytes) {
  ModelParts parts;
  try {
    parts = split_model(bytes);
  } catch (const protozero::end_of_buffer_exception&) {
    fail_graph(
        Error::Kind::Malformed,
        fmt::format("the model is truncated: it ends in the middle of a field, after {} bytes",
                    bytes.size()));
  }
  if (parts.opsets.empty()) {
    // Opsets came with IR version 3.
    if (parts.ir_version >= 3)
      fail_graph(Error::Kind::Malformed, "the model imports no opset; it may be truncated");
    parts.opsets["onnx"] = 1;
  }
  return parts;
}

GraphParts split_graph(const Messages& graph) {
  constexpr std::size_t kUsualCount = 64;
  GraphParts parts;
  for (Messages* list : {&parts.nodes, &parts.constants}) list->reserve(kUsualCount);
  for (const std::string_view message : graph) add_graph_parts(message, parts);
  return parts;
}

DIMLY_FLATTEN void NodeParts::load(std::string_view message) {
  name = op_type = domain = overload = {};
  inputs.clear();
  outputs.clear();
  attributes.clear();
  for (Fields fields(message); fields.next();) {
    switch (fields.field()) {
      case node_proto::kInput:
        inputs.push_back(fields.bytes());
        break;
      case node_proto::kOutput:
        outputs.push_back(fields.bytes());
        break;
      case node_proto::kName:
        name = fields.bytes();
        break;
      case node_proto::kOpType:
        op_type = fields.bytes();
        break;
      case node_proto::kAttribute:
        attributes.push_back(fields.bytes());
        break;
      case node_proto::kDomain:
        domain = fields.bytes();
        break;
      case node_proto::kOverload:
        overload = fields.bytes();
        break;
      default:
        fields.skip();
    }
  }
}

}  // namespace dimly::detail::onnx
