// Planning a whole op: its inputs, its signature, its arms and its outputs.
#include <set>

#include "interpreter/evaluator/outputs.hpp"
#include "interpreter/evaluator/patterns.hpp"
#include "interpreter/evaluator/planner/keeping.hpp"
#include "interpreter/evaluator/planner/planner.hpp"
#include "interpreter/evaluator/signature.hpp"
#include "interpreter/values/logic.hpp"
#include "interpreter/values/tensors.hpp"

namespace dimly::detail {
namespace {

using Kind = Value::Kind;

/// A plan that fails is run again as a tree, which nothing outside may notice.
bool may_call_out(const Rule& rule) {
  std::set<const Function*> seen;
  std::vector<const Node*> waiting = rule.calls;
  bool calls_out = rule.calls_out;
  while (!waiting.empty() && !calls_out) {
    const Function* function = waiting.back()->function;
    waiting.pop_back();
    if (!seen.insert(function).second) continue;
    calls_out = function->calls_out;
    waiting.insert(waiting.end(), function->calls.begin(), function->calls.end());
  }
  return calls_out;
}

/// A plan takes fewer steps than its tree. A host that lowers a limit must meet it in every run
/// alike, and not only in the first few.
bool has_lowered_limits(const Limits& limits) {
  constexpr Limits kUsual;
  return limits.steps < kUsual.steps || limits.graph_steps < kUsual.graph_steps ||
         limits.call_depth < kUsual.call_depth || limits.list_length < kUsual.list_length;
}

/// Whether running it leaves nothing behind once its facts are undone.
bool leaves_no_trace(const Instruction& instruction) {
  using enum Instruction::Code;
  return instruction.code != Run && instruction.code != Operate && instruction.code != Fault &&
         (instruction.code != Call || (instruction.with.builtin->name != "fresh" &&
                                       instruction.with.builtin->name != "iterate"));
}

}  // namespace

const Plan* make_plan(const Evaluator& evaluator, std::span<const InputForm> forms, Arena& arena) {
  const Binding& binding = *evaluator.active.binding;
  const bool has_fixed_attributes =
      binding.symbolic.empty() && binding.computed.empty() && binding.objection.empty();
  const bool has_stack_to_spare = evaluator.depth <= Limits().call_depth / 2;
  const auto is_unplanned = [](InputForm form) { return form.has(InputForm::IsUnplanned); };
  Planner planner(evaluator);
  Plan plan{forms, evaluator.host != nullptr};
  if (has_fixed_attributes && has_stack_to_spare && !has_lowered_limits(*binding.limits) &&
      std::ranges::none_of(forms, is_unplanned) && !may_call_out(*binding.rule)) {
    planner.fill(plan);
  }
  return kept_copy(plan, planner.arena(), arena);
}

Planner::Planner(const Evaluator& running)
    : binding_(*running.active.binding), rule_(*binding_.rule), evaluator_(*binding_.limits) {
  constexpr std::size_t kMostSteps = 20'000;
  evaluator_.host = running.host;
  evaluator_.active.binding = &binding_;
  evaluator_.allow_steps(kMostSteps);
}

void Planner::fill(Plan& plan) {
  frame_ = new_frame(rule_.slot_count);
  std::ranges::copy(binding_.slots, frame_.slots);
  if (!take_inputs(plan.forms)) return;
  const Value outputs = in_frame(frame_, *rule_.body, rule_.body->height);
  if (outputs.is_failed()) return;
  const Register result = place(outputs);
  if (!spend(0)) return;
  code_.push_back({.code = Code::Yield, .a = result});
  keep_needed_loads();
  std::ranges::reverse(constants_);
  plan.code = code_;
  plan.constants = constants_;
  plan.registers = static_cast<std::uint32_t>(is_read_.size());
  plan.depth = static_cast<std::uint32_t>(deepest_);
}

/// The signature sees bare tensors, whose origins tell afterwards which input each was.
bool Planner::take_inputs(std::span<const InputForm> forms) {
  std::vector<Value> bare;
  for (const InputForm form : forms) {
    inputs_.push_back(stand_in(form, inputs_.size()));
    Tensor tensor{.dtype = form.dtype()};
    tensor.shape.source = static_cast<std::uint16_t>(inputs_.size());
    bare.push_back(form.has(InputForm::IsAbsent) ? Value::none() : evaluator_.make(tensor));
  }
  const auto is_plain = [](const Port& port) { return port.containers.empty() && !port.is_packed; };
  evaluator_.active.inputs = bare;
  if (!std::ranges::all_of(rule_.inputs, is_plain) || !apply_signature(evaluator_, frame_.slots)) {
    return false;
  }
  for (const Port& port : rule_.inputs)
    frame_.slots[port.slot] = as_signed(frame_.slots[port.slot]);
  evaluator_.active.inputs = {};
  return spend(0);
}

Value Planner::stand_in(InputForm form, std::size_t position) {
  if (form.has(InputForm::IsAbsent)) return Value::none();
  const auto number = static_cast<Register>(position);
  const auto source = static_cast<std::uint16_t>(form.has(InputForm::HasOrigin) ? position + 1 : 0);
  const std::size_t rank = form.has(InputForm::IsUnranked) ? 0 : form.rank();
  const Register start = new_registers(2 + rank);
  loads_.push_back(
      {.code = Code::Input, .to = start, .a = number, .b = static_cast<Register>(rank)});

  Tensor tensor{.dtype = form.dtype()};
  const auto layout = [&](std::uint16_t origin) {
    return evaluator_.build_list(form.layout_rank(), [&](std::size_t axis) {
      Value size = Value::number(form.layout(axis));
      size.source = origin;
      size.size = origin != 0 ? static_cast<std::uint32_t>(axis) : 0;
      return size;
    });
  };
  if (form.has(InputForm::IsUnranked)) {
    tensor.shape.size = form.rank() != 0 ? Value::kWholeShape : 0;
  } else {
    tensor.shape = form.has(InputForm::FitsContents)
                       ? layout(source)
                       : varying_items(static_cast<Register>(start + 2), rank, true);
  }
  tensor.shape.source = source;
  if (tensor.shape.is_list() && !form.has(InputForm::FitsContents)) {
    placed(tensor.shape, static_cast<Register>(start + 1));
  }

  if (form.has(InputForm::IsAxis)) {
    const Value flat = Value::list({evaluator_.arena.make(Value::number(form.axis())), 1});
    tensor.contents = evaluator_.arena.make(Elements{layout(0), flat});
  } else if (form.has(InputForm::ShowsContents)) {
    std::size_t count = 1;
    for (std::size_t axis = 0; axis < form.layout_rank(); ++axis) count *= form.layout(axis);
    const Register list = new_registers(1 + count);
    loads_.push_back(
        {.code = Code::Elements, .to = list, .a = number, .b = static_cast<Register>(count)});
    const Value flat = placed(varying_items(static_cast<Register>(list + 1), count, false), list);
    tensor.contents = evaluator_.arena.make(Elements{layout(0), flat});
  }
  const Value input = evaluator_.make(tensor);
  stand_ins_.push_back({input.tensor, form, start});
  return input;
}

/// The stand-ins for what the signature has made of the bare tensors.
Value Planner::as_signed(Value taken) {
  if (taken.is_list()) {
    return evaluator_.build_list(taken.size,
                                 [&](std::size_t at) { return as_signed(taken.first[at]); });
  }
  if (!taken.is(Kind::Tensor) || taken.tensor->shape.source == 0) return taken;
  const Value input = inputs_[taken.tensor->shape.source - 1U];
  if (input.tensor->dtype == taken.tensor->dtype) return input;
  StandIn retyped = *stand_in_for(input);
  Tensor tensor = *input.tensor;
  tensor.dtype = taken.tensor->dtype;
  // Its elements are cast to the type, and may be lost.
  if (std::exchange(tensor.contents, nullptr) != nullptr) {
    retyped.form = retyped.form.hiding_contents();
  }
  retyped.tensor = evaluator_.arena.make(tensor);
  retyped.is_retyped = true;
  return Value::of(stand_ins_.emplace_back(retyped).tensor);
}

void Planner::keep_needed_loads() {
  std::vector<Instruction> needed;
  for (Instruction load : loads_) {
    const int wholes = load.code == Code::Input ? 2 : 1;
    int count = wholes + load.b;
    while (count > 0 && !is_read_[static_cast<std::size_t>(load.to + count - 1)]) --count;
    load.b = static_cast<Register>(std::max(count - wholes, 0));
    if (count > 0) needed.push_back(load);
  }
  code_.insert(code_.begin(), needed.begin(), needed.end());
}

/// An arm whose ranks do not fit can only reject, so there is no need to find the nearest.
Value Planner::choose(const Node& arms, std::size_t first) {
  if (first == arms.children.size()) return reject();
  const Node& arm = arms[first];
  const auto later = [&] { return choose(arms, first + 1); };
  Value when = value_of(arm[0]);
  const Descent descent(*this);
  if (when.is_failed() || !descent) return Value::failed();
  const bool is_last = first + 1 == arms.children.size();
  const Truth fit = is_last ? Truth::True : ranks_fit(arm, rule_, frame_.slots);
  if (fit == Truth::False) return later();
  if (fit == Truth::Undecided) {
    when = truth(when);
    when = is_varying(when) ? operate(conjunction, when, {}) : conjunction(evaluator_, when, {});
  }
  return branch(
      when, [&] { return value_of(arm[1]); }, later);
}

Value Planner::outputs(const Node& node) {
  const std::span attributes(frame_.slots, rule_.attributes.size());
  if (std::ranges::any_of(attributes, is_varying)) return refuse();
  std::vector<Value> made;
  for (std::size_t at = 0; at < rule_.outputs.size(); ++at) {
    const Port& port = rule_.outputs[at];
    if (port.is_packed || !port.containers.empty()) return refuse();
    if (output_count(rule_, at, frame_.slots, made.size()).is_int(0)) continue;
    if (port.is_list()) {
      if (!append_list_output(node[at], at, made)) return Value::failed();
    } else {
      made.push_back(output(node[at], value_of(node[at][0]), port.dtype_in(frame_.slots, 0)));
      if (made.back().is_failed()) return Value::failed();
    }
  }
  const Value wanted = frame_.slots[rule_.outputs_slot()];
  if (wanted.is_int() && std::cmp_greater(wanted.integer, made.size())) return reject();
  return Value::list(evaluator_.arena.copy<Value>(made));
}

/// Only a short list of known length, whose tensors get no contents, is taken apart.
bool Planner::append_list_output(const Node& node, std::size_t position, std::vector<Value>& made) {
  constexpr std::int64_t kLongest = 32;
  const bool spreads = node.slot == static_cast<std::uint32_t>(OutputForm::Spread);
  Value count = output_count(rule_, position, frame_.slots, made.size());
  const Value given = value_of(node[0]);
  if (given.is_failed()) return false;
  if (spreads && given.is_list() && count.is_none()) count = Value::count(given.size);
  const bool fits = !spreads || given.is_unknown() || (given.is_list() && count.is_int(given.size));
  if (!fits || !count.is_int() || count.integer < 0 || count.integer > kLongest) {
    return refuse(), false;
  }
  for (std::size_t at = 0; std::cmp_less(at, count.integer); ++at) {
    const Value one = !spreads ? given : given.is_list() ? given.first[at] : Value();
    const std::size_t start = code_.size();
    made.push_back(output(node, one, rule_.outputs[position].dtype_in(frame_.slots, at)));
    if (made.back().is_failed()) return false;
    if (std::ranges::count(std::span(code_).subspan(start), Code::Contents, &Instruction::code) !=
        0) {
      return refuse(), false;
    }
  }
  return true;
}

Value Planner::output(const Node& node, Value given, ScalarType dtype) {
  if (given.is_failed()) return given;
  const std::size_t start = code_.size();
  Instruction making{.code = Code::Output, .a = place(given), .with = {.dtype = dtype}};
  if (given.is_list() && code_.size() != start) {
    making = code_.back();
    making.code = Code::Shaped;
    making.a = static_cast<Register>(dtype);
    code_.pop_back();
  }
  Value tensor = emit(making);
  const bool is_bare = is_one_of(given, kLists | kNone);
  if (node.children[1] != nullptr && !tensor.is_failed()) {
    tensor = with_planned_contents(node[1], tensor, is_bare);
  }
  if (node.children[2] == nullptr || tensor.is_failed()) return tensor;
  const Value held = value_of(node[2]);
  const bool holds_nothing = held.is_none() || (held.is_list() && held.size == 0);
  if (held.is_failed() || (is_bare && holds_nothing)) return held.is_failed() ? held : tensor;
  return operate(holding, tensor, held);
}

/// `is_bare` says that the output has no contents yet, which unknown ones would replace.
Value Planner::with_planned_contents(const Node& contents, Value output, bool is_bare) {
  const Value result = emit({.code = Code::Contents, .a = place(output)});
  if (result.is_failed()) return result;
  const std::size_t owner = code_.size() - 1;
  evaluator_.in_contents = evaluator_.is_frugal = true;
  const auto [value, length] = way(owner, [&] { return value_of(contents[0]); });
  evaluator_.in_contents = evaluator_.is_frugal = false;
  if (refusal_ != Refusal::None) return Value::failed();
  code_[owner].with.ways = {length, 0, contents.may_be};

  const StandIn* input = stand_in_for(value);
  constexpr auto kTelling =
      InputForm::ShowsContents | InputForm::HidesContents | InputForm::HasOutline;
  const bool tells_nothing =
      value.is_unknown() || value.is_failed() || (input != nullptr && !input->form.has(kTelling));
  if (!is_bare || !tells_nothing ||
      !std::ranges::all_of(std::span(code_).subspan(owner), leaves_no_trace)) {
    return result;
  }
  code_.resize(owner);
  return output;
}

}  // namespace dimly::detail
