#include "interpreter/formats/constants.hpp"

#include <bit>
#include <cmath>
#include <utility>

#include "interpreter/graph/program.hpp"

namespace dimly::detail {
namespace {

/// Longer float and 8-bit tensors are weights. Leaving them unread lets repeated layers share
/// types.
constexpr std::size_t kMostScaleElements = 16;

std::size_t most_elements(ScalarType dtype, const Limits& limits) {
  using enum ScalarType;
  switch (dtype) {
    case Bool:
    case Short:
    case Int:
    case Long:
    case UInt16:
    case UInt32:
    case UInt64:
      return limits.contents;
    case Char:
    case Byte:
    case Half:
    case BFloat16:
    case Float:
    case Double:
    case String:
      return std::min(limits.contents, kMostScaleElements);
    default:
      return 0;
  }
}

double half_value(std::uint64_t bits) {
  const auto exponent = static_cast<int>(bits >> 10U & 0x1fU);
  const auto fraction = static_cast<double>(bits & 0x3ffU);
  double size = std::ldexp(exponent == 0 ? 2 * fraction : 1024 + fraction, exponent - 25);
  if (exponent == 0x1f) size = fraction == 0 ? HUGE_VAL : std::nan("");
  return (bits & 0x8000U) != 0 ? -size : size;
}

}  // namespace

void check_rank(std::size_t rank, const Limits& limits) {
  if (rank > limits.rank) fail_limit("dimensions", "rank", limits.rank);
}

std::optional<std::size_t> count_worth_reading(ScalarType dtype, std::span<const std::int64_t> dims,
                                               const Limits& limits) {
  const std::size_t most = most_elements(dtype, limits);
  if (most == 0) return std::nullopt;
  std::size_t count = 1;
  for (const std::int64_t size : dims) {
    if (static_cast<std::size_t>(size) > most / std::max<std::size_t>(count, 1))
      return std::nullopt;
    count *= static_cast<std::size_t>(size);
  }
  return count;
}

Element element_of(ScalarType dtype, std::uint64_t bits) {
  using enum ScalarType;
  const auto low_bits = static_cast<std::uint32_t>(bits);
  switch (dtype) {
    case Bool:
      return bits != 0;
    case Char:
      return Dim(static_cast<std::int8_t>(bits));
    case Short:
      return Dim(static_cast<std::int16_t>(bits));
    case Int:
      return Dim(static_cast<std::int32_t>(bits));
    case Long:
      return Dim(static_cast<std::int64_t>(bits));
    case Half:
      return half_value(bits);
    case BFloat16:
      return double{std::bit_cast<float>(low_bits << 16U)};
    case Float:
      return double{std::bit_cast<float>(low_bits)};
    case Double:
      return std::bit_cast<double>(bits);
    case String:
      return Dim();
    default:
      return std::in_range<std::int64_t>(bits) ? Dim(static_cast<std::int64_t>(bits)) : Dim();
  }
}

std::uint64_t little_endian(std::string_view bytes) {
  std::uint64_t number = 0;
  for (auto byte = bytes.rbegin(); byte != bytes.rend(); ++byte)
    number = number << 8U | static_cast<unsigned char>(*byte);
  return number;
}

std::size_t byte_width(ScalarType dtype) { return static_cast<std::size_t>(bit_width(dtype)) / 8; }

std::vector<Element> raw_elements(ScalarType dtype, std::size_t count, std::string_view data) {
  const std::size_t width = byte_width(dtype);
  std::vector<Element> elements;
  if (width == 0 || data.size() != count * width) return elements;
  elements.reserve(count);
  for (; !data.empty(); data.remove_prefix(width)) {
    elements.push_back(element_of(dtype, little_endian(data.substr(0, width))));
  }
  return elements;
}

}  // namespace dimly::detail
