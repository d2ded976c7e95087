#include <algorithm>

#include "interpreter/support/text.hpp"
#include "interpreter/values/printing.hpp"
#include "tools/tracing/observed_run.hpp"
#include "tools/tracing/tracing.hpp"

namespace dimly::detail {
namespace {

class Tracer final : private ObservedRun {
 public:
  Tracer(const Op& op, std::size_t most_steps) : ObservedRun(op), most_steps_(most_steps) {}

  Trace trace(std::span<const Type> inputs) && {
    const Rule& rule = *binding().rule;
    TraceStep head = step_at(*rule.head, TraceStep::Kind::Op);
    for (std::size_t slot = 0; slot < rule.attributes.size(); ++slot) {
      const Value value = binding().slots[slot];
      if (!value.is(Value::Kind::Unknown)) add_name(head, rule.attributes[slot].name, value);
    }
    trace_.steps.push_back(std::move(head));
    run(inputs);
    return std::move(trace_);
  }

 private:
  void observe(const Node& node, const Value* frame) override {
    if (trace_.steps.size() >= most_steps_) return static_cast<void>(++trace_.omitted);
    TraceStep step = step_at(node, node.step == Step::Arm       ? TraceStep::Kind::Arm
                                   : node.step == Step::Require ? TraceStep::Kind::Require
                                                                : TraceStep::Kind::Binding);
    if (node.step == Step::Store && node.constant.is(Value::Kind::String)) {
      add_name(step, to_text(evaluator(), node.constant), frame[node.slot]);
    } else if (node.step == Step::Match || node.step == Step::MatchInputs) {
      add_names(step, *node.pattern, frame);
    }
    step.facts = new_facts();
    if (step.kind != TraceStep::Kind::Binding || !step.names.empty() || !step.facts.empty()) {
      trace_.steps.push_back(std::move(step));
    }
  }

  TraceStep step_at(const Node& node, TraceStep::Kind kind) {
    return {kind, place_of(node.source->file, node.source->text, node.text.data()),
            evaluator().active.calls};
  }

  void add_names(TraceStep& step, const Pattern& pattern, const Value* frame) {
    using enum Pattern::Kind;
    if (pattern.kind == Bind || pattern.kind == Merge || pattern.kind == Each) {
      add_name(step, pattern.name, frame[pattern.slot]);
    }
    for (const Pattern& item : pattern.items) add_names(step, item, frame);
  }

  void add_name(TraceStep& step, std::string_view name, Value value) {
    const auto is_it = [&](const auto& entry) { return entry.first == name; };
    if (name.empty() || name == "_" || value.is_failed() || std::ranges::any_of(step.names, is_it))
      return;
    const std::string text = to_text(evaluator(), value);
    step.names.emplace_back(name, value.is(Value::Kind::String) ? detail::quoted(text) : text);
  }

  std::vector<std::string> new_facts() {
    std::vector<std::string> facts = evaluator().facts.constraints();
    const std::vector<std::string> before = std::exchange(known_, facts);
    std::erase_if(facts,
                  [&](const std::string& fact) { return std::ranges::count(before, fact) > 0; });
    return facts;
  }

  std::size_t most_steps_;
  std::vector<std::string> known_;
  Trace trace_;
};

}  // namespace
}  // namespace dimly::detail

dimly::Trace dimly::trace(const Op& op, std::span<const Type> inputs, std::size_t most_steps) {
  return detail::Tracer(op, most_steps).trace(inputs);
}
