#include "interpreter/formats/onnx/type_reader.hpp"

#include <dimly/onnx_element_types.hpp>

#include "interpreter/formats/onnx/schema.hpp"
#include "interpreter/formats/onnx/tensors.hpp"

namespace dimly::detail::onnx {
namespace {

Type container(Type::Kind kind, Type inner) {
  Type type{.kind = kind};
  type.inner.push_back(std::move(inner));
  return type;
}

/// The last of the fields that exclude each other, or 0.
std::uint32_t type_field_of(std::string_view message) {
  using namespace type_proto;
  std::uint32_t last = 0;
  for (Fields fields(message); fields.next(); fields.skip()) {
    for (const std::uint32_t kind : {kTensor, kSparseTensor, kSequence, kOptional, kMap}) {
      if (fields.field() == kind) last = kind;
    }
  }
  return last;
}

}  // namespace

Type TypeReader::read(std::string_view message, bool declares, std::size_t depth) {
  using namespace type_proto;
  if (depth > limits_.nesting) fail_limit("types inside one another", "nesting", limits_.nesting);
  const auto inner = [&](std::string_view holder, std::uint32_t field) {
    return read(find_message(holder, field, room_), declares, depth + 1);
  };
  const std::uint32_t kind = type_field_of(message);
  const std::string_view body = find_message(message, kind, room_);
  switch (kind) {
    case kTensor:
      return read_tensor(body, declares);
    case kSparseTensor:
      return container(Type::Kind::Sparse, read_tensor(body, declares));
    case kSequence:
      return container(Type::Kind::Sequence, inner(body, kInner));
    case kOptional:
      return container(Type::Kind::Optional, inner(body, kInner));
    case kMap: {
      Type map = container(Type::Kind::Map, inner(body, kValueType));
      map.dtype = element_type_of(find_integer(body, kKeyType));
      return map;
    }
    default:
      return {};
  }
}

Type TypeReader::read_tensor(std::string_view message, bool declares) {
  const std::string_view shape = find_message(message, type_proto::kShape, room_);
  Type type{.dtype = element_type_of(find_integer(message, type_proto::kElementType)),
            .has_rank = shape.data() != nullptr};
  for_each_bytes(shape, type_proto::kDim, [&](std::string_view dim) {
    check_rank(type.dims.size() + 1, limits_);
    type.dims.push_back(read_dim(dim, declares));
  });
  return type;
}

Dim TypeReader::read_dim(std::string_view message, bool declares) {
  Dim dim;
  for (Fields fields(message); fields.next();) {
    if (fields.field() == dim_proto::kValue) {
      const std::int64_t size = fields.get_int64();
      dim = size < 0 ? Dim() : Dim(size);
    } else if (fields.field() == dim_proto::kParam) {
      dim = params_.read(fields.bytes(), declares);
    } else {
      fields.skip();
    }
  }
  return dim;
}

}  // namespace dimly::detail::onnx
