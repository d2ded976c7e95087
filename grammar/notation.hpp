// The syntax of the notation, of op references and of conformance files.
#pragma once

#include <cstdint>

#include "grammar/tree.hpp"

namespace dimly::grammar {

/// Each kind's children follow it. Inputs and expectations share one grammar; which forms are
/// allowed where is decided when a tree is read.
enum class Notation : std::uint8_t {
  Integer,
  Float,
  String,      ///< With its quotes.
  Name,        ///< A word.
  QuotedName,  ///< With its backticks.
  Unknown,     ///< `?`
  Anything,    ///< `*`
  Operator,
  Negation,  ///< operand
  Chain,     ///< operand (Operator operand)+, of one precedence
  Call,      ///< Name argument*
  List,      ///< item*
  Choice,    ///< alternative alternative+

  Comparison,  ///< size Operator size
  Membership,  ///< size [Operator] List: `x in (1, 2)`, or with the Operator `not in`
  Not,         ///< condition
  All,         ///< condition condition+, joined by `and`
  Any,         ///< condition condition+, joined by `or`

  Absent,     ///< `_`
  Input,      ///< `in0`
  Held,       ///< value*
  Data,       ///< element
  Tensor,     ///< [Name] [List | Unknown | Anything | Input] [Held] [Data]
  Container,  ///< Name, then a value and its length, or a key type and a value
  Ellipsis,
  Items,   ///< A list of tensors: value*, or value Ellipsis [length]
  Values,  ///< value*

  OpName,
  Version,
  Attribute,    ///< Name value
  OutputCount,  ///< Integer
  Reference,    ///< [OpName] [Version] Attribute* [OutputCount]

  Text,        ///< String+, which join
  Rejection,   ///< [Text]
  Valuation,   ///< ((Name | QuotedName) Integer)+
  Arrow,       ///< (Text | Values) [(Text | Values | Rejection) [Valuation]]
  InferOk,     ///< inputs outputs, both Text
  InferError,  ///< message inputs, both Text
  Use,         ///< OpName
  Load,        ///< String
  Test,        ///< [Name], here the rest of the line
  Op,          ///< Reference
  Compare,     ///< Name
  Tolerance,   ///< Integer | Float
};

using NotationTree = Tree<Notation>;

enum class NotationEntry : std::uint8_t {
  Values,        ///< Gives Values.
  Reference,     ///< Gives a Reference.
  Statement,     ///< Gives one of the kinds from Arrow on.
  Example,       ///< Gives [Reference] Arrow.
  Size,          ///< Gives one of the kinds up to Call.
  Condition,     ///< Gives one of the kinds from Comparison to Any.
  KnownFailure,  ///< Gives Reference Values, or OpName+ for `missing facts`.
};

/// Parses all of `part`, which lies within `text`. `text` starts on line `first_line`.
Parsed<Notation> parse_notation(NotationEntry entry, std::string_view text, std::string_view part,
                                std::size_t max_nesting, int first_line = 1);

}  // namespace dimly::grammar
