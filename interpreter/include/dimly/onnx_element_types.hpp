// ONNX's numbers for element types. This is no part of the interface: it is installed only because
// onnxruntime.hpp shares it with the library.
#pragma once

#include <algorithm>
#include <array>
#include <dimly/scalar_type.hpp>

namespace dimly::detail::onnx {

/// By their codes in `TensorProto.DataType`.
inline constexpr auto kElementTypes = [] {
  using enum ScalarType;
  return std::array{Undefined,
                    Float,
                    Byte,
                    Char,
                    UInt16,
                    Short,
                    Int,
                    Long,
                    String,
                    Bool,
                    Half,
                    Double,
                    UInt32,
                    UInt64,
                    ComplexFloat,
                    ComplexDouble,
                    BFloat16,
                    Float8_e4m3fn,
                    Float8_e4m3fnuz,
                    Float8_e5m2,
                    Float8_e5m2fnuz,
                    UInt4,
                    Int4,
                    Float4_e2m1,
                    Float8_e8m0,
                    UInt2,
                    Int2,
                    Float6_e2m3,
                    Float6_e3m2};
}();

/// `Undefined` for a code that is newer than this table.
inline ScalarType element_type_of(std::int64_t code) {
  const auto position = static_cast<std::uint64_t>(code);
  return position < kElementTypes.size() ? kElementTypes[position] : ScalarType::Undefined;
}

/// 0 for a type that ONNX lacks.
inline std::int64_t code_of(ScalarType type) {
  const auto found = std::ranges::find(kElementTypes, type);
  return found == kElementTypes.end() ? 0 : found - kElementTypes.begin();
}

}  // namespace dimly::detail::onnx
