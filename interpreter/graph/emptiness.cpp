#include "interpreter/graph/emptiness.hpp"

#include "interpreter/symbolic/printing.hpp"
#include "interpreter/symbolic/staircase.hpp"

namespace dimly::detail {
namespace {

/// Whether it is proved false where every symbol is at least 1. Few requirements are false at both
/// of two samples, so few come to the proof.
bool needs_emptiness(const Condition& requirement, Algebra& algebra) {
  constexpr std::int64_t kLarge = 4096;
  if (requirement.summary.newest_invented != 0) return false;
  if (holds_at(requirement, kLarge) != false || holds_at(requirement, 1) != false) return false;
  const Condition* filled = &requirement;
  for (const Atom* symbol : symbols_of(requirement)) {
    filled = algebra.substitute(filled, *symbol, algebra.shift(symbol->self, 1));
  }
  return filled != nullptr && Facts(algebra).decide(filled) == Truth::False;
}

}  // namespace

void warn_of_emptiness(Walker& walker, const Program& program) {
  for (const Facts::Change& change : walker.evaluator.facts.trail()) {
    if (change.condition == nullptr || change.site == kNoId) continue;
    const Program::Node& node = program.nodes[change.site];
    ProblemLog::Site site{change.site, walker.ops.find(node.op), {}};
    if (site.op == nullptr || !needs_emptiness(*change.condition, walker.evaluator.algebra))
      continue;
    for (const ValueId input : program.inputs_of(node))
      site.inputs.push_back(walker.current_type(input));
    return walker.log.fits_only_empty(std::move(site), to_text(*change.condition));
  }
}

}  // namespace dimly::detail
