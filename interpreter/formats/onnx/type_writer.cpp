#include "interpreter/formats/onnx/type_writer.hpp"

#include "interpreter/formats/onnx/dim_param.hpp"
#include "interpreter/formats/onnx/element_types.hpp"
#include "interpreter/formats/onnx/schema.hpp"

namespace dimly::detail::onnx {
namespace {

void copy_field(std::string& out, std::uint32_t field, std::string_view message) {
  const std::string_view bytes = find_bytes(message, field);
  if (bytes.data() != nullptr) put_bytes(out, field, bytes);
}

std::string encode_shape(const std::vector<Dim>& dims, std::string_view replaced,
                         const Spellings* spellings) {
  using namespace type_proto;
  std::vector<std::string_view> old_dims;
  for_each_bytes(replaced, kDim, [&](std::string_view dim) { old_dims.push_back(dim); });
  std::string shape;
  for (std::size_t axis = 0; axis < dims.size(); ++axis) {
    std::string dim;
    if (dims[axis].is_number()) put_integer(dim, dim_proto::kValue, dims[axis].number());
    const std::string_view old = old_dims.size() == dims.size() ? old_dims[axis] : "";
    if (dims[axis].is_symbolic()) {
      put_bytes(dim, dim_proto::kParam,
                spellings == nullptr
                    ? dims[axis].to_string()
                    : spellings->of(dims[axis], find_bytes(old, dim_proto::kParam)));
    }
    copy_field(dim, dim_proto::kDenotation, old);
    put_bytes(shape, kDim, dim);
  }
  return shape;
}

std::string encode_tensor(const Type& type, std::string_view replaced, const Spellings* spellings) {
  using namespace type_proto;
  std::string tensor;
  if (type.kind != Type::Kind::Tensor || code_of(type.dtype) == 0) return tensor;
  put_integer(tensor, kElementType, code_of(type.dtype));
  if (type.has_rank)
    put_bytes(tensor, kShape, encode_shape(type.dims, find_bytes(replaced, kShape), spellings));
  return tensor;
}

std::string encode_container(const Type& type, std::string_view replaced,
                             const Spellings* spellings) {
  using namespace type_proto;
  const bool is_map = type.kind == Type::Kind::Map;
  const std::uint32_t field = is_map ? kValueType : kInner;
  const std::string inner = encode_type(type.inner.front(), find_bytes(replaced, field), spellings);
  std::string container;
  if (inner.empty() || (is_map && code_of(type.dtype) == 0)) return container;
  if (is_map) put_integer(container, kKeyType, code_of(type.dtype));
  put_bytes(container, field, inner);
  return container;
}

std::uint32_t field_of(Type::Kind kind) {
  using namespace type_proto;
  switch (kind) {
    case Type::Kind::Sequence:
      return kSequence;
    case Type::Kind::Optional:
      return kOptional;
    case Type::Kind::Sparse:
      return kSparseTensor;
    case Type::Kind::Map:
      return kMap;
    default:
      return kTensor;
  }
}

}  // namespace

void put_varint(std::string& out, std::uint64_t value) {
  std::array<char, protozero::max_varint_length> bytes = {};
  out.append(bytes.data(), write_varint(bytes.data(), value));
}

void put_integer(std::string& out, std::uint32_t field, std::int64_t value) {
  put_varint(out, field);
  put_varint(out, static_cast<std::uint64_t>(value));
}

void put_bytes(std::string& out, std::uint32_t field, std::string_view bytes) {
  put_varint(out, field);
  put_varint(out, bytes.size());
  out += bytes;
}

std::string encode_type(const Type& type, std::string_view replaced, const Spellings* spellings) {
  using namespace type_proto;
  const std::uint32_t field = field_of(type.kind);
  if (field != kTensor && type.inner.empty()) return {};
  const std::string_view old = find_bytes(replaced, field);
  const std::string body = field == kTensor ? encode_tensor(type, old, spellings)
                           : field == kSparseTensor
                               ? encode_tensor(type.inner.front(), old, spellings)
                               : encode_container(type, old, spellings);
  std::string message;
  if (body.empty()) return message;
  put_bytes(message, field, body);
  copy_field(message, kDenotation, replaced);
  return message;
}

}  // namespace dimly::detail::onnx
