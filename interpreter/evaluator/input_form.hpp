// The part of an input that a plan is made for.
#pragma once

#include "interpreter/values/value.hpp"

namespace dimly::detail {

/// An input's element type and rank, and the layout of its contents. It has none of the sizes of a
/// tensor that is data, so one plan serves them all. It is one word, so that it is quick to
/// compare.
class InputForm {
 public:
  enum Trait : std::uint64_t {
    IsAbsent = 1,
    IsUnranked = 2,
    /// Its shape and sizes have this input as their origin.
    HasOrigin = 4,
    HasParts = 8,
    HasOutline = 16,
    /// Its contents are laid out as `layout` says, and so is its shape if it `FitsContents`.
    ShowsContents = 32,
    FitsContents = 64,
    /// It has contents, but too many to follow one by one.
    HidesContents = 128,
    /// Its one element is small enough to be an `axis`. Frameworks pass as a constant input what
    /// others make an attribute.
    IsAxis = 256,
    /// No plan takes it: it is a container, or its rank is unusual.
    IsUnplanned = 512,
  };

  InputForm() = default;
  /// `input` is a tensor or `none`.
  InputForm(const Value& input, std::size_t position);

  /// Whether it has any of these traits.
  bool has(std::uint64_t traits) const { return (bits_ & traits) != 0; }
  ScalarType dtype() const { return static_cast<ScalarType>(field(DType)); }
  /// If it is unranked, this is not 0 for a shape that is marked as `kWholeShape`.
  std::uint8_t rank() const { return field(Rank); }
  std::uint8_t layout_rank() const { return field(LayoutRank); }
  std::uint8_t layout(std::size_t axis) const { return field(axis == 0 ? Rows : Columns); }
  std::int64_t axis() const { return std::int64_t{field(Axis)} - kLargestAxis; }
  /// The same with contents of which nothing is known, not even that there are any.
  InputForm hiding_contents() const;

  std::uint64_t bits() const { return bits_; }
  bool operator==(const InputForm&) const = default;

 private:
  /// The lowest bit of each.
  enum Field : std::uint8_t {
    DType = 16,
    Rank = 24,
    LayoutRank = 32,
    Rows = 40,
    Columns = 48,
    Axis = 56
  };
  static constexpr std::int64_t kLargestAxis = 7;

  static std::uint64_t in(Field place, auto value) {
    return std::uint64_t{static_cast<std::uint8_t>(value)} << place;
  }
  std::uint8_t field(Field place) const { return static_cast<std::uint8_t>(bits_ >> place); }
  static std::uint64_t of_contents(const Tensor& tensor);

  std::uint64_t bits_;
};

inline InputForm::InputForm(const Value& input, std::size_t position) : bits_(IsAbsent) {
  constexpr std::uint32_t kHighestRank = 16;
  if (input.is_none()) return;
  const Tensor& tensor = *input.tensor;
  const Value& shape = tensor.shape;
  const auto trait = [](bool holds, Trait which) { return holds ? std::uint64_t{which} : 0; };
  const bool is_unusual = tensor.is_container() || (shape.is_list() && shape.size > kHighestRank) ||
                          (shape.source != 0 && shape.source != position + 1);
  bits_ = in(DType, tensor.dtype) | in(Rank, shape.size) | trait(!shape.is_list(), IsUnranked) |
          trait(shape.source != 0, HasOrigin) | trait(tensor.parts != nullptr, HasParts) |
          trait(tensor.outline != nullptr, HasOutline) | trait(is_unusual, IsUnplanned);
  if (tensor.contents != nullptr) bits_ |= of_contents(tensor);
}

}  // namespace dimly::detail
