// How tensors of each element type hold and print their contents.
#pragma once

#include <dimly/type.hpp>

namespace dimly::detail {

/// Every element type but `Undefined`.
std::vector<ScalarType> all_dtypes();

/// Real or complex.
bool is_floating(ScalarType dtype);
bool is_unsigned(ScalarType dtype);

/// The number after rounding to float32, if that is `dtype`.
double stored_as(double number, ScalarType dtype);

/// Whether nothing is known of the element.
bool is_unknown(const Element& element);

std::string element_text(const Element& element, ScalarType dtype);

/// The shape that the contents `[]` have in a tensor of this type.
std::vector<std::int64_t> shape_of_empty_contents(const Type& declared);

}  // namespace dimly::detail
