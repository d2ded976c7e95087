// Fits a node whose values are named, and gathered into lists, to the inputs and outputs of a rule.
#pragma once

#include "interpreter/graph/program.hpp"
#include "interpreter/values/value.hpp"

namespace dimly::detail {

class Evaluator;

class BoundGrouping {
 public:
  /// The op has a `grouping`, and must outlive the result. `rule` is what it is bound to.
  static Result<BoundGrouping> of(const Registry& registry, const Program::Op& op,
                                  const dimly::Op& rule);

  /// As `Evaluator::run`, from a value for each of the node's inputs to one for each output.
  Value run(Evaluator& evaluator, const dimly::Op& rule, std::span<const Value> inputs) const;

 private:
  /// Where the node has one of the rule's inputs.
  struct Source {
    const Grouping::Group* group = nullptr;
    std::size_t first = 0;
  };

  explicit BoundGrouping(const Program::Op& op) : op_(&op) {}
  std::optional<Error> place_arguments(const dimly::Op& rule);
  bool convert(Evaluator& evaluator, std::span<Value> values) const;
  std::vector<Value> gathered(Evaluator& evaluator, std::span<const Value> values) const;
  bool learn_lengths(Evaluator& evaluator, Value results) const;
  Value spread(Evaluator& evaluator, Value results) const;

  const Program::Op* op_;
  std::vector<Source> sources_;
  /// The node's inputs, but for the computed attributes that follow them.
  std::size_t value_count_ = 0;
  std::vector<dimly::Op> conversions_;
};

}  // namespace dimly::detail
