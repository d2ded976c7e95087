// Questions about every size in some ranges, as in `--dim seq=1..4096`.
#pragma once

#include <dimly/graph.hpp>

namespace dimly::cli {

/// The sizes `low`, `low + step`, ... up to `high`, which is one of them.
struct SizeRange {
  std::string name;
  std::int64_t low = 0;
  std::int64_t high = 0;
  std::int64_t step = 1;

  std::int64_t steps() const { return (high - low) / step; }
  /// The lower and the upper half. It must have more than one size.
  std::pair<SizeRange, SizeRange> halves() const {
    const std::int64_t middle = low + steps() / 2 * step;
    return {{name, low, middle, step}, {name, middle + step, high, step}};
  }
};

/// Every combination of one size from each range.
using Box = std::vector<SizeRange>;

/// The corner at which each range has the end `&SizeRange::low` or `&SizeRange::high`.
inline Sizes corner_of(const Box& box, std::int64_t SizeRange::*end) {
  Sizes corner;
  for (const SizeRange& range : box) corner[range.name] = range.*end;
  return corner;
}

/// The box with another range in one place.
inline Box with_range(Box box, std::size_t place, SizeRange range) {
  box[place] = std::move(range);
  return box;
}

struct RangeVerdict {
  enum class Kind : std::uint8_t { Valid, Invalid, Undecided };

  Kind kind = Kind::Valid;
  /// Sizes at which the model cannot run.
  Sizes at = {};
  /// Why not, or why that cannot be told.
  std::string reason = {};
  /// The constraints that tie the ranges to sizes which were given no value.
  std::vector<std::string> provisos = {};
};

/// Infers the same model with values for some more of its sizes.
using InferAt = std::function<Result<GraphInference>(const Sizes&)>;

/// The inference must have the ranges' names as symbols.
RangeVerdict check_ranges(const GraphInference& inference, const Box& box, const InferAt& infer_at);

struct Worst {
  /// A formula if sizes without a range remain; unknown if it is too large.
  Dim amount;
  /// Where it is reached. Without that, it is only an upper bound.
  std::optional<Sizes> at;
};

Worst worst_of(const Dim& amount, const Box& box);

/// `Dim::at` for formulas that are longer than any size.
Dim amount_at(const Dim& amount, const Sizes& sizes);

}  // namespace dimly::cli
