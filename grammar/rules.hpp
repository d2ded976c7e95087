// The syntax of `*.shape` files.
#pragma once

#include <cstdint>

#include "grammar/tree.hpp"

namespace dimly::grammar {

/// The comments list a tree's children; those in brackets may be missing.
enum class Syntax : std::uint8_t {
  Name,
  Integer,
  Float,
  Version,  ///< The digits after `@`.
  Mark,     ///< An operator or a modifier, told by its text.
  Literal,  ///< A run of characters in a string, escapes not yet undone.
  String,   ///< `Literal`s and expressions.
  Unknown,  ///< `?`

  // Declarations
  Pack,      ///< Name or String, [Mark]
  Use,       ///< Name or String
  Ignore,    ///< Names, of which one may be `*`
  Types,     ///< Name, TypeUnion
  Function,  ///< Name, Parameters, Block; or Name, Parameters, expression, [Block]
  Parameters,
  Parameter,   ///< [Mark `*`], Name, [expression]
  Op,          ///< Heads, Body
  Head,        ///< OpNames, [Inputs], [Results]
  OpName,      ///< Name, which may have dots; [Version]
  Inputs,      ///< Ports, Attributes
  Results,     ///< Ports
  Port,        ///< [Name], [Count], [TypeUnion], and the Marks `?`, `*` and `...`
  Count,       ///< Its text names an attribute.
  TypeUnion,   ///< TypeMembers
  TypeMember,  ///< Name, TypeUnions and a Mark `?` in parentheses, [Version]

  // An op's body
  Body,
  Attribute,  ///< Name, [Version], [Mark `?`], [Kinds], [Default]
  Kinds,      ///< Names, Strings and, for `[...]`, Kinds
  Default,    ///< expression
  TypeLine,   ///< Name, [TypeUnion], [Default]
  Example,    ///< Its text is what follows the keyword.
  Arm,        ///< [When], Patterns, Outputs, [Block]
  When,       ///< expression
  Patterns,
  Outputs,
  Output,   ///< expression, [Default: the contents], [Holding], and the Marks `*` and `...`
  Holding,  ///< expression

  // Patterns, besides Name, Unknown and expressions that are required
  Brackets,   ///< patterns
  Run,        ///< [pattern]
  At,         ///< pattern, expression
  As,         ///< pattern, Name
  Each,       ///< Name
  Repeat,     ///< [pattern]
  Required,   ///< expression
  Typed,      ///< Name, pattern
  Container,  ///< Name, patterns
  Tuple,      ///< patterns, separated by commas alone

  // Statements
  Block,
  Binding,  ///< pattern, expression, [Else or Noting]
  Check,    ///< expression, [Else or Noting]
  Require,  ///< expression, [Else]
  Else,     ///< expression
  Noting,   ///< expression
  If,       ///< condition, Block, condition, Block, ..., [Block]
  For,      ///< pattern, expression; as a statement also a Block
  Return,   ///< Outputs
  Flops,    ///< expression

  // Expressions
  Ternary,  ///< value, condition, value, condition, ..., value
  Logic,    ///< operand, Mark, operand, ...; so are the next two
  Comparison,
  Operation,
  Prefix,         ///< Mark, operand
  Postfix,        ///< operand, then Subscripts and Marks `?`
  Subscript,      ///< items, [Slice: what follows the start]
  Slice,          ///< Marks `:` and expressions
  Call,           ///< Name, then items, Lambdas and Keywords
  Lambda,         ///< Names, then an expression
  Keyword,        ///< Name, expression
  List,           ///< items: expressions, Spreads and Comprehensions
  Spread,         ///< expression
  Comprehension,  ///< item, then Fors and conditions, [From]
  From,           ///< pattern, expression
};

using SyntaxTree = Tree<Syntax>;

/// Parses the declarations in `part`, which lies within `text`.
Parsed<Syntax> parse_rules(std::string_view text, std::string_view part, std::size_t max_nesting);

bool has_mark(const SyntaxTree& tree, std::string_view mark);

/// The number after `@` among the tree's children, or 0. One that is too large is the largest.
std::int64_t version_of(const SyntaxTree& tree);

/// The first `flops` line of the body below one of its arms, or else one above all arms, or null.
const SyntaxTree* flops_line_for(const SyntaxTree& arm, const SyntaxTree& body);

/// The name after `pack` or `use`, without quotes.
std::string_view pack_name_of(const SyntaxTree& tree);

/// The name of a function or a set of types, or one name in the head number `head` of an op.
struct DeclaredName {
  std::string_view name;
  std::int64_t version = 0;
  std::size_t head = 0;
};

/// There are none for `pack`, `use` and `ignore`.
std::vector<DeclaredName> names_declared_by(const SyntaxTree& declaration);

/// Cuts a file before each declaration that starts in the first column, without parsing it. The
/// heads of one op stay together, and a comment goes with what is above it.
std::vector<std::string_view> split_declarations(std::string_view text);

}  // namespace dimly::grammar
