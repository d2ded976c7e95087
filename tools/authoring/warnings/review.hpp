// The passes that look for likely mistakes. They read the syntax trees of rules that have loaded.
#pragma once

#include <map>
#include <span>
#include <unordered_map>

#include "grammar/rules.hpp"
#include "interpreter/support/op_name.hpp"

namespace dimly::detail {

using grammar::Syntax;
using grammar::SyntaxTree;

/// Messages by where they point in the file's text. Only the first for a place is kept.
using Remarks = std::map<const char*, std::string>;

// types.cpp

/// The named sets of element types, by whether a file sees them.
struct TypeSets {
  std::vector<std::string_view> seen;
  /// None for an `unchecked` pack, to which they would make no difference.
  std::vector<OpName> unseen;

  bool sees(std::string_view name) const;
};

/// A name that a signature turns into an attribute: a type variable, a list of types or a count.
struct SignatureVariable {
  std::string_view name;
  bool is_one_type = false;
};

/// One for each mention.
std::vector<SignatureVariable> variables_in_heads(const SyntaxTree& op, const TypeSets& sets);

/// Finds the type variables that were meant to be something else.
void review_types(const SyntaxTree& op, const TypeSets& sets, Remarks& remarks);

// bodies.cpp

/// Follows the names through each op and function of a file.
void review_bodies(std::span<const SyntaxTree> declarations, const TypeSets& sets,
                   Remarks& remarks);

// floats.cpp

/// What makes a value, or some items of it, a float: a `/`, a literal or an attribute. It is empty
/// where nothing is sure to.
using FloatCause = std::string_view;

struct FloatCauses {
  /// By where a variable is read, since one name may stand for several.
  std::unordered_map<const char*, FloatCause> of_reading;
  std::unordered_map<std::string_view, FloatCause> of_function;

  FloatCause in(const SyntaxTree& expression) const;
  /// The same for the sizes of an output, which may also be written `int64[n]`.
  FloatCause in_shape(const SyntaxTree& expression) const;

 private:
  FloatCause in_any(std::span<const SyntaxTree> expressions) const;
  FloatCause in_call(const SyntaxTree& call) const;
};

// spelling.cpp

/// Whether one name is more likely a slip for the other than its sibling, as `q_len` is of `k_len`.
bool look_alike(std::string_view a, std::string_view b);

}  // namespace dimly::detail
