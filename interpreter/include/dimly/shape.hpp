#pragma once

#include <cstddef>
#include <cstdint>
#include <dimly/scalar_type.hpp>
#include <functional>
#include <iosfwd>
#include <string>
#include <vector>

namespace dimly {

/// The element type and concrete sizes of a tensor, as a lazy tensor keeps them.
class DIMLY_API Shape {
 public:
  Shape() = default;
  Shape(ScalarType scalar_type, std::vector<std::int64_t> sizes)
      : scalar_type_(scalar_type), sizes_(std::move(sizes)) {}

  ScalarType scalar_type() const { return scalar_type_; }
  void set_scalar_type(ScalarType type) { scalar_type_ = type; }
  std::int64_t dim() const { return static_cast<std::int64_t>(sizes_.size()); }
  const std::vector<std::int64_t>& sizes() const { return sizes_; }
  /// Both throw `std::out_of_range` unless `0 <= dim < dim()`.
  std::int64_t size(std::int64_t dim) const;
  void set_size(std::int64_t dim, std::int64_t size);
  /// The number of elements. Throws `std::overflow_error` if that has no `size_t`.
  std::size_t numel() const;
  std::size_t hash() const;
  /// Such as `Float[1,2,3]`.
  std::string to_string() const;

  bool operator==(const Shape&) const = default;

 private:
  ScalarType scalar_type_ = ScalarType::Undefined;
  std::vector<std::int64_t> sizes_;
};

DIMLY_API std::ostream& operator<<(std::ostream& out, const Shape& shape);

}  // namespace dimly

template <>
struct std::hash<dimly::Shape> {
  std::size_t operator()(const dimly::Shape& shape) const { return shape.hash(); }
};

#if __has_include(<fmt/format.h>)
#include <fmt/format.h>

template <>
struct fmt::formatter<dimly::Shape> : fmt::formatter<fmt::string_view> {
  template <typename Context>
  auto format(const dimly::Shape& shape, Context& context) const {
    return fmt::formatter<fmt::string_view>::format(shape.to_string(), context);
  }
};
#endif
