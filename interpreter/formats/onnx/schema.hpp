// The fields of onnx.proto that inference reads or writes, and their wire format.
#pragma once

#include <algorithm>
#include <bit>
#include <string_view>

#include "interpreter/formats/protobuf.hpp"

namespace dimly::detail::onnx {

namespace model_proto {
constexpr auto kIrVersion = varint_field(1), kGraph = bytes_field(7), kOpsetImport = bytes_field(8),
               kMetadata = bytes_field(14), kTrainingInfo = bytes_field(20),
               kFunctions = bytes_field(25);
}
namespace opset_proto {
constexpr auto kDomain = bytes_field(1), kVersion = varint_field(2);
}
namespace graph_proto {
constexpr auto kNode = bytes_field(1), kInitializer = bytes_field(5), kInput = bytes_field(11),
               kOutput = bytes_field(12), kValueInfo = bytes_field(13),
               kSparseInitializer = bytes_field(15);
}
namespace function_proto {
constexpr auto kName = bytes_field(1), kInput = bytes_field(4), kOutput = bytes_field(5),
               kNode = bytes_field(7), kOpsetImport = bytes_field(9), kDomain = bytes_field(10),
               kAttributeDefault = bytes_field(11), kValueInfo = bytes_field(12),
               kOverload = bytes_field(13);
}
namespace node_proto {
constexpr auto kInput = bytes_field(1), kOutput = bytes_field(2), kName = bytes_field(3),
               kOpType = bytes_field(4), kAttribute = bytes_field(5), kDomain = bytes_field(7),
               kOverload = bytes_field(8);
}
namespace attribute_proto {
constexpr auto kName = bytes_field(1), kFloat = fixed32_field(2), kInt = varint_field(3),
               kString = bytes_field(4), kTensor = bytes_field(5), kGraph = bytes_field(6),
               kFloats = fixed32_field(7), kPackedFloats = bytes_field(7), kInts = varint_field(8),
               kPackedInts = bytes_field(8), kStrings = bytes_field(9), kTensors = bytes_field(10),
               kGraphs = bytes_field(11), kTypeProto = bytes_field(14),
               kTypeProtos = bytes_field(15), kKind = varint_field(20),
               kReference = bytes_field(21), kSparseTensor = bytes_field(22),
               kSparseTensors = bytes_field(23);
}
namespace tensor_proto {
constexpr auto kDims = varint_field(1), kPackedDims = bytes_field(1), kDataType = varint_field(2),
               kFloats = fixed32_field(4), kPackedFloats = bytes_field(4),
               kInt32s = varint_field(5), kPackedInt32s = bytes_field(5), kStrings = bytes_field(6),
               kInt64s = varint_field(7), kPackedInt64s = bytes_field(7), kName = bytes_field(8),
               kRawData = bytes_field(9), kDoubles = fixed64_field(10),
               kPackedDoubles = bytes_field(10), kUInt64s = varint_field(11),
               kPackedUInt64s = bytes_field(11), kExternalData = bytes_field(13),
               kDataLocation = varint_field(14);
}
namespace sparse_tensor_proto {
constexpr auto kValues = bytes_field(1), kIndices = bytes_field(2), kDims = varint_field(3),
               kPackedDims = bytes_field(3);
}
namespace entry_proto {
constexpr auto kKey = bytes_field(1), kValue = bytes_field(2);
}
namespace value_info_proto {
constexpr auto kName = bytes_field(1), kType = bytes_field(2);
}
namespace type_proto {
constexpr auto kTensor = bytes_field(1), kSequence = bytes_field(4), kMap = bytes_field(5),
               kDenotation = bytes_field(6), kSparseTensor = bytes_field(8),
               kOptional = bytes_field(9);
// Of the messages inside it.
constexpr auto kElementType = varint_field(1), kShape = bytes_field(2), kDim = bytes_field(1),
               kInner = bytes_field(1), kKeyType = varint_field(1), kValueType = bytes_field(2);
}  // namespace type_proto
namespace dim_proto {
constexpr auto kValue = varint_field(1), kParam = bytes_field(2), kDenotation = bytes_field(3);
}

inline std::size_t varint_size(std::uint64_t value) { return (std::bit_width(value | 1U) + 6) / 7; }

/// Both give the end of what they wrote, for which there must be room.
inline char* write_varint(char* out, std::uint64_t value) {
  for (; value >= 0x80; value >>= 7U) *out++ = static_cast<char>(value | 0x80U);
  *out++ = static_cast<char>(value);
  return out;
}
inline char* write_sized(char* out, std::string_view bytes) {
  return std::copy(bytes.begin(), bytes.end(), write_varint(out, bytes.size()));
}

}  // namespace dimly::detail::onnx
