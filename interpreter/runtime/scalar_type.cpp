#include <array>
#include <dimly/scalar_type.hpp>

namespace dimly {
namespace {

struct Description {
  std::string_view notation_name;
  std::string_view torch_name;
  int bits = 0;
};

/// In the order of the enumeration.
constexpr auto kTypes = std::to_array<Description>({
    {"", "UNKNOWN_SCALAR", 0},
    {"bool", "Bool", 8},
    {"string", "String", 0},
    {"int2", "Int2", 2},
    {"int4", "Int4", 4},
    {"int8", "Char", 8},
    {"int16", "Short", 16},
    {"int32", "Int", 32},
    {"int64", "Long", 64},
    {"uint2", "UInt2", 2},
    {"uint4", "UInt4", 4},
    {"uint8", "Byte", 8},
    {"uint16", "UInt16", 16},
    {"uint32", "UInt32", 32},
    {"uint64", "UInt64", 64},
    {"float16", "Half", 16},
    {"bfloat16", "BFloat16", 16},
    {"float32", "Float", 32},
    {"float64", "Double", 64},
    {"complex64", "ComplexFloat", 64},
    {"complex128", "ComplexDouble", 128},
    {"float4e2m1", "Float4_e2m1", 4},
    {"float8e4m3fn", "Float8_e4m3fn", 8},
    {"float8e4m3fnuz", "Float8_e4m3fnuz", 8},
    {"float8e4m3b11fnuz", "Float8_e4m3b11fnuz", 8},
    {"float8e5m2", "Float8_e5m2", 8},
    {"float8e5m2fnuz", "Float8_e5m2fnuz", 8},
    {"float8e8m0", "Float8_e8m0", 8},
    {"qint8", "QInt8", 8},
    {"quint8", "QUInt8", 8},
    {"qint16", "QInt16", 16},
    {"quint16", "QUInt16", 16},
    {"qint32", "QInt32", 32},
    {"resource", "Resource", 0},
    {"variant", "Variant", 0},
    {"float6e2m3", "Float6_e2m3", 6},
    {"float6e3m2", "Float6_e3m2", 6},
    {"complex32", "ComplexHalf", 32},
    {"bcomplex32", "BComplex32", 32},
    {"float8e5m3fnu", "Float8_e5m3fnu", 8},
    {"float4e2m1fnx2", "Float4_e2m1fn_x2", 8},
    {"quint4x2", "QUInt4x2", 8},
    {"quint2x4", "QUInt2x4", 8},
    {"bits1x8", "Bits1x8", 8},
    {"bits2x4", "Bits2x4", 8},
    {"bits4x2", "Bits4x2", 8},
    {"bits8", "Bits8", 8},
    {"bits16", "Bits16", 16},
    {"int1", "Int1", 1},
    {"int3", "Int3", 3},
    {"int5", "Int5", 5},
    {"int6", "Int6", 6},
    {"int7", "Int7", 7},
    {"uint1", "UInt1", 1},
    {"uint3", "UInt3", 3},
    {"uint5", "UInt5", 5},
    {"uint6", "UInt6", 6},
    {"uint7", "UInt7", 7},
});
static_assert(kTypes.size() == static_cast<std::size_t>(ScalarType::UInt7) + 1);

const Description& describe(ScalarType type) {
  const auto index = static_cast<std::size_t>(type);
  return kTypes[index < kTypes.size() ? index : 0];
}

}  // namespace

std::string_view notation_name(ScalarType type) { return describe(type).notation_name; }

std::string_view to_string(ScalarType type) { return describe(type).torch_name; }

std::optional<ScalarType> parse_scalar_type(std::string_view name) {
  for (std::size_t index = 0; index < kTypes.size() && !name.empty(); ++index) {
    if (name == kTypes[index].notation_name || name == kTypes[index].torch_name) {
      return static_cast<ScalarType>(index);
    }
  }
  return std::nullopt;
}

int bit_width(ScalarType type) { return describe(type).bits; }

}  // namespace dimly
