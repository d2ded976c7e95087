#include "interpreter/formats/pt2/types.hpp"

#include "interpreter/formats/constants.hpp"
#include "interpreter/graph/inputs.hpp"
#include "interpreter/notation/elements.hpp"

namespace dimly::detail::pt2 {

ScalarType element_type(Json code) {
  // The schema has only numbers. A graph in memory may have any type, and gives those by name.
  if (code.is_string()) {
    return parse_scalar_type(std::string_view(code)).value_or(ScalarType::Undefined);
  }
  using enum ScalarType;
  constexpr auto kCodes = std::to_array<std::pair<std::int64_t, ScalarType>>({
      {1, Byte},
      {2, Char},
      {3, Short},
      {4, Int},
      {5, Long},
      {6, Half},
      {7, Float},
      {8, Double},
      {9, ComplexHalf},
      {10, ComplexFloat},
      {11, ComplexDouble},
      {12, Bool},
      {13, BFloat16},
      {28, UInt16},
      {29, Float8_e4m3fn},
      {30, Float8_e5m2},
      {31, Float8_e4m3fnuz},
      {32, Float8_e5m2fnuz},
      {33, Float8_e8m0},
      {34, UInt32},
      {35, UInt64},
  });
  for (const auto& [number, type] : kCodes) {
    if (number == std::int64_t(code)) return type;
  }
  return Undefined;
}

Type TypeReader::tensor(Json meta) {
  const JsonArray sizes = field(meta, "sizes");
  check_rank(sizes.size(), limits_);
  Type type = Type::tensor(element_type(field(meta, "dtype")), {});
  for (const Json one : sizes) {
    const Dim& dim = type.dims.emplace_back(size(one));
    if (dim.is_number() && dim.number() < 0) fail_malformed("a size is " + dim.to_string());
  }
  const std::optional<Json> device = optional_field(meta, "device");
  if (device && is_floating(type.dtype)) devices_.emplace(field(*device, "type"));
  return type;
}

Dim TypeReader::size(Json integer) {
  const auto [kind, value] = choice_of(integer);
  if (kind == "as_int") return {std::int64_t(value)};
  const auto [entry, is_new] = expressions_.try_emplace(std::string_view(field(value, "expr_str")));
  if (!is_new) return entry->second;
  entry->second = read_exported_size(entry->first, limits_);
  const std::optional<Json> hint = optional_field(value, "hint");
  if (hint && is_symbol(entry->second)) {
    // At first a hint was a plain number.
    const Json number = hint->is_object() ? choice_of(*hint).value : *hint;
    example_[entry->second.symbols().front()] = std::int64_t(number);
  }
  return entry->second;
}

}  // namespace dimly::detail::pt2
