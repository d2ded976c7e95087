#include "interpreter/graph/grouping.hpp"

#include "interpreter/registry/binding.hpp"
#include "interpreter/values/logic.hpp"
#include "interpreter/values/tensors.hpp"

namespace dimly::detail {

Result<BoundGrouping> BoundGrouping::of(const Registry& registry, const Program::Op& op,
                                        const dimly::Op& rule) {
  BoundGrouping bound(op);
  if (std::optional<Error> error = bound.place_arguments(rule)) return *std::move(error);
  for (OpReference reference : op.grouping->conversions) {
    reference.outputs = bound.value_count_;
    Result<dimly::Op> conversion = registry.op(reference);
    if (!conversion) return conversion.error();
    bound.conversions_.push_back(*std::move(conversion));
  }
  return bound;
}

/// Each goes to the input of its name. The others take the inputs that are left, in order.
std::optional<Error> BoundGrouping::place_arguments(const dimly::Op& rule) {
  const Rule& wanted = *OpAccess::binding(rule).rule;
  sources_.resize(wanted.inputs.size());
  std::vector<Source> others;
  for (const Grouping::Group& group : op_->grouping->arguments) {
    const Source source{&group, value_count_};
    value_count_ += group.length.value_or(1);
    const auto port = std::ranges::find(wanted.inputs, group.name, &Port::name);
    if (!group.name.empty() && port != wanted.inputs.end()) {
      sources_[static_cast<std::size_t>(port - wanted.inputs.begin())] = source;
    } else if (std::ranges::count(wanted.attributes, group.name, &AttributeSlot::name) == 0) {
      others.push_back(source);
    } else {
      return Error{Error::Kind::Usage,
                   "the rule takes '" + group.name + "' as an attribute, but it is a tensor"};
    }
  }
  std::size_t at = 0;
  for (const Source& source : others) {
    while (at < sources_.size() && sources_[at].group != nullptr) ++at;
    (at < sources_.size() ? sources_[at] : sources_.emplace_back()) = source;
  }
  while (!sources_.empty() && sources_.back().group == nullptr) sources_.pop_back();
  return std::nullopt;
}

Value BoundGrouping::run(Evaluator& evaluator, const dimly::Op& rule,
                         std::span<const Value> inputs) const {
  std::vector<Value> values(inputs.begin(), inputs.end());
  values.resize(value_count_ + op_->computed.size(), Value::none());
  if (!convert(evaluator, std::span(values).first(value_count_))) return Value::failed();
  const std::vector<Value> arguments = gathered(evaluator, values);
  if (std::ranges::any_of(arguments, &Value::is_failed)) return Value::failed();
  const Meter::Mark efforts = evaluator.meter.mark();
  Value results = evaluator.run(OpAccess::binding(rule), arguments);
  if (results.is_list() && learn_lengths(evaluator, results)) {
    evaluator.meter.take(efforts);
    results = evaluator.run(OpAccess::binding(rule), arguments);
  }
  if (results.is_list()) return spread(evaluator, results);
  // The blame goes to one of the node's inputs, unless it lies on a whole list.
  const auto blamed = static_cast<std::size_t>(evaluator.failure.input);
  const bool is_one = blamed < sources_.size() && sources_[blamed].group != nullptr &&
                      !sources_[blamed].group->length;
  evaluator.failure.input = is_one ? static_cast<int>(sources_[blamed].first) : -1;
  return results;
}

bool BoundGrouping::convert(Evaluator& evaluator, std::span<Value> values) const {
  for (const dimly::Op& conversion : conversions_) {
    const Value converted = evaluator.run(OpAccess::binding(conversion), values);
    if (!converted.is_list()) return false;
    std::copy_n(converted.first, std::min<std::size_t>(converted.size, values.size()),
                values.begin());
  }
  return true;
}

std::vector<Value> BoundGrouping::gathered(Evaluator& evaluator,
                                           std::span<const Value> values) const {
  std::vector<Value> arguments;
  for (const auto& [group, first] : sources_) {
    if (group == nullptr || !group->length) {
      arguments.push_back(group == nullptr ? Value::none() : values[first]);
    } else {
      const std::span<Value> items = evaluator.arena.copy(values.subspan(first, *group->length));
      arguments.push_back(packed_list(evaluator, Value::list(items)));
    }
  }
  arguments.insert(arguments.end(), values.end() - std::ssize(op_->computed), values.end());
  return arguments;
}

/// A node names each item of a list, so it runs only where the list has that many. Gives whether
/// that is news, with which the rule can tell the items apart.
bool BoundGrouping::learn_lengths(Evaluator& evaluator, Value results) const {
  bool is_news = false;
  const std::vector<Grouping::Group>& groups = op_->grouping->results;
  for (std::size_t at = 0; at < std::min<std::size_t>(groups.size(), results.size); ++at) {
    if (!groups[at].length || !is_packed_list(results.first[at])) continue;
    const Value length = results.first[at].tensor->parts->length;
    if (!length.is(Value::Kind::Symbolic)) continue;
    is_news |= learn(evaluator, equal(evaluator, length, Value::count(*groups[at].length)));
  }
  return is_news;
}

Value BoundGrouping::spread(Evaluator& evaluator, Value results) const {
  const std::vector<Grouping::Group>& groups = op_->grouping->results;
  if (std::ranges::none_of(groups, [](const auto& group) { return group.length.has_value(); })) {
    return results;
  }
  std::vector<Value> outputs;
  for (std::size_t at = 0; at < std::min<std::size_t>(groups.size(), results.size); ++at) {
    const Value result = results.first[at];
    if (!groups[at].length) {
      outputs.push_back(result);
      continue;
    }
    const std::size_t count = *groups[at].length;
    const Value list = is_packed_list(result) ? unpacked_list(evaluator, *result.tensor) : Value();
    if (list.is_failed()) return list;
    if (list.is_list() && list.size != count) {
      return evaluator.reject("The op gives {} tensors here, but the node has {}", list.size,
                              count);
    }
    const Value common = list.is_alike() ? list.alike_item() : Value::none();
    for (std::size_t item = 0; item < count; ++item)
      outputs.push_back(list.is_list() ? list.first[item] : common);
  }
  return evaluator.build_list(outputs.size(), [&](std::size_t at) { return outputs[at]; });
}

}  // namespace dimly::detail
