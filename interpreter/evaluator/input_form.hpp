// The part of an input that a plan is made for.
#pragma once

#include "interpreter/values/value.hpp"

namespace dimly::detail {

/// It holds no size of a tensor that may be data: one plan serves all the sizes of a rank.
struct InputForm {
  enum Trait : std::uint8_t {
    IsAbsent = 1,
    /// `rank` means nothing.
    IsUnranked = 2,
    /// Its shape and sizes have this input as their origin.
    HasOrigin = 4,
    HasParts = 8,
    HasOutline = 16,
    /// Its contents are laid out as `layout` says, and so is its shape if `FitsContents`.
    ShowsContents = 32,
    FitsContents = 64,
    /// It has contents, but too many to follow one by one.
    HidesContents = 128,
  };
  static constexpr std::int8_t kNoAxis = -128;

  std::uint8_t traits = 0;
  ScalarType dtype = ScalarType::Undefined;
  std::uint8_t rank = 0;
  std::uint8_t layout_rank = 0;
  std::array<std::uint8_t, 2> layout = {};
  /// Its one element, if that is small enough to be an axis. Frameworks pass as a constant input
  /// what others make an attribute.
  std::int8_t axis = kNoAxis;
  /// No plan takes it: it is a container, or its rank is unusual.
  bool is_unplanned = false;

  bool has(Trait trait) const { return (traits & trait) != 0; }
};
static_assert(sizeof(InputForm) == sizeof(std::uint64_t));

}  // namespace dimly::detail
