// The rejections that the interpreter itself makes. A pack may put each into its own words.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace dimly::detail {

/// In the order of `kWordings`.
enum class Reason : std::uint8_t {
  Rank,
  LeastRank,
  Size,
  UnequalSizes,
  UnequalRanks,
  UnequalShapes,
  Axis,
  MissingAttribute,
  InputCount,
  Other,
};

struct Wording {
  /// The function by which a pack words it, and how many subjects that takes.
  std::string_view function;
  std::size_t subjects;
  /// With the subjects by number. For `UnequalShapes`, 3 and 4 are the two sizes.
  std::string_view otherwise;
};

constexpr std::array<Wording, static_cast<std::size_t>(Reason::Other)> kWordings = {{
    {"wording_for_rank", 2, "Shape must be rank {0} but is rank {1}"},
    {"wording_for_least_rank", 2, "Shape must be at least rank {0} but is rank {1}"},
    {"wording_for_size", 2, "Dimension must be {0} but is {1}"},
    {"wording_for_unequal_sizes", 2, "Dimensions must be equal, but are {0} and {1}"},
    {"wording_for_unequal_ranks", 2, "Shapes must be equal rank, but are {0} and {1}"},
    {"wording_for_unequal_shapes", 3,
     "Dimension {2} in both shapes must be equal, but are {3} and {4}. Shapes are {0} and {1}."},
    {"wording_for_axis", 2, "Axis {0} is out of range for rank {1}"},
    {"wording_for_missing_attribute", 1, "No attr named '{0}' is given"},
    {"wording_for_input_count", 2, "Wrong number of inputs passed: {1} while {0} expected"},
}};

}  // namespace dimly::detail
