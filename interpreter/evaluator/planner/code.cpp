// Values that vary, their registers, and the instructions that set them.
#include "interpreter/evaluator/planner/planner.hpp"

namespace dimly::detail {
namespace {

using Kind = Value::Kind;

/// A rule that needs more than this gains little from a plan.
constexpr std::size_t kMostWork = 40'000;
constexpr std::size_t kMostInstructions = 4000;
constexpr std::size_t kMostRegisters = 8000;
/// A level takes up to a kilobyte of stack.
constexpr std::size_t kDeepestNesting = 120;

bool is_identical(Value a, Value b) {
  return a.kind == b.kind && a.dtype == b.dtype && a.source == b.source && a.size == b.size &&
         a.integer == b.integer;
}

}  // namespace

Planner::Descent::Descent(Planner& planner) : planner_(planner) {
  if (++planner.nesting_ > kDeepestNesting) planner.refuse(Refusal::Wholly);
  planner.spend(1);
}

Value Planner::varying(Register place, bool is_size) {
  Value value = Value::of_kind(Kind::Varying);
  value.size = is_size ? 1 : 0;
  value.integer = place;
  return value;
}

bool Planner::is_fixed(Value value) {
  if (value.is(Kind::Tensor)) return stand_in_for(value) == nullptr;
  if (value.is(Kind::Closure)) return value.closure->lambda == nullptr;
  if (value.is_alike()) value = Value::list({value.first, 2});
  if (!value.is_list()) return !is_varying(value);
  // Only the register has the list's origin, even if its items are all known.
  if (register_of(value)) return false;
  const Context::Descent descent(evaluator_, 0);
  return descent && spend(1 + value.size / 8) &&
         std::ranges::all_of(value.items(), [&](Value item) { return is_fixed(item); });
}

const Planner::StandIn* Planner::stand_in_for(Value value) const {
  if (!value.is(Kind::Tensor)) return nullptr;
  const auto found = std::ranges::find(stand_ins_, value.tensor, &StandIn::tensor);
  return found != stand_ins_.end() ? &*found : nullptr;
}

std::optional<Register> Planner::register_of(Value list) const {
  const auto found = placed_lists_.find(list.first);
  if (found == placed_lists_.end() || !is_identical(found->second.first, list)) return std::nullopt;
  return found->second.second;
}

Value Planner::placed(Value list, Register place) {
  if (list.size != 0) placed_lists_[list.first] = {list, place};
  return list;
}

Register Planner::new_registers(std::size_t count) {
  if (is_read_.size() + count > kMostRegisters) return refuse(Refusal::Wholly), Register{0};
  is_read_.resize(is_read_.size() + count);
  return static_cast<Register>(is_read_.size() - count);
}

Register Planner::place(Value value) {
  if (!spend(1)) return 0;
  if (is_varying(value)) {
    is_read_[static_cast<std::size_t>(value.integer)] = true;
    return static_cast<Register>(value.integer);
  }
  if (const StandIn* input = stand_in_for(value)) {
    const Register given = place(varying(input->place));
    if (!input->is_retyped) return given;
    return place(emit({.code = Code::Output, .a = given, .with = {.dtype = input->tensor->dtype}}));
  }
  if (is_fixed(value)) return place_constant(value);
  if (!spend(0)) return 0;
  return value.is_list() ? place_list(value) : place_closure(*value.closure);
}

Register Planner::place_constant(Value value) {
  const auto is_it = [&](Value known) { return is_identical(known, value); };
  const auto at = std::ranges::find_if(constants_, is_it) - constants_.begin();
  if (at == std::ssize(constants_)) constants_.push_back(value);
  if (constants_.size() > kMostRegisters) refuse(Refusal::Wholly);
  spend(constants_.size() / 16);
  return static_cast<Register>(-1 - at);
}

Register Planner::place_list(Value list) {
  if (const std::optional<Register> known = register_of(list)) return place(varying(*known));
  const Descent descent(*this);
  if (!descent || list.size > kMostRegisters) return refuse(Refusal::Wholly), Register{0};
  Register* items = evaluator_.arena.allocate<Register>(list.size);
  for (std::size_t at = 0; at < list.size; ++at) items[at] = place(list.first[at]);
  return place(emit(
      {.code = Code::List, .b = static_cast<Register>(list.size), .with = {.operands = items}}));
}

Value Planner::varying_items(Register first, std::size_t count, bool are_sizes) {
  Value* items = evaluator_.arena.allocate<Value>(count);
  for (std::size_t at = 0; at < count; ++at) {
    items[at] = varying(static_cast<Register>(first + static_cast<Register>(at)), are_sizes);
  }
  return Value::list({items, count});
}

Value Planner::unpacked(Register list, std::size_t count, bool are_sizes) {
  // Without items it would pass for fixed, though it may have an origin.
  if (count == 0) return varying(list);
  const Register first = new_registers(count);
  if (refusal_ == Refusal::Wholly) return Value::failed();
  code_.push_back(
      {.code = Code::Unpack, .to = first, .a = list, .b = static_cast<Register>(count)});
  return placed(varying_items(first, count, are_sizes), list);
}

Value Planner::emit(Instruction instruction, bool gives_size) {
  instruction.to = new_registers();
  code_.push_back(instruction);
  if (code_.size() > kMostInstructions) refuse(Refusal::Wholly);
  return refusal_ == Refusal::Wholly ? Value::failed() : varying(instruction.to, gives_size);
}

Value Planner::emit(Code code, Value a, Value b, bool gives_size) {
  return emit({.code = code, .a = place(a), .b = place(b)}, gives_size);
}

Value Planner::operate(Instruction::Operation operation, Value a, Value b) {
  return emit(
      {.code = Code::Operate, .a = place(a), .b = place(b), .with = {.operation = operation}});
}

Value Planner::reject() {
  code_.push_back({.code = Code::Reject});
  return Value::failed();
}

Value Planner::refuse(Refusal refusal) {
  refusal_ = std::max(refusal_, refusal);
  return Value::failed();
}

Value Planner::folded(Value value) {
  if (evaluator_.exhausted()) return refuse(Refusal::Wholly);
  if (value.is_failed())
    code_.push_back({.code = evaluator_.rejected() ? Code::Reject : Code::Fault});
  return value;
}

bool Planner::spend(std::size_t work) {
  work_ += work;
  if (work_ > kMostWork || evaluator_.exhausted()) refuse(Refusal::Wholly);
  return refusal_ != Refusal::Wholly;
}

}  // namespace dimly::detail
