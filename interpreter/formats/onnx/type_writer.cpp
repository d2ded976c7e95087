#include "interpreter/formats/onnx/type_writer.hpp"

#include "interpreter/formats/onnx/dim_param.hpp"
#include "interpreter/formats/onnx/element_types.hpp"
#include "interpreter/formats/onnx/schema.hpp"
#include "interpreter/platform/hints.hpp"

namespace dimly::detail::onnx {
namespace {

void copy_field(std::string& out, std::uint32_t field, std::string_view message) {
  const std::string_view bytes = find_bytes(message, field);
  if (bytes.data() != nullptr) put_bytes(out, field, bytes);
}

/// Adds a message field whose bytes `fill` appends. Most are short, and need not move for their
/// size.
template <typename Fill>
void put_filled(std::string& out, std::uint32_t field, Fill fill) {
  put_varint(out, field);
  out += '\0';
  const std::size_t start = out.size();
  fill();
  const std::size_t size = out.size() - start;
  if (varint_size(size) > 1) out.insert(start, varint_size(size) - 1, '\0');
  write_varint(&out[start - 1], size);
}

void put_dim(std::string& out, const Dim& dim, std::string_view old, const Spellings* spellings) {
  if (dim.is_number()) put_integer(out, dim_proto::kValue, dim.number());
  if (dim.is_symbolic() && spellings == nullptr) put_bytes(out, dim_proto::kParam, dim.to_string());
  if (dim.is_symbolic() && spellings != nullptr) {
    put_bytes(out, dim_proto::kParam, spellings->of(dim, find_bytes(old, dim_proto::kParam)));
  }
  if (!old.empty()) copy_field(out, dim_proto::kDenotation, old);
}

std::string encode_tensor(const Type& type, std::string_view replaced, const Spellings* spellings) {
  using namespace type_proto;
  constexpr std::size_t kUsualSize = 96;
  std::string tensor;
  if (type.kind != Type::Kind::Tensor || code_of(type.dtype) == 0) return tensor;
  tensor.reserve(kUsualSize);
  put_integer(tensor, kElementType, code_of(type.dtype));
  if (!type.has_rank) return tensor;
  const Messages old = find_all(find_bytes(replaced, kShape), kDim);
  put_filled(tensor, kShape, [&] {
    for (std::size_t axis = 0; axis < type.dims.size(); ++axis) {
      const std::string_view before = old.size() == type.dims.size() ? old[axis] : "";
      put_filled(tensor, kDim, [&] { put_dim(tensor, type.dims[axis], before, spellings); });
    }
  });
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

DIMLY_FLATTEN void put_varint(std::string& out, std::uint64_t value) {
  for (; value >= 0x80; value >>= 7U) out += static_cast<char>(value | 0x80U);
  out += static_cast<char>(value);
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
  message.reserve(body.size() + protozero::max_varint_length);
  put_bytes(message, field, body);
  copy_field(message, kDenotation, replaced);
  return message;
}

}  // namespace dimly::detail::onnx
