// The steps from a finished walk to its findings.
#pragma once

#include "interpreter/graph/walker.hpp"

namespace dimly::detail {

/// What invented symbols print as in the end, by what they printed as during the walk.
using Renamings = std::map<std::string, std::string, std::less<>>;

/// Gives the invented symbols in the walker's types their final names: the one that an annotation
/// has in their place, or else `_0`, `_1`, ... in the order of appearance.
Renamings name_invented_symbols(Walker& walker, const Program& program, const Inputs& inputs);

/// A message from the walk, with the final names in it.
std::string with_final_names(std::string_view message, const Renamings& renamings);

/// Calls `visit` with each symbol in the sizes and lengths of a type.
template <typename Visit>
void for_each_symbol(Value value, Visit& visit) {
  if (value.is(Value::Kind::Symbolic)) for_each_symbol(*value.expr, visit);
  if (value.is_list()) {
    for (const Value item : value.items()) for_each_symbol(item, visit);
  }
  if (!value.is(Value::Kind::Tensor)) return;
  for_each_symbol(value.tensor->shape, visit);
  if (value.tensor->parts == nullptr) return;
  for_each_symbol(value.tensor->parts->inner, visit);
  for_each_symbol(value.tensor->parts->length, visit);
  if (value.tensor->form == Type::Kind::List) for_each_symbol(value.tensor->parts->items, visit);
}

}  // namespace dimly::detail
