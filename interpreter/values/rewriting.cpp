#include "interpreter/values/rewriting.hpp"

#include <cstring>
#include <unordered_map>

#include "interpreter/values/arithmetic.hpp"
#include "interpreter/values/floats.hpp"
#include "interpreter/values/logic.hpp"
#include "interpreter/values/tensors.hpp"

namespace dimly::detail {
namespace {

using Kind = Value::Kind;

bool identical(Value a, Value b) {
  return a.kind == b.kind && a.source == b.source && a.size == b.size &&
         std::memcmp(&a.integer, &b.integer, sizeof a.integer) == 0;
}

/// Most outputs and types are as simple as they get, which this sees at less cost than a rewriting.
bool is_plainly_simple(Facts& facts, Value value) {
  const auto are_simple = [&](Value list) {
    return list.is_list() && std::ranges::all_of(list.items(), [&](const Value& item) {
             return item.is(Kind::Symbolic)
                        ? facts.simplify(item.expr) == item.expr
                        : item.is_int() || item.is(Kind::Float) || item.is(Kind::Bool);
           });
  };
  if (!value.is(Kind::Tensor)) return false;
  const Tensor& tensor = *value.tensor;
  return tensor.parts == nullptr && tensor.outline == nullptr && are_simple(tensor.shape) &&
         (tensor.contents == nullptr || are_simple(tensor.contents->flat));
}

Value without_origin(Value leaf) { return leaf.without_origin(); }

/// Every other change is to symbols, and need not see plain numbers.
template <typename Change>
constexpr bool kChangesNumbers = std::is_same_v<Change, decltype(without_origin)>;

template <typename Change>
Value rewrite(Context& context, Value value, const Change& change);

template <typename Change>
Value rewrite_list(Context& context, Value list, const Change& change) {
  const Context::Descent descent(context, list.size);
  if (!descent) return Value::failed();
  Value* copy = nullptr;
  for (std::size_t at = 0; at < list.size; ++at) {
    if (!kChangesNumbers<Change> && list.first[at].is_int()) continue;
    const Value item = rewrite(context, list.first[at], change);
    if (item.is_failed()) return item;
    if (identical(item, list.first[at])) continue;
    if (copy == nullptr) copy = context.arena.copy(list.items()).data();
    copy[at] = item;
  }
  if (copy != nullptr) list.first = copy;
  return change(list);
}

template <typename Change>
Value rewrite_tensor(Context& context, Value value, const Change& change) {
  Tensor tensor = *value.tensor;
  if (tensor.contents == nullptr && tensor.parts == nullptr && tensor.outline == nullptr) {
    tensor.shape = rewrite(context, tensor.shape, change);
    if (context.exhausted()) return Value::failed();
    return identical(tensor.shape, value.tensor->shape) ? value : context.make(tensor);
  }
  bool changed = false;
  const auto update = [&](Value& part) {
    const Value before = std::exchange(part, rewrite(context, part, change));
    changed |= !identical(before, part);
  };
  Elements contents = tensor.contents != nullptr ? *tensor.contents : Elements{};
  Parts parts = tensor.parts != nullptr ? *tensor.parts : Parts{};
  Outline outline = tensor.outline != nullptr ? *tensor.outline : Outline{};
  update(tensor.shape);
  if (tensor.outline != nullptr) {
    for (Value* part : {&outline.first, &outline.last, &outline.step, &outline.columns})
      update(*part);
  }
  if (tensor.contents != nullptr) update(contents.flat);
  if (tensor.parts != nullptr) {
    for (Value* part : {&parts.inner, &parts.length, &parts.items, &parts.runs, &parts.counts})
      update(*part);
  }
  if (context.exhausted()) return Value::failed();
  if (!changed) return value;
  if (tensor.contents != nullptr) {
    const bool had_all = has_all_contents(tensor);
    tensor.contents = make_elements(context, contents.shape, contents.flat);
    tensor.is_lost |=
        had_all && !has_all_contents(tensor) && !mentions_data(value.tensor->contents->flat);
  }
  if (tensor.outline != nullptr) tensor.outline = make_outline(context, outline);
  if (tensor.parts != nullptr) tensor.parts = context.arena.make(parts);
  return context.make(tensor);
}

/// Applies `change` to every scalar and list within the value, and shares what stays the same.
template <typename Change>
Value rewrite(Context& context, Value value, const Change& change) {
  if (value.is_list()) return rewrite_list(context, value, change);
  if (value.is_alike()) {
    const Value parts = rewrite_list(context, Value::list({value.first, 2}), change);
    return parts.is_list() ? Value::alike(parts.first) : parts;
  }
  return value.is(Kind::Tensor) ? rewrite_tensor(context, value, change) : change(value);
}

Summary summary_of(Value value) {
  if (value.is(Kind::Symbolic)) return value.expr->summary;
  if (value.is(Kind::Condition)) return value.condition->summary;
  Summary summary;
  if (value.is(Kind::Ratio)) {
    summary.include(value.ratio->top->summary);
    summary.include(value.ratio->bottom->summary);
  }
  return summary;
}

using SymbolVisitor = std::function<void(const Atom&)>;

void visit_invented(const Expr* expr, const SymbolVisitor& visit) {
  if (expr == nullptr || expr->summary.newest_invented == 0) return;
  for (const Term& term : expr->terms) {
    if (term.atom->is_invented()) visit(*term.atom);
    for (const Expr* operand : term.atom->operands) visit_invented(operand, visit);
  }
}

void visit_invented(const Condition* condition, const SymbolVisitor& visit) {
  if (condition == nullptr) return;
  visit_invented(condition->expr, visit);
  visit_invented(condition->left, visit);
  visit_invented(condition->right, visit);
}

}  // namespace

void for_each_invented(Value value, const SymbolVisitor& visit) {
  if (value.is(Kind::Symbolic)) visit_invented(value.expr, visit);
  if (value.is(Kind::Condition)) visit_invented(value.condition, visit);
  if (value.is(Kind::Ratio)) {
    visit_invented(value.ratio->top, visit);
    visit_invented(value.ratio->bottom, visit);
  }
  for (const Value item : value.is_list() ? value.items() : std::span<const Value>()) {
    for_each_invented(item, visit);
  }
}

Value simplified(Context& context, Value value) {
  if (context.facts.empty()) return value;
  if (is_plainly_simple(context.facts, value.is_list() && value.size == 1 ? value.first[0] : value))
    return value;
  return rewrite(context, value, [&](Value leaf) {
    if (leaf.is(Kind::Condition)) return truth_of(context, leaf);
    if (!leaf.is(Kind::Symbolic)) return leaf;
    Value simple = Value::of(context.facts.simplify(leaf.expr));
    simple.source = leaf.source;
    simple.size = leaf.size;
    return simple;
  });
}

Value without_origins(Context& context, Value value) {
  return rewrite(context, value, without_origin);
}

Value without_symbols_since(Context& context, Value value, std::uint32_t id) {
  return rewrite(context, value, [&](Value leaf) {
    return summary_of(leaf).newest_invented >= id ? Value::unknown() : leaf;
  });
}

Value without_lone_symbols(Context& context, Value value) {
  std::unordered_map<std::uint32_t, int> uses;
  rewrite(context, value, [&](Value leaf) {
    ++uses[summary_of(leaf).newest_invented];
    return leaf;
  });
  return rewrite(context, value, [&](Value leaf) {
    const std::uint32_t symbol = summary_of(leaf).newest_invented;
    return symbol != 0 && uses[symbol] == 1 ? Value::unknown() : leaf;
  });
}

Value substituted(Context& context, Value value, const Atom& symbol, Value replacement) {
  return rewrite(context, value, [&](Value leaf) {
    if ((summary_of(leaf).symbols & symbol.summary.symbols) == 0) return leaf;
    if (leaf.is(Kind::Condition)) return Value::unknown();
    if (!context.spend_on_symbols()) return Value::failed();
    const Expr* expr = to_expr(context, replacement);
    if (leaf.is(Kind::Ratio)) return substitute_in_float(context, leaf, symbol, expr);
    return Value::of(context.algebra.substitute(leaf.expr, symbol, expr));
  });
}

}  // namespace dimly::detail
