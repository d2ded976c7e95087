#include <algorithm>
#include <cmath>
#include <dimly/type.hpp>

#include "interpreter/notation/elements.hpp"

namespace dimly {
namespace {

/// A description equals itself, so here NaN equals NaN.
bool same_element(const Element& a, const Element& b) {
  const double* x = std::get_if<double>(&a);
  const double* y = std::get_if<double>(&b);
  return (x != nullptr && y != nullptr && std::isnan(*x) && std::isnan(*y)) || a == b;
}

bool same_contents(const std::optional<Contents>& a, const std::optional<Contents>& b) {
  if (!a || !b) return !a && !b;
  return a->shape == b->shape && std::ranges::equal(a->elements, b->elements, same_element);
}

void substitute(Element& element, ScalarType dtype, const Sizes& sizes) {
  const Dim* dim = std::get_if<Dim>(&element);
  if (dim == nullptr || !dim->is_symbolic()) return;
  const Dim value = dim->at(sizes);
  if (value.is_number() && detail::is_floating(dtype)) {
    element = detail::stored_as(static_cast<double>(value.number()), dtype);
  } else {
    element = value;
  }
}

void substitute(Type& type, const Sizes& sizes) {
  for (Dim& dim : type.dims) dim = dim.at(sizes);
  for (Type& inner : type.inner) substitute(inner, sizes);
  type.length = type.length.at(sizes);
  if (!type.contents) return;
  for (Element& element : type.contents->elements) substitute(element, type.dtype, sizes);
}

}  // namespace

Type Type::tensor(ScalarType dtype, std::vector<Dim> dims) {
  return {.dtype = dtype, .has_rank = true, .dims = std::move(dims)};
}

Type Type::of(const Shape& shape) {
  return tensor(shape.scalar_type(), {shape.sizes().begin(), shape.sizes().end()});
}

std::optional<Shape> Type::to_shape() const {
  if (kind != Kind::Tensor || !has_rank || !std::ranges::all_of(dims, &Dim::is_number)) {
    return std::nullopt;
  }
  std::vector<std::int64_t> sizes(dims.size());
  std::ranges::transform(dims, sizes.begin(), &Dim::number);
  return Shape(dtype, std::move(sizes));
}

Type Type::at(const Sizes& sizes) const {
  Type result = *this;
  substitute(result, sizes);
  return result;
}

bool Type::operator==(const Type& other) const {
  return kind == other.kind && dtype == other.dtype && has_rank == other.has_rank &&
         (!has_rank || dims == other.dims) && length == other.length && inner == other.inner &&
         same_contents(contents, other.contents);
}

}  // namespace dimly
