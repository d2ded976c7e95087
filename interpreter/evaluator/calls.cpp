// Calls of rules' functions, of built-ins and of the host's functions.
#include <fmt/format.h>

#include "interpreter/evaluator/builtins.hpp"
#include "interpreter/evaluator/runners.hpp"
#include "interpreter/platform/hints.hpp"
#include "interpreter/values/exchange.hpp"

namespace dimly::detail {
namespace {

inline bool evaluate_arguments(const Node& node, Evaluator& evaluator, Value* frame,
                               Value* arguments) {
  for (const Node* argument : node.children) {
    const Value value = *arguments++ = evaluate(*argument, evaluator, frame);
    if (value.is_failed()) return false;
  }
  return true;
}

DIMLY_ALWAYS_INLINE inline Value call_with(const Node& node, Evaluator& evaluator, Value* frame,
                                           Value* callee) {
  const Function& function = *node.function;
  Value result = Value::failed();
  evaluator.depth += function.body->height;
  if (evaluator.depth > evaluator.limits.call_depth) [[unlikely]] {
    evaluator.too_deep();
  } else if (evaluator.spend(function.cost) && evaluate_arguments(node, evaluator, frame, callee)) {
    ++evaluator.active.calls;
    result = evaluate(*function.body, evaluator, callee);
    --evaluator.active.calls;
  }
  evaluator.depth -= function.body->height;
  return evaluator.checked(node, result);
}

DIMLY_NOINLINE Value run_large_call(const Node& node, Evaluator& evaluator, Value* frame) {
  const Arena::Mark mark = evaluator.frames.mark();
  const Value result = call_with(node, evaluator, frame,
                                 evaluator.frames.allocate<Value>(node.function->slot_count));
  evaluator.frames.release(mark);
  return result;
}

/// Most frames are small, and are quicker to have on the stack. A sanitizer wants them guarded.
Value run_call(const Node& node, Evaluator& evaluator, Value* frame) {
  constexpr std::size_t kSmallFrame = DIMLY_GUARDED_ARENA ? 1 : 16;
  if (node.function->slot_count > kSmallFrame) return run_large_call(node, evaluator, frame);
  alignas(Value) std::array<std::byte, kSmallFrame * sizeof(Value)> room;
  return call_with(node, evaluator, frame, reinterpret_cast<Value*>(room.data()));
}

/// The arguments wait in the slots from `node.slot` on.
Value run_builtin(const Node& node, Evaluator& evaluator, Value* frame) {
  const std::span<Value> arguments(frame + node.slot, node.children.size());
  for (std::size_t at = 0; at < arguments.size(); ++at) {
    const Value argument = arguments[at] = evaluate(node[at], evaluator, frame);
    if (!is_one_of(argument, node.builtin->accepts(at))) {
      return refuse_argument(node, at, evaluator, argument);
    }
  }
  return evaluator.checked(node, node.builtin->run(evaluator, arguments));
}

Value call_host(const HostFunction& function, Evaluator& evaluator, std::span<const Value> values) {
  std::vector<Attribute> arguments;
  for (const Value value : values) {
    std::optional<Attribute> argument = export_attribute(evaluator, value);
    if (!argument) return Value::unknown();
    arguments.push_back(std::move(*argument));
  }
  try {
    const Result<Attribute> result = function(arguments);
    return result ? import_attribute(evaluator, *result)
                  : evaluator.reject("{}", result.error().message);
  } catch (const std::exception& error) {
    return evaluator.reject("{}", error.what());
  } catch (...) {
    return evaluator.reject("A function of the host failed");
  }
}

Value run_host(const Node& node, Evaluator& evaluator, Value* frame) {
  const std::span<Value> arguments(frame + node.slot, node.children.size());
  if (!evaluate_arguments(node, evaluator, frame, arguments.data())) return Value::failed();
  return evaluator.checked(node, call_host(*node.host, evaluator, arguments));
}

}  // namespace

Value refuse_argument(const Node& node, std::size_t at, Evaluator& evaluator, Value argument) {
  if (argument.is_failed()) return argument;
  evaluator.wrong_kind(fmt::format("argument {} of {}()", at + 1, node.builtin->name),
                       node.builtin->accepts(at), argument);
  return evaluator.blame(node);
}

Node::Run call_runner(const Node& node) {
  switch (node.step) {
    case Step::Call:
      return run_call;
    case Step::CallBuiltin:
      if (node.builtin == nullptr || node.builtin->on_any == nullptr) return run_builtin;
      return node[0].step == Step::Slot ? node.builtin->on_slot : node.builtin->on_any;
    case Step::CallHost:
      return run_host;
    default:
      return nullptr;
  }
}

}  // namespace dimly::detail
