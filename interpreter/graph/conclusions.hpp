// The steps from a finished walk to its findings.
#pragma once

#include "interpreter/graph/walker.hpp"

namespace dimly::detail {

/// Gives the invented symbols in the walker's types their final names: the one that an annotation
/// has in their place, or else `_0`, `_1`, ... in the order of appearance.
void name_invented_symbols(Walker& walker, const Program& program, const Inputs& inputs);

/// Marks and reports the declarations that contradict the findings.
void check_annotations(Context& context, const Inputs& inputs, Findings& findings);

/// Calls `visit` with each symbol of an expression, as often as it occurs.
template <typename Visit>
void for_each_symbol(const Expr& expr, Visit& visit) {
  for (const Term& term : expr.terms) {
    if (term.atom->kind == Atom::Kind::Symbol) visit(*term.atom);
    for (const Expr* operand : term.atom->operands) for_each_symbol(*operand, visit);
  }
}

/// The same for the sizes and lengths of a type.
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
