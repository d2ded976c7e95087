// Lets a test define an op from a rule, and see which handles a shape function passed through.
#include <dimly/tensorflow.hpp>

#include "tensorflow/core/framework/op_def.pb.h"

namespace {

namespace tf = tensorflow;
using tf::shape_inference::DimensionHandle;
using tf::shape_inference::InferenceContext;
using tf::shape_inference::ShapeHandle;

std::string last_outputs;

std::string origin_of(InferenceContext& context, DimensionHandle dim) {
  for (int input = 0; input < context.num_inputs(); ++input) {
    for (int axis = 0; axis < InferenceContext::Rank(context.input(input)); ++axis) {
      if (!dim.SameHandle(context.Dim(context.input(input), axis))) continue;
      return "d" + std::to_string(input) + "_" + std::to_string(axis);
    }
  }
  return context.DebugString(dim);
}

std::string origins_of(InferenceContext& context, ShapeHandle shape) {
  for (int input = 0; input < context.num_inputs(); ++input) {
    if (shape.SameHandle(context.input(input))) return "in" + std::to_string(input);
  }
  if (!InferenceContext::RankKnown(shape)) return "?";
  std::string text;
  for (int axis = 0; axis < InferenceContext::Rank(shape); ++axis) {
    text += (axis > 0 ? "," : "") + origin_of(context, context.Dim(shape, axis));
  }
  return "[" + text + "]";
}

void define(tf::OpDef definition, tf::OpShapeInferenceFn infer) {
  tf::OpRegistry::Global()->Register([=](tf::OpRegistrationData* op) {
    op->op_def = definition;
    op->shape_inference_fn = [infer](InferenceContext* context) {
      TF_RETURN_IF_ERROR(infer(context));
      last_outputs.clear();
      for (int at = 0; at < context->num_outputs(); ++at) {
        last_outputs += (at > 0 ? ";" : "") + origins_of(*context, context->output(at));
      }
      return absl::OkStatus();
    };
    return absl::OkStatus();
  });
}

}  // namespace

/// Takes a serialised OpDef. `shape_input` may be -1. False if the rules have a mistake.
extern "C" bool define_op(const char* bytes, int size, const char* rules, const char* rule,
                          int shape_input) {
  tf::OpDef definition;
  dimly::Registry registry;
  if (!definition.ParseFromArray(bytes, size) || !registry.load_text(rules).empty()) return false;
  define(definition, dimly::shape_fn(registry, rule, {shape_input}));
  return true;
}

/// Defines `name` as one of TensorFlow's own ops, with its own shape function.
extern "C" void copy_op(const char* original, const char* name) {
  const tf::OpRegistrationData& op = *tf::OpRegistry::Global()->LookUp(original);
  tf::OpDef definition = op.op_def;
  definition.set_name(name);
  define(definition, op.shape_inference_fn);
}

/// What the last shape function gave, in the notation of TensorFlow's tests.
extern "C" const char* outputs() { return last_outputs.c_str(); }
