// Building, indexing and slicing lists.
#include "interpreter/evaluator/runners.hpp"
#include "interpreter/values/joining.hpp"
#include "interpreter/values/logic.hpp"
#include "interpreter/values/printing.hpp"

namespace dimly::detail {
namespace {

using Kind = Value::Kind;

Value run_list(const Node& node, Evaluator& evaluator, Value* frame) {
  return evaluator.checked(node, evaluator.build_list(node.children.size(), [&](std::size_t at) {
    return evaluate(node[at], evaluator, frame);
  }));
}

/// The parts wait in the slots from `node.slot` on, until their total length is known.
Value run_spread_list(const Node& node, Evaluator& evaluator, Value* frame) {
  Value* parts = frame + node.slot;
  std::size_t count = 0;
  bool is_open = false;
  for (std::size_t at = 0; at < node.children.size(); ++at) {
    const bool spreads = node[at].step == Step::Spread;
    const Value part = parts[at] = evaluate(spreads ? node[at][0] : node[at], evaluator, frame);
    if (part.is_failed()) return part;
    if (spreads && !is_one_of(part, kLists)) {
      evaluator.wrong_kind("what * spreads", kLists, part);
      return evaluator.blame(node[at]);
    }
    is_open |= spreads && part.is_unknown();
    count += spreads ? part.size : 1;
  }
  if (is_open) return Value::unknown();
  Value* items = evaluator.allocate(count);
  if (items == nullptr) return evaluator.blame(node);
  Value* next = items;
  for (std::size_t at = 0; at < node.children.size(); ++at) {
    if (node[at].step != Step::Spread) {
      *next++ = parts[at];
    } else {
      for (const Value item : parts[at].items()) *next++ = item;
    }
  }
  return Value::list({items, count});
}

Value slice(Context& context, Value list, Value from, Value to, std::int64_t step) {
  const Wide size = list.size;
  const auto bound = [&](Value given, Wide otherwise) {
    if (given.is_none()) return otherwise;
    const Wide position = given.integer < 0 ? given.integer + size : given.integer;
    return step > 0 ? std::clamp<Wide>(position, 0, size)
                    : std::clamp<Wide>(position, -1, size - 1);
  };
  const Wide start = bound(from, step > 0 ? 0 : size - 1);
  const Wide end = bound(to, step > 0 ? size : -1);
  if (step == 1) {
    if (start == 0 && end == size) return list;
    const auto first = static_cast<std::size_t>(start);
    const auto count = static_cast<std::size_t>(std::max<Wide>(end - start, 0));
    return list.is_list() ? Value::list(list.items().subspan(first, count))
                          : Value::string(list.text().substr(first, count));
  }
  const auto count =
      static_cast<std::size_t>(std::max<Wide>(-floor_quotient<Wide>(start - end, step), 0));
  const auto place = [&](std::size_t at) {
    return static_cast<std::size_t>(start + Wide{step} * at);
  };
  if (list.is_list()) {
    return context.build_list(count, [&](std::size_t at) { return list.first[place(at)]; });
  }
  std::string text;
  for (std::size_t at = 0; at < count; ++at) text += list.text()[place(at)];
  return context.make_string(text);
}

Value finish_slice(const Node& node, Evaluator& evaluator, const std::array<Value, 4>& parts) {
  bool is_plain = true;
  for (std::size_t at = 0; at < parts.size(); ++at) {
    const Kinds wanted = at == 0 ? kLists | kStrings : kIntegers | kNone;
    if (!is_one_of(parts[at], wanted)) {
      evaluator.wrong_kind(at == 0 ? "what is sliced" : "a slice's bound", wanted, parts[at]);
      return evaluator.blame(node);
    }
    is_plain &= !parts[at].is_unknown() && !parts[at].is(Kind::Symbolic);
  }
  const auto [list, from, to, step] = parts;
  if (step.is_int(0))
    return evaluator.checked(node, evaluator.reject("A slice's step cannot be 0"));
  if (!is_plain) {
    const bool is_whole = (from.is_none() || from.is_int(0)) && to.is_none() && step.is_none();
    return is_whole ? list : Value::unknown();
  }
  return evaluator.checked(node,
                           slice(evaluator, list, from, to, step.is_none() ? 1 : step.integer));
}

Value bound_of(const Node& slice, std::size_t at, Evaluator& evaluator, Value* frame) {
  return slice.children[at] != nullptr ? evaluate(slice[at], evaluator, frame) : Value::none();
}

Value run_slice(const Node& node, Evaluator& evaluator, Value* frame) {
  std::array<Value, 4> parts;
  for (std::size_t at = 0; at < parts.size(); ++at) {
    parts[at] = bound_of(node, at, evaluator, frame);
    if (parts[at].is_failed()) return parts[at];
  }
  return finish_slice(node, evaluator, parts);
}

/// `list[from:to]`, quick where that is a list and numbers.
Value run_plain_slice(const Node& node, Evaluator& evaluator, Value* frame) {
  const Value list = evaluate(node[0], evaluator, frame);
  if (list.is_failed()) return list;
  const Value from = bound_of(node, 1, evaluator, frame);
  if (from.is_failed()) return from;
  const Value to = bound_of(node, 2, evaluator, frame);
  constexpr Kinds kPlain = kinds(Kind::Int, Kind::None);
  if (!list.is_list() || !is_one_of(from, kPlain) || !is_one_of(to, kPlain)) {
    return finish_slice(node, evaluator, {list, from, to, Value::none()});
  }
  const std::int64_t size = list.size;
  const auto place = [&](Value bound) {
    return std::clamp<std::int64_t>(bound.integer < 0 ? bound.integer + size : bound.integer, 0,
                                    size);
  };
  const std::int64_t start = from.is_none() ? 0 : place(from);
  const std::int64_t end = to.is_none() ? size : std::max(place(to), start);
  return end - start == size ? list : Value::list({list.first + start, list.first + end});
}

/// An item at a position that is not known is whatever all the items are.
Value any_item(Context& context, Value list) {
  if (!list.is_list() || list.size == 0) return Value::unknown();
  if (!context.spend(list.size)) return Value::failed();
  Value common = list.first[0].without_origin();
  for (const Value item : list.items().subspan(1)) {
    if (common.is_unknown() || common.is_failed()) break;
    common = join(context, common, item);
  }
  return common;
}

}  // namespace

bool may_be_position(Context& context, Value position, std::int64_t count) {
  return !position.is(Kind::Symbolic) ||
         (learn(context, below(context, Value::number(-count), position, true)) &&
          learn(context, below(context, position, Value::number(count), false)));
}

Value item_at(Context& context, Value list, Value position) {
  if (!is_one_of(list, kLists | kStrings)) {
    return context.wrong_kind("what is indexed", kLists | kStrings, list);
  }
  if (!is_one_of(position, kIntegers | kTruths)) {
    return context.wrong_kind("a position", kIntegers, position);
  }
  if (list.is_unknown()) return list.is_alike() ? list.alike_item() : Value::unknown();
  const bool is_plain = position.is_int() || position.is(Kind::Bool);
  const std::int64_t at = position.integer < 0 ? position.integer + list.size : position.integer;
  if (is_plain ? at < 0 || at >= list.size : !may_be_position(context, position, list.size)) {
    return context.reject("Position {} is out of range for {} items", to_text(context, position),
                          list.size);
  }
  if (!is_plain) return any_item(context, list);
  return list.is_list() ? list.first[at] : Value::string({list.characters + at, 1});
}

Node::Run list_runner(const Node& node) {
  switch (node.step) {
    case Step::List:
      return run_list;
    case Step::SpreadList:
      return run_spread_list;
    case Step::Slice:
      return node.children[3] == nullptr ? run_plain_slice : run_slice;
    default:
      return nullptr;
  }
}

}  // namespace dimly::detail
