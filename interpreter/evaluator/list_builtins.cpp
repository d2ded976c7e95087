// Built-in functions on lists and strings.
#include <cmath>

#include "interpreter/evaluator/builtins.hpp"
#include "interpreter/evaluator/runners.hpp"
#include "interpreter/values/arithmetic.hpp"
#include "interpreter/values/joining.hpp"
#include "interpreter/values/knowledge.hpp"
#include "interpreter/values/logic.hpp"

namespace dimly::detail {
namespace {

using Kind = Value::Kind;

std::size_t to_count(Wide count) {
  return static_cast<std::size_t>(saturate(std::max<Wide>(count, 0)));
}

inline Value length(Evaluator& evaluator, Arguments arguments) {
  const Value value = arguments[0];
  if (value.is_unknown()) return value.is_alike() ? value.alike_length() : Value();
  if (!value.is(Kind::Tensor)) return Value::count(value.size);
  const Type::Kind form = value.tensor->form;
  if (form == Type::Kind::Sequence || form == Type::Kind::List) return value.tensor->parts->length;
  if (value.tensor->says_nothing()) return Value::unknown();
  return evaluator.reject("len() needs a sequence; a tensor's rank is len(shape(x))");
}

Value range(Evaluator& evaluator, Arguments arguments) {
  if (!std::ranges::all_of(arguments, [](Value bound) { return bound.is_int(); })) return {};
  const Wide start = arguments.size() > 1 ? arguments[0].integer : 0;
  const Wide end = arguments[arguments.size() > 1 ? 1 : 0].integer;
  const Wide step = arguments.size() > 2 ? arguments[2].integer : 1;
  if (step == 0) return evaluator.reject("A range's step cannot be 0");
  const Wide count = step == 1 ? end - start : -floor_quotient(start - end, step);
  return evaluator.generate_list(
      to_count(count), [&](std::size_t at) { return Value::number(saturate(start + step * at)); });
}

Value repeat(Evaluator& evaluator, Arguments arguments) {
  // Only a list of shapes or tensors is of use without its items.
  const bool may_be_unlisted = is_one_of(arguments[0], kinds(Kind::List, Kind::Tensor));
  if (!arguments[1].is_int() ||
      (may_be_unlisted && to_count(arguments[1].integer) > evaluator.limits.list_length)) {
    if (!may_be_unlisted) return Value::unknown();
    const Value length = extreme(evaluator, true, arguments[1], Value::number(0));
    return length.is_failed() ? length : evaluator.make_alike(arguments[0], length);
  }
  return evaluator.generate_list(to_count(arguments[1].integer),
                                 [&](std::size_t) { return arguments[0]; });
}

Value zip(Evaluator& evaluator, Arguments lists) {
  const Value count = common_length(evaluator, lists);
  if (!count.is_int()) return count;
  return evaluator.build_list(to_count(count.integer), [&](std::size_t turn) {
    return evaluator.build_list(lists.size(),
                                [&](std::size_t at) { return nth_of(lists[at], turn); });
  });
}

template <typename Combine>
Value reduce(Evaluator& evaluator, Value list, Value start, Combine combine) {
  if (!list.is_list()) return Value::unknown();
  if (!evaluator.spend(list.size)) return Value::failed();
  for (const Value item : list.items()) {
    start = combine(evaluator, start, item);
    if (start.is_failed()) break;
  }
  return start;
}

Value sum(Evaluator& evaluator, Arguments arguments) {
  if (const Value list = arguments[0]; list.is_alike()) {
    return compute<Arithmetic::Multiply>(evaluator, list.alike_item(), list.alike_length())
        .without_origin();
  }
  return reduce(evaluator, arguments[0], Value::number(0), compute<Arithmetic::Add>);
}

Value product(Evaluator& evaluator, Arguments arguments) {
  return reduce(evaluator, arguments[0], Value::number(1), compute<Arithmetic::Multiply>);
}

template <bool any>
Value test_items(Evaluator& evaluator, Arguments arguments) {
  return reduce(evaluator, arguments[0], Value::boolean(!any),
                [](Context& context, Value a, Value b) {
                  return (any ? disjunction : conjunction)(context, a, truth_of(context, b));
                });
}

template <bool largest>
Value extreme_of(Evaluator& evaluator, Arguments arguments) {
  if (arguments.size() == 2) return extreme(evaluator, largest, arguments[0], arguments[1]);
  const Value list = arguments.size() == 1 ? arguments[0] : Value::list(arguments);
  if (!list.is_list()) {
    return list.is_unknown() ? Value() : evaluator.wrong_kind("a lone argument", kLists, list);
  }
  if (list.size == 0) return evaluator.reject("An empty list has no {}", largest ? "max" : "min");
  return reduce(evaluator, Value::list(list.items().subspan(1)), list.first[0],
                [](Context& context, Value a, Value b) { return extreme(context, largest, a, b); });
}

/// Orders numbers, strings and lists of them; anything else by its kind alone.
bool precedes(Value a, Value b) {
  if (is_plain_number(a) && is_plain_number(b) && (a.is(Kind::Float) || b.is(Kind::Float))) {
    return std::strong_order(to_real(a, {}), to_real(b, {})) < 0;
  }
  if (is_plain_number(a) && is_plain_number(b)) return a.integer < b.integer;
  if (a.kind != b.kind) return is_plain_number(a) || (!is_plain_number(b) && a.kind < b.kind);
  if (a.is_list()) return std::ranges::lexicographical_compare(a.items(), b.items(), precedes);
  return a.is(Kind::String) && a.text() < b.text();
}

Value sorted(Evaluator& evaluator, Arguments arguments) {
  const Value list = arguments[0];
  if (!list.is_list() || list.size < 2) return list.without_origin();
  if (!is_known(evaluator, list, true)) return evaluator.unknowns(list.size);
  if (!evaluator.spend(std::size_t{8} * list.size)) return Value::failed();
  const std::span<Value> items = evaluator.arena.copy(list.items());
  std::ranges::stable_sort(items, precedes);
  return Value::list(items);
}

Value find(Evaluator& evaluator, Arguments arguments) {
  const Value container = arguments[0];
  if (container.is_unknown()) return Value::unknown();
  if (!evaluator.spend(container.size)) return Value::failed();
  if (container.is(Kind::String)) {
    if (!arguments[1].is(Kind::String)) return Value::unknown();
    if (!evaluator.spend(std::size_t{container.size} * (arguments[1].size / 64))) {
      return Value::failed();
    }
    const std::size_t at = container.text().find(arguments[1].text());
    return at == std::string_view::npos ? Value::none() : Value::count(at);
  }
  for (std::size_t at = 0; at < container.size; ++at) {
    const Value found = equal(evaluator, container.first[at], arguments[1]);
    if (!is_false(found))
      return is_true(found) ? Value::count(at) : found.is_failed() ? found : Value();
  }
  return Value::none();
}

Value replace(Evaluator& evaluator, Arguments arguments) {
  const Value list = arguments[0];
  const Value position = arguments[1];
  if (!list.is_list()) return Value::unknown();
  if (!position.is_int()) {
    if (const Value item = item_at(evaluator, list, position); item.is_failed()) return item;
    return evaluator.build_list(
        list.size, [&](std::size_t at) { return join(evaluator, list.first[at], arguments[2]); });
  }
  const Wide wanted = position.integer < 0 ? Wide{position.integer} + list.size : position.integer;
  if (wanted < 0 || wanted >= list.size) {
    return evaluator.reject("Position {} is out of range for {} items", position.integer,
                            list.size);
  }
  return evaluator.build_list(
      list.size, [&](std::size_t at) { return at == wanted ? arguments[2] : list.first[at]; });
}

Value split(Evaluator& evaluator, Arguments arguments) {
  if (arguments[0].is_unknown() || arguments[1].is_unknown()) return Value::unknown();
  std::string_view rest = arguments[0].text();
  const std::string_view separator = arguments[1].text();
  if (separator.empty()) return evaluator.reject("A separator cannot be empty");
  if (!evaluator.spend(rest.size() * (1 + separator.size() / 64))) return Value::failed();
  const std::size_t start = evaluator.pending.size();
  for (std::size_t at = 0; at != std::string_view::npos;) {
    at = rest.find(separator);
    evaluator.pending.push_back(Value::string(rest.substr(0, at)));
    if (at != std::string_view::npos) rest.remove_prefix(at + separator.size());
  }
  return evaluator.take_pending(start);
}

Value bytes(Evaluator& evaluator, Arguments arguments) {
  if (arguments[0].is_unknown()) return Value::unknown();
  const std::string_view text = arguments[0].text();
  return evaluator.build_list(text.size(), [&](std::size_t at) {
    return Value::number(static_cast<unsigned char>(text[at]));
  });
}

Value strided(Evaluator& evaluator, Arguments arguments) {
  const auto is_numbers = [](Value list) {
    return list.is_list() && std::ranges::all_of(list.items(), [](Value x) { return x.is_int(); });
  };
  const Value source = arguments[0];
  const Value sizes = arguments[2];
  const Value steps = arguments[3];
  if (!source.is_list() || !arguments[1].is_int() || !is_numbers(sizes) || !is_numbers(steps)) {
    return Value::unknown();
  }
  if (common_length(evaluator, arguments.subspan(2)).is_failed()) return Value::failed();
  std::size_t count = 1;
  for (const Value size : sizes.items()) count = to_count(Wide{size.integer} * count);
  // A view that repeats its items is a broadcast, and as large as a tensor may be.
  if (count > std::max<std::size_t>(source.size, evaluator.limits.contents)) return {};
  return evaluator.build_list(count, [&](std::size_t flat) {
    Wide position = arguments[1].integer;
    for (std::size_t axis = sizes.size; axis-- > 0 && flat != 0;) {
      const auto size = static_cast<std::size_t>(sizes.first[axis].integer);
      position += Wide{steps.first[axis].integer} * (flat % size);
      flat /= size;
    }
    if (!evaluator.spend(sizes.size / 8)) return Value::failed();
    return position >= 0 && position < source.size
               ? source.first[static_cast<std::size_t>(position)]
               : evaluator.reject("A strided view reaches past its {} items", source.size);
  });
}

constexpr Kinds kWalkable = kLists | kStrings;
constexpr std::size_t kMany = Builtin::kMany;
constexpr auto kListBuiltins = table_of({
    inlined<length, kWalkable | kTensors>("len", kIntegers),
    {"range", 1, 3, {kIntegers}, kLists, range},
    {"repeat", 2, 2, {kAnyKind, kIntegers}, kLists, repeat},
    {"zip", 1, kMany, {kWalkable}, kLists, zip},
    {"sum", 1, 1, {kLists}, kNumbers, sum},
    {"product", 1, 1, {kLists}, kNumbers, product},
    {"any", 1, 1, {kLists}, kTruths, test_items<true>},
    {"all", 1, 1, {kLists}, kTruths, test_items<false>},
    {"min", 1, kMany, {kNumbers | kLists, kNumbers}, kAnyKind, extreme_of<false>},
    {"max", 1, kMany, {kNumbers | kLists, kNumbers}, kAnyKind, extreme_of<true>},
    {"sorted", 1, 1, {kLists}, kLists, sorted},
    {"find", 2, 2, {kWalkable, kAnyKind}, kIntegers | kNone, find},
    {"replace", 3, 3, {kLists, kIntegers, kAnyKind}, kLists, replace},
    {"split", 2, 2, {kStrings}, kLists, split},
    {"bytes", 1, 1, {kStrings}, kLists, bytes},
    {"strided", 4, 4, {kLists, kIntegers, kLists}, kLists, strided},
});

}  // namespace

std::span<const Builtin> list_builtins() { return kListBuiltins; }

Value common_length(Context& context, std::span<const Value> lists) {
  Value length;
  for (const Value list : lists) {
    if (!is_one_of(list, kWalkable)) return context.wrong_kind("what is walked", kWalkable, list);
    if (list.is_unknown()) continue;
    if (length.is_int() && length.integer != list.size) {
      return context.reject("Lists must be equally long, but have {} and {} items", length.integer,
                            list.size);
    }
    length = Value::count(list.size);
  }
  return length;
}

}  // namespace dimly::detail
