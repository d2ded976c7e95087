// Sorts the arguments of a node into the inputs and attributes of a rule.
#pragma once

#include "interpreter/formats/pt2/json.hpp"

namespace dimly::detail::pt2 {

/// The name of the value that an argument refers to, if it is not a literal, a list or a graph.
std::optional<std::string_view> name_in(Choice argument);
bool names_number(Choice argument);
/// A literal number as a tensor with no dimensions. Of anything else nothing is known.
Type literal_type(Choice argument);
/// The items of a list of values, or nothing for another argument.
std::optional<std::vector<Choice>> items_of(Choice argument);

/// What a node's target is, which decides how it takes its arguments.
enum class Callee : std::uint8_t {
  Aten,
  /// An op of the user's, whose schema the file does not have.
  Custom,
  /// It takes subgraphs, and operands without names.
  HigherOrder,
  /// A function of Python's on sizes.
  Python,
};

struct Call {
  /// One input of the node: a value by its name, or else a literal or a gap.
  struct Operand {
    Choice argument;
    std::optional<std::string_view> name;
    /// It is part of the first argument that has tensors, such as `self`.
    bool is_first = false;
    bool is_keyword = false;
  };

  Callee callee = Callee::Aten;
  /// It lacks its subgraphs, results and conversions.
  Program::Op op;
  std::vector<Operand> operands;
  /// The names of the values of `op.computed`.
  std::vector<std::string_view> computed;
  /// Each `GraphArgument`.
  std::vector<Json> graphs;
  /// The literals without names that stand before those.
  std::vector<Choice> settings;
};

Call read_call(Json node);

}  // namespace dimly::detail::pt2
