#include "interpreter/evaluator/evaluator.hpp"

#include "interpreter/evaluator/attributes.hpp"
#include "interpreter/evaluator/builtins.hpp"
#include "interpreter/evaluator/runners.hpp"
#include "interpreter/evaluator/signature.hpp"
#include "interpreter/support/text.hpp"
#include "interpreter/values/rewriting.hpp"
#include "interpreter/values/tensors.hpp"

namespace dimly::detail {
namespace {

Value run_tree(Evaluator& evaluator, const Binding& binding) {
  const Rule& rule = *binding.rule;
  if (evaluator.depth + rule.body->height > evaluator.limits.call_depth)
    return evaluator.too_deep();
  if (!binding.objection.empty()) return evaluator.reject("{}", binding.objection);
  Value* frame = evaluator.frames.allocate<Value>(rule.slot_count);
  for (std::size_t slot = 0; slot < binding.slots.size(); ++slot) frame[slot] = binding.slots[slot];
  for (const auto& [slot, attribute] : binding.symbolic) {
    frame[slot] = import_attribute_as(evaluator, rule.attributes[slot], attribute);
    if (frame[slot].is_failed()) return Value::failed();
  }
  if (!binding.computed.empty() && !take_computed_attributes(evaluator, frame))
    return Value::failed();
  if (!apply_signature(evaluator, frame)) return Value::failed();
  evaluator.depth += rule.body->height;
  const Value outputs = evaluate(*rule.body, evaluator, frame);
  evaluator.depth -= rule.body->height;
  return outputs;
}

/// A plan tells an observer and the meter nothing. It also cannot say why it failed, so the tree
/// then runs from the same start.
Value run_rule(Evaluator& evaluator, const Binding& binding, Facts::Mark facts_start) {
  const bool is_watched = evaluator.observer != nullptr || evaluator.meter.is_on;
  const Plan* plan = is_watched ? nullptr : binding.plans.find(evaluator);
  if (plan != nullptr && evaluator.depth + plan->depth <= evaluator.limits.call_depth) {
    const Value outputs = run_plan(*plan, evaluator);
    if (!outputs.is_failed() && !evaluator.exhausted()) return outputs;
    evaluator.facts.undo(facts_start);
    evaluator.lacks = {};
    evaluator.axis_request.reset();
    evaluator.active.contents_steps_spent = 0;
    evaluator.refill();
  }
  return run_tree(evaluator, binding);
}

/// The limits on ranks and expressions bound what such an output takes.
bool is_one_bare_tensor(Value outputs) {
  const Value* only = outputs.size == 1 ? outputs.first : nullptr;
  return only != nullptr && only->is(Value::Kind::Tensor) && only->tensor->contents == nullptr &&
         only->tensor->parts == nullptr;
}

/// The kinds that an input's contents bring into a rule, although its author could not expect them:
/// what is no integer, and a nesting other than the declared shape's.
Kinds surprises_in(Value input) {
  const Elements* contents = input.is(Value::Kind::Tensor) ? input.tensor->contents : nullptr;
  if (contents == nullptr) return 0;
  Kinds found = 0;
  for (const Value element : contents->flat.items()) found |= kinds(element.kind) & ~kIntegers;
  const Value declared = input.tensor->shape;
  if (!declared.is_list() || declared.size != contents->shape.size) found |= kLists | kIntegers;
  return found;
}

/// A float where a rule needs a size is the input's fault, if an input has floats in it.
void blame_contents(Evaluator& evaluator, std::span<const Value> inputs) {
  for (std::size_t at = 0; at < inputs.size(); ++at) {
    if ((surprises_in(inputs[at]) & evaluator.failure.found) == 0) continue;
    evaluator.failure.kind = Error::Kind::Rejected;
    evaluator.failure.message.insert(0, "The contents do not suit the op: ");
    evaluator.failure.input = static_cast<int>(at);
    evaluator.failure.found = 0;
  }
}

}  // namespace

Node::Run runner_for(const Node& node) {
  for (const auto family : {call_runner, closure_runner, contents_runner, expression_runner,
                            control_runner, list_runner, loop_runner, arm_runner, output_runner}) {
    if (const Node::Run run = family(node)) return run;
  }
  return nullptr;
}

Value Evaluator::run(const Binding& binding, std::span<const Value> inputs) {
  if (active.binding != nullptr) return run_within(binding, inputs);
  active.binding = &binding;
  active.inputs = inputs;
  active.contents_steps_spent = 0;
  const Arena::Mark frame_start = frames.mark();
  const Facts::Mark facts_start = facts.mark();
  refill();
  Value outputs = run_rule(*this, binding, facts_start);
  if (!facts.empty()) outputs = simplified(*this, outputs);
  // Whoever takes the outputs copies them, however many parts they share here.
  if (outputs.is_list() && !is_one_bare_tensor(outputs)) spend(bulk_of(*this, outputs));
  if (outputs.is_failed() || exhausted()) outputs = finish_failed(inputs, facts_start);
  // A failure for want of steps is over.
  refill();
  frames.release(frame_start);
  last_lacks = std::exchange(lacks, {});
  active.binding = nullptr;
  return outputs;
}

Value Evaluator::run_within(const Binding& binding, std::span<const Value> inputs) {
  const Activation outer = std::exchange(active, {});
  const bool was_in_contents = std::exchange(in_contents, false);
  const bool was_frugal = std::exchange(is_frugal, false);
  const Lacks outer_lacks = std::exchange(lacks, {});
  const Value outputs = run(binding, inputs);
  lacks = outer_lacks;
  is_frugal = was_frugal;
  in_contents = was_in_contents;
  active = outer;
  return outputs;
}

Value Evaluator::finish_failed(std::span<const Value> inputs, Facts::Mark facts_start) {
  blame(*active.binding->rule->head);
  word_rejection();
  if (failure.found != 0 && !exhausted()) blame_contents(*this, inputs);
  facts.undo(facts_start);
  return Value::failed();
}

void Evaluator::word_rejection() {
  const auto reason = static_cast<std::size_t>(std::exchange(failure.reason, Reason::Other));
  const Function* wording =
      reason < kWordings.size() ? active.binding->rule->wordings[reason] : nullptr;
  if (wording == nullptr || exhausted()) return;
  Failure rejection = std::move(failure);
  const Facts::Mark start = facts.mark();
  const Value text = call_closure(*this, {.function = wording},
                                  std::span(rejection.subjects).first(kWordings[reason].subjects));
  facts.undo(start);
  if (text.is(Value::Kind::String)) rejection.message = text.text();
  if (!exhausted()) failure = std::move(rejection);
}

Error Evaluator::error() const {
  Error error{failure.kind, failure.message};
  const Node* node = rejected() && failure.site != nullptr ? failure.site : failure.origin;
  if (node != nullptr)
    error.place = place_of(node->source->file, node->source->text, node->text.data());
  if (failure.input >= 0) error.input = failure.input;
  if (failure.input >= 0 && failure.dimension >= 0) error.dimension = failure.dimension;
  return error;
}

void Evaluator::forget_symbols() {
  algebra.clear();
  facts.clear();
}

Value Evaluator::too_deep() {
  return exceed("expressions and calls in progress", "call_depth", limits.call_depth);
}

Value Evaluator::take_pending(std::size_t start) {
  const Value list =
      build_list(pending.size() - start, [&](std::size_t at) { return pending[start + at]; });
  pending.resize(start);
  return list;
}

}  // namespace dimly::detail
