// A rule as the shape function of a TensorFlow op. The library itself never includes this header,
// which needs TensorFlow's.
#pragma once

#include <dimly/registry.hpp>
#include <dimly/signature.hpp>

#include "tensorflow/core/framework/op.h"
#include "tensorflow/core/framework/shape_inference.h"
#include "tensorflow/core/framework/tensor.h"

namespace dimly {
namespace detail::tf_adapter {

using ::tensorflow::AttrValue;
using ::tensorflow::DataType;
using ::tensorflow::Tensor;
using ::tensorflow::TensorProto;
using ::tensorflow::TensorShapeProto;
using ::tensorflow::shape_inference::DimensionHandle;
using ::tensorflow::shape_inference::InferenceContext;
using ::tensorflow::shape_inference::ShapeAndType;
using ::tensorflow::shape_inference::ShapeHandle;

inline ScalarType to_dtype(DataType type) {
  type = ::tensorflow::BaseType(type);
  if (type == ::tensorflow::DT_INVALID) return ScalarType::Undefined;
  if (type == ::tensorflow::DT_HALF) return ScalarType::Half;
  if (type == ::tensorflow::DT_FLOAT) return ScalarType::Float;
  if (type == ::tensorflow::DT_DOUBLE) return ScalarType::Double;
  std::string name = ::tensorflow::DataTypeString(type);
  std::erase(name, '_');
  return parse_scalar_type(name).value_or(ScalarType::Undefined);
}

inline DataType to_data_type(ScalarType dtype) {
  for (int code = 0; code < ::tensorflow::kDataTypeRefOffset; ++code) {
    const auto type = static_cast<DataType>(code);
    if (::tensorflow::DataType_IsValid(code) && to_dtype(type) == dtype) return type;
  }
  return ::tensorflow::DT_INVALID;
}

inline Dim to_dim(std::int64_t size) { return size < 0 ? Dim() : Dim(size); }

inline Type to_type(const TensorShapeProto& shape, DataType dtype = ::tensorflow::DT_INVALID) {
  Type type{.dtype = to_dtype(dtype), .has_rank = !shape.unknown_rank()};
  for (const auto& dim : shape.dim()) type.dims.push_back(to_dim(dim.size()));
  return type;
}

template <typename Stored, typename Kept>
bool read_elements(const Tensor& tensor, std::vector<Element>& elements) {
  if (tensor.dtype() != ::tensorflow::DataTypeToEnum<Stored>::value) return false;
  for (const Stored& stored : std::span(tensor.flat<Stored>().data(), tensor.NumElements())) {
    elements.emplace_back(Kept(stored));
  }
  return true;
}

template <typename Kept, typename... Stored>
bool read_any(const Tensor& tensor, std::vector<Element>& elements) {
  return (read_elements<Stored, Kept>(tensor, elements) || ...);
}

inline Type to_type(const Tensor& tensor, const Limits& limits) {
  using std::int16_t, std::int32_t, std::int64_t, std::int8_t;
  using std::uint16_t, std::uint32_t, std::uint8_t;
  Type type = to_type(tensor.shape().AsProto(), tensor.dtype());
  if (std::cmp_greater(tensor.NumElements(), limits.contents)) return type;
  std::vector<Element> all;
  if (read_any<Dim, int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t>(tensor, all) ||
      read_any<double, float, double>(tensor, all) || read_any<bool, bool>(tensor, all) ||
      read_any<std::string, ::tensorflow::tstring>(tensor, all)) {
    type.contents = Contents{type.to_shape()->sizes(), std::move(all)};
  }
  return type;
}

inline Type to_type(const TensorProto& stored, const Limits& limits) {
  Tensor tensor;
  return tensor.FromProto(stored) ? to_type(tensor, limits) : Type();
}

inline Attribute to_attribute(const AttrValue::ListValue& list, const Limits& limits) {
  Attribute::List items;
  for (const std::int64_t number : list.i()) items.emplace_back(number);
  for (const double number : list.f()) items.emplace_back(number);
  for (const bool truth : list.b()) items.emplace_back(truth);
  for (const std::string& text : list.s()) items.emplace_back(text);
  for (const int type : list.type()) items.emplace_back(to_dtype(static_cast<DataType>(type)));
  for (const auto& shape : list.shape()) items.emplace_back(to_type(shape));
  for (const auto& tensor : list.tensor()) items.emplace_back(to_type(tensor, limits));
  for (const auto& function : list.func()) items.emplace_back(FunctionName{function.name()});
  return items;
}

inline Attribute to_attribute(const AttrValue& value, const Limits& limits) {
  switch (value.value_case()) {
    case AttrValue::kI:
      return std::int64_t{value.i()};
    case AttrValue::kF:
      return double{value.f()};
    case AttrValue::kB:
      return value.b();
    case AttrValue::kS:
      return value.s();
    case AttrValue::kType:
      return to_dtype(value.type());
    case AttrValue::kShape:
      return to_type(value.shape());
    case AttrValue::kTensor:
      return to_type(value.tensor(), limits);
    case AttrValue::kFunc:
      return FunctionName{value.func().name()};
    case AttrValue::kPlaceholder:  // The caller of the node's function has yet to give it.
      return Dim();
    default:
      return to_attribute(value.list(), limits);
  }
}

inline absl::Status to_status(const Error& error) {
  const bool is_rejection = error.kind == Error::Kind::Rejected;
  return is_rejection ? absl::InvalidArgumentError(error.message)
                      : absl::InternalError(error.to_string());
}

/// One run of a shape function.
class Call {
 public:
  Call(InferenceContext& context, const Registry& registry)
      : context_(context), registry_(registry) {}

  absl::Status run(std::string_view rule, std::span<const int> shape_inputs) {
    const Result<Op> op = bind(rule);
    if (!op) return to_status(op.error());
    for (int at = 0; at < context_.num_inputs(); ++at) {
      inputs_.push_back(input(at));
      if (std::ranges::count(shape_inputs, at) != 0) TF_RETURN_IF_ERROR(read_as_shape(at));
    }
    const Inference result = op->infer(inputs_);
    if (!result) return to_status(result.error());
    for (int at = 0; at < context_.num_outputs(); ++at) {
      const bool is_told =
          std::cmp_less(at, result.outputs().size()) && result.assumptions().empty();
      set_output(at, is_told ? result.outputs()[at] : Type());
    }
    return absl::OkStatus();
  }

 private:
  /// The context cannot list the node's attributes, so the rule's signature names them.
  Result<Op> bind(std::string_view rule) const {
    Result<OpReference> reference = OpReference::parse(rule);
    if (!reference) return reference.error();
    if (!reference->version) reference->version = context_.graph_def_version();
    const Result<Op> plain = registry_.op(*reference);
    if (!plain) return plain;
    for (const Signature::Parameter& attribute : signature_of(*plain).attributes) {
      if (const AttrValue* value = context_.GetAttr(attribute.name)) {
        reference->attributes.emplace_back(attribute.name,
                                           to_attribute(*value, registry_.limits()));
      }
    }
    reference->outputs = context_.num_outputs();
    return registry_.op(*reference);
  }

  Type input(int at) {
    Type type = to_type(context_.ShapeHandleToProto(context_.input(at)));
    // Asking makes TensorFlow compute a constant, so only a small one is asked for.
    const auto count = InferenceContext::Value(context_.NumElements(context_.input(at)));
    if (count >= 0 && std::cmp_less_equal(count, registry_.limits().contents)) {
      const Tensor* constant = context_.input_tensor(at);
      if (constant != nullptr) type = to_type(*constant, registry_.limits());
    }
    if (const auto* held = context_.input_handle_shapes_and_types(at)) {
      for (const ShapeAndType& item : *held) {
        type.inner.push_back(to_type(context_.ShapeHandleToProto(item.shape), item.dtype));
      }
    }
    return type;
  }

  absl::Status read_as_shape(int at) {
    if (inputs_[at].contents) return absl::OkStatus();
    ShapeHandle shape;
    TF_RETURN_IF_ERROR(context_.MakeShapeFromShapeTensor(at, &shape));
    if (!InferenceContext::RankKnown(shape)) return absl::OkStatus();
    const std::vector<Dim> sizes = to_type(context_.ShapeHandleToProto(shape)).dims;
    inputs_[at].contents = Contents{{std::ssize(sizes)}, {sizes.begin(), sizes.end()}};
    return absl::OkStatus();
  }

  /// What a rule passes through keeps its handle, by which TensorFlow knows it for the same size.
  ShapeHandle shape_of(const Type& type) {
    if (type.origin) return context_.input(*type.origin);
    if (!type.has_rank) return context_.UnknownShape();
    std::vector<DimensionHandle> dims;
    for (const Dim& dim : type.dims) {
      const std::optional<Origin> origin = dim.origin();
      dims.push_back(origin            ? context_.Dim(context_.input(origin->input), origin->axis)
                     : dim.is_number() ? context_.MakeDim(dim.number())
                                       : context_.UnknownDim());
    }
    return context_.MakeShape(dims);
  }

  void set_output(int at, const Type& type) {
    context_.set_output(at, shape_of(type));
    if (type.kind != Type::Kind::Tensor || type.inner.empty()) return;
    // An input's own data also says what sort of container it is.
    const auto same = std::ranges::find(inputs_, type.inner, &Type::inner);
    if (same != inputs_.end() && type.origin == same - inputs_.begin()) {
      context_.set_output_handle_shapes_and_types(
          at, *context_.input_handle_shapes_and_types(*type.origin));
      return;
    }
    std::vector<ShapeAndType> held;
    for (const Type& item : type.inner) held.emplace_back(shape_of(item), to_data_type(item.dtype));
    context_.set_output_handle_shapes_and_types(at, held);
  }

  InferenceContext& context_;
  const Registry& registry_;
  std::vector<Type> inputs_;
};

}  // namespace detail::tf_adapter

/// What `REGISTER_OP(...).SetShapeFn` takes. `rule` is a full name, such as "tf.Patchify". Its
/// version is the graph's, unless it has one of its own, as in "tf.Patchify@2".
///
/// The rule gets the node's attributes that it declares, and the contents of small constants.
/// `shape_inputs` are the positions of inputs that are shapes. Of those it also gets contents that
/// are known only in part.
inline ::tensorflow::OpShapeInferenceFn shape_fn(Registry registry, std::string rule,
                                                 std::vector<int> shape_inputs = {}) {
  return [registry = std::move(registry), rule = std::move(rule),
          shape_inputs = std::move(shape_inputs)](detail::tf_adapter::InferenceContext* context) {
    return detail::tf_adapter::Call(*context, registry).run(rule, shape_inputs);
  };
}

}  // namespace dimly
