#include <algorithm>
#include <cmath>
#include <dimly/op.hpp>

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
  if (type.kind == Type::Kind::List && type.inner.size() == 1) {
    type = Type::list(type.inner[0], type.length);
  }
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

Type Type::list(std::vector<Type> items) {
  const Dim length = std::ssize(items);
  return {.kind = Kind::List, .inner = std::move(items), .length = length};
}

Type Type::list(Type item, Dim length) {
  // No op takes more, so a longer list stays in its short form until it is refused.
  const auto count = static_cast<std::size_t>(length.number());
  if (length.is_number() && count <= Limits{}.outputs) return list(std::vector<Type>(count, item));
  return {.kind = Kind::List, .inner = {std::move(item)}, .length = std::move(length)};
}

Attribute::Attribute(const Dim& size) : value(size.number()) {
  if (!size.is_number()) value = Type{.contents = Contents{{}, {size}}};
}

std::optional<Dim> Attribute::size() const {
  if (const auto* number = std::get_if<std::int64_t>(&value)) return *number;
  const auto* type = std::get_if<Type>(&value);
  const bool is_bare = type != nullptr && type->dtype == ScalarType::Undefined && !type->has_rank &&
                       type->contents && type->contents->shape.empty() &&
                       type->contents->elements.size() == 1;
  const Dim* size = is_bare ? std::get_if<Dim>(type->contents->elements.data()) : nullptr;
  return size != nullptr && !size->is_number() ? std::optional(*size) : std::nullopt;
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
