// Chooses the sizes at which a family of inputs is tried.
#pragma once

#include "interpreter/conformance/dice.hpp"
#include "interpreter/conformance/landmarks.hpp"
#include "interpreter/conformance/resizing.hpp"

namespace dimly::detail {

/// At most `most` moves away from home, where each symbol must have a size. A move has the new
/// sizes of the symbols that it changes. Those that matter most come first.
std::vector<Sizes> moves_for(const Family& family, const Landmarks& landmarks, std::size_t most,
                             Dice& dice);

/// `start` with the sizes of `move`.
Sizes moved(Sizes start, const Sizes& move);

/// Changes sizes until they meet the facts, as far as a simple search can, so that sizes which must
/// agree move together. The symbols of `move` change last, and only a little.
Sizes mended(Sizes sizes, const Sizes& move, std::span<const Expression> facts);

}  // namespace dimly::detail
