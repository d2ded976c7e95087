#include "interpreter/evaluator/patterns.hpp"

#include "interpreter/evaluator/runners.hpp"
#include "interpreter/platform/hints.hpp"
#include "interpreter/values/knowledge.hpp"
#include "interpreter/values/logic.hpp"
#include "interpreter/values/printing.hpp"
#include "interpreter/values/tensors.hpp"

namespace dimly::detail {
namespace {

class Matcher {
 public:
  Matcher(Evaluator& evaluator, Value* frame) : evaluator_(evaluator), frame_(frame) {}

  bool match(const Pattern& pattern, Value value) {
    if (pattern.kind == Pattern::Kind::Bind) frame_[pattern.slot] = value;
    if (pattern.kind <= Pattern::Kind::Bind) return true;
    return pattern.kind == Pattern::Kind::List ? match_list(pattern, shape_of(value))
                                               : match_other(pattern, value);
  }

  /// A name takes an input's shape.
  bool match_input(const Pattern& pattern, Value value) {
    return pattern.kind < Pattern::Kind::Both ? match(pattern, shape_of(value))
                                              : match_whole(pattern, value);
  }

  /// On failure, `turn()` is the tensor at fault.
  bool repeat(const Pattern& pattern, Value list) {
    if (list.is_unknown()) return repeat_unlisted(pattern, list);
    const auto tensors =
        list.is_list() ? list.items() : std::span<const Value>(&list, list.is_none() ? 0 : 1);
    const auto starts = pattern.items.subspan(1);
    for (const Pattern& start : starts) {
      Value& slot = frame_[start.slot];
      slot = start.kind == Pattern::Kind::Each ? evaluator_.unknowns(tensors.size())
             : start.operand != nullptr        ? evaluate(*start.operand, evaluator_, frame_)
                                               : Value::none();
      if (slot.is_failed()) return false;
    }
    for (turn_ = 0; turn_ < tensors.size(); ++turn_) {
      if (!match_input(pattern.items[0], tensors[turn_])) return false;
    }
    for (const Pattern& start : starts) {
      if (frame_[start.slot].is_none()) frame_[start.slot] = Value::unknown();
    }
    return true;
  }

  std::size_t turn() const { return turn_; }

 private:
  /// What the items share is matched once, but only if there is surely one.
  bool repeat_unlisted(const Pattern& pattern, Value list) {
    const Value length = list.is_alike() ? list.alike_length() : Value();
    const bool has_item = is_true(below(evaluator_, Value::number(0), length, false));
    if (!repeat(pattern, Value::list({list.first, has_item ? 1U : 0U}))) return false;
    for (const Pattern& start : pattern.items.subspan(1)) {
      if (start.kind != Pattern::Kind::Each) continue;
      Value& collected = frame_[start.slot];
      collected = evaluator_.make_alike(has_item ? collected.first[0] : Value(), length);
    }
    return true;
  }

  bool match_whole(const Pattern& pattern, Value value) {
    if (pattern.kind == Pattern::Kind::Both) {
      return match_input(pattern.items[0], value) && name_whole(pattern, shape_of(value));
    }
    return match(pattern, pattern.kind == Pattern::Kind::Each ? shape_of(value) : value);
  }

  bool match_other(const Pattern& pattern, Value value) {
    switch (pattern.kind) {
      case Pattern::Kind::Merge:
        return match_again(pattern, value);
      case Pattern::Kind::Require:
        return match_required(evaluator_, evaluate(*pattern.operand, evaluator_, frame_), value);
      case Pattern::Kind::At:
        return match_at(pattern, shape_of(value));
      case Pattern::Kind::Both:
        return match(pattern.items[0], value) && name_whole(pattern, shape_of(value));
      case Pattern::Kind::Absent:
        return value.is_none() || fail(evaluator_.reject("This input must be left out"));
      case Pattern::Kind::Typed:
        return match_typed(pattern, value);
      case Pattern::Kind::Container:
        return match_container(pattern, value);
      default:
        // The list is this match's own until the repeat ends.
        const_cast<Value*>(frame_[pattern.slot].first)[turn_] = value;
        return true;
    }
  }

  static bool fail(Value /*failure*/) { return false; }

  static Value shape_of(Value value) {
    return value.is(Value::Kind::Tensor) ? value.tensor->shape : value;
  }

  bool match_again(const Pattern& pattern, Value value) {
    const Value earlier = evaluate(*pattern.operand, evaluator_, frame_);
    if (earlier.is_int() && value.is_int(earlier.integer)) {
      frame_[pattern.slot] = earlier;
      return true;
    }
    frame_[pattern.slot] = merge(evaluator_, earlier, value);
    return !frame_[pattern.slot].is_failed();
  }

  bool name_whole(const Pattern& pattern, Value value) {
    value = named_by_whole(evaluator_, pattern, value);
    return !value.is_failed() && match(pattern.items[1], value);
  }

  bool match_unknown(const Pattern& pattern, Value list) {
    if (!list.is_unknown() && !list.is_none()) {
      return fail(evaluator_.wrong_kind("what brackets match", kLists | kTensors, list));
    }
    if (pattern.items.size() == 1 && pattern.run == 0 && list.is_unknown()) {
      return match(pattern.items[0], list);
    }
    return std::ranges::all_of(pattern.items,
                               [&](const Pattern& item) { return match(item, Value::unknown()); });
  }

  bool match_item(const Pattern& item, Value list, std::size_t at) {
    if (match(item, list.first[at])) return true;
    evaluator_.failure.dimension = static_cast<int>(at);
    return blame(list);
  }

  bool blame(Value shape) {
    evaluator_.failure.input = shape.source - 1;
    return false;
  }

  DIMLY_COLD bool refuse_rank(Value list, bool at_least, std::size_t rank) {
    evaluator_.reject(at_least ? Reason::LeastRank : Reason::Rank,
                      {Value::count(rank), Value::count(list.size)});
    return blame(list);
  }

  bool match_list(const Pattern& pattern, Value list) {
    if (!list.is_list()) return match_unknown(pattern, list);
    const std::size_t count = pattern.items.size();
    const bool has_run = pattern.run != Pattern::kNoRun;
    if (has_run ? list.size < count - 1 : list.size != count) {
      return refuse_rank(list, has_run, has_run ? count - 1 : count);
    }
    const std::size_t before = has_run ? pattern.run : count;
    for (std::size_t at = 0; at < before; ++at) {
      if (!match_item(pattern.items[at], list, at)) return false;
    }
    if (!has_run) return true;
    const std::size_t length = list.size + 1 - count;
    const Value run = count == 1 ? list : Value::list(list.items().subspan(before, length));
    if (!match(pattern.items[before], run)) return blame(list);
    for (std::size_t at = before + 1; at < count; ++at) {
      if (!match_item(pattern.items[at], list, at + length - 1)) return false;
    }
    return true;
  }

  bool match_at(const Pattern& pattern, Value list) {
    Value axis = evaluate(*pattern.operand, evaluator_, frame_);
    if (!axis.is_size()) return fail(evaluator_.wrong_kind("an axis", kIntegers, axis));
    if (!list.is_list()) return match_unknown(pattern, list);
    const std::int64_t rank = list.size;
    if (!may_be_position(evaluator_, axis, rank)) {
      evaluator_.reject(Reason::Axis, {axis, Value::number(rank)});
      return blame(list);
    }
    if (!axis.is_int() && rank > 0) {
      axis = frame_[pattern.slot];
      if (axis.is_none()) {
        evaluator_.axis_request = {pattern.slot, list.size};
        return fail(evaluator_.fault("an axis is unknown"));
      }
    }
    if (rank == 0 || axis.integer < -rank || axis.integer >= rank) {
      evaluator_.reject(Reason::Axis, {axis, Value::number(rank)});
      return blame(list);
    }
    const auto at = static_cast<std::size_t>(axis.integer < 0 ? axis.integer + rank : axis.integer);
    return match(pattern.items[0], Value::list(list.items().first(at))) &&
           match_item(pattern.items[1], list, at) &&
           match(pattern.items[2], Value::list(list.items().subspan(at + 1)));
  }

  bool match_typed(const Pattern& pattern, Value value) {
    const ScalarType wanted = pattern.operand->constant.dtype;
    const ScalarType found = value.is(Value::Kind::Tensor) ? value.tensor->dtype : wanted;
    if (found != wanted && found != ScalarType::Undefined) {
      return fail(evaluator_.reject("Element type must be {} but is {}", notation_name(wanted),
                                    notation_name(found)));
    }
    return match(pattern.items[0], shape_of(value));
  }

  bool match_container(const Pattern& pattern, Value value) {
    const Truth fit = fits(pattern, value);
    if (fit == Truth::False) {
      return fail(
          evaluator_.reject("Type must be {} but is {}",
                            pattern.form == Type::Kind::Sequence ? "a sequence" : "an optional",
                            to_text(evaluator_, value)));
    }
    const bool is_told = value.is(Value::Kind::Tensor) && fit == Truth::True;
    return match_input(pattern.items[0], is_told ? value.tensor->parts->inner.first[0] : Value()) &&
           match(pattern.items[1], is_told ? value.tensor->parts->length : Value());
  }

  Evaluator& evaluator_;
  Value* frame_;
  std::size_t turn_ = 0;
};

bool is_packed_input(const Evaluator& evaluator, std::size_t at) {
  return at < evaluator.active.inputs.size() && is_packed_list(evaluator.active.inputs[at]);
}

Truth from_bool(bool truth) { return truth ? Truth::True : Truth::False; }

}  // namespace

bool match(const Pattern& pattern, Value value, Evaluator& evaluator, Value* frame) {
  return Matcher(evaluator, frame).match(pattern, value);
}

bool match_required(Context& context, Value wanted, Value value) {
  if (wanted.is_failed()) return false;
  if (!wanted.is_size() || !value.is_size()) return !merge(context, value, wanted).is_failed();
  if (value.is_unknown() || learn(context, equal(context, value, wanted))) return true;
  context.reject(Reason::Size, {wanted, value});
  return false;
}

Value named_by_whole(Context& context, const Pattern& both, Value value) {
  const Pattern& first = both.items[0];
  const Pattern& inner = first.kind == Pattern::Kind::Typed ? first.items[0] : first;
  const bool has_rank = inner.kind == Pattern::Kind::List && inner.run == Pattern::kNoRun;
  return value.is_unknown() && has_rank ? context.unknowns(inner.items.size()) : value;
}

Value run_match_inputs(const Node& node, Evaluator& evaluator, Value* frame) {
  std::size_t input = 0;
  for (std::size_t at = 0; at < node.children.size(); ++at) {
    const Value value = evaluate(node[at], evaluator, frame);
    const Pattern& pattern = node.pattern->items[at];
    Matcher matcher(evaluator, frame);
    if (value.is_failed() ||
        !(pattern.kind == Pattern::Kind::Repeat ? matcher.repeat(pattern, value)
                                                : matcher.match_input(pattern, value))) {
      evaluator.failure.input =
          static_cast<int>(input + (is_packed_input(evaluator, input) ? 0 : matcher.turn()));
      return evaluator.blame(node[at]);
    }
    input += value.is_list() && !is_packed_input(evaluator, input) ? value.size : 1;
  }
  if (evaluator.observer != nullptr) evaluator.observer->reached(node, frame);
  return Value::none();
}

Truth fits(const Pattern& pattern, Value value) {
  if (pattern.kind == Pattern::Kind::Absent) return from_bool(value.is_none());
  if (pattern.kind == Pattern::Kind::Repeat && value.is_unknown()) return Truth::Undecided;
  if (pattern.kind == Pattern::Kind::Repeat && value.is_list()) {
    Truth all = Truth::True;
    for (const Value tensor : value.items()) {
      const Truth fit = fits(pattern.items[0], tensor);
      if (fit == Truth::False) return fit;
      if (fit == Truth::Undecided) all = fit;
    }
    return all;
  }
  if (!value.is(Value::Kind::Tensor)) return Truth::True;
  const Value shape = value.tensor->shape;
  switch (pattern.kind) {
    case Pattern::Kind::List:
      if (pattern.run == Pattern::kNoRun) {
        return shape.is_list() ? from_bool(shape.size == pattern.items.size()) : Truth::Undecided;
      }
      if (pattern.items.size() == 1) return Truth::True;
      return shape.is_list() ? from_bool(shape.size + 1 >= pattern.items.size()) : Truth::Undecided;
    case Pattern::Kind::At:
      return shape.is_list() ? from_bool(shape.size > 0) : Truth::Undecided;
    case Pattern::Kind::Both:
    case Pattern::Kind::Typed:
      return fits(pattern.items[0], value);
    case Pattern::Kind::Container:
      return value.tensor->says_nothing() ? Truth::Undecided
                                          : from_bool(value.tensor->form == pattern.form);
    default:
      return Truth::True;
  }
}

Truth ranks_fit(const Node& arm, const Rule& rule, const Value* frame) {
  const std::vector<Port>& ports = rule.inputs;
  Truth all = Truth::True;
  for (std::size_t at = 0; at < ports.size(); ++at) {
    const Truth fit = fits(arm.pattern->items[at], frame[ports[at].slot]);
    if (fit == Truth::False) return fit;
    if (fit == Truth::Undecided) all = fit;
  }
  return all;
}

}  // namespace dimly::detail
