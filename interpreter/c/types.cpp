// Sizes and types.
#include <array>

#include "interpreter/c/boundary.hpp"

namespace dimly::c {
namespace {

static_assert(DIMLY_UINT7 == static_cast<int>(ScalarType::UInt7));
static_assert(DIMLY_LIST == static_cast<int>(Type::Kind::List));

Dim combine(const Dim& a, dimly_operator how, const Dim& b) {
  constexpr std::array<Dim (*)(const Dim&, const Dim&), DIMLY_MAX + 1> kOperators = {
      dimly::operator+, dimly::operator-, dimly::operator*, floor_div, floor_mod, min, max};
  return kOperators.at(static_cast<std::size_t>(how))(a, b);
}

Dim to_dim(std::int64_t size) {
  if (size < DIMLY_UNKNOWN) misuse("a size is negative");
  return size == DIMLY_UNKNOWN ? Dim() : Dim(size);
}

template <typename Number>
void set_contents(Type& type, std::span<const Number> numbers) {
  const std::optional<Shape> shape = type.to_shape();
  if (!shape || shape->numel() != numbers.size()) misuse("the contents do not fill the shape");
  type.contents = Contents{shape->sizes(), {numbers.begin(), numbers.end()}};
}

const Element* element_at(const dimly_type* handle, std::size_t position) {
  const Type* type = unwrap(handle);
  return type != nullptr && type->contents ? item_at(type->contents->elements, position) : nullptr;
}

}  // namespace

ScalarType to_dtype(dimly_dtype dtype) {
  if (dtype < DIMLY_UNKNOWN_DTYPE || dtype > DIMLY_UINT7) misuse("no such element type");
  return static_cast<ScalarType>(dtype);
}

Sizes to_sizes(const dimly_named_number* sizes, std::size_t count) {
  Sizes result;
  for (const auto& [name, number] : array(sizes, count)) result[text(name)] = number;
  return result;
}

}  // namespace dimly::c

using namespace dimly;
using namespace dimly::c;

dimly_dim* dimly_dim_new_unknown() {
  return guarded([] { return give(Dim()); });
}

dimly_dim* dimly_dim_new_number(int64_t number) {
  return guarded([&] { return give(Dim(number)); });
}

dimly_dim* dimly_dim_new_symbol(const char* name) {
  return guarded([&] { return give(Dim::symbol(text(name))); });
}

dimly_dim* dimly_dim_combine(const dimly_dim* a, dimly_operator how, const dimly_dim* b) {
  return guarded([&] { return give(combine(object(a), how, object(b))); });
}

bool dimly_dim_number(const dimly_dim* dim, int64_t* number) {
  if (dim == nullptr || !unwrap(dim)->is_number()) return false;
  if (number != nullptr) *number = unwrap(dim)->number();
  return true;
}

bool dimly_dim_is_symbolic(const dimly_dim* dim) {
  return dim != nullptr && unwrap(dim)->is_symbolic();
}

bool dimly_dim_equal(const dimly_dim* a, const dimly_dim* b) {
  return guarded([&] { return object(a) == object(b); });
}

char* dimly_dim_to_string(const dimly_dim* dim) {
  return guarded([&] { return give_text(object(dim).to_string()); });
}

void dimly_dim_free(dimly_dim* dim) { delete unwrap(dim); }

dimly_type* dimly_type_parse(const char* text, dimly_error** error) {
  return guarded(error, [&] { return give(take(Type::parse(c::text(text)))); });
}

dimly_type* dimly_type_new_tensor(dimly_dtype dtype, int rank, const int64_t* sizes) {
  return guarded([&] {
    if (rank < DIMLY_UNKNOWN) misuse("the rank is negative");
    Type type{Type::Kind::Tensor, to_dtype(dtype), rank != DIMLY_UNKNOWN};
    type.dims.resize(type.has_rank ? rank : 0);
    for (int axis = 0; sizes != nullptr && axis < rank; ++axis) {
      type.dims[axis] = to_dim(sizes[axis]);
    }
    return give(std::move(type));
  });
}

dimly_type* dimly_type_new_absent() {
  return guarded([] { return give(Type{Type::Kind::Absent}); });
}

dimly_type* dimly_type_new_container(dimly_type_kind kind, dimly_dtype key,
                                     const dimly_type* inner) {
  return guarded([&] {
    if (kind < DIMLY_SEQUENCE || kind > DIMLY_MAP) misuse("no such container");
    Type type{static_cast<Type::Kind>(kind)};
    if (kind == DIMLY_MAP) type.dtype = to_dtype(key);
    type.inner.push_back(object(inner));
    return give(std::move(type));
  });
}

dimly_type* dimly_type_new_list(const dimly_type* const* items, size_t count) {
  return guarded([&] {
    std::vector<Type> copies;
    for (const dimly_type* item : array(items, count)) copies.push_back(object(item));
    return give(Type::list(std::move(copies)));
  });
}

dimly_type* dimly_type_new_repeated(const dimly_type* item, const dimly_dim* length) {
  return guarded([&] {
    if (object(length).number() < 0) misuse("the length is negative");
    return give(Type::list(object(item), object(length)));
  });
}

dimly_type* dimly_type_copy(const dimly_type* type) {
  return guarded([&] { return give(object(type)); });
}

dimly_type* dimly_type_at(const dimly_type* type, const dimly_named_number* sizes, size_t count) {
  return guarded([&] { return give(object(type).at(to_sizes(sizes, count))); });
}

void dimly_type_free(dimly_type* type) { delete unwrap(type); }

bool dimly_type_set_dim(dimly_type* type, int axis, const dimly_dim* dim) {
  return succeeds([&] { object(type).dims.at(axis) = object(dim); });
}

bool dimly_type_set_length(dimly_type* type, const dimly_dim* length) {
  return dimly_type_get_kind(type) == DIMLY_SEQUENCE &&
         succeeds([&] { object(type).length = object(length); });
}

bool dimly_type_set_ints(dimly_type* type, const int64_t* elements, size_t count) {
  return succeeds([&] { set_contents(object(type), array(elements, count)); });
}

bool dimly_type_set_floats(dimly_type* type, const double* elements, size_t count) {
  return succeeds([&] { set_contents(object(type), array(elements, count)); });
}

bool dimly_type_set_element(dimly_type* type, size_t position, const dimly_dim* element) {
  return succeeds([&] {
    std::optional<Contents>& contents = object(type).contents;
    if (!contents) misuse("the tensor has no contents");
    contents->elements.at(position) = object(element);
  });
}

dimly_type_kind dimly_type_get_kind(const dimly_type* type) {
  return type == nullptr ? DIMLY_TENSOR : static_cast<int>(unwrap(type)->kind);
}

dimly_dtype dimly_type_dtype(const dimly_type* type) {
  return type == nullptr ? DIMLY_UNKNOWN_DTYPE : static_cast<int>(unwrap(type)->dtype);
}

int dimly_type_rank(const dimly_type* type) {
  if (type == nullptr || !unwrap(type)->has_rank) return DIMLY_UNKNOWN;
  return static_cast<int>(unwrap(type)->dims.size());
}

int64_t dimly_type_size(const dimly_type* type, int axis) {
  int64_t size = DIMLY_UNKNOWN;
  dimly_dim_number(dimly_type_dim(type, axis), &size);
  return size;
}

const dimly_dim* dimly_type_dim(const dimly_type* type, int axis) {
  return type == nullptr ? nullptr : lend(item_at(unwrap(type)->dims, axis));
}

const dimly_dim* dimly_type_length(const dimly_type* type) {
  const dimly_type_kind kind = dimly_type_get_kind(type);
  return kind == DIMLY_SEQUENCE || kind == DIMLY_LIST ? lend(&unwrap(type)->length) : nullptr;
}

const dimly_type* dimly_type_inner(const dimly_type* type, size_t position) {
  return type == nullptr ? nullptr : lend(item_at(unwrap(type)->inner, position));
}

const dimly_dim* dimly_type_element(const dimly_type* type, size_t position) {
  return lend(std::get_if<Dim>(element_at(type, position)));
}

bool dimly_type_float_element(const dimly_type* type, size_t position, double* element) {
  const double* real = std::get_if<double>(element_at(type, position));
  const bool* truth = std::get_if<bool>(element_at(type, position));
  if (real == nullptr && truth == nullptr) return false;
  if (element != nullptr) *element = real != nullptr ? *real : *truth;
  return true;
}

bool dimly_type_equal(const dimly_type* a, const dimly_type* b) {
  return guarded([&] { return object(a) == object(b); });
}

char* dimly_type_to_string(const dimly_type* type) {
  return guarded([&] { return give_text(object(type).to_string()); });
}
