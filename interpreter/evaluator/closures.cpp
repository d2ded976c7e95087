// Making and calling the functions that are passed as arguments.
#include "interpreter/evaluator/builtins.hpp"
#include "interpreter/evaluator/runners.hpp"

namespace dimly::detail {
namespace {

Value miscounted(Evaluator& evaluator, std::string_view name, Arguments arguments) {
  return evaluator.fault("{} cannot be called with {} argument{}", name, arguments.size(),
                         arguments.size() == 1 ? "" : "s");
}

/// Runs a body in a frame of its own, which `fill` prepares.
template <typename Fill>
Value run_in_frame(Evaluator& evaluator, const Node& body, std::size_t slots, Fill fill) {
  const Arena::Mark mark = evaluator.frames.mark();
  Value* frame = evaluator.frames.allocate<Value>(slots);
  Value result = Value::failed();
  // A closure may be given itself, so its calls count for more than their own height.
  const std::size_t depth = body.height + 2;
  evaluator.depth += depth;
  if (evaluator.depth > evaluator.limits.call_depth) {
    evaluator.too_deep();
  } else if (fill(frame)) {
    ++evaluator.active.calls;
    result = evaluate(body, evaluator, frame);
    --evaluator.active.calls;
  }
  evaluator.depth -= depth;
  evaluator.frames.release(mark);
  return result;
}

Value call_lambda(Evaluator& evaluator, const Closure& closure, Arguments arguments) {
  const Node& lambda = *closure.lambda;
  if (arguments.size() != lambda.count) return miscounted(evaluator, "the function", arguments);
  const auto slots = static_cast<std::size_t>(lambda.constant.integer);
  return run_in_frame(evaluator, lambda[0], slots, [&](Value* frame) {
    const Value* captured = closure.captured;
    for (const Node* name : lambda.children.subspan(1)) frame[name->slot] = *captured++;
    std::ranges::copy(arguments, frame + lambda.slot);
    return evaluator.spend(lambda.children.size() + lambda.text.size() / 64);
  });
}

Value call_function(Evaluator& evaluator, const Function& function, Arguments arguments) {
  const std::size_t fixed = function.parameters.size() - (function.is_variadic ? 1 : 0);
  const std::size_t given = std::min(arguments.size(), fixed);
  const auto left_out = std::span(function.parameters).subspan(given, fixed - given);
  if ((arguments.size() > fixed && !function.is_variadic) ||
      !std::ranges::all_of(left_out, [](const auto& one) { return one.fallback.has_value(); })) {
    return miscounted(evaluator, function.name, arguments);
  }
  return run_in_frame(evaluator, *function.body, function.slot_count, [&](Value* frame) {
    for (std::size_t at = 0; at < fixed; ++at) {
      frame[at] = at < given ? arguments[at] : *function.parameters[at].fallback;
    }
    if (function.is_variadic) {
      frame[fixed] = Value::list(evaluator.arena.copy(arguments.subspan(given)));
    }
    return evaluator.spend(function.cost);
  });
}

Value call_builtin(Evaluator& evaluator, const Builtin& builtin, Arguments arguments) {
  if (arguments.size() < builtin.least || arguments.size() > builtin.most) {
    return miscounted(evaluator, builtin.name, arguments);
  }
  for (std::size_t at = 0; at < arguments.size(); ++at) {
    if (is_one_of(arguments[at], builtin.accepts(at))) continue;
    return evaluator.wrong_kind(fmt::format("argument {} of {}()", at + 1, builtin.name),
                                builtin.accepts(at), arguments[at]);
  }
  return evaluator.spend(1) ? builtin.run(evaluator, arguments) : Value::failed();
}

Value run_lambda(const Node& node, Evaluator& evaluator, Value* frame) {
  const auto names = node.children.subspan(1);
  Value* captured = evaluator.allocate(names.size());
  if (captured == nullptr) return evaluator.blame(node);
  std::ranges::transform(names, captured, [&](const Node* name) { return frame[name->slot]; });
  return Value::of(evaluator.arena.make(Closure{.lambda = &node, .captured = captured}));
}

Value run_call_value(const Node& node, Evaluator& evaluator, Value* frame) {
  const std::span<Value> parts(frame + node.slot, node.children.size());
  for (std::size_t at = 0; at < parts.size(); ++at) {
    parts[at] = evaluate(node[at], evaluator, frame);
    if (parts[at].is_failed()) return parts[at];
  }
  // Two ways that chose different functions leave an unknown one.
  if (parts[0].is_unknown()) return Value::unknown();
  return evaluator.checked(node, parts[0].is(Value::Kind::Closure)
                                     ? call_closure(evaluator, *parts[0].closure, parts.subspan(1))
                                     : evaluator.wrong_kind("what is called", kClosures, parts[0]));
}

}  // namespace

Value call_closure(Evaluator& evaluator, const Closure& closure, Arguments arguments) {
  if (closure.lambda != nullptr) return call_lambda(evaluator, closure, arguments);
  return closure.function != nullptr ? call_function(evaluator, *closure.function, arguments)
                                     : call_builtin(evaluator, *closure.builtin, arguments);
}

Node::Run closure_runner(const Node& node) {
  if (node.step == Step::Lambda) return run_lambda;
  return node.step == Step::CallValue ? run_call_value : nullptr;
}

}  // namespace dimly::detail
