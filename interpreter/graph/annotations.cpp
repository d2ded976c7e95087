// Holds what a graph declares against what inference found.
#include <fmt/core.h>

#include "interpreter/graph/conclusions.hpp"
#include "interpreter/symbolic/formula.hpp"

namespace dimly::detail {
namespace {

class AnnotationChecker {
 public:
  AnnotationChecker(Context& context, const Inputs& inputs) : context_(context), inputs_(inputs) {}

  bool contradicts(const Type& declared, const Type& found, const Findings::Entry& entry) {
    if (declared == Type() || found == Type()) return false;
    if (declared.kind != found.kind) return true;
    const bool both_typed =
        declared.dtype != ScalarType::Undefined && found.dtype != ScalarType::Undefined;
    if (both_typed && declared.dtype != found.dtype) return true;
    if (!declared.inner.empty() && !found.inner.empty())
      return contradicts(declared.inner[0], found.inner[0], entry);
    if (!declared.has_rank || !found.has_rank) return false;
    if (declared.dims.size() != found.dims.size()) return true;
    for (std::size_t axis = 0; axis < found.dims.size(); ++axis) {
      if (contradicts(declared.dims[axis], found.dims[axis], entry)) return true;
    }
    return false;
  }

 private:
  bool contradicts(const Dim& declared, const Dim& found, const Findings::Entry& entry) {
    // A name of its own claims nothing.
    if (declared == found || declared.is_unknown() || !mentions_only(declared, inputs_.symbols))
      return false;
    if (entry.is_lost(found)) return false;
    if (!mentions_only(found, inputs_.symbols)) return declared.is_number();
    Algebra& algebra = context_.algebra;
    return may_be_nonzero(algebra.subtract(DimAccess::to_expr(declared, algebra, &inputs_.sizes),
                                           DimAccess::to_expr(found, algebra)));
  }

  /// Two forms of one size need not simplify alike, so this looks for sizes that tell them apart.
  bool may_be_nonzero(const Expr* difference) {
    if (difference == nullptr) return false;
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
      const Facts::Mark mark = facts.mark();
      const Expr* zero = context_.algebra.shift(symbol.self, -Wide{value});
      if (zero != nullptr && facts.learn(context_.algebra.condition(Condition::Kind::Zero, zero)))
        return;
      facts.undo(mark);
    }
  }

  Context& context_;
  const Inputs& inputs_;
};

Problem stale(std::string_view name, const Type& declared, Type found) {
  found.contents.reset();
  return {Problem::Kind::StaleAnnotation,
          {Error::Kind::Rejected, fmt::format("stale annotation: '{}' is declared as {}, but is {}",
                                              name, declared.to_string(), found.to_string())}};
}

}  // namespace

void check_annotations(Context& context, const Inputs& inputs, Findings& findings) {
  const Program& program = *findings.program;
  AnnotationChecker checker(context, inputs);
  std::map<std::pair<GivenTypeId, std::uint32_t>, bool> verdicts;
  for (ValueId id = 0; id < findings.values.size(); ++id) {
    const Program::Value& value = program.values[id];
    if (value.declared == kNoId || (value.is_input && value.body == kMainBody)) continue;
    const Type& declared = program.types[value.declared];
    const Findings::Entry& entry = findings.entry_of(id);
    const auto [verdict, is_new] =
        verdicts.try_emplace({value.declared, findings.values[id].entry});
    if (is_new) verdict->second = checker.contradicts(declared, entry.type, entry);
    if (verdict->second) findings.problems.push_back(stale(value.name, declared, entry.type));
    findings.values[id].outdated = verdict->second || inputs.overridden;
  }
}

}  // namespace dimly::detail
