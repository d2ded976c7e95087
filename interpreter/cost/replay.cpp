#include "interpreter/cost/replay.hpp"

#include "interpreter/graph/conclusions.hpp"

namespace dimly::detail {

Replay::Replay(const Findings& findings, bool is_metered)
    : findings(findings),
      program(*findings.program),
      walker(*findings.registry, program, findings.inputs, false) {
  if (is_metered) {
    ledger = walker.run_metered();
  } else {
    walker.run();
  }
  validity = validity_of(facts, algebra);
  for (TypeRef& type : std::span(walker.values).first(program.own_values)) {
    if (type != nullptr) type = walker.types.current(type);
  }
  name_invented_symbols(walker, program, findings.inputs);
  algebra.set_max_size(kLongerThanSizes * walker.evaluator.limits.expression_size);
  learn(validity.constraints);
  learn(validity.assumptions);
  counted_ = {walker.evaluator.steps, algebra.kept_bytes()};
}

void Replay::count_work() {
  // That is enough for a sum of a few hundred terms.
  constexpr Budget::Work kOrdinary = {16'000, 65'536};
  const Budget::Work total = {walker.evaluator.steps, algebra.kept_bytes() + exported_bytes};
  walker.budget.count_excess({total.steps - counted_.steps, total.bytes - counted_.bytes},
                             kOrdinary);
  counted_ = total;
}

void Replay::learn(const Conditions& lines) {
  for (const Condition* line : lines) facts.learn(line);
}

const Expr* Replay::simplest(const Expr* expr) {
  return expr == nullptr ? nullptr : shortener_.shorten(facts.simplify(expr));
}

}  // namespace dimly::detail
