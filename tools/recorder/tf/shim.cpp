// Runs TensorFlow's shape functions for the recorder. Python cannot do that itself, because which
// input a result came from shows only in the handles of the C++ InferenceContext.

#include <cstdlib>
#include <cstring>
#include <new>
#include <stdexcept>
#include <string>
#include <vector>

#include "google/protobuf/util/json_util.h"
#include "question.hpp"
#include "tensorflow/core/framework/node_def_util.h"
#include "tensorflow/core/framework/op.h"
#include "tensorflow/core/framework/shape_inference.h"
#include "tensorflow/core/framework/tensor.h"
#include "tensorflow/core/public/version.h"

namespace {

namespace tf = tensorflow;
using recorder::Question;
using tf::shape_inference::DimensionHandle;
using tf::shape_inference::InferenceContext;
using tf::shape_inference::ShapeHandle;

// Some shape functions read past the end of a shape or a constant. Every allocation is followed
// by a margin of a chosen byte, so that such an answer crashes or changes with that byte.
constexpr std::size_t kMargin = 64;
int margin_byte = 0;

void* with_margin(void* memory, std::size_t size) {
  if (memory == nullptr) throw std::bad_alloc();
  std::memset(static_cast<char*>(memory) + size, margin_byte, kMargin);
  return memory;
}

class MarginAllocator : public tf::Allocator {
 public:
  std::string Name() override { return "margin"; }
  void* AllocateRaw(std::size_t alignment, std::size_t size) override {
    const std::size_t rounded = (size + kMargin + alignment) / alignment * alignment;
    return with_margin(std::aligned_alloc(alignment, rounded), size);
  }
  void DeallocateRaw(void* memory) override { std::free(memory); }
};

std::string type_name(tf::DataType type) {
  type = tf::BaseType(type);
  if (type == tf::DT_INVALID) return "";
  if (type == tf::DT_HALF) return "float16";
  if (type == tf::DT_FLOAT) return "float32";
  if (type == tf::DT_DOUBLE) return "float64";
  std::string name = tf::DataTypeString(type);
  if (const std::size_t at = name.find('_'); at != std::string::npos) name.erase(at, 1);
  return name;
}

std::string dim_text(InferenceContext& context, DimensionHandle dim, bool by_origin) {
  for (int input = 0; by_origin && input < context.num_inputs(); ++input) {
    const ShapeHandle shape = context.input(input);
    for (int axis = 0; axis < InferenceContext::Rank(shape); ++axis) {
      if (!dim.SameHandle(context.Dim(shape, axis))) continue;
      return "d" + std::to_string(input) + "_" + std::to_string(axis);
    }
  }
  if (!InferenceContext::ValueKnown(dim)) return "?";
  return std::to_string(InferenceContext::Value(dim));
}

std::string shape_text(InferenceContext& context, ShapeHandle shape, bool by_origin) {
  if (!InferenceContext::RankKnown(shape)) return "?";
  std::string text = "[";
  for (int axis = 0; axis < InferenceContext::Rank(shape); ++axis) {
    text += (axis > 0 ? "," : "") + dim_text(context, context.Dim(shape, axis), by_origin);
  }
  return text + "]";
}

std::string output_text(InferenceContext& context, int output, tf::DataType type) {
  const ShapeHandle shape = context.output(output);
  for (int input = 0; input < context.num_inputs(); ++input) {
    if (shape.SameHandle(context.input(input))) return "in" + std::to_string(input);
  }
  return type_name(type) + shape_text(context, shape, true);
}

std::string handle_text(InferenceContext& context, int output) {
  const auto* held = context.output_handle_shapes_and_types(output);
  if (held == nullptr || held->empty()) return "";
  std::string text;
  for (const auto& item : *held) {
    text += text.empty() ? "<" : ",";
    text += type_name(item.dtype) + shape_text(context, item.shape, false);
  }
  return text + ">";
}

std::string outputs_text(InferenceContext& context, const tf::DataTypeVector& types) {
  std::string text;
  for (int output = 0; output < context.num_outputs(); ++output) {
    text += output > 0 ? ";" : "";
    text += output_text(context, output, types.at(output)) + handle_text(context, output);
  }
  return text;
}

std::string wanted_constants(const InferenceContext& context) {
  std::string text;
  for (int input = 0; input < context.num_inputs(); ++input) {
    if (context.requested_input_tensor(input)) text += std::to_string(input) + " ";
  }
  return text;
}

void require(const absl::Status& status) {
  if (!status.ok()) throw std::invalid_argument(std::string(status.message()));
}

std::string answer(Question question) {
  const tf::OpRegistrationData* op = nullptr;
  require(tf::OpRegistry::Global()->LookUp(question.node.op(), &op));
  tf::AddDefaultsToNodeDef(op->op_def, &question.node);
  tf::DataTypeVector types;
  require(tf::OutputTypesForNode(question.node, op->op_def, &types));

  InferenceContext context(question.version, question.node, op->op_def, question.shapes,
                           question.input_tensors(), {}, question.handles);
  require(context.construction_status());

  // Called directly, since InferenceContext::Run would append the node's description to errors.
  const absl::Status status = op->shape_inference_fn(&context);
  const std::string wanted = wanted_constants(context);
  if (!status.ok()) return "error\n" + wanted + "\n" + std::string(status.message());
  return "ok\n" + wanted + "\n" + outputs_text(context, types);
}

}  // namespace

// The standard operator delete calls free, so it needs no replacement.
void* operator new(std::size_t size) {
  return with_margin(size < SIZE_MAX - kMargin ? std::malloc(size + kMargin) : nullptr, size);
}

// The texts that these return last until the next call.
extern "C" {

const char* recorder_version() { return TF_VERSION_STRING; }

// The ops that have a shape function, as an OpList in JSON.
const char* recorder_ops() {
  std::vector<tf::OpRegistrationData> registered;
  tf::OpRegistry::Global()->GetOpRegistrationData(&registered);
  tf::OpList ops;
  for (const auto& op : registered) {
    if (op.shape_inference_fn) *ops.add_op() = op.op_def;
  }
  static std::string json;
  json.clear();
  return google::protobuf::util::MessageToJsonString(ops, &json).ok() ? json.c_str() : "{}";
}

// Three lines: "ok" or "error", the inputs whose contents were asked for, and the outputs or the
// message. Empty if there is no answer.
const char* recorder_ask(const char* question, int margin) {
  static MarginAllocator allocator;
  static std::string text;
  margin_byte = margin;
  try {
    text = answer(recorder::read_question(question, allocator));
  } catch (const std::exception&) {
    text.clear();
  }
  return text.c_str();
}
}
