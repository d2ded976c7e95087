// The functions that the language cannot say itself.
#pragma once

#include "interpreter/evaluator/evaluator.hpp"

namespace dimly::detail {

using Arguments = std::span<const Value>;

struct Builtin {
  static constexpr std::size_t kMany = 0xFFFF;

  std::string_view name;
  std::size_t least;
  std::size_t most;
  /// The kinds of its parameters; the last that is given stands for all later ones.
  std::array<Kinds, 4> parameters;
  Kinds result;
  Value (*run)(Evaluator& evaluator, Arguments arguments);

  /// For the commonest functions of one argument: the whole step, for an argument in a slot and for
  /// any other.
  Node::Run on_slot = nullptr;
  Node::Run on_any = nullptr;
  /// The argument, if any, that gives a tensor's contents.
  std::size_t contents_argument = kMany;

  Kinds accepts(std::size_t at) const { return parameters[std::min(at, parameters.size() - 1)]; }
};

/// A table of built-ins, with every parameter's kinds spelt out.
template <std::size_t Count>
constexpr std::array<Builtin, Count> table_of(Builtin (&&builtins)[Count]) {
  for (Builtin& builtin : builtins) {
    for (std::size_t at = 1; at < builtin.parameters.size(); ++at) {
      if (builtin.parameters[at] == 0) builtin.parameters[at] = builtin.parameters[at - 1];
    }
  }
  return std::to_array(builtins);
}

/// The fault for argument number `at` of a call of a built-in.
Value refuse_argument(const Node& node, std::size_t at, Evaluator& evaluator, Value argument);

template <auto function, Kinds accepted, bool from_slot>
Value run_unary(const Node& node, Evaluator& evaluator, Value* frame) {
  const Value argument = from_slot ? frame[node[0].slot] : evaluate(node[0], evaluator, frame);
  if (!is_one_of(argument, accepted)) return refuse_argument(node, 0, evaluator, argument);
  return evaluator.checked(node, function(evaluator, {&argument, 1}));
}

/// A function of one argument that is compiled into its steps.
template <auto function, Kinds accepted>
constexpr Builtin inlined(std::string_view name, Kinds result) {
  return {name,
          1,
          1,
          {accepted},
          result,
          function,
          run_unary<function, accepted, true>,
          run_unary<function, accepted, false>};
}

std::span<const Builtin> list_builtins();
std::span<const Builtin> number_builtins();
std::span<const Builtin> knowledge_builtins();
std::span<const Builtin> tensor_builtins();

inline std::array<std::span<const Builtin>, 4> all_builtins() {
  return {tensor_builtins(), list_builtins(), knowledge_builtins(), number_builtins()};
}

/// Calls a function that was passed as an argument.
Value call_closure(Evaluator& evaluator, const Closure& closure, Arguments arguments);

/// The built-in `iterate`.
Value iterate(Evaluator& evaluator, Arguments arguments);

/// The length that lists or strings must share; unknown if none of them tells.
Value common_length(Context& context, std::span<const Value> lists);

/// An item of a list, a string, or a list of unknown length.
inline Value nth_of(Value list, std::size_t at) {
  if (list.is_list()) return list.first[at];
  return list.is_unknown() ? Value::unknown() : Value::string({list.characters + at, 1});
}

}  // namespace dimly::detail
