// A rule as the shape function of a custom op of onnxruntime. The library itself never includes
// this header, which needs onnxruntime's.
#pragma once

#include <onnxruntime_cxx_api.h>

#include <algorithm>
#include <atomic>
#include <dimly/expression.hpp>
#include <dimly/onnx_element_types.hpp>
#include <dimly/registry.hpp>
#include <dimly/signature.hpp>

static_assert(ORT_API_VERSION >= 23, "older releases do not tell the kind of an attribute");

namespace dimly {
namespace detail::ort_adapter {

/// Up to here, onnxruntime's numbers are ONNX's. Its next is uint2, where ONNX has float8e8m0.
inline constexpr std::int64_t kLastSharedCode = 23;

inline ScalarType to_dtype(ONNXTensorElementDataType type) {
  return onnx::element_type_of(type <= kLastSharedCode ? std::int64_t{type} : 0);
}

inline ONNXTensorElementDataType to_element_type(ScalarType dtype) {
  const std::int64_t code = onnx::code_of(dtype);
  return static_cast<ONNXTensorElementDataType>(code <= kLastSharedCode ? code : 0);
}

template <typename Stored, typename Kept>
bool read_elements(const Ort::Value& tensor, std::vector<Element>& elements) {
  const Ort::TensorTypeAndShapeInfo info = tensor.GetTensorTypeAndShapeInfo();
  if (info.GetElementType() != Ort::TypeToTensorType<Stored>::type) return false;
  for (const Stored stored : std::span(tensor.GetTensorData<Stored>(), info.GetElementCount())) {
    elements.emplace_back(Kept(stored));
  }
  return true;
}

inline Type tensor_in(Ort::ConstOpAttr attribute, const Limits& limits) {
  Ort::Value tensor;
  Ort::ThrowOnError(attribute.GetTensorAttributeAsOrtValue(tensor));
  const Ort::TensorTypeAndShapeInfo info = tensor.GetTensorTypeAndShapeInfo();
  Type type = Type::of({to_dtype(info.GetElementType()), info.GetShape()});
  if (info.GetElementCount() > limits.contents) return type;
  std::vector<Element> all;
  if (read_elements<std::int64_t, Dim>(tensor, all) ||
      read_elements<std::int32_t, Dim>(tensor, all) || read_elements<float, double>(tensor, all) ||
      read_elements<double, double>(tensor, all) || read_elements<bool, bool>(tensor, all)) {
    type.contents = Contents{info.GetShape(), std::move(all)};
  }
  return type;
}

template <typename Stored, typename Kept = Stored>
Attribute one_in(Ort::ConstOpAttr attribute) {
  Stored value{};
  Ort::ThrowOnError(attribute.GetValue(value));
  return Kept(std::move(value));
}

template <typename Stored, typename Kept = Stored>
Attribute list_in(Ort::ConstOpAttr attribute) {
  std::vector<Stored> values;
  Ort::ThrowOnError(attribute.GetValueArray(values));
  Attribute::List items;
  for (Stored& value : values) items.emplace_back(Kept(std::move(value)));
  return items;
}

inline Attribute to_attribute(Ort::ConstOpAttr attribute, const Limits& limits) {
  switch (attribute.GetType()) {
    case ORT_OP_ATTR_INT:
      return one_in<std::int64_t>(attribute);
    case ORT_OP_ATTR_INTS:
      return list_in<std::int64_t>(attribute);
    case ORT_OP_ATTR_FLOAT:
      return one_in<float, double>(attribute);
    case ORT_OP_ATTR_FLOATS:
      return list_in<float, double>(attribute);
    case ORT_OP_ATTR_STRING:
      return one_in<std::string>(attribute);
    case ORT_OP_ATTR_STRINGS:
      return list_in<std::string>(attribute);
    case ORT_OP_ATTR_TENSOR:
      return tensor_in(attribute, limits);
    default:
      return FunctionName{attribute.GetName()};
  }
}

inline Type to_type(Ort::ConstTensorTypeAndShapeInfo info, bool with_names) {
  if (info.GetElementType() == ONNX_TENSOR_ELEMENT_DATA_TYPE_UNDEFINED) return {Type::Kind::Absent};
  const std::vector<std::int64_t> sizes = info.GetShape();
  // onnxruntime shows an input of unknown rank as a scalar, so no scalar can be believed.
  Type type{.dtype = to_dtype(info.GetElementType()), .has_rank = !sizes.empty()};
  if (sizes.empty()) return type;
  const std::vector<const char*> names = info.GetSymbolicDimensions();
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    const bool is_named = with_names && names[axis] != nullptr && *names[axis] != '\0';
    type.dims.push_back(sizes[axis] >= 0 ? Dim(sizes[axis])
                        : is_named       ? Dim::symbol(names[axis])
                                         : Dim());
  }
  return type;
}

/// One run of a shape function.
class Call {
 public:
  Call(const Registry& registry, const OrtCustomOp& op, const OrtShapeInferContext& context)
      : registry_(registry), op_(op), context_(context) {}

  void run(std::string_view rule) {
    reference_ = taken(OpReference::parse(rule));
    if (!reference_.version)
      reference_.version = op_.GetStartVersion ? op_.GetStartVersion(&op_) : 1;
    const Signature signature = signature_of(taken(registry_.op(reference_)));
    read_attributes(signature);
    std::size_t count = op_.GetOutputTypeCount(&op_);
    if (count > 0 && op_.GetOutputCharacteristic(&op_, count - 1) == INPUT_OUTPUT_VARIADIC) {
      return set(infer());
    }
    // The context does not count the node's outputs, but refuses a shape for one that is not there.
    for (; count > 1 && is_optional(signature, count - 1); --count) {
      const Inference result = infer(count);
      if (!result || result.outputs().size() < count) continue;
      const Type& last = result.outputs()[count - 1];
      if (!result.assumptions().empty() || !can_be_set(count - 1, last)) return;
      if (set(count - 1, last)) return set(result);
    }
    set(infer(count));
  }

 private:
  [[noreturn]] static void fail(const Error& error) {
    const bool is_rejection = error.kind == Error::Kind::Rejected;
    throw Ort::Exception(is_rejection ? std::string(error.message) : error.to_string(),
                         is_rejection ? ORT_INVALID_GRAPH : ORT_FAIL);
  }

  template <typename T>
  static T taken(Result<T> result) {
    if (!result) fail(result.error());
    return *std::move(result);
  }

  static bool is_optional(const Signature& signature, std::size_t output) {
    return output < signature.outputs.size() && signature.outputs[output].is_optional;
  }

  /// The context cannot list the node's attributes, so the rule's signature names them.
  void read_attributes(const Signature& signature) {
    for (const Signature::Parameter& declared : signature.attributes) {
      const OrtOpAttr* found = nullptr;
      const Ort::Status status(
          api_.ShapeInferContext_GetAttribute(&context_, declared.name.c_str(), &found));
      if (!status.IsOK() || found == nullptr) continue;
      reference_.attributes.emplace_back(declared.name,
                                         to_attribute(Ort::ConstOpAttr(found), registry_.limits()));
    }
  }

  std::vector<Type> inputs(bool with_names) const {
    std::size_t count = 0;
    Ort::ThrowOnError(api_.ShapeInferContext_GetInputCount(&context_, &count));
    std::vector<Type> types;
    for (std::size_t at = 0; at < count; ++at) {
      OrtTensorTypeAndShapeInfo* info = nullptr;
      Ort::ThrowOnError(api_.ShapeInferContext_GetInputTypeShape(&context_, at, &info));
      types.push_back(to_type(Ort::ConstTensorTypeAndShapeInfo(info), with_names));
    }
    return types;
  }

  /// onnxruntime has no place for an assumption, and none is made of a size without a name.
  Inference infer(std::optional<std::size_t> outputs = {}) {
    reference_.outputs = outputs;
    const Op op = taken(registry_.op(reference_));
    Inference result = op.infer(inputs(true));
    if (!result || !result.assumptions().empty()) op.infer(inputs(false), result);
    return result;
  }

  void set(const Inference& result) {
    if (!result) fail(result.error());
    if (!result.assumptions().empty()) return;
    for (std::size_t at = 0; at < result.outputs().size(); ++at) {
      if (can_be_set(at, result.outputs()[at])) set(at, result.outputs()[at]);
    }
  }

  ONNXTensorElementDataType element_type(std::size_t at, const Type& output) const {
    if (output.dtype != ScalarType::Undefined) return to_element_type(output.dtype);
    return op_.GetOutputType(&op_, std::min(at, op_.GetOutputTypeCount(&op_) - 1));
  }

  bool can_be_set(std::size_t at, const Type& output) const {
    return output.kind == Type::Kind::Tensor && output.has_rank &&
           element_type(at, output) != ONNX_TENSOR_ELEMENT_DATA_TYPE_UNDEFINED;
  }

  /// False if the node has no such output.
  bool set(std::size_t at, const Type& output) {
    std::vector<std::int64_t> sizes;
    std::vector<std::string> names;
    for (const Dim& dim : output.dims) {
      sizes.push_back(dim.is_number() ? dim.number() : -1);
      names.push_back(dim.is_number() ? "" : name_of(dim));
    }
    const Ort::TensorTypeAndShapeInfo info(element_type(at, output), sizes, &names);
    return Ort::Status(api_.ShapeInferContext_SetOutputTypeShape(&context_, at, info)).IsOK();
  }

  /// onnxruntime takes sizes of one name to be equal, and would take a -1 for a number. So one that
  /// is no formula of the inputs gets a name that nothing else has.
  std::string name_of(const Dim& dim) {
    const Expression tree = Expression::of(dim);
    if (dim.is_symbolic() && !is_invented(tree)) {
      return tree.kind == Expression::Kind::Symbol ? tree.name : dim.to_string();
    }
    const auto earlier = std::ranges::find(named_, dim, &std::pair<Dim, std::string>::first);
    if (dim.is_symbolic() && earlier != named_.end()) return earlier->second;
    static std::atomic<std::uint64_t> count;
    return named_.emplace_back(dim, reference_.name + '_' + std::to_string(count++)).second;
  }

  static bool is_invented(const Expression& tree) {
    return tree.identity != 0 || std::ranges::any_of(tree.operands, is_invented);
  }

  const OrtApi& api_ = Ort::GetApi();
  const Registry& registry_;
  const OrtCustomOp& op_;
  const OrtShapeInferContext& context_;
  OpReference reference_;
  std::vector<std::pair<Dim, std::string>> named_;
};

}  // namespace detail::ort_adapter

/// The body of an op's `InferOutputShapeFn`. `rule` is a full name, such as "com.example.Patchify".
/// Its version is the op's first, unless it has one of its own, as in "com.example.Patchify@2".
///
/// onnxruntime may ignore the status that such a function returns. So a rejection is thrown
/// as an `Ort::Exception`, which it reports as the reason why the model cannot be loaded.
inline OrtStatusPtr infer_output_shapes(const Registry& registry, std::string_view rule,
                                        const OrtCustomOp* op, OrtShapeInferContext* context) {
  detail::ort_adapter::Call(registry, *op, *context).run(rule);
  return nullptr;
}

}  // namespace dimly
