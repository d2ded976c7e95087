#pragma once

#include "interpreter/registry/binding.hpp"

namespace dimly::detail {

/// One run of an op in full view of an observer.
class ObservedRun : private Observer {
 protected:
  explicit ObservedRun(const Op& op);

  virtual void observe(const Node& node, const Value* frame) = 0;
  void run(std::span<const Type> inputs);
  const Binding& binding() const { return binding_; }
  Evaluator& evaluator() { return OpAccess::evaluator(result_, *binding_.limits); }

 private:
  void reached(const Node& node, const Value* frame) final;

  std::span<const Value> hoisted_;
  /// The op's own, but with nothing computed ahead, since that work would go unseen.
  Binding binding_;
  std::vector<Value> not_hoisted_;
  Inference result_;
};

}  // namespace dimly::detail
