#include "interpreter/formats/tensorflow/values.hpp"

#include "interpreter/formats/constants.hpp"
#include "interpreter/formats/tensorflow/schema.hpp"
#include "interpreter/graph/program.hpp"

namespace dimly::detail::tensorflow {
namespace {

/// The field in which a tensor lists its elements.
std::uint32_t tag_of_elements(ScalarType dtype) {
  using namespace tensor_proto;
  switch (dtype) {
    case ScalarType::Float:
      return kFloats;
    case ScalarType::Double:
      return kDoubles;
    case ScalarType::Long:
      return kInt64s;
    case ScalarType::Bool:
      return kBools;
    case ScalarType::Half:
    case ScalarType::BFloat16:
      return kHalves;
    case ScalarType::UInt32:
      return kUInt32s;
    case ScalarType::UInt64:
      return kUInt64s;
    default:
      return kInts;
  }
}

/// Packed or not, numbers lie one after another.
void append_numbers(Fields& fields, ScalarType dtype, std::vector<Element>& elements) {
  using Wire = protozero::pbf_wire_type;
  const Wire wire = dtype == ScalarType::Float    ? Wire::fixed32
                    : dtype == ScalarType::Double ? Wire::fixed64
                                                  : Wire::varint;
  const auto add = [&](std::uint64_t bits) { elements.push_back(element_of(dtype, bits)); };
  if (fields.wire_type() == wire) {
    add(wire == Wire::fixed32   ? fields.get_fixed32()
        : wire == Wire::fixed64 ? fields.get_fixed64()
                                : fields.get_uint64());
  } else if (fields.wire_type() != Wire::length_delimited) {
    fields.skip();
  } else if (wire == Wire::fixed32) {
    for (const std::uint32_t bits : fields.get_packed_fixed32()) add(bits);
  } else if (wire == Wire::fixed64) {
    for (const std::uint64_t bits : fields.get_packed_fixed64()) add(bits);
  } else {
    for (const std::uint64_t bits : fields.get_packed_uint64()) add(bits);
  }
}

/// Where there are too few, the last stands for the rest. Where there are none, all are zero.
std::vector<Element> listed_elements(std::string_view tensor, ScalarType dtype, std::size_t count) {
  std::vector<Element> elements;
  if (dtype == ScalarType::String) {
    for_each_bytes(tensor, tensor_proto::kStrings,
                   [&](std::string_view text) { elements.emplace_back(std::string(text)); });
    if (elements.empty()) elements.emplace_back(std::string());
  } else {
    for (Fields fields(tensor); fields.next(tag_of_elements(dtype));) {
      append_numbers(fields, dtype, elements);
    }
    if (elements.empty()) elements.push_back(element_of(dtype, 0));
  }
  elements.resize(count, Element(elements.back()));
  return elements;
}

/// Adds what one field of an `AttrValue` or its list has, unless that is a function.
void append_items(Fields& fields, const Limits& limits, Attribute::List& items) {
  using namespace attr_value;
  switch (fields.field()) {
    case kString:
      items.emplace_back(std::string(fields.bytes()));
      break;
    case kInt:
      items.emplace_back(fields.get_int64());
      break;
    case kFloat:
      items.emplace_back(double{fields.get_float()});
      break;
    case kBool:
      items.emplace_back(fields.get_uint64() != 0);
      break;
    case kType:
      items.emplace_back(dtype_of(fields.get_int64()));
      break;
    case kShape:
      items.emplace_back(read_shape(fields.bytes(), limits));
      break;
    case kTensor:
      items.emplace_back(read_tensor(fields.bytes(), limits));
      break;
    case kPackedInts:
      for (const std::int64_t item : fields.get_packed_int64()) items.emplace_back(item);
      break;
    case kPackedFloats:
      for (const float item : fields.get_packed_float()) items.emplace_back(double{item});
      break;
    case kPackedBools:
      for (const std::uint64_t item : fields.get_packed_uint64()) items.emplace_back(item != 0);
      break;
    case kPackedTypes:
      for (const std::int64_t item : fields.get_packed_int64()) items.emplace_back(dtype_of(item));
      break;
    default:
      fields.skip();
  }
}

Attribute::List read_list(std::string_view list, const Limits& limits,
                          const FunctionReader& read_function) {
  Attribute::List items;
  for (Fields fields(list); fields.next();) {
    if (fields.field() == attr_value::kListedFunction) {
      items.emplace_back(read_function(fields.bytes(), items.size()));
    } else {
      append_items(fields, limits, items);
    }
  }
  return items;
}

}  // namespace

ScalarType dtype_of(std::int64_t code) {
  using enum ScalarType;
  constexpr std::int64_t kReference = 100;
  // clang-format off
  static constexpr std::array kByCode = {
      Undefined, Float, Double, Int, Byte, Short, Char, String, ComplexFloat, Long, Bool, QInt8,
      QUInt8, QInt32, BFloat16, QInt16, QUInt16, UInt16, ComplexDouble, Half, Resource, Variant,
      UInt32, UInt64, Float8_e5m2, Float8_e4m3fn, Float8_e4m3fnuz, Float8_e4m3b11fnuz,
      Float8_e5m2fnuz, Int4, UInt4};
  // clang-format on
  const auto base = static_cast<std::size_t>(code > kReference ? code - kReference : code);
  return base < kByCode.size() ? kByCode[base] : Undefined;
}

Type read_shape(std::string_view message, const Limits& limits) {
  if (find_integer(message, shape_proto::kUnknownRank) != 0) return {};
  Type type{.has_rank = true};
  for_each_bytes(message, shape_proto::kDims, [&](std::string_view dim) {
    const std::int64_t size = find_integer(dim, shape_proto::kSize);
    type.dims.push_back(size < 0 ? Dim() : Dim(size));
    check_rank(type.dims.size(), limits);
  });
  return type;
}

Type read_tensor(std::string_view message, const Limits& limits) {
  Type type = read_shape(find_bytes(message, tensor_proto::kShape), limits);
  type.dtype = dtype_of(find_integer(message, tensor_proto::kDType));
  // The elements of a larger message may not have been loaded.
  if (!type.has_rank || message.size() > largest_small_message(limits)) return type;
  std::vector<std::int64_t> sizes;
  for (const Dim& dim : type.dims) sizes.push_back(dim.is_number() ? dim.number() : -1);
  const std::optional<std::size_t> count = count_worth_reading(type.dtype, sizes, limits);
  if (!count) return type;
  const std::string_view raw = find_bytes(message, tensor_proto::kContent);
  std::vector<Element> elements = raw.empty() ? listed_elements(message, type.dtype, *count)
                                              : raw_elements(type.dtype, *count, raw);
  if (elements.size() == *count) type.contents = Contents{std::move(sizes), std::move(elements)};
  return type;
}

Attribute read_attribute(std::string_view message, const Limits& limits,
                         const FunctionReader& read_function) {
  Attribute::List values;
  for (Fields fields(message); fields.next();) {
    if (fields.field() == attr_value::kList) {
      values.emplace_back(read_list(fields.bytes(), limits, read_function));
    } else if (fields.field() == attr_value::kFunction) {
      values.emplace_back(read_function(fields.bytes(), std::nullopt));
    } else {
      append_items(fields, limits, values);
    }
  }
  if (values.empty()) return values;
  return std::move(values.back());
}

}  // namespace dimly::detail::tensorflow
