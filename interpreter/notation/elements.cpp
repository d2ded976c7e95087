#include "interpreter/notation/elements.hpp"

#include <algorithm>

#include "interpreter/support/text.hpp"

namespace dimly::detail {

std::vector<ScalarType> all_dtypes() {
  std::vector<ScalarType> dtypes;
  for (auto code = std::uint8_t{1}; !notation_name(ScalarType{code}).empty(); ++code) {
    dtypes.push_back(ScalarType{code});
  }
  return dtypes;
}

bool is_floating(ScalarType dtype) {
  const std::string_view name = notation_name(dtype);
  return name.starts_with("float") || name.starts_with("bfloat") || name.starts_with("complex") ||
         name.starts_with("bcomplex");
}

bool is_unsigned(ScalarType dtype) {
  return notation_name(dtype).starts_with("uint") || notation_name(dtype).starts_with("quint");
}

double stored_as(double number, ScalarType dtype) {
  return dtype == ScalarType::Float ? static_cast<float>(number) : number;
}

bool is_unknown(const Element& element) {
  const Dim* dim = std::get_if<Dim>(&element);
  return dim != nullptr && dim->is_unknown();
}

std::string element_text(const Element& element, ScalarType dtype) {
  if (const auto* dim = std::get_if<Dim>(&element)) return dim->to_string();
  if (const auto* text = std::get_if<std::string>(&element)) return detail::quoted(*text);
  if (const auto* truth = std::get_if<bool>(&element)) return *truth ? "true" : "false";
  return float_text(std::get<double>(element), dtype == ScalarType::Float);
}

std::vector<std::int64_t> shape_of_empty_contents(const Type& declared) {
  const std::optional<Shape> shape = declared.to_shape();
  if (shape && std::ranges::count(shape->sizes(), 0) > 0) return shape->sizes();
  return {0};
}

}  // namespace dimly::detail
