#include "tools/tracing/observed_run.hpp"

namespace dimly::detail {

ObservedRun::ObservedRun(const Op& op) : hoisted_(OpAccess::binding(op).hoisted) {
  const Binding& bound = OpAccess::binding(op);
  not_hoisted_.assign(bound.hoisted.size(), Value::failed());
  binding_.rule = bound.rule;
  binding_.slots = bound.slots;
  binding_.hoisted = not_hoisted_;
  binding_.allowed = bound.allowed;
  binding_.symbolic = bound.symbolic;
  binding_.objection = bound.objection;
  binding_.name = bound.name;
  binding_.limits = bound.limits;
}

void ObservedRun::reached(const Node& node, const Value* frame) {
  // Once a name has been seen to be computed, its uses need not compute it again.
  if (node.step == Step::Store && node[0].step == Step::Hoisted) {
    not_hoisted_[node[0].slot] = hoisted_[node[0].slot];
  }
  observe(node, frame);
}

void ObservedRun::run(std::span<const Type> inputs) {
  evaluator().observer = this;
  OpAccess::infer(binding_, inputs, result_);
}

}  // namespace dimly::detail
