#pragma once

#include "interpreter/evaluator/meter.hpp"
#include "interpreter/evaluator/plan_table.hpp"
#include "interpreter/ir/rule.hpp"
#include "interpreter/platform/hints.hpp"
#include "interpreter/support/op_name.hpp"
#include "interpreter/values/context.hpp"

namespace dimly::detail {

/// A rule with a node's attributes, ready to run any number of times on any thread.
struct Binding {
  const Limits* limits = nullptr;
  mutable PlanTable plans;

  const Rule* rule = nullptr;
  /// The first slots of the rule's frame. One that the node leaves to the inputs is `Failed`.
  std::span<const Value> slots;
  /// What depends on attributes alone; `Failed` where it must be left to the run.
  std::span<const Value> hoisted;
  /// The element types that each of the rule's `constraints` allows at this version.
  std::span<const TypeMask> allowed;
  /// Attributes with symbols in them, which each run imports anew, by their place in the rule.
  std::vector<std::pair<std::size_t, Attribute>> symbolic;
  /// Attributes, or items of them, that each run is given as tensors.
  struct Computed {
    /// `kNoSlot` if the rule does not read it.
    std::uint32_t slot;
    std::optional<std::size_t> item;
  };
  std::vector<Computed> computed;
  /// Why the attributes' values are not allowed; running then rejects the inputs.
  std::string objection;

  /// What computing `hoisted` took.
  std::size_t steps = 0;

  /// With its pack.
  const std::string* name = nullptr;
  OpName divided_name = {{}, {}};
  Arena arena;
  /// Keeps `rule` and `limits` alive, unless the rules themselves keep the binding.
  std::shared_ptr<const void> rules;
};

/// What a rule calls back into: whoever knows the subgraphs.
class Host {
 public:
  virtual ~Host() = default;
  /// The list of the outputs of the subgraph or function `name`, or a failure of the evaluator.
  /// It may run the same evaluator again, and free what those runs allocate.
  virtual Value call(std::string_view name, std::span<const Value> inputs) = 0;
};

/// Watches a run, for tracing and coverage.
class Observer {
 public:
  virtual ~Observer() = default;
  /// An `Arm` is about to run, a `Require` has been checked, or a `Match`, `MatchInputs` or
  /// `Store` has bound its names, whose values are then in `frame`.
  virtual void reached(const Node& node, const Value* frame) = 0;
};

/// Runs rules. One serves a whole graph, so that symbols and facts are shared by its nodes.
class Evaluator : public Context {
 public:
  using Context::Context;

  /// The list of the outputs, each a tensor or `none`; or `Failed`, with the facts as they were.
  /// `inputs` are tensors or `none`. The result lives in `arena` and may share parts with them.
  /// The last of them are those of `binding.computed`.
  Value run(const Binding& binding, std::span<const Value> inputs);

  /// The last failure, as the public API gives it.
  Error error() const;

  /// Forgets all values, symbols and facts, and keeps the memory.
  void reset(const Limits& new_limits) {
    limits = new_limits;
    arena.clear();
    frames.clear();
    refill();
    algebra.set_max_size(limits.expression_size);
    if (!algebra.empty()) forget_symbols();
  }

  Host* host = nullptr;
  Observer* observer = nullptr;
  Meter meter;
  /// What the last run lacked.
  Lacks last_lacks;
  /// Contents have a budget apart from the rule's, so that they can never use that up. A host may
  /// lower it.
  std::size_t contents_allowance = SIZE_MAX;

  // The rest is for the steps of a run.

  /// What the run in progress is about.
  struct Activation {
    const Binding* binding = nullptr;
    std::span<const Value> inputs = {};
    /// How many functions deep it is.
    std::size_t calls = 0;
    /// Only attributes are known, and symbols would not outlast the run.
    bool is_binding = false;
    std::size_t contents_steps_spent = 0;
  };
  Activation active;
  /// Expressions and calls in progress, over all nested runs.
  std::size_t depth = 0;
  /// The local variables of the calls in progress.
  Arena frames;
  /// The items of the lists being built whose length is not yet known.
  std::vector<Value> pending;
  /// Set along with a failure when a pattern needs an unknown axis tried at each position.
  struct AxisRequest {
    std::uint32_t slot;
    std::uint32_t rank;
  };
  std::optional<AxisRequest> axis_request;

  /// Notes the place of a failure as it passes `node` on its way out.
  Value blame(const Node& node) {
    if (failure.origin == nullptr) failure.origin = &node;
    if (failure.site == nullptr && active.calls == 0) failure.site = &node;
    return Value::failed();
  }
  Value checked(const Node& node, Value result) {
    return result.is_failed() ? blame(node) : result;
  }
  Value too_deep();
  /// Puts a built-in rejection into the words of the rule's pack, if that has any for it.
  void word_rejection();
  /// A list of what is pending since `start`, which is then dropped.
  Value take_pending(std::size_t start);

 private:
  /// `run` for a node of a subgraph, while the rule of its owner waits.
  Value run_within(const Binding& binding, std::span<const Value> inputs);
  Value finish_failed(std::span<const Value> inputs, Facts::Mark facts_start);
  void forget_symbols();
};

DIMLY_ALWAYS_INLINE inline Value evaluate(const Node& node, Evaluator& evaluator, Value* frame) {
  if (node.step == Step::Slot) return frame[node.slot];
  if (node.step == Step::Constant) return node.constant;
  return node.run(node, evaluator, frame);
}

}  // namespace dimly::detail
