// The inside of `Registry` and `Op`, for the parts of the library that drive the evaluator.
#pragma once

#include <dimly/graph.hpp>

#include "interpreter/evaluator/evaluator.hpp"
#include "interpreter/notation/expressions.hpp"

namespace dimly::detail {

struct OpEntry;

struct RegistryAccess {
  static std::shared_ptr<const Layer>& top(Registry& registry) { return registry.top_; }
  static const Layer& top(const Registry& registry) { return *registry.top_; }

  /// The newest rule for `pack.Name` at or below `version`, or null. It lives as long as the
  /// registry.
  static const OpEntry* find(const Registry& registry, std::string_view name,
                             std::optional<std::int64_t> version);

  /// Whether the rule accepts this attribute and never reads it.
  static bool ignores(const OpEntry& entry, std::string_view attribute);

  /// Binds the reference's version, attributes and outputs to that rule; its name is not read.
  /// With `unknown_attributes`, attributes that the rule lacks are listed there and passed over.
  static Result<Op> bind(const Registry& registry, const OpEntry& entry,
                         const OpReference& reference,
                         std::vector<std::string>* unknown_attributes = nullptr,
                         std::span<const ComputedAttribute> computed = {});
};

struct OpAccess {
  static Op make(std::shared_ptr<const Binding> binding) { return Op(std::move(binding)); }
  static const Binding& binding(const Op& op) { return *op.binding_; }
  /// The evaluator that `Op::infer` uses for this result, to put an observer on.
  static Evaluator& evaluator(Inference& result, const Limits& limits);
  static void infer(const Binding& binding, std::span<const Type> inputs, Inference& result);

  /// The steps of `infer`, on the result's evaluator. Setting the outputs, or the failure that
  /// stands for them, clears the facts and assumptions.
  static Value run(Evaluator& evaluator, const Binding& binding, std::span<const Type> inputs);
  static void set_outputs(Inference& result, Value outputs);
  static void set_conditions(Inference& result, std::vector<std::string> facts,
                             std::vector<std::string> assumptions, Identities identities);
  static std::vector<Expression> trees(const Inference& result, std::span<const std::string> lines);

 private:
  static void set_error(Inference& result);
  static void set_outputs_and_conditions(Inference& result, Value outputs, const Binding& binding,
                                         std::span<const Type> inputs);
};

}  // namespace dimly::detail
