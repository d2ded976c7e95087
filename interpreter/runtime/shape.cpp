#include <fmt/format.h>

#include <algorithm>
#include <dimly/shape.hpp>
#include <ostream>
#include <stdexcept>

#include "interpreter/platform/wide.hpp"
#include "interpreter/support/separated.hpp"

namespace dimly {
namespace {

std::size_t checked_index(const Shape& shape, std::int64_t dim) {
  if (dim < 0 || dim >= shape.dim()) {
    throw std::out_of_range(fmt::format("{} has no dimension {}", shape.to_string(), dim));
  }
  return static_cast<std::size_t>(dim);
}

}  // namespace

std::int64_t Shape::size(std::int64_t dim) const { return sizes_[checked_index(*this, dim)]; }

void Shape::set_size(std::int64_t dim, std::int64_t size) {
  sizes_[checked_index(*this, dim)] = size;
}

std::size_t Shape::numel() const {
  if (std::ranges::count(sizes_, 0) > 0) return 0;
  std::size_t count = 1;
  for (const std::int64_t size : sizes_) {
    if (detail::multiply_overflows(count, size, count)) {
      throw std::overflow_error(fmt::format("the elements of {} cannot be counted", to_string()));
    }
  }
  return count;
}

std::size_t Shape::hash() const {
  constexpr std::uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;
  std::uint64_t hash = (static_cast<std::uint64_t>(scalar_type_) + 1) * kGoldenRatio;
  for (const std::int64_t size : sizes_) {
    hash = ((hash ^ hash >> 29U) + static_cast<std::uint64_t>(size)) * kGoldenRatio;
  }
  return static_cast<std::size_t>(hash);
}

std::string Shape::to_string() const {
  return fmt::format("{}[{}]", dimly::to_string(scalar_type_), separated(sizes_, ","));
}

std::ostream& operator<<(std::ostream& out, const Shape& shape) { return out << shape.to_string(); }

}  // namespace dimly
