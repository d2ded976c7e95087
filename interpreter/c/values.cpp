// The values of attributes and of host functions.
#include "interpreter/c/boundary.hpp"

namespace dimly::c {
namespace {

template <typename T>
const T* held(const dimly_value* value) {
  return value == nullptr ? nullptr : std::get_if<T>(&unwrap(value)->value);
}

template <typename T, typename Out, typename Convert = std::identity>
bool read(const dimly_value* value, Out* out, Convert convert = {}) {
  const T* found = held<T>(value);
  if (found != nullptr && out != nullptr) *out = convert(*found);
  return found != nullptr;
}

}  // namespace

Attributes to_attributes(const dimly_attribute* attributes, std::size_t count) {
  Attributes result;
  for (const auto& [name, value] : array(attributes, count)) {
    result.emplace_back(text(name), object(value));
  }
  return result;
}

OpReference to_reference(const char* reference, const dimly_attribute* attributes,
                         std::size_t count, const Limits& limits) {
  OpReference result = take(OpReference::parse(text(reference), limits));
  for (auto& attribute : to_attributes(attributes, count)) {
    result.attributes.push_back(std::move(attribute));
  }
  return result;
}

}  // namespace dimly::c

using namespace dimly;
using namespace dimly::c;

dimly_value* dimly_value_new_int(int64_t number) {
  return guarded([&] { return give(Attribute(number)); });
}

dimly_value* dimly_value_new_dim(const dimly_dim* dim) {
  return guarded([&] { return give(Attribute(object(dim))); });
}

dimly_value* dimly_value_new_float(double number) {
  return guarded([&] { return give(Attribute(number)); });
}

dimly_value* dimly_value_new_bool(bool truth) {
  return guarded([&] { return give(Attribute(truth)); });
}

dimly_value* dimly_value_new_string(const char* bytes, size_t size) {
  return guarded([&] {
    const std::span<const char> given = array(bytes, size);
    return give(Attribute(std::string(given.begin(), given.end())));
  });
}

dimly_value* dimly_value_new_dtype(dimly_dtype dtype) {
  return guarded([&] { return give(Attribute(to_dtype(dtype))); });
}

dimly_value* dimly_value_new_type(const dimly_type* type) {
  return guarded([&] { return give(Attribute(object(type))); });
}

dimly_value* dimly_value_new_ints(const int64_t* numbers, size_t count) {
  return guarded([&] {
    const std::span<const int64_t> given = array(numbers, count);
    return give(Attribute(Attribute::List(given.begin(), given.end())));
  });
}

dimly_value* dimly_value_new_list() { return dimly_value_new_ints(nullptr, 0); }

bool dimly_value_append(dimly_value* list, const dimly_value* item) {
  return succeeds([&] {
    Attribute copy = object(item);  // The item may be the list.
    std::get<Attribute::List>(object(list).value).push_back(std::move(copy));
  });
}

void dimly_value_free(dimly_value* value) { delete unwrap(value); }

bool dimly_value_int(const dimly_value* value, int64_t* number) {
  return read<int64_t>(value, number);
}

dimly_dim* dimly_value_to_dim(const dimly_value* value) {
  return guarded([&] {
    const std::optional<Dim> size = object(value).size();
    return size ? give(*size) : nullptr;
  });
}

bool dimly_value_float(const dimly_value* value, double* number) {
  return read<double>(value, number);
}

bool dimly_value_bool(const dimly_value* value, bool* truth) { return read<bool>(value, truth); }

bool dimly_value_string(const dimly_value* value, dimly_view* bytes) {
  return read<std::string>(value, bytes, [](const std::string& text) {
    return dimly_view{text.data(), text.size()};
  });
}

bool dimly_value_dtype(const dimly_value* value, dimly_dtype* dtype) {
  return read<ScalarType>(value, dtype, [](ScalarType type) { return static_cast<int>(type); });
}

const dimly_type* dimly_value_type(const dimly_value* value) { return lend(held<Type>(value)); }

bool dimly_value_list(const dimly_value* value, size_t* count) {
  return read<Attribute::List>(value, count, std::ranges::size);
}

const dimly_value* dimly_value_item(const dimly_value* list, size_t position) {
  const auto* items = held<Attribute::List>(list);
  return items == nullptr ? nullptr : lend(item_at(*items, position));
}
