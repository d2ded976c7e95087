#include "interpreter/graph/annotations.hpp"

#include <fmt/core.h>

#include "interpreter/graph/conclusions.hpp"
#include "interpreter/symbolic/formula.hpp"
#include "interpreter/values/arithmetic.hpp"

namespace dimly::detail {
namespace {

template <typename Test>
bool has_symbol_that(Value size, Test test) {
  bool found = false;
  const auto visit = [&](const Atom& symbol) { found = found || test(symbol); };
  for_each_symbol(size, visit);
  return found;
}

bool is_never_zero(Context& context, const Expr* difference) {
  return difference != nullptr && context.facts.decide(context.algebra.condition(
                                      Condition::Kind::Zero, difference)) == Truth::False;
}

bool dtypes_differ(ScalarType a, ScalarType b) {
  return a != b && a != ScalarType::Undefined && b != ScalarType::Undefined;
}

class AnnotationChecker {
 public:
  /// At which sizes a declaration is known to be wrong.
  enum class Wrong : std::uint8_t { AtNone, AtSome, AtAll };

  AnnotationChecker(Context& context, const Inputs& inputs) : context_(context), inputs_(inputs) {}

  Wrong judge(const Type& declared, const Tensor& found) {
    if (declared == Type() || found.says_nothing()) return Wrong::AtNone;
    if (declared.kind != found.form || dtypes_differ(declared.dtype, found.dtype))
      return Wrong::AtAll;
    if (found.form == Type::Kind::List && declared.is_itemized())
      return judge_items(declared, found.parts->items);
    if (found.is_container()) {
      return declared.inner.empty() ? Wrong::AtNone : judge(declared.inner[0], found.element());
    }
    if (!declared.has_rank || !found.shape.is_list()) return Wrong::AtNone;
    if (declared.dims.size() != found.shape.size) return Wrong::AtAll;
    Wrong worst = Wrong::AtNone;
    for (std::size_t axis = 0; axis < found.shape.size; ++axis) {
      worst = std::max(worst, judge(declared.dims[axis], found.shape.first[axis]));
    }
    return worst;
  }

 private:
  Wrong judge_items(const Type& declared, Value items) {
    if (!items.is_list()) return Wrong::AtNone;
    if (items.size != declared.inner.size()) return Wrong::AtAll;
    Wrong worst = Wrong::AtNone;
    for (std::size_t at = 0; at < items.size; ++at) {
      if (!items.first[at].is(Value::Kind::Tensor)) continue;
      worst = std::max(worst, judge(declared.inner[at], *items.first[at].tensor));
    }
    return worst;
  }

  Wrong judge(const Dim& declared, Value found) {
    if (!found.is_size() || !inputs_.is_checkable(declared)) return Wrong::AtNone;
    const Expr* difference = context_.algebra.subtract(
        DimAccess::to_expr(declared, context_.algebra, &inputs_.sizes), to_expr(context_, found));
    if (difference == nullptr || difference == context_.algebra.number(0)) return Wrong::AtNone;
    // A formula may have been meant as a mere name.
    if (is_never_zero(context_, difference))
      return declared.is_number() ? Wrong::AtAll : Wrong::AtSome;
    // The caller chooses the inputs' sizes, but data may always give what is declared.
    const auto is_not_chosen = [&](const Atom& symbol) {
      return symbol.is_invented() || !inputs_.symbols.contains(symbol.name);
    };
    return !has_symbol_that(found, is_not_chosen) && may_be_nonzero(difference) ? Wrong::AtSome
                                                                                : Wrong::AtNone;
  }

  /// Two forms of one size need not simplify alike, so this looks for sizes that tell them apart.
  bool may_be_nonzero(const Expr* difference) {
    Facts& facts = context_.facts;
    for (std::int64_t size : {2, 37, 256, 1031}) {
      const Facts::Mark mark = facts.mark();
      const auto choose = [&](const Atom& symbol) { pin(symbol, size += 3); };
      for_each_symbol(*difference, choose);
      const Expr* value = facts.simplify(difference);
      facts.undo(mark);
      if (value->is_constant() && value->constant != 0) return true;
    }
    return false;
  }

  /// Gives a symbol a value near this one that the facts allow, if it finds one.
  void pin(const Atom& symbol, std::int64_t size) {
    Facts& facts = context_.facts;
    for (const std::int64_t value : {size, size * 64, facts.range(symbol.self).low}) {
      const Expr* zero = context_.algebra.shift(symbol.self, -Wide{value});
      if (zero != nullptr && facts.learn(context_.algebra.condition(Condition::Kind::Zero, zero)))
        return;
    }
  }

  Context& context_;
  const Inputs& inputs_;
};

Problem stale(std::string_view name, const Type& declared, Type found, bool never_holds) {
  found.contents.reset();
  return {.kind = Problem::Kind::StaleAnnotation,
          .error = {Error::Kind::Rejected,
                    fmt::format("stale annotation: '{}' is declared as {}, but is {}", name,
                                declared.to_string(), found.to_string())},
          .never_holds = never_holds};
}

Value trusted_size(Context& context, const Inputs& inputs, Value found, Value declared) {
  if (declared.is_unknown()) return found;
  if (found.is_unknown()) return declared;
  // A number also says more than a name that the inputs do not have.
  const auto tells_nothing = [&](const Atom& symbol) {
    return symbol.is_invented() || (declared.is_int() && (!inputs.symbols.contains(symbol.name) ||
                                                          inputs.unnamed.contains(symbol.name)));
  };
  if (!has_symbol_that(found, tells_nothing)) return found;
  const Expr* difference =
      context.algebra.subtract(to_expr(context, declared), to_expr(context, found));
  return is_never_zero(context, difference) ? found : declared;
}

class Reviser {
 public:
  Reviser(const Inputs& inputs, bool is_outdated) : inputs_(inputs), is_outdated_(is_outdated) {}

  Type revise(const Type& declared, Type found) const {
    if (found == Type())
      found = {.kind = declared.kind, .inner = std::vector<Type>(declared.inner.size())};
    if (found.kind != declared.kind) return found;
    if (found.dtype == ScalarType::Undefined) found.dtype = declared.dtype;
    if (!found.inner.empty() && !declared.inner.empty()) {
      found.inner[0] = revise(declared.inner[0], std::move(found.inner[0]));
    }
    // Even of an outdated declaration the rank stays, since a graph's output must have one.
    if (!found.has_rank) {
      found.has_rank = declared.has_rank;
      found.dims.resize(declared.dims.size());
    }
    if (found.dims.size() != declared.dims.size()) return found;
    for (std::size_t axis = 0; axis < found.dims.size(); ++axis) {
      if (stays(declared.dims[axis], found.dims[axis]))
        found.dims[axis] = inputs_.meant(declared.dims[axis]);
    }
    return found;
  }

 private:
  bool stays(const Dim& declared, const Dim& found) const {
    if (declared.is_unknown() || found.is_number() || inputs_.overridden) return false;
    if (inputs_.is_checkable(declared)) return !is_outdated_;
    // Sizes are numbered anew each time, so an earlier inference's names mean nothing now.
    return !inputs_.has_earlier_name(declared);
  }

  const Inputs& inputs_;
  bool is_outdated_;
};

}  // namespace

void check_annotations(Walker& walker, Findings& findings) {
  using Wrong = AnnotationChecker::Wrong;
  const Program& program = *findings.program;
  AnnotationChecker checker(walker.evaluator, findings.inputs);
  std::map<std::pair<GivenTypeId, std::uint32_t>, Wrong> verdicts;
  for (ValueId id = 0; id < findings.values.size(); ++id) {
    const Program::Value& value = program.values[id];
    if (value.declared == kNoId || (value.is_input && value.body == kMainBody)) continue;
    const Type& declared = program.types[value.declared];
    const auto [verdict, is_new] =
        verdicts.try_emplace({value.declared, findings.values[id].entry});
    // A node may leave out an input of its subgraph.
    const TypeRef found = walker.values[id];
    if (is_new && found != nullptr && found->value.is(Value::Kind::Tensor)) {
      verdict->second = checker.judge(declared, *found->value.tensor);
    }
    if (verdict->second != Wrong::AtNone) {
      findings.problems.push_back(
          stale(value.name, declared, findings.type_of(id), verdict->second == Wrong::AtAll));
    }
    findings.values[id].outdated = verdict->second != Wrong::AtNone || findings.inputs.overridden;
  }
}

Value trusted(Context& context, const Inputs& inputs, Value found, Value declared) {
  Tensor tensor = *found.tensor;
  const Tensor& claim = *declared.tensor;
  if (tensor.says_nothing()) return declared;
  if (tensor.form != claim.form || dtypes_differ(tensor.dtype, claim.dtype)) return found;
  if (tensor.dtype == ScalarType::Undefined) tensor.dtype = claim.dtype;
  if (tensor.is_container()) {
    Parts parts = *tensor.parts;
    const Value inner = trusted(context, inputs, *parts.inner.first, *claim.parts->inner.first);
    parts.inner = Value::list({context.arena.make(inner), 1});
    tensor.parts = context.arena.make(parts);
  } else if (!tensor.shape.is_list()) {
    tensor.shape = claim.shape;
  } else if (claim.shape.is_list() && claim.shape.size == tensor.shape.size) {
    const std::span<Value> sizes = context.arena.copy(tensor.shape.items());
    for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
      sizes[axis] = trusted_size(context, inputs, sizes[axis], claim.shape.first[axis]);
    }
    tensor.shape = Value::list(sizes);
  }
  return context.make(tensor);
}

Type revised_declaration(const Findings& findings, ValueId value) {
  const Program::Value& given = findings.program->values[value];
  if (given.declared == kNoId || (given.is_input && given.body == kMainBody)) {
    return findings.type_of(value);
  }
  return Reviser(findings.inputs, findings.values[value].outdated)
      .revise(findings.program->types[given.declared], findings.type_of(value));
}

}  // namespace dimly::detail
