// Inputs like those of a case, at other sizes and with other contents.
#pragma once

#include "interpreter/conformance/answer.hpp"

namespace dimly::detail {

/// A case's inputs with symbols for the sizes that may change.
struct Family {
  std::vector<Type> inputs;
  /// The sizes that give the case again. Its own symbols, and those for its `?`s, have none.
  Sizes home;
};

/// The different ways to do so: the inputs as they are; one symbol for each number or for each
/// place; with their contents fixed, changing or dropped. Inputs without any size are their own one
/// family.
std::vector<Family> families_of(std::span<const Type> inputs);

/// The inputs with these sizes for some or all of their symbols.
std::vector<Type> resized(std::vector<Type> inputs, const Sizes& sizes, Valuer& valuer);

/// Whether such tensors can exist: no size is negative, they fit an address space, and contents
/// suit the shape and the element type.
bool can_exist(std::span<const Type> inputs);

/// Whether no rank, size, length or element of the contents is `?`.
bool is_spelled_out(std::span<const Type> inputs);

/// Contents to make up: all ones, all zeros, or 0, 1, 2, ... from a start that differs by input.
enum class Filling : std::uint8_t { None, Ones, Zeros, Rising };

/// Gives contents to the small tensors of numbers or truths that have none. False if there are
/// none.
bool fill(std::vector<Type>& inputs, Filling filling);

}  // namespace dimly::detail
