#pragma once

#include <cstdint>
#include <dimly/export.hpp>
#include <optional>
#include <string_view>

namespace dimly {

/// The type of a tensor's elements, under PyTorch's names. New types are added at the end.
enum class ScalarType : std::uint8_t {
  Undefined,
  Bool,
  String,
  Int2,
  Int4,
  Char,
  Short,
  Int,
  Long,
  UInt2,
  UInt4,
  Byte,
  UInt16,
  UInt32,
  UInt64,
  Half,
  BFloat16,
  Float,
  Double,
  ComplexFloat,
  ComplexDouble,
  Float4_e2m1,
  Float8_e4m3fn,
  Float8_e4m3fnuz,
  Float8_e4m3b11fnuz,
  Float8_e5m2,
  Float8_e5m2fnuz,
  Float8_e8m0,
  QInt8,
  QUInt8,
  QInt16,
  QUInt16,
  QInt32,
  Resource,
  Variant,
  Float6_e2m3,
  Float6_e3m2,
  ComplexHalf,
  BComplex32,
  Float8_e5m3fnu,
  Float4_e2m1fn_x2,
  QUInt4x2,
  QUInt2x4,
  Bits1x8,
  Bits2x4,
  Bits4x2,
  Bits8,
  Bits16,
  Int1,
  Int3,
  Int5,
  Int6,
  Int7,
  UInt1,
  UInt3,
  UInt5,
  UInt6,
  UInt7,
};

/// The name in the notation, such as "float32"; empty for `Undefined`.
DIMLY_API std::string_view notation_name(ScalarType type);

/// The name that `Shape` prints, such as "Float"; "UNKNOWN_SCALAR" for `Undefined`.
DIMLY_API std::string_view to_string(ScalarType type);

/// Reads either kind of name.
DIMLY_API std::optional<ScalarType> parse_scalar_type(std::string_view name);

/// The width of one element; 0 for strings, handles and `Undefined`.
DIMLY_API int bit_width(ScalarType type);

}  // namespace dimly
