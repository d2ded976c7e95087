// What rule files declare, as read from their syntax alone.
#pragma once

#include "grammar/rules.hpp"
#include "interpreter/support/op_name.hpp"
#include "tools/authoring/authoring.hpp"

namespace dimly::detail {

using grammar::end_of;
using grammar::Syntax;
using grammar::SyntaxTree;

struct IndexedFile {
  SourceFile source;
  std::string pack = {};
  std::vector<std::string> uses = {};
  std::vector<Definition> definitions = {};
};

/// Functions and sets of types are named after their packs as ops are.
inline OpName name_of(const Definition& definition) { return {definition.pack, definition.name}; }

IndexedFile index_file(SourceFile source);

/// The inputs, attributes, parameters and variables of the declaration around `offset`, in order.
/// The line of `offset` is passed over if it is unfinished.
std::vector<Definition> locals_at(const SourceFile& file, std::size_t offset);

/// The attributes that a node of this op may give.
std::vector<Definition> attributes_of(const Definition& op, const SourceFile& file);

// vocabulary.cpp

std::span<const Definition> builtin_functions();
std::span<const Definition> element_types();
std::span<const Definition> rule_keywords();
std::span<const Definition> case_keywords();

}  // namespace dimly::detail
