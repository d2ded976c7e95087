// Planning matches. Each case follows the evaluator's `Matcher`.
#include "interpreter/evaluator/patterns.hpp"

#include "interpreter/evaluator/planner/planner.hpp"

namespace dimly::detail {
namespace {

using Kind = Value::Kind;

Value shape_within(Value value) { return value.is(Kind::Tensor) ? value.tensor->shape : value; }

bool stop(Value /*failure*/) { return false; }

}  // namespace

Value Planner::match_statement(const Node& node) {
  const Value value = value_of(node[0]);
  const std::size_t start = code_.size();
  if (value.is_failed() || match(*node.pattern, value)) return value;
  if (refusal_ != Refusal::Here) return Value::failed();
  refusal_ = Refusal::None;
  code_.resize(start);
  return leave_with(node, {&value, 1});
}

Value Planner::match_inputs(const Node& node) {
  for (std::size_t at = 0; at < node.children.size(); ++at) {
    const Value value = value_of(node[at]);
    const Pattern& pattern = node.pattern->items[at];
    const bool repeats = pattern.kind == Pattern::Kind::Repeat;
    if (value.is_failed() ||
        !(repeats ? match_each(pattern, value) : match_input(pattern, value))) {
      return Value::failed();
    }
  }
  return Value::none();
}

bool Planner::match(const Pattern& pattern, Value value) {
  using enum Pattern::Kind;
  Value* const slot = frame_.slots + pattern.slot;
  switch (pattern.kind) {
    case Any:
      return true;
    case Bind:
      *slot = value;
      return true;
    case Merge: {
      const Value earlier = value_of(*pattern.operand);
      return !earlier.is_failed() && !(*slot = merged(earlier, value)).is_failed();
    }
    case Require:
      return expect(value_of(*pattern.operand), value);
    case List:
    case At:
      return match_list(pattern, shape_within(value));
    case Both:
      return match(pattern.items[0], value) && match_whole(pattern, shape_within(value));
    case Absent:
      return value.is_none() || stop(refuse());
    case Typed: {
      const ScalarType found = value.is(Kind::Tensor) ? value.tensor->dtype : ScalarType::Undefined;
      const bool fits = found == ScalarType::Undefined || found == pattern.operand->constant.dtype;
      return fits && !is_varying(value) ? match(pattern.items[0], shape_within(value))
                                        : stop(refuse());
    }
    case Each:
      const_cast<Value*>(slot->first)[turn_] = value;
      return true;
    default:
      return stop(refuse());
  }
}

bool Planner::match_input(const Pattern& pattern, Value value) {
  if (is_varying(value)) return stop(refuse());
  if (pattern.kind == Pattern::Kind::Both) {
    return match_input(pattern.items[0], value) && match_whole(pattern, shape_within(value));
  }
  const bool takes_shape =
      pattern.kind < Pattern::Kind::Both || pattern.kind == Pattern::Kind::Each;
  return match(pattern, takes_shape ? shape_within(value) : value);
}

bool Planner::match_list(const Pattern& pattern, Value list) {
  const bool has_axis = pattern.kind == Pattern::Kind::At;
  const Value axis = has_axis ? value_of(*pattern.operand) : Value::unknown();
  if (axis.is_failed()) return false;
  if (!is_one_of(list, kLists | kNone) || !is_size(axis)) return stop(refuse());
  const std::size_t count = pattern.items.size();
  if (!list.is_list()) {
    const bool is_whole = count == 1 && pattern.run == 0 && list.is_unknown();
    return std::ranges::all_of(
        pattern.items, [&](const Pattern& item) { return match(item, is_whole ? list : Value()); });
  }
  const std::span<const Value> items = list.items();
  if (has_axis) {
    if (!axis.is_int()) return stop(refuse(is_varying(axis) ? Refusal::Here : Refusal::ToAxes));
    const auto rank = std::ssize(items);
    if (axis.integer < -rank || axis.integer >= rank) return stop(reject());
    const auto at = static_cast<std::size_t>(axis.integer < 0 ? axis.integer + rank : axis.integer);
    return match(pattern.items[0], Value::list(items.first(at))) &&
           match(pattern.items[1], items[at]) &&
           match(pattern.items[2], Value::list(items.subspan(at + 1)));
  }
  const bool has_run = pattern.run != Pattern::kNoRun;
  if (has_run ? items.size() < count - 1 : items.size() != count) return stop(reject());
  const std::size_t length = items.size() + 1 - count;
  for (std::size_t at = 0; at < count; ++at) {
    const Value part = at < pattern.run   ? items[at]
                       : at > pattern.run ? items[at + length - 1]
                       : count == 1       ? list
                                          : Value::list(items.subspan(at, length));
    if (!match(pattern.items[at], part)) return false;
  }
  return true;
}

bool Planner::match_whole(const Pattern& pattern, Value shape) {
  if (is_varying(shape)) return stop(refuse());
  shape = folded(named_by_whole(evaluator_, pattern, shape));
  return !shape.is_failed() && match(pattern.items[1], shape);
}

bool Planner::match_each(const Pattern& pattern, Value tensors) {
  if (tensors.is_unknown() || is_varying(tensors)) return stop(refuse());
  const auto items = tensors.is_list()
                         ? tensors.items()
                         : std::span<const Value>(&tensors, tensors.is_none() ? 0 : 1);
  const auto starts = pattern.items.subspan(1);
  for (const Pattern& start : starts) {
    const Value first = start.kind == Pattern::Kind::Each
                            ? folded(evaluator_.unknowns(items.size()))
                        : start.operand != nullptr ? value_of(*start.operand)
                                                   : Value::none();
    if (first.is_failed()) return false;
    frame_.slots[start.slot] = first;
  }
  for (turn_ = 0; turn_ < items.size(); ++turn_) {
    if (!match_input(pattern.items[0], items[turn_])) return false;
  }
  for (const Pattern& start : starts) {
    Value& named = frame_.slots[start.slot];
    // Merging with something gives something, so only a name that nothing reached is `none`.
    if (named.is_none()) named = Value::unknown();
    if (is_varying(named) && start.operand != nullptr && !is_size(named)) return stop(refuse());
  }
  return true;
}

bool Planner::expect(Value wanted, Value value) {
  if (wanted.is_failed()) return false;
  if (!is_fixed(wanted) || !is_fixed(value)) return !emit(Code::Expect, wanted, value).is_failed();
  return match_required(evaluator_, wanted, value) || stop(folded(Value::failed()));
}

}  // namespace dimly::detail
