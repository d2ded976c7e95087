#include "interpreter/evaluator/outputs.hpp"

#include "interpreter/evaluator/frugality.hpp"
#include "interpreter/evaluator/runners.hpp"
#include "interpreter/values/arithmetic.hpp"
#include "interpreter/values/tensors.hpp"

namespace dimly::detail {
namespace {

using Kind = Value::Kind;

Value run_store_type(const Node& node, Evaluator& evaluator, Value* frame) {
  const Binding& binding = *evaluator.active.binding;
  const AttributeSlot& variable = binding.rule->attributes[node.slot];
  const Kinds wanted = variable.kinds[0].lists != 0 ? kLists : kDTypes;
  Value type = evaluate(node[0], evaluator, frame);
  if (type.is_none()) type = Value::unknown();
  if (!is_one_of(type, wanted))
    return evaluator.checked(node, evaluator.wrong_kind("a type", wanted, type));
  if (type.is(Kind::DType) && binding.rule->is_checked && variable.constraint != kNoSlot &&
      (binding.allowed[variable.constraint] & mask_of(type.dtype)) == 0) {
    return evaluator.checked(node, evaluator.reject("{} cannot give {} in this version",
                                                    *binding.name, notation_name(type.dtype)));
  }
  return frame[node.slot] = type;
}

ScalarType key_of(const Port& port, const Value* frame) {
  return port.key_slot != kNoSlot ? frame[port.key_slot].dtype : port.fixed_key;
}

/// The tensor of an output, with its element type and containers from the signature.
Value typed(Value value, const Port& port, std::size_t at, Evaluator& evaluator,
            const Value* frame) {
  value = as_output(evaluator, value, port.dtype_in(frame, at));
  if (port.containers.empty() || !value.is(Kind::Tensor) || value.tensor->is_container()) {
    return value;
  }
  for (auto form = port.containers.rbegin(); form != port.containers.rend(); ++form) {
    const bool is_map = *form == Type::Kind::Map;
    value =
        make_container(evaluator, *form, value, {}, is_map ? key_of(port, frame) : ScalarType{});
  }
  return value;
}

/// A `list(T)`, from a list of tensors, shapes and gaps. Its contents are a list of those of each.
Value packed_output(const Node& node, const Port& port, Evaluator& evaluator, Value* frame,
                    Value list) {
  if (is_packed_list(list)) list = unpacked_list(evaluator, *list.tensor);
  if (list.is_none() || list.is_failed()) return list;
  if (!is_one_of(list, kLists)) return evaluator.wrong_kind("a list of tensors", kLists, list);
  if (list.is_unknown()) {
    const Value item =
        typed(list.is_alike() ? list.alike_item() : Value(), port, 0, evaluator, frame);
    if (item.is_failed()) return item;
    return packed_list(evaluator,
                       evaluator.make_alike(item, list.is_alike() ? list.alike_length() : Value()));
  }
  std::optional<Value> contents;
  list = evaluator.build_list(list.size, [&](std::size_t at) {
    const Value item = typed(list.first[at], port, at, evaluator, frame);
    if (node.children[1] == nullptr || !wants_contents(node[1].may_be, evaluator, item))
      return item;
    if (!contents) contents = evaluate_contents(node[1], evaluator, frame);
    const bool is_given = contents->is_list() && at < contents->size;
    return is_given ? give_contents(evaluator, *item.tensor, contents->first[at]) : item;
  });
  return list.is_failed() ? list : packed_list(evaluator, list);
}

Value finish_output(const Node& node, const Port& port, Evaluator& evaluator, Value* frame,
                    Value value) {
  if (value.is_failed()) return value;
  if (port.is_packed)
    return evaluator.checked(node, packed_output(node, port, evaluator, frame, value));
  value = typed(value, port, 0, evaluator, frame);
  if (node.children[1] != nullptr && wants_contents(node[1].may_be, evaluator, value)) {
    value = give_contents(evaluator, *value.tensor, evaluate_contents(node[1], evaluator, frame));
  }
  if (node.children[2] != nullptr && !value.is_failed()) {
    value = holding(evaluator, value, evaluate(node[2], evaluator, frame));
  }
  return evaluator.checked(node, value);
}

inline Value one_output(const Node& node, const Port& port, Evaluator& evaluator, Value* frame) {
  const Value value = evaluate(node[0], evaluator, frame);
  const bool is_plain = node.children[1] == nullptr && node.children[2] == nullptr &&
                        port.containers.empty() && !port.is_packed &&
                        is_plain_shape(value, evaluator.limits);
  return is_plain ? evaluator.make_tensor(port.dtype_in(frame, 0), value)
                  : finish_output(node, port, evaluator, frame, value);
}

/// Appends the tensors of a list output to what is pending.
class ListOutput {
 public:
  ListOutput(const Node& node, const Port& port, Evaluator& evaluator, Value* frame)
      : node_(node), port_(port), evaluator_(evaluator), frame_(frame) {}

  /// `count` is its `output_count`.
  Value append(Value count) {
    if (count.is_int(0)) return count;
    const bool spreads = node_.slot == static_cast<std::uint32_t>(OutputForm::Spread);
    const Value given = evaluate(node_[0], evaluator_, frame_);
    if (given.is_failed()) return given;
    if (spreads && !is_one_of(given, kLists)) {
      return evaluator_.wrong_kind("what * spreads", kLists, given);
    }
    const bool is_listed = spreads && given.is_list();
    if (is_listed && count.is_int() && count.integer != given.size) {
      return evaluator_.reject("The op gives {} outputs here, but the node has {}", given.size,
                               count.integer);
    }
    if (is_listed) count = Value::count(given.size);
    if (!count.is_int()) return uncounted();
    if (count.integer < 0) return evaluator_.reject("Negative number of outputs {}", count.integer);
    if (static_cast<std::size_t>(count.integer) > evaluator_.limits.outputs) {
      return evaluator_.exceed("outputs", "outputs", evaluator_.limits.outputs);
    }
    for (std::size_t at = 0; at < static_cast<std::size_t>(count.integer); ++at) {
      const Value shape = is_listed ? given.first[at] : spreads ? Value() : given;
      const Value value = finish(typed(shape, port_, at, evaluator_, frame_), at, spreads);
      if (value.is_failed() || !evaluator_.spend(1)) return Value::failed();
      evaluator_.pending.push_back(value);
    }
    return count;
  }

 private:
  Value uncounted() const {
    const std::uint32_t slot =
        port_.count == Port::Count::Counted ? port_.count_slot : port_.type_slot;
    const std::vector<AttributeSlot>& attributes = evaluator_.active.binding->rule->attributes;
    if (port_.count == Port::Count::Any || slot >= attributes.size()) {
      return evaluator_.reject("The number of outputs is not known; give it with 'outputs N'");
    }
    return evaluator_.reject(Reason::MissingAttribute, {Value::string(attributes[slot].name)});
  }

  Value finish(Value value, std::size_t at, bool spreads) {
    if (node_.children[1] != nullptr && wants_contents(node_[1].may_be, evaluator_, value)) {
      if (!contents_) contents_ = evaluate_contents(node_[1], evaluator_, frame_);
      Value contents = *contents_;
      if (contents.is_failed()) return contents;
      if (spreads)
        contents = contents.is_list() && at < contents.size ? contents.first[at] : Value();
      value = give_contents(evaluator_, *value.tensor, contents);
    }
    if (node_.children[2] == nullptr || value.is_failed()) return value;
    return holding(evaluator_, value, evaluate(node_[2], evaluator_, frame_));
  }

  const Node& node_;
  const Port& port_;
  Evaluator& evaluator_;
  Value* frame_;
  std::optional<Value> contents_;
};

/// Appends all the outputs to what is pending after `start`.
Value append_outputs(const Node& node, Evaluator& evaluator, Value* frame, std::size_t start) {
  const Rule& rule = *evaluator.active.binding->rule;
  const Value wanted = frame[rule.outputs_slot()];
  for (std::size_t at = 0; at < rule.outputs.size(); ++at) {
    const Port& port = rule.outputs[at];
    const Value count = output_count(rule, at, frame, evaluator.pending.size() - start);
    if (port.is_list()) {
      if (ListOutput(node[at], port, evaluator, frame).append(count).is_failed()) {
        return evaluator.blame(node[at]);
      }
    } else if (count.is_int(1)) {
      const Value value = one_output(node[at], port, evaluator, frame);
      if (value.is_failed()) return value;
      evaluator.pending.push_back(value);
    }
  }
  const std::size_t made = evaluator.pending.size() - start;
  if (wanted.is_int() && static_cast<std::size_t>(wanted.integer) > made) {
    return evaluator.reject("The op gives {} outputs here, but the node has {}", made,
                            wanted.integer);
  }
  return Value::none();
}

Value run_outputs(const Node& node, Evaluator& evaluator, Value* frame) {
  const Rule& rule = *evaluator.active.binding->rule;
  const Value wanted = frame[rule.outputs_slot()];
  if (rule.has_plain_outputs && (wanted.is_none() || wanted.is_int(std::ssize(rule.outputs)))) {
    return evaluator.build_list(rule.outputs.size(), [&](std::size_t at) {
      return one_output(node[at], rule.outputs[at], evaluator, frame);
    });
  }
  const std::size_t start = evaluator.pending.size();
  const Value status = append_outputs(node, evaluator, frame, start);
  const Value outputs = evaluator.take_pending(start);
  return evaluator.checked(node, status.is_failed() ? status : outputs);
}

/// The work of an op multiplies several sizes, and so may be this many times as long as one.
constexpr std::size_t kProductOfSizes = 20;

Value first_shape(Value outputs) {
  const bool has_one = outputs.is_list() && outputs.size != 0 && outputs.first->is(Kind::Tensor);
  return has_one ? outputs.first->tensor->shape : Value::unknown();
}

/// Like contents, the work teaches nothing, and is unknown if it cannot be computed. Unlike them it
/// is no machine's integer, so its formula need not stay clear of 64 bits.
void count_flops(const Node& node, Evaluator& evaluator, Value* frame) {
  const bool may_assume = std::exchange(evaluator.may_assume, false);
  evaluator.algebra.set_max_size(kProductOfSizes * evaluator.limits.expression_size);
  const Facts::Mark start = evaluator.facts.mark();
  const Value flops = evaluate(node[1], evaluator, frame);
  evaluator.facts.undo(start);
  evaluator.algebra.set_max_size(evaluator.limits.expression_size);
  evaluator.may_assume = may_assume;
  if (flops.is_int(0)) return;
  const bool is_count = flops.is(Kind::Symbolic) || (flops.is_int() && flops.integer > 0);
  evaluator.meter.add({.amount = is_count ? to_expr(evaluator, flops) : nullptr});
}

Value run_flops(const Node& node, Evaluator& evaluator, Value* frame) {
  const Value outputs = run_outputs(node[0], evaluator, frame);
  if (evaluator.meter.is_on && !outputs.is_failed()) [[unlikely]] {
    frame[node.slot] = first_shape(outputs);
    count_flops(node, evaluator, frame);
  }
  return outputs;
}

}  // namespace

Value as_checked_output(Context& context, Value value, ScalarType dtype) {
  if (value.is(Kind::Tensor)) return with_dtype(context, *value.tensor, dtype);
  if (value.is_none()) return value;
  const Value shape = checked_shape(context, value);
  return shape.is_failed() ? shape : context.make_tensor(dtype, shape);
}

Value output_count(const Rule& rule, std::size_t position, const Value* frame, std::size_t before) {
  const Port& port = rule.outputs[position];
  const Value wanted = frame[rule.outputs_slot()];
  const auto made = static_cast<std::int64_t>(before);
  if (!port.is_list()) {
    const bool is_given =
        wanted.is_int() ? made < wanted.integer : port.count == Port::Count::One || made == 0;
    return Value::number(is_given ? 1 : 0);
  }
  const Value told = port.count == Port::Count::Counted   ? frame[port.count_slot]
                     : port.count == Port::Count::PerType ? frame[port.type_slot]
                                                          : Value::none();
  if (told.is_list()) return Value::count(told.size);
  if (told.is_int()) return told;
  const auto later = std::span(rule.outputs).subspan(position + 1);
  if (!wanted.is_int() || std::ranges::any_of(later, &Port::is_list)) return Value::none();
  const std::int64_t others = made + std::ranges::count(later, Port::Count::One, &Port::count);
  return Value::number(std::max<std::int64_t>(wanted.integer - others, 0));
}

Node::Run output_runner(const Node& node) {
  switch (node.step) {
    case Step::StoreType:
      return run_store_type;
    case Step::Outputs:
      return run_outputs;
    case Step::Flops:
      return run_flops;
    default:
      return nullptr;
  }
}

}  // namespace dimly::detail
