#include "interpreter/formats/onnx/type_writer.hpp"

#include <dimly/onnx_element_types.hpp>

#include "interpreter/formats/onnx/dim_param.hpp"
#include "interpreter/formats/onnx/schema.hpp"
#include "interpreter/symbolic/formula.hpp"

namespace dimly::detail::onnx {
namespace {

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

inline char* TypeEncoder::room(std::size_t more) {
  const std::size_t needed = size_ + 2 * std::size_t{protozero::max_varint_length} + more;
  if (needed > buffer_.size()) buffer_.resize(4 * needed);
  return buffer_.data() + size_;
}

/// A message whose bytes `fill` appends. Most are short, and need not move for their size.
template <typename Fill>
bool TypeEncoder::put_message(std::uint32_t field, Fill fill) {
  end_at(write_varint(room(), field) + 1);
  const std::size_t start = size_;
  if (!fill()) return false;
  const std::size_t size = size_ - start;
  if (const std::size_t more = varint_size(size) - 1; more != 0) {
    buffer_.insert(start, more, '\0');
    size_ += more;
  }
  write_varint(&buffer_[start - 1], size);
  return true;
}

std::string_view TypeEncoder::encode(const Type& type, std::string_view replaced) {
  size_ = 0;
  const bool is_said = put_type(type, replaced);
  return {buffer_.data(), is_said ? size_ : 0};
}

bool TypeEncoder::put_type(const Type& type, std::string_view replaced) {
  using namespace type_proto;
  const std::uint32_t field = field_of(type.kind);
  if (field != kTensor && type.inner.empty()) return false;
  const std::string_view old = replaced.empty() ? replaced : find_bytes(replaced, field);
  const bool is_said = put_message(field, [&] {
    return field == kTensor         ? put_tensor(type, old)
           : field == kSparseTensor ? put_tensor(type.inner.front(), old)
                                    : put_container(type, old);
  });
  put_denotation(kDenotation, replaced);
  return is_said;
}

bool TypeEncoder::put_tensor(const Type& type, std::string_view replaced) {
  using namespace type_proto;
  const auto code = static_cast<std::uint64_t>(code_of(type.dtype));
  if (type.kind != Type::Kind::Tensor || code == 0) return false;
  end_at(write_varint(write_varint(room(), kElementType), code));
  if (!type.has_rank) return true;
  const Messages old = replaced.empty() ? Messages() : find_all(find_bytes(replaced, kShape), kDim);
  return put_message(kShape, [&] {
    for (std::size_t axis = 0; axis < type.dims.size(); ++axis) {
      const std::string_view before = old.size() == type.dims.size() ? old[axis] : "";
      put_message(kDim, [&] { return put_dim(type.dims[axis], before), true; });
    }
    return true;
  });
}

bool TypeEncoder::put_container(const Type& type, std::string_view replaced) {
  using namespace type_proto;
  const bool is_map = type.kind == Type::Kind::Map;
  const auto key = static_cast<std::uint64_t>(code_of(type.dtype));
  if (is_map && key == 0) return false;
  if (is_map) end_at(write_varint(write_varint(room(), kKeyType), key));
  const std::uint32_t field = is_map ? kValueType : kInner;
  return put_message(field,
                     [&] { return put_type(type.inner.front(), find_bytes(replaced, field)); });
}

void TypeEncoder::put_dim(const Dim& dim, std::string_view replaced) {
  using namespace dim_proto;
  if (dim.is_number()) {
    end_at(write_varint(write_varint(room(), kValue), static_cast<std::uint64_t>(dim.number())));
  } else if (dim.is_symbolic()) {
    const std::string_view old = replaced.empty() ? replaced : find_bytes(replaced, kParam);
    const std::string_view text =
        spellings_ != nullptr ? spellings_->of(dim, old) : DimAccess::text(dim);
    end_at(write_sized(write_varint(room(text.size()), kParam), text));
  }
  put_denotation(kDenotation, replaced);
}

inline void TypeEncoder::put_denotation(std::uint32_t field, std::string_view replaced) {
  const std::string_view text = replaced.empty() ? std::string_view() : find_bytes(replaced, field);
  if (text.data() != nullptr) end_at(write_sized(write_varint(room(text.size()), field), text));
}

}  // namespace dimly::detail::onnx
