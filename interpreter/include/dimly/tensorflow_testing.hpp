// Stands in for the headers that TensorFlow's tests of shape functions include, so that such a test
// runs the rules of the `tf` pack. Like those headers it brings in GoogleTest, which the library
// itself does not need.
#pragma once

// First, so that the macros of testing.hpp report through it.
#include <gtest/gtest.h>

#include <array>
#include <bit>
#include <deque>
#include <dimly/signature.hpp>
#include <dimly/testing.hpp>
#include <map>

#define TF_GRAPH_DEF_VERSION 2129

#define TF_ASSERT_OK(status) ASSERT_EQ(std::string("OK"), (status).ToString())
#define TF_EXPECT_OK(status) EXPECT_EQ(std::string("OK"), (status).ToString())
#define TF_CHECK_OK(status) TF_EXPECT_OK(status)

// TensorFlow's is a block, and some tests leave out the semicolon after it.
#undef INFER_ERROR
#define INFER_ERROR(message, op, inputs) \
  { DIMLY_CHECK((op).CheckError(message, inputs)); }

namespace tensorflow {

using std::string;
using tstring = std::string;
using int8 = std::int8_t;
using int16 = std::int16_t;
using int32 = std::int32_t;
using int64 = std::int64_t;
using uint8 = std::uint8_t;
using uint16 = std::uint16_t;
using uint32 = std::uint32_t;
using uint64 = std::uint64_t;

class Status {
 public:
  Status() = default;
  explicit Status(string message) : message_(std::move(message)) {}
  bool ok() const { return message_.empty(); }
  const string& message() const { return message_; }
  string ToString() const { return ok() ? "OK" : message_; }

 private:
  string message_;
};

namespace strings {

template <typename... Parts>
string StrCat(const Parts&... parts) {
  std::ostringstream text;
  ((text << parts), ...);
  return text.str();
}

template <typename... Parts>
void StrAppend(string* text, const Parts&... parts) {
  *text += StrCat(parts...);
}

template <typename Items>
string StrJoin(const Items& items, std::string_view separator) {
  string text;
  for (bool is_first = true; const auto& item : items) {
    StrAppend(&text, std::exchange(is_first, false) ? "" : separator, item);
  }
  return text;
}

}  // namespace strings

/// A test in this namespace finds it before Abseil's own.
namespace absl = strings;

// Element types

// clang-format off
#define DIMLY_FOR_EACH_DATA_TYPE(X)                                                                \
  X(FLOAT, 1, Float) X(DOUBLE, 2, Double) X(INT32, 3, Int) X(UINT8, 4, Byte) X(INT16, 5, Short)    \
  X(INT8, 6, Char) X(STRING, 7, String) X(COMPLEX64, 8, ComplexFloat) X(INT64, 9, Long)            \
  X(BOOL, 10, Bool) X(QINT8, 11, QInt8) X(QUINT8, 12, QUInt8) X(QINT32, 13, QInt32)                \
  X(BFLOAT16, 14, BFloat16) X(QINT16, 15, QInt16) X(QUINT16, 16, QUInt16) X(UINT16, 17, UInt16)    \
  X(COMPLEX128, 18, ComplexDouble) X(HALF, 19, Half) X(RESOURCE, 20, Resource)                     \
  X(VARIANT, 21, Variant) X(UINT32, 22, UInt32) X(UINT64, 23, UInt64)                              \
  X(FLOAT8_E5M2, 24, Float8_e5m2) X(FLOAT8_E4M3FN, 25, Float8_e4m3fn) X(INT4, 29, Int4)            \
  X(UINT4, 30, UInt4)
// clang-format on

#define DIMLY_ENUMERATOR(name, code, type) DT_##name = (code), DT_##name##_REF = (code) + 100,
enum DataType : std::uint8_t { DT_INVALID = 0, DIMLY_FOR_EACH_DATA_TYPE(DIMLY_ENUMERATOR) };
#undef DIMLY_ENUMERATOR

/// A reference has the type that it refers to.
inline dimly::ScalarType ToScalarType(DataType type) {
#define DIMLY_PAIR(name, code, type) {(code), dimly::ScalarType::type},
  static const std::map<int, dimly::ScalarType> kTypes = {DIMLY_FOR_EACH_DATA_TYPE(DIMLY_PAIR)};
#undef DIMLY_PAIR
#undef DIMLY_FOR_EACH_DATA_TYPE
  const auto found = kTypes.find(type % 100);
  return found != kTypes.end() ? found->second : dimly::ScalarType::Undefined;
}

using DataTypeVector = std::vector<DataType>;

struct qint8;
struct quint8;
struct qint32;

template <typename T>
struct DataTypeToEnum {
  static constexpr DataType v() {
    using std::is_same_v;
    if (is_same_v<T, float>) return DT_FLOAT;
    if (is_same_v<T, double>) return DT_DOUBLE;
    if (is_same_v<T, bool>) return DT_BOOL;
    if (is_same_v<T, string>) return DT_STRING;
    if (is_same_v<T, qint8>) return DT_QINT8;
    if (is_same_v<T, quint8>) return DT_QUINT8;
    if (is_same_v<T, qint32>) return DT_QINT32;
    if constexpr (std::is_integral_v<T>) {
      constexpr std::array kSigned = {DT_INT8, DT_INT16, DT_INT32, DT_INT64};
      constexpr std::array kUnsigned = {DT_UINT8, DT_UINT16, DT_UINT32, DT_UINT64};
      return (std::is_signed_v<T> ? kSigned : kUnsigned)[std::countr_zero(sizeof(T))];
    }
    return DT_INVALID;
  }
  static constexpr DataType value = v();
};

// Shapes and tensors

/// A size of -1 is not known.
class TensorShapeProto {
 public:
  struct Dim {
    void set_size(int64 value) { size = value; }
    int64 size = 0;
  };

  Dim* add_dim() { return &dims_.emplace_back(); }
  void set_unknown_rank(bool is_unknown) { unknown_rank_ = is_unknown; }
  bool unknown_rank() const { return unknown_rank_; }
  void Clear() { *this = {}; }

  dimly::Type ToType() const {
    dimly::Type type{.has_rank = !unknown_rank_};
    for (const Dim& dim : dims_) type.dims.push_back(dim.size < 0 ? dimly::Dim() : dim.size);
    return type;
  }

 protected:
  std::deque<Dim> dims_;
  bool unknown_rank_ = false;
};

class PartialTensorShape : public TensorShapeProto {
 public:
  /// Of unknown rank.
  PartialTensorShape() { unknown_rank_ = true; }
  PartialTensorShape(const TensorShapeProto& proto) : TensorShapeProto(proto) {}
  PartialTensorShape(std::initializer_list<int64> sizes) : PartialTensorShape(std::vector(sizes)) {}
  explicit PartialTensorShape(const std::vector<int64>& sizes) {
    for (const int64 size : sizes) AddDim(size);
  }

  template <typename Size>
  static Status MakePartialShape(const Size* sizes, int count, PartialTensorShape* shape) {
    *shape = PartialTensorShape(std::vector<int64>(sizes, sizes + count));
    return {};
  }

  void AddDim(int64 size) {
    if (!unknown_rank_) add_dim()->set_size(size);
  }
  int dims() const { return unknown_rank_ ? -1 : static_cast<int>(dims_.size()); }
  int64 dim_size(int axis) const { return dims_.at(static_cast<std::size_t>(axis)).size; }
  void AsProto(TensorShapeProto* proto) const { *proto = *this; }
};

class TensorShape : public PartialTensorShape {
 public:
  /// A scalar.
  TensorShape() { Clear(); }
  TensorShape(std::initializer_list<int64> sizes) : PartialTensorShape(sizes) {}
  TensorShape(const std::vector<int64>& sizes) : PartialTensorShape(sizes) {}

  int64 num_elements() const {
    int64 count = 1;
    for (const Dim& dim : dims_) count *= dim.size;
    return count;
  }
};

/// Copies share their elements, which `flat` must always be asked for with one type.
class Tensor {
 public:
  Tensor() = default;
  Tensor(DataType type, TensorShape shape) : type_(type), shape_(std::move(shape)) {}

  DataType dtype() const { return type_; }
  const TensorShape& shape() const { return shape_; }

  /// A function from a position to its element.
  template <typename T>
  auto flat() {
    if (!buffer_->values) {
      auto values = std::make_shared<std::deque<T>>(shape_.num_elements());
      *buffer_ = {values, [values] { return ToElements(*values); }};
    }
    auto* values = static_cast<std::deque<T>*>(buffer_->values.get());
    return [values](int64 at = 0) -> T& { return values->at(static_cast<std::size_t>(at)); };
  }
  template <typename T>
  auto scalar() {
    return flat<T>();
  }
  template <typename T>
  auto vec() {
    return flat<T>();
  }

  dimly::Type ToType() const {
    dimly::Type type = shape_.ToType();
    type.dtype = ToScalarType(type_);
    if (!buffer_->values) return type;
    type.contents = {{}, buffer_->elements()};
    for (const dimly::Dim& dim : type.dims) type.contents->shape.push_back(dim.number());
    return type;
  }

 private:
  template <typename T>
  static std::vector<dimly::Element> ToElements(const std::deque<T>& values) {
    constexpr bool kIsInteger = std::is_integral_v<T> && !std::is_same_v<T, bool>;
    using Element = std::conditional_t<kIsInteger, dimly::Dim,
                                       std::conditional_t<std::is_floating_point_v<T>, double, T>>;
    std::vector<dimly::Element> elements;
    for (const T& value : values) elements.emplace_back(Element(value));
    return elements;
  }

  struct Buffer {
    std::shared_ptr<void> values;
    std::function<std::vector<dimly::Element>()> elements;
  };
  DataType type_ = DT_FLOAT;
  TensorShape shape_ = {0};
  std::shared_ptr<Buffer> buffer_ = std::make_shared<Buffer>();
};

/// Without elements.
class TensorProto {
 public:
  void set_dtype(DataType type) { type_ = type; }
  TensorShapeProto* mutable_tensor_shape() { return &shape_; }

  dimly::Type ToType() const {
    dimly::Type type = shape_.ToType();
    type.dtype = ToScalarType(type_);
    return type;
  }

 private:
  DataType type_ = DT_INVALID;
  TensorShapeProto shape_;
};

namespace test {

template <typename T>
void FillValues(Tensor* tensor, const std::vector<T>& values) {
  const auto element = tensor->flat<T>();
  for (int64 at = 0; const T& value : values) element(at++) = value;
}

template <typename T>
Tensor AsTensor(const std::vector<T>& values, const TensorShape& shape) {
  Tensor tensor(DataTypeToEnum<T>::v(), shape);
  FillValues(&tensor, values);
  return tensor;
}

template <typename T>
Tensor AsTensor(const std::vector<T>& values) {
  return AsTensor(values, {static_cast<int64>(values.size())});
}

template <typename T>
Tensor AsScalar(const T& value) {
  return AsTensor(std::vector{value}, TensorShape());
}

}  // namespace test

// Nodes

struct NameAttrList {
  void set_name(string function) { name = std::move(function); }
  string name;
};

template <typename T>
dimly::Attribute ToAttribute(const T& value) {
  if constexpr (std::is_same_v<T, DataType>) {
    return ToScalarType(value);
  } else if constexpr (std::is_same_v<T, NameAttrList>) {
    return dimly::FunctionName{value.name};
  } else if constexpr (std::is_same_v<T, bool>) {
    return value;
  } else if constexpr (std::is_arithmetic_v<T>) {
    return static_cast<std::conditional_t<std::is_integral_v<T>, int64, double>>(value);
  } else if constexpr (std::is_convertible_v<const T&, std::string_view>) {
    return string(value);
  } else if constexpr (requires { value.ToType(); }) {
    return value.ToType();
  } else {
    dimly::Attribute::List items;
    for (const auto& item : value) items.push_back(ToAttribute(item));
    return items;
  }
}

struct AttrValue {
  void set_b(bool given) { value = given; }
  void set_i(int64 given) { value = given; }
  void set_f(double given) { value = given; }
  void set_s(string given) { value = std::move(given); }
  void set_type(DataType given) { value = ToScalarType(given); }
  dimly::Attribute value;
};

struct NodeDef {
  std::map<string, AttrValue>* mutable_attr() { return &attributes; }
  void Clear() { attributes.clear(); }
  std::map<string, AttrValue> attributes;
};

/// An attribute that the node has already stays as it is.
template <typename T>
void AddNodeAttr(const string& name, const T& value, NodeDef* node) {
  node->attributes.emplace(name, AttrValue{ToAttribute(value)});
}

template <typename T>
void AddNodeAttr(const string& name, std::initializer_list<T> values, NodeDef* node) {
  AddNodeAttr(name, std::vector<T>(values), node);
}

/// The shipped rules, and those in `DIMLY_PATH`.
inline const dimly::Context& TestContext() {
  static const dimly::Context kContext = dimly::ContextAutoSet();
  return kContext;
}

/// Of the op in the `tf` pack, or else of one in no pack.
inline dimly::Result<dimly::Signature> SignatureOf(const string& op) {
  if (!TestContext().errors.empty()) return TestContext().errors.front();
  const dimly::Registry& registry = TestContext().registry;
  const dimly::Result<dimly::Op> in_pack = registry.op(dimly::OpReference{"tf." + op});
  if (in_pack) return dimly::signature_of(*in_pack);
  const dimly::Result<dimly::Op> bare = registry.op(dimly::OpReference{op});
  return bare ? dimly::Result(dimly::signature_of(*bare)) : in_pack.error();
}

/// The element types of the tensors of one input.
struct FakeInputFunctor {
  DataTypeVector types;
};

inline FakeInputFunctor FakeInput(DataType type = DT_INVALID) { return {{type}}; }
inline FakeInputFunctor FakeInput(std::initializer_list<DataType> types) { return {types}; }
inline FakeInputFunctor FakeInput(int count, DataType type = DT_INVALID) {
  return {DataTypeVector(static_cast<std::size_t>(count), type)};
}

class NodeDefBuilder {
 public:
  struct NodeOut {
    NodeOut() = default;
    NodeOut(std::string_view /*node*/, int /*index*/, DataType type) : data_type(type) {}
    DataType data_type = DT_INVALID;
  };

  NodeDefBuilder(std::string_view /*name*/, std::string_view op) : op_(op) {}

  NodeDefBuilder& Input(const FakeInputFunctor& input) {
    inputs_.push_back(input.types);
    return *this;
  }
  NodeDefBuilder& Input(std::string_view /*node*/, int /*index*/, DataType type) {
    return Input(FakeInput(type));
  }
  NodeDefBuilder& Input(const NodeOut& source) { return Input(FakeInput(source.data_type)); }
  NodeDefBuilder& Input(const std::vector<NodeOut>& sources) {
    DataTypeVector& types = inputs_.emplace_back();
    for (const NodeOut& source : sources) types.push_back(source.data_type);
    return *this;
  }

  template <typename T>
  NodeDefBuilder& Attr(const string& name, const T& value) {
    AddNodeAttr(name, value, &node_);
    return *this;
  }
  template <typename T>
  NodeDefBuilder& Attr(const string& name, std::initializer_list<T> values) {
    return Attr(name, std::vector<T>(values));
  }

  /// Adds the types and the lengths of lists that the inputs tell.
  Status Finalize(NodeDef* node) const {
    const dimly::Result<dimly::Signature> signature = SignatureOf(op_);
    if (!signature) return Status(signature.error().to_string());
    if (inputs_.size() != signature->inputs.size()) {
      return Status(strings::StrCat(inputs_.size(), " inputs specified of ",
                                    signature->inputs.size(), " inputs in ", op_));
    }
    *node = node_;
    for (std::size_t at = 0; at < inputs_.size(); ++at) {
      AddTypes(signature->inputs[at], inputs_[at], node);
    }
    return {};
  }

 private:
  static void AddTypes(const dimly::Signature::Port& port, const DataTypeVector& types,
                       NodeDef* node) {
    if (!port.count_variable.empty()) AddNodeAttr(port.count_variable, types.size(), node);
    if (port.type_variable.empty()) return;
    if (port.is_variadic && port.count_variable.empty()) {
      AddNodeAttr(port.type_variable, types, node);
    } else if (!types.empty() && types.front() != DT_INVALID) {
      AddNodeAttr(port.type_variable, types.front(), node);
    }
  }

  string op_;
  std::vector<DataTypeVector> inputs_;
  NodeDef node_;
};

/// The op that `INFER_OK` and `INFER_ERROR` test.
struct ShapeInferenceTestOp {
  using ShapeAndType = std::pair<string, DataType>;

  explicit ShapeInferenceTestOp(std::string_view op) : name(op) {}

  /// What the macros run: empty if the check holds, else what is wrong.
  string CheckOutputs(std::string_view inputs, std::string_view outputs) const {
    return Check(inputs,
                 [&](const auto& op, const string& all) { return op.CheckOutputs(all, outputs); });
  }
  string CheckError(std::string_view message, std::string_view inputs) const {
    // TensorFlow goes on to say for which node, so a test may mark the end of a message thus.
    constexpr std::string_view kEnd = " for";
    if (message.ends_with(kEnd)) message.remove_suffix(kEnd.size());
    return Check(inputs,
                 [&](const auto& op, const string& all) { return op.CheckError(message, all); });
  }

  string name;
  NodeDef node_def;
  /// By input, or null: its value, and what it refers to if it is a handle.
  std::vector<const Tensor*> input_tensors;
  std::vector<std::vector<ShapeAndType>*> input_resource_handle_shapes_and_types;
  int graph_def_version = TF_GRAPH_DEF_VERSION;

 private:
  template <typename Run>
  string Check(std::string_view shapes, const Run& run) const {
    const dimly::Result<dimly::Signature> signature = SignatureOf(name);
    if (!signature) return signature.error().to_string();
    dimly::Result<std::vector<dimly::Type>> inputs = dimly::parse_types(shapes);
    if (!inputs) return inputs.error().to_string();
    for (std::size_t at = 0; at < inputs->size(); ++at) {
      if (const std::optional<dimly::Error> error = Complete(at, (*inputs)[at])) {
        return error->to_string();
      }
    }
    dimly::ShapeInferenceTestOp op(strings::StrCat(signature->name, '@', graph_def_version),
                                   TestContext().registry);
    // A shape function sees only the attributes that it asks for.
    for (const dimly::Signature::Parameter& parameter : signature->attributes) {
      const auto given = node_def.attributes.find(parameter.name);
      if (given != node_def.attributes.end()) op.Attr(parameter.name, given->second.value);
    }
    return run(op, dimly::to_string(*inputs));
  }

  std::optional<dimly::Error> Complete(std::size_t at, dimly::Type& input) const {
    if (at < input_tensors.size() && input_tensors[at] != nullptr) {
      dimly::Type value = input_tensors[at]->ToType();
      input.dtype = value.dtype;
      input.contents = std::move(value.contents);
    }
    const auto& handles = input_resource_handle_shapes_and_types;
    if (at >= handles.size() || handles[at] == nullptr) return std::nullopt;
    for (const auto& [shape, type] : *handles[at]) {
      const dimly::Result<dimly::Type> held = dimly::Type::parse(shape);
      if (!held) return held.error();
      input.inner.emplace_back(*held).dtype = ToScalarType(type);
    }
    return std::nullopt;
  }
};

}  // namespace tensorflow
