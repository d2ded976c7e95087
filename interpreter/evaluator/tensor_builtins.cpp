// Built-in functions on tensors, containers and subgraphs.
#include <cmath>

#include "interpreter/evaluator/builtins.hpp"
#include "interpreter/evaluator/frugality.hpp"
#include "interpreter/values/arithmetic.hpp"
#include "interpreter/values/joining.hpp"
#include "interpreter/values/printing.hpp"
#include "interpreter/values/tensors.hpp"

namespace dimly::detail {
namespace {

using Kind = Value::Kind;
using Form = Type::Kind;

/// Makes a function of a tensor pass `none` and `?` through.
template <Value (*function)(Evaluator&, const Tensor&)>
inline Value of_tensor(Evaluator& evaluator, Arguments arguments) {
  const Value value = arguments[0];
  return value.is(Kind::Tensor) ? function(evaluator, *value.tensor) : value.without_origin();
}

Value shape(Evaluator& /*evaluator*/, const Tensor& tensor) {
  return tensor.form == Form::Sparse ? tensor.element().shape : tensor.shape;
}

Value dtype(Evaluator& /*evaluator*/, const Tensor& tensor) {
  return Value::of(tensor.innermost().dtype);
}

Value contents_shape(Evaluator& /*evaluator*/, const Tensor& tensor) {
  return tensor.contents != nullptr ? tensor.contents->shape : tensor.shape;
}

Value elements(Evaluator& evaluator, const Tensor& tensor) {
  note_lack(evaluator, tensor);
  if (tensor.contents != nullptr) return tensor.contents->flat;
  const auto count = small_count(evaluator, tensor.shape);
  return count ? evaluator.unknowns(*count) : Value::unknown();
}

Value nest(Evaluator& evaluator, std::span<const Value> sizes, std::span<const Value> flat) {
  if (sizes.size() <= 1) return sizes.empty() ? flat[0] : Value::list(flat);
  const auto rows = static_cast<std::size_t>(sizes[0].integer);
  return evaluator.build_list(rows, [&](std::size_t row) {
    return nest(evaluator, sizes.subspan(1),
                flat.subspan(row * (flat.size() / rows), flat.size() / rows));
  });
}

/// Unknowns laid out by the leading sizes, as far as they are numbers and small.
Value layout(Evaluator& evaluator, Value shape) {
  std::size_t depth = 0;
  while (shape.is_list() && depth < shape.size &&
         small_count(evaluator, Value::list(shape.items().first(depth + 1)))) {
    ++depth;
  }
  Value nested;
  while (depth-- > 0 && !nested.is_failed()) {
    nested = evaluator.build_list(static_cast<std::size_t>(shape.first[depth].integer),
                                  [&](std::size_t) { return nested; });
  }
  return nested;
}

Value contents(Evaluator& evaluator, const Tensor& tensor) {
  note_lack(evaluator, tensor);
  if (tensor.contents == nullptr) return layout(evaluator, tensor.shape);
  return nest(evaluator, tensor.contents->shape.items(), tensor.contents->flat.items());
}

Value has_contents(Evaluator& evaluator, Arguments arguments) {
  if (!arguments[0].is(Kind::Tensor)) return Value::boolean(false);
  note_lack(evaluator, *arguments[0].tensor);
  return Value::boolean(arguments[0].tensor->contents != nullptr);
}

/// The integer that a number is, if it is one.
Value as_whole(Value number) {
  if (number.is(Kind::Ratio) && Value::of(number.ratio->bottom).is_int(1)) {
    return Value::of(number.ratio->top);
  }
  constexpr double kWholeBelow = 0x1p53;
  if (number.is(Kind::Float) && std::abs(number.real) < kWholeBelow &&
      number.real == std::trunc(number.real)) {
    return Value::number(static_cast<std::int64_t>(number.real));
  }
  return number.is_size() ? number.without_origin() : Value::unknown();
}

Value whole_pairs(Evaluator& evaluator, Value pairs) {
  if (!pairs.is_list() || pairs.size == 0) return Value::unknown();
  return evaluator.build_list(pairs.size, [&](std::size_t at) {
    const Value pair = pairs.first[at];
    if (!pair.is_list() || pair.size != 2) return evaluator.fault("a column must be [first, last]");
    return evaluator.build_list(2, [&](std::size_t end) { return as_whole(pair.first[end]); });
  });
}

Value outlined(Evaluator& evaluator, Arguments arguments) {
  Outline outline{as_whole(arguments[0]), as_whole(arguments[1]), as_whole(arguments[2])};
  // Whole ends say nothing of the elements between them, which a step that is not whole shows.
  if (outline.step.is_unknown() && !arguments[2].is_unknown()) return Value::unknown();
  if (arguments.size() > 3) outline.columns = whole_pairs(evaluator, arguments[3]);
  if (outline.columns.is_failed()) return outline.columns;
  const Outline* made = make_outline(evaluator, outline);
  return made != nullptr ? evaluator.make({.outline = made}) : Value::unknown();
}

Value outline(Evaluator& evaluator, const Tensor& tensor) {
  if (tensor.outline == nullptr) return Value::unknown();
  const std::array parts = {tensor.outline->first, tensor.outline->last, tensor.outline->step};
  return evaluator.build_list(parts.size(), [&](std::size_t at) {
    return is_computed_float(tensor.dtype) ? cast(evaluator, parts[at], tensor.dtype) : parts[at];
  });
}

Value column_ends(Evaluator& /*evaluator*/, const Tensor& tensor) {
  const bool is_known = tensor.outline != nullptr && !is_computed_float(tensor.dtype);
  return is_known ? tensor.outline->columns : Value::unknown();
}

Value held(Evaluator& /*evaluator*/, Arguments arguments) {
  const Tensor* tensor = arguments[0].is(Kind::Tensor) ? arguments[0].tensor : nullptr;
  const bool holds = tensor != nullptr && !tensor->is_container() && tensor->parts != nullptr;
  return holds ? tensor->parts->inner : Value::list({});
}

Value handle(Evaluator& evaluator, Arguments arguments) {
  return holding(evaluator, evaluator.make({.shape = Value::list({})}), arguments[0]);
}

Value make_tensor(Evaluator& evaluator, Arguments arguments) {
  const Tensor tensor{Form::Tensor, arguments[0].dtype, checked_shape(evaluator, arguments[1])};
  if (tensor.shape.is_failed()) return tensor.shape;
  return arguments.size() > 2 ? give_contents(evaluator, tensor, arguments[2])
                              : evaluator.make(tensor);
}

template <Form form>
Value container(Evaluator& evaluator, Arguments arguments) {
  return make_container(evaluator, form, arguments[0],
                        arguments.size() > 1 ? arguments[1] : Value());
}

Value map(Evaluator& evaluator, Arguments arguments) {
  return make_container(evaluator, Form::Map, arguments[1], {}, arguments[0].dtype);
}

Value common_item(Evaluator& evaluator, Value items) {
  Value common = items.size > 0 ? items.first[0] : Value();
  for (std::size_t at = 1; at < items.size && !common.is_failed(); ++at) {
    common = join(evaluator, common, items.first[at]);
  }
  return common;
}

Value seq_of(Evaluator& evaluator, Arguments arguments) {
  const Value list = arguments[0];
  if (!list.is_list()) return make_container(evaluator, Form::Sequence, {});
  const Value items = evaluator.build_list(
      list.size, [&](std::size_t at) { return as_tensor(evaluator, list.first[at]); });
  if (items.is_failed()) return items;
  const Value common = common_item(evaluator, items);
  const Value sequence = make_container(evaluator, Form::Sequence, common, Value::count(list.size));
  if (sequence.is_failed() || list.size > evaluator.limits.contents) return sequence;
  Parts parts = *sequence.tensor->parts;
  parts.items = items;
  return with_parts(evaluator, *sequence.tensor, parts);
}

Value seq_of_runs(Evaluator& evaluator, Arguments arguments) {
  // Each insertion may add runs, and a sum over many would be no formula to read.
  constexpr std::size_t kMostRuns = 16;
  const Value given = arguments[0];
  if (!given.is_list()) return make_container(evaluator, Form::Sequence, {}, arguments[1]);
  const auto is_run = [](Value run) {
    return run.is_list() && run.size == 2 && run.first[1].is_size();
  };
  if (!std::ranges::all_of(given.items(), is_run))
    return evaluator.fault("a run must be [tensor, count]");
  const Value runs = evaluator.build_list(
      given.size, [&](std::size_t at) { return as_tensor(evaluator, given.first[at].first[0]); });
  const Value counts = evaluator.build_list(
      given.size, [&](std::size_t at) { return given.first[at].first[1].without_origin(); });
  if (runs.is_failed() || counts.is_failed()) return Value::failed();
  const Value sequence =
      make_container(evaluator, Form::Sequence, common_item(evaluator, runs), arguments[1]);
  if (sequence.is_failed() || given.size > kMostRuns) return sequence;
  const Parts& parts = *sequence.tensor->parts;
  return with_parts(evaluator, *sequence.tensor, {parts.inner, parts.length, {}, runs, counts});
}

Value runs(Evaluator& evaluator, const Tensor& tensor) {
  if (tensor.form != Form::Sequence) return Value::unknown();
  const Parts& parts = *tensor.parts;
  const auto pair = [&](Value item, Value count) {
    return evaluator.build_list(2, [&](std::size_t at) { return at == 0 ? item : count; });
  };
  const Value list = parts.items.is_list()  ? parts.items
                     : parts.runs.is_list() ? parts.runs
                                            : parts.inner;
  return evaluator.build_list(list.size, [&](std::size_t at) {
    return pair(list.first[at], parts.items.is_list()  ? Value::number(1)
                                : parts.runs.is_list() ? parts.counts.first[at]
                                                       : parts.length);
  });
}

Value items(Evaluator& evaluator, const Tensor& tensor) {
  if (tensor.form == Form::List) return unpacked_list(evaluator, tensor);
  if (tensor.form != Form::Sequence) return Value::unknown();
  return tensor.parts->length.is_int(0) ? Value::list({}) : tensor.parts->items;
}

Value element(Evaluator& evaluator, const Tensor& tensor) {
  if (tensor.is_container()) return tensor.parts->inner.first[0];
  if (tensor.says_nothing()) return evaluator.make({});
  return evaluator.reject("Type must be a container but is {}",
                          to_text(evaluator, Value::of(&tensor)));
}

Value key_type(Evaluator& /*evaluator*/, const Tensor& tensor) {
  return tensor.form == Form::Map ? Value::of(tensor.dtype) : Value::unknown();
}

Value call(Evaluator& evaluator, Arguments arguments) {
  if (evaluator.active.is_binding) return evaluator.fault("there is no graph yet");
  const Value list = arguments[1];
  if (evaluator.host == nullptr || arguments[0].is_unknown() || !list.is_list()) return {};
  const Value inputs = evaluator.build_list(list.size, [&](std::size_t at) {
    return list.first[at].is_none() ? list.first[at] : as_tensor(evaluator, list.first[at]);
  });
  if (inputs.is_failed()) return inputs;
  // The subgraph's nodes have budgets of their own.
  const std::size_t steps = evaluator.steps_left();
  const Value outputs = evaluator.host->call(arguments[0].text(), inputs.items());
  if (!evaluator.exhausted()) evaluator.allow_steps(steps);
  return outputs;
}

/// One run stands for as many as a third argument says. The work of a subgraph that could not be
/// followed is unknown.
Value metered_call(Evaluator& evaluator, Arguments arguments) {
  Meter& meter = evaluator.meter;
  if (!meter.is_on) return call(evaluator, arguments);
  const std::span<const Atom* const> invented = evaluator.algebra.invented_symbols();
  const std::uint32_t newest = invented.empty() ? 0 : invented.back()->id;
  const Meter::Mark start = meter.mark();
  const Value outputs = call(evaluator, arguments);
  if (outputs.is_unknown()) meter.add(Effort{});
  if (arguments.size() > 2) {
    meter.add_repeated(meter.take(start), to_expr(evaluator, arguments[2]), newest);
  }
  return outputs;
}

constexpr Kinds kInput = kTensors | kNone;
constexpr Kinds kTensorOrShape = kTensors | kLists;
constexpr Kinds kFunctions = kinds(Kind::Unknown, Kind::Function);
constexpr auto kTensorBuiltins = table_of({
    inlined<of_tensor<shape>, kInput>("shape", kLists | kNone),
    inlined<of_tensor<dtype>, kInput>("dtype", kDTypes | kNone),
    inlined<of_tensor<contents>, kInput>("contents", kAnyKind),
    inlined<of_tensor<elements>, kInput>("elements", kLists | kNone),
    inlined<has_contents, kInput>("has_contents", kTruths),
    {"contents_shape", 1, 1, {kInput}, kLists | kNone, of_tensor<contents_shape>},
    {"held", 1, 1, {kInput}, kLists, held},
    {"handle", 1, 1, {kInput | kLists}, kTensors, handle},
    {"tensor",
     2,
     3,
     {kDTypes | kNone, kLists, kAnyKind},
     kTensors,
     make_tensor,
     nullptr,
     nullptr,
     2},
    {"outlined", 3, 4, {kNumbers, kNumbers, kNumbers, kLists}, kTensors, outlined},
    {"outline", 1, 1, {kInput}, kLists | kNone, of_tensor<outline>},
    {"column_ends", 1, 1, {kInput}, kLists | kNone, of_tensor<column_ends>},
    {"seq", 1, 2, {kTensorOrShape, kIntegers}, kTensors, container<Form::Sequence>},
    {"optional", 1, 1, {kTensorOrShape}, kTensors, container<Form::Optional>},
    {"sparse", 1, 1, {kTensorOrShape}, kTensors, container<Form::Sparse>},
    {"map", 2, 2, {kDTypes, kTensorOrShape}, kTensors, map},
    {"seq_of", 1, 1, {kLists}, kTensors, seq_of},
    {"seq_of_runs", 2, 2, {kLists, kIntegers}, kTensors, seq_of_runs},
    {"runs", 1, 1, {kInput}, kLists | kNone, of_tensor<runs>},
    {"items", 1, 1, {kInput}, kLists | kNone, of_tensor<items>},
    {"element", 1, 1, {kInput}, kInput, of_tensor<element>},
    {"key_type", 1, 1, {kInput}, kDTypes | kNone, of_tensor<key_type>},
    {"call", 2, 3, {kFunctions, kLists, kIntegers}, kLists, metered_call},
});

}  // namespace

std::span<const Builtin> tensor_builtins() { return kTensorBuiltins; }

}  // namespace dimly::detail
