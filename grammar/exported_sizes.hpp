// The syntax of the sizes that exporters write into models: Python's arithmetic, with calls.
#pragma once

#include <cstdint>

#include "grammar/tree.hpp"

namespace dimly::grammar {

/// Each kind's children follow it.
enum class ExportedSize : std::uint8_t {
  Integer,
  Name,  ///< A word, or what stands between backticks.
  Operator,
  Negation,  ///< operand
  Power,     ///< operand Integer
  Chain,     ///< operand (Operator operand)+, of one precedence
  Call,      ///< Name argument+
};

/// The tree of all of `text`, if that is an expression.
std::optional<Tree<ExportedSize>> parse_exported_size(std::string_view text,
                                                      std::size_t max_nesting);

}  // namespace dimly::grammar
