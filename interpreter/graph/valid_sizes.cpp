#include "interpreter/graph/valid_sizes.hpp"

#include <fmt/format.h>

#include "interpreter/graph/settling.hpp"
#include "interpreter/support/separated.hpp"
#include "interpreter/symbolic/constraints.hpp"
#include "interpreter/symbolic/printing.hpp"

namespace dimly::detail {
namespace {

/// Takes the numbers out of the options. One in an input's type goes where the graph has a symbol.
Sizes take_numbers(const Program& program, GraphOptions& options) {
  Sizes sizes = std::exchange(options.sizes, {});
  std::vector<NamedType> given = std::exchange(options.inputs, {});
  const Inputs declared = prepare_inputs(program, options);
  for (std::size_t at = 0; at < declared.types.size(); ++at) {
    const auto input =
        std::ranges::find(given, program.values[program.main().inputs[at]].name, &NamedType::name);
    const std::vector<Dim>& named = declared.types[at].dims;
    if (input == given.end() || input->type.contents || input->type.dims.size() != named.size()) {
      continue;
    }
    for (std::size_t axis = 0; axis < named.size(); ++axis) {
      Dim& dim = input->type.dims[axis];
      if (!dim.is_number() || !is_symbol(named[axis])) continue;
      const auto entry = sizes.try_emplace(named[axis].symbols().front(), dim.number()).first;
      if (entry->second == dim.number()) dim = named[axis];
    }
  }
  options.inputs = std::move(given);
  return sizes;
}

class SizeAdvisor {
 public:
  SizeAdvisor(Walker& walker, const Program& program, const Sizes& sizes)
      : program_(program),
        sizes_(sizes),
        algebra_(walker.evaluator.algebra),
        facts_(walker.evaluator.facts),
        validity_(validity_of(facts_, algebra_)) {}

  std::vector<Problem> problems() {
    std::vector<Problem> all;
    for (const Condition* constraint : validity_.constraints) {
      if (is_broken(*constraint)) all.push_back(problem_with(*constraint));
    }
    return all;
  }

 private:
  /// With the given sizes. If one symbol is left out, those that are not given get a size that
  /// fits.
  const Condition* at_sizes(const Condition& condition, const Atom* but = nullptr) {
    const Condition* result = &condition;
    for (const Atom* symbol : symbols_of(condition)) {
      const auto size = sizes_.find(symbol->name);
      if (symbol == but || (size == sizes_.end() && but == nullptr)) continue;
      const std::int64_t value = size != sizes_.end() ? size->second : least_size(symbol);
      result = algebra_.substitute(result, *symbol, algebra_.number(value));
    }
    return result;
  }

  std::int64_t least_size(const Atom* symbol) const {
    const auto sizes = validity_.assumed_sizes.find(symbol);
    return sizes == validity_.assumed_sizes.end() ? 1 : sizes->second.next(1).value_or(0);
  }

  bool is_broken(const Condition& condition) {
    const Condition* bound = at_sizes(condition);
    return bound != nullptr && Facts(algebra_).decide(bound) == Truth::False;
  }

  /// The first node that requires something false of one of these symbols.
  std::optional<NodeId> node_at_fault(const std::vector<const Atom*>& symbols) {
    for (const Facts::Change& change : facts_.trail()) {
      if (change.condition == nullptr || change.site == kNoId) continue;
      const std::vector<const Atom*> own = symbols_of(*change.condition);
      if (std::ranges::find_first_of(own, symbols) != own.end() && is_broken(*change.condition)) {
        return change.site;
      }
    }
    return std::nullopt;
  }

  /// The values of one symbol that meet the constraints and the assumptions on it, while the other
  /// sizes stay as they are given. Nothing if that cannot be told.
  std::optional<SizeSet> fitting_sizes(const Atom& symbol) {
    std::optional<SizeSet> fitting = SizeSet();
    for (const Conditions* lines : {&validity_.constraints, &validity_.assumptions}) {
      for (const Condition* line : *lines) {
        const Condition* own = at_sizes(*line, &symbol);
        if (own == nullptr || sole_symbol(*own) != &symbol) continue;
        const std::optional<SizeSet> admitted = SizeSet::of(*own, finder_);
        fitting = fitting && admitted ? fitting->meet(*admitted) : std::nullopt;
      }
    }
    return fitting;
  }

  std::string advice_on(const Atom& symbol, std::int64_t size) {
    const std::optional<SizeSet> fitting = fitting_sizes(symbol);
    if (!fitting || fitting->contains(size)) return "";
    std::vector<std::int64_t> nearest;
    for (const auto other : {fitting->previous(size), fitting->next(size)}) {
      // An empty input meets many a constraint, and helps nobody.
      if (other.value_or(0) != 0) nearest.push_back(*other);
    }
    if (nearest.empty()) return "";
    return fmt::format("\n  {}={} does not fit; {} {}", symbol.name, size,
                       separated(nearest, " and "), nearest.size() == 1 ? "does" : "do");
  }

  Problem problem_with(const Condition& constraint) {
    const std::vector<const Atom*> symbols = symbols_of(constraint);
    std::vector<std::string> given;
    std::string advice;
    for (const Atom* symbol : symbols) {
      const auto size = sizes_.find(symbol->name);
      if (size == sizes_.end()) continue;
      given.push_back(fmt::format("{} = {}", symbol->name, size->second));
      advice += advice_on(*symbol, size->second);
    }
    Problem problem{
        Problem::Kind::BrokenConstraint,
        {Error::Kind::Rejected, fmt::format("the constraint {} does not hold for {}{}",
                                            to_text(constraint), separated(given, ", "), advice)}};
    if (const std::optional<NodeId> node = node_at_fault(symbols)) {
      problem.node = program_.path(*node);
      problem.op = program_.ops[program_.nodes[*node].op].reference.name;
    }
    return problem;
  }

  const Program& program_;
  const Sizes& sizes_;
  Algebra& algebra_;
  Facts& facts_;
  Validity validity_;
  StairFinder finder_;
};

}  // namespace

std::vector<Problem> broken_constraints(const Registry& registry, const Program& program,
                                        GraphOptions options) {
  if (options.sizes.empty() && options.inputs.empty()) return {};
  try {
    const Sizes sizes = take_numbers(program, options);
    if (sizes.empty()) return {};
    Inputs inputs = prepare_inputs(program, options);
    return SizeAdvisor(*settled_walk(registry, program, inputs, false), program, sizes).problems();
  } catch (const GraphFailure&) {
    // Symbols may pass a limit that numbers do not. The rejected node is reported all the same.
    return {};
  }
}

}  // namespace dimly::detail
