#pragma once

#include <dimly/dim.hpp>
#include <dimly/error.hpp>
#include <dimly/limits.hpp>
#include <dimly/shape.hpp>
#include <span>
#include <variant>

namespace dimly {

/// One element of a tensor. Integers, symbolic elements and unknown ones are `Dim`s.
using Element = std::variant<Dim, double, bool, std::string>;

/// What is known of a small tensor's elements, in row-major order.
struct Contents {
  std::vector<std::int64_t> shape;
  std::vector<Element> elements;
  bool operator==(const Contents&) const = default;
};

/// What is known of one input or output. The default knows nothing, and is written `?`.
struct DIMLY_API Type {
  enum class Kind : std::uint8_t { Tensor, Absent, Sequence, Optional, Sparse, Map, List };

  Kind kind = Kind::Tensor;
  /// A tensor's element type, or a map's key type.
  ScalarType dtype = ScalarType::Undefined;
  /// Whether `dims` means anything.
  bool has_rank = false;
  std::vector<Dim> dims = {};
  std::optional<Contents> contents = {};
  /// The one type that a container holds, or the tensors that a handle refers to. A list has each
  /// of its items here or, if its length is no number, the one type that they share.
  std::vector<Type> inner = {};
  /// Of a sequence or a list.
  Dim length = {};
  /// The input whose shape an output passes through: `in0` is 0.
  std::optional<int> origin = {};

  static Type tensor(ScalarType dtype, std::vector<Dim> dims);
  static Type of(const Shape& shape);
  /// One input or output that is a list of tensors. An `Absent` item is a gap.
  static Type list(std::vector<Type> items);
  /// The same with `length` items that are all like one.
  static Type list(Type item, Dim length);
  /// Reads one value of the notation, such as `float32[batch,3]`.
  static Result<Type> parse(std::string_view text, const Limits& limits = {});

  /// Whether a list has each of its items in `inner`.
  bool is_itemized() const {
    return inner.size() != 1 || (length.is_number() && length.number() == 1);
  }
  /// The concrete shape, if this is a tensor whose every size is a number.
  std::optional<Shape> to_shape() const;
  /// The type with these values for its symbols.
  Type at(const Sizes& sizes) const;
  /// The notation. With `origins`, what was passed through prints as `in0` and `d0_1`.
  std::string to_string(bool origins = false) const;

  /// Ignores origins.
  bool operator==(const Type& other) const;
};

/// Reads values separated by `;`.
DIMLY_API Result<std::vector<Type>> parse_types(std::string_view text, const Limits& limits = {});
/// Prints values separated by `;`.
DIMLY_API std::string to_string(std::span<const Type> types, bool origins = false);

}  // namespace dimly
