#include "interpreter/formats/onnx/type_reader.hpp"

#include "interpreter/formats/onnx/element_types.hpp"
#include "interpreter/formats/onnx/schema.hpp"
#include "interpreter/formats/onnx/tensors.hpp"

namespace dimly::detail::onnx {
namespace {

Type container(Type::Kind kind, Type inner) {
  Type type{.kind = kind};
  type.inner.push_back(std::move(inner));
  return type;
}

}  // namespace

Type TypeReader::read(std::string_view message, bool declares, std::size_t depth) {
  using namespace type_proto;
  if (depth > limits_.nesting) fail_limit("types inside one another", "nesting", limits_.nesting);
  const auto inner = [&](std::string_view holder, std::uint32_t field) {
    return read(find_bytes(holder, field), declares, depth + 1);
  };
  Type type;
  for (Fields fields(message); fields.next();) {
    switch (fields.field()) {
      case kTensor:
        type = read_tensor(fields.bytes(), declares);
        break;
      case kSparseTensor:
        type = container(Type::Kind::Sparse, read_tensor(fields.bytes(), declares));
        break;
      case kSequence:
        type = container(Type::Kind::Sequence, inner(fields.bytes(), kInner));
        break;
      case kOptional:
        type = container(Type::Kind::Optional, inner(fields.bytes(), kInner));
        break;
      case kMap: {
        const std::string_view map = fields.bytes();
        type = container(Type::Kind::Map, inner(map, kValueType));
        type.dtype = element_type_of(find_integer(map, kKeyType));
        break;
      }
      default:
        fields.skip();
    }
  }
  return type;
}

Type TypeReader::read_tensor(std::string_view message, bool declares) {
  const std::string_view shape = find_bytes(message, type_proto::kShape);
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
