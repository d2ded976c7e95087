// Inference for one op, between the public types.
#include <fmt/format.h>

#include "interpreter/registry/binding.hpp"
#include "interpreter/values/exchange.hpp"
#include "interpreter/values/rewriting.hpp"

namespace dimly {
namespace detail {

struct Workspace {
  explicit Workspace(const Limits& limits) : evaluator(limits) {}
  Evaluator evaluator;
};

namespace {

Value run(Evaluator& evaluator, const Binding& binding, std::span<const Type> types) {
  Value* inputs = evaluator.arena.allocate<Value>(types.size());
  for (std::size_t at = 0; at < types.size(); ++at) {
    inputs[at] = import_type(evaluator, types[at], static_cast<int>(at));
    if (!inputs[at].is_failed()) continue;
    evaluator.failure.input = static_cast<int>(at);
    return inputs[at];
  }
  const Value outputs = evaluator.run(binding, {inputs, types.size()});
  if (outputs.is_failed() || evaluator.algebra.invented_count() == 0) return outputs;
  return without_lone_symbols(evaluator, outputs);
}

}  // namespace

Evaluator& OpAccess::evaluator(Inference& result, const Limits& limits) {
  if (result.workspace_ == nullptr) result.workspace_ = std::make_unique<Workspace>(limits);
  return result.workspace_->evaluator;
}

void OpAccess::infer(const Binding& binding, std::span<const Type> inputs, Inference& result) {
  Evaluator& evaluator = OpAccess::evaluator(result, binding.limits);
  evaluator.reset(binding.limits);
  const Value outputs = run(evaluator, binding, inputs);
  result.facts_.clear();
  result.assumptions_.clear();
  if (evaluator.facts.has_assumptions()) result.assumptions_ = evaluator.facts.assumptions();
  result.ok_ = !outputs.is_failed();
  result.output_count_ = result.ok_ ? outputs.size : 0;
  if (!result.ok_) {
    result.error_ = evaluator.error();
    return;
  }
  if (result.outputs_.size() < outputs.size) result.outputs_.resize(outputs.size);
  for (std::size_t at = 0; at < outputs.size; ++at) {
    export_type(outputs.first[at], result.outputs_[at]);
  }
  if (!evaluator.facts.empty()) result.facts_ = evaluator.facts.constraints();
}

}  // namespace detail

Inference::Inference() = default;
Inference::Inference(Inference&& other) noexcept = default;
Inference& Inference::operator=(Inference&& other) noexcept = default;
Inference::~Inference() = default;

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
