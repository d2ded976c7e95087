// Inference for one op, between the public types.
#include <fmt/format.h>

#include "interpreter/registry/binding.hpp"
#include "interpreter/symbolic/formula.hpp"
#include "interpreter/values/exchange.hpp"
#include "interpreter/values/rewriting.hpp"

namespace dimly {
namespace detail {

struct Workspace {
  explicit Workspace(const Limits& limits) : evaluator(limits) {}
  Evaluator evaluator;
  /// For the text of the last facts and assumptions.
  Identities identities;
};

namespace {

/// The invented sizes of a run, by the names that it gave them.
Identities identities_in_run(Algebra& algebra, const Binding& binding,
                             std::span<const Type> inputs) {
  Identities identities;
  const auto add = [&](const Atom& symbol) {
    identities.emplace(symbol.name, identity_of(symbol));
  };
  const NameVisitor visit = [&](const std::string& name, std::uint64_t identity) {
    const Expr* symbol = identity != 0 ? algebra.identified(identity, name) : nullptr;
    if (symbol != nullptr) add(*symbol->as_atom());
  };
  for (const Type& input : inputs) visit_symbols(input, visit);
  for (const auto& [slot, attribute] : binding.symbolic) visit_symbols(attribute, visit);
  for (const Atom* symbol : algebra.invented_symbols()) add(*symbol);
  return identities;
}

}  // namespace

Evaluator& OpAccess::evaluator(Inference& result, const Limits& limits) {
  if (result.workspace_ == nullptr) result.workspace_ = std::make_unique<Workspace>(limits);
  return result.workspace_->evaluator;
}

Value OpAccess::run(Evaluator& evaluator, const Binding& binding, std::span<const Type> inputs) {
  const Value values = import_inputs(evaluator, inputs);
  return values.is_failed() ? values : evaluator.run(binding, values.items());
}

void OpAccess::set_error(Inference& result) {
  result.error_ = result.workspace_->evaluator.error();
}

void OpAccess::set_outputs(Inference& result, Value outputs) {
  result.facts_.clear();
  result.assumptions_.clear();
  result.ok_ = !outputs.is_failed();
  result.output_count_ = result.ok_ ? outputs.size : 0;
  if (!result.ok_) return set_error(result);
  if (result.outputs_.size() < outputs.size) result.outputs_.resize(outputs.size);
  export_outputs(outputs.items(), result.outputs_.data());
}

void OpAccess::set_conditions(Inference& result, std::vector<std::string> facts,
                              std::vector<std::string> assumptions, Identities identities) {
  result.facts_ = std::move(facts);
  result.assumptions_ = std::move(assumptions);
  result.workspace_->identities = std::move(identities);
}

std::vector<Expression> OpAccess::trees(const Inference& result,
                                        std::span<const std::string> lines) {
  if (lines.empty()) return {};
  return read_printed(lines, result.workspace_->identities);
}

void OpAccess::infer(const Binding& binding, std::span<const Type> inputs, Inference& result) {
  // A host goes from op to op, so these are seldom in the cache.
  binding.plans.expect_run();
  for (const Type& input : inputs) prefetch(input.dims.data());
  Evaluator& evaluator = OpAccess::evaluator(result, *binding.limits);
  evaluator.reset(*binding.limits);
  Value outputs = run(evaluator, binding, inputs);
  if (!outputs.is_failed() && evaluator.algebra.invented_count() != 0) {
    outputs = without_lone_symbols(evaluator, outputs);
  }
  const Facts& facts = evaluator.facts;
  if (facts.empty() && !facts.has_assumptions()) return set_outputs(result, outputs);
  set_outputs_and_conditions(result, outputs, binding, inputs);
}

void OpAccess::set_outputs_and_conditions(Inference& result, Value outputs, const Binding& binding,
                                          std::span<const Type> inputs) {
  Evaluator& evaluator = result.workspace_->evaluator;
  Facts& facts = evaluator.facts;
  // The inputs may be the result's own outputs, so they are read before those are set.
  Identities identities = identities_in_run(evaluator.algebra, binding, inputs);
  set_outputs(result, outputs);
  if (facts.has_assumptions()) result.assumptions_ = facts.assumptions();
  if (result.ok_ && !facts.empty()) result.facts_ = facts.constraints();
  result.workspace_->identities = std::move(identities);
}

}  // namespace detail

Inference::Inference() = default;
Inference::Inference(Inference&& other) noexcept = default;
Inference& Inference::operator=(Inference&& other) noexcept = default;
Inference::~Inference() = default;

std::vector<Expression> fact_trees(const Inference& inference) {
  return detail::OpAccess::trees(inference, inference.facts());
}

std::vector<Expression> assumption_trees(const Inference& inference) {
  return detail::OpAccess::trees(inference, inference.assumptions());
}

const std::string& Op::name() const { return *binding_->name; }

void Op::infer(std::span<const Type> inputs, Inference& result) const {
  detail::OpAccess::infer(*binding_, inputs, result);
}

Inference Op::infer(std::span<const Type> inputs) const {
  Inference result;
  infer(inputs, result);
  return result;
}

Result<std::vector<Shape>> Op::infer_shapes(const std::vector<Shape>& inputs) const {
  std::vector<Type> types(inputs.size());
  std::ranges::transform(inputs, types.begin(), &Type::of);
  const Inference inference = infer(types);
  if (!inference) return inference.error();
  std::vector<Shape> shapes;
  for (const Type& output : inference.outputs()) {
    std::optional<Shape> shape = output.to_shape();
    if (!shape) {
      return Error{Error::Kind::Usage, fmt::format("output {} of {} is {}, which is not concrete",
                                                   shapes.size(), name(), output.to_string())};
    }
    shapes.push_back(*std::move(shape));
  }
  return shapes;
}

}  // namespace dimly
