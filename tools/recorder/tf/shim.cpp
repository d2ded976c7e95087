// Runs TensorFlow's shape functions for the recorder. Python cannot do that itself, because which
// input a result came from shows only in the handles of the C++ InferenceContext.

#include <cstdlib>
#include <cstring>
#include <map>
#include <memory>
#include <new>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "google/protobuf/util/json_util.h"
#include "tensorflow/core/framework/attr_value_util.h"
#include "tensorflow/core/framework/node_def_util.h"
#include "tensorflow/core/framework/op.h"
#include "tensorflow/core/framework/shape_inference.h"
#include "tensorflow/core/framework/tensor.h"
#include "tensorflow/core/public/version.h"

namespace {

namespace tf = tensorflow;
using tf::shape_inference::DimensionHandle;
using tf::shape_inference::InferenceContext;
using tf::shape_inference::ShapeHandle;
using HandleData = std::vector<std::pair<tf::PartialTensorShape, tf::DataType>>;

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

struct Question {
  tf::NodeDef node;
  std::vector<tf::PartialTensorShape> shapes;
  std::map<std::size_t, tf::Tensor> constants;
  std::vector<std::unique_ptr<HandleData>> handles;
};

// Reads "KIND TEXT", in protobuf's text format. That is slow, and the same values keep coming.
const tf::AttrValue& read_value(std::istream& line) {
  static std::map<std::string, tf::AttrValue> known;
  std::string text;
  std::getline(line >> std::ws, text);
  if (const auto found = known.find(text); found != known.end()) return found->second;
  const std::size_t space = text.find(' ');
  tf::AttrValue value;
  if (!tf::ParseAttrValue(text.substr(0, space), text.substr(space + 1), &value)) {
    throw std::invalid_argument(text);
  }
  return known[text] = value;
}

// Reads "RANK SIZE...", with -1 for what is unknown.
tf::PartialTensorShape read_shape(std::istream& line) {
  int rank = 0;
  line >> rank;
  if (rank < 0) return {};
  std::vector<int64_t> sizes(rank);
  for (int64_t& size : sizes) line >> size;
  return tf::PartialTensorShape(sizes);
}

tf::Tensor read_constant(std::istream& line) {
  static MarginAllocator allocator;
  tf::Tensor constant;
  if (!constant.FromProto(&allocator, read_value(line).tensor())) {
    throw std::invalid_argument("constant");
  }
  return constant;
}

// Takes in one of "op NAME", "attr NAME VALUE", "input SHAPE" and, for the input before it,
// "constant VALUE" or "holds SHAPE VALUE".
void read_line(std::istream& line, Question& question) {
  std::string word;
  line >> word;
  if (word == "op") {
    line >> *question.node.mutable_op();
  } else if (word == "attr") {
    line >> word;
    (*question.node.mutable_attr())[word] = read_value(line);
  } else if (word == "input") {
    question.shapes.push_back(read_shape(line));
    question.handles.emplace_back();
  } else if (word == "constant") {
    question.constants[question.shapes.size() - 1] = read_constant(line);
  } else if (word == "holds") {
    auto& held = question.handles.back();
    if (!held) held = std::make_unique<HandleData>();
    const tf::PartialTensorShape shape = read_shape(line);
    held->emplace_back(shape, read_value(line).type());
  }
}

Question read_question(const char* text) {
  Question question;
  std::istringstream lines(text);
  std::istringstream words;
  for (std::string line; std::getline(lines, line);) {
    words.clear();
    words.str(line);
    read_line(words, question);
  }
  return question;
}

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

  std::vector<const tf::Tensor*> constants(question.shapes.size());
  for (const auto& [input, constant] : question.constants) constants[input] = &constant;
  InferenceContext context(TF_GRAPH_DEF_VERSION, question.node, op->op_def, question.shapes,
                           constants, {}, question.handles);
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
  static std::string text;
  margin_byte = margin;
  try {
    text = answer(read_question(question));
  } catch (const std::exception&) {
    text.clear();
  }
  return text.c_str();
}
}
