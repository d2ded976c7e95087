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

  Kinds accepts(std::size_t at) const {
    at = std::min(at, parameters.size() - 1);
    while (parameters[at] == 0) --at;
    return parameters[at];
  }
};

std::span<const Builtin> list_builtins();
std::span<const Builtin> number_builtins();
std::span<const Builtin> knowledge_builtins();
std::span<const Builtin> tensor_builtins();

inline std::array<std::span<const Builtin>, 4> all_builtins() {
  return {tensor_builtins(), list_builtins(), knowledge_builtins(), number_builtins()};
}

/// The length that lists or strings must share; unknown if none of them tells.
Value common_length(Context& context, std::span<const Value> lists);

/// An item of a list, a string, or a list of unknown length.
inline Value nth_of(Value list, std::size_t at) {
  if (list.is_list()) return list.first[at];
  return list.is_unknown() ? Value::unknown() : Value::string({list.characters + at, 1});
}

}  // namespace dimly::detail
