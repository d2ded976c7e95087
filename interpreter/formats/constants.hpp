// Which of a model's constants are worth reading, and their elements.
#pragma once

#include <dimly/type.hpp>

namespace dimly::detail {

/// Throws a `GraphFailure` past the limit.
void check_rank(std::size_t rank, const Limits& limits);

/// The number of elements, unless the constant is a weight or of a type that no size comes from.
std::optional<std::size_t> count_worth_reading(ScalarType dtype, std::span<const std::int64_t> dims,
                                               const Limits& limits);

/// The element that has these bits.
Element element_of(ScalarType dtype, std::uint64_t bits);

/// The number that up to eight bytes make.
std::uint64_t little_endian(std::string_view bytes);

std::size_t byte_width(ScalarType dtype);

/// The elements in little-endian data; none unless there are just `count`.
std::vector<Element> raw_elements(ScalarType dtype, std::size_t count, std::string_view data);

}  // namespace dimly::detail
