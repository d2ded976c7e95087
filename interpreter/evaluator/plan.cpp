#include "interpreter/evaluator/plan.hpp"

#include "interpreter/evaluator/branching.hpp"
#include "interpreter/evaluator/builtins.hpp"
#include "interpreter/evaluator/frugality.hpp"
#include "interpreter/evaluator/outputs.hpp"
#include "interpreter/evaluator/patterns.hpp"
#include "interpreter/values/arithmetic.hpp"
#include "interpreter/values/contents.hpp"
#include "interpreter/values/knowledge.hpp"

namespace dimly::detail {
namespace {

using Code = Instruction::Code;
using Kind = Value::Kind;

Value run_way(const Instruction* at, const Instruction* last, Evaluator& evaluator, Value* frame);

/// The way that follows an instruction, and the one after that.
Value run_first_way(const Instruction* owner, Evaluator& evaluator, Value* frame) {
  return run_way(owner + 1, owner + owner->with.ways.first, evaluator, frame);
}

Value run_second_way(const Instruction* owner, Evaluator& evaluator, Value* frame) {
  const Instruction* before = owner + owner->with.ways.first;
  return run_way(before + 1, before + owner->with.ways.second, evaluator, frame);
}

Value run_both_ways(const Instruction* at, Evaluator& evaluator, Value* frame) {
  const Value truth = truth_of(evaluator, frame[at->a]);
  if (truth.is_failed()) return truth;
  return both_ways(
      evaluator, truth, [&] { return run_first_way(at, evaluator, frame); },
      [&] { return run_second_way(at, evaluator, frame); });
}

Value run_open_connective(const Instruction* at, Evaluator& evaluator, Value* frame) {
  const bool is_or = at->code == Code::Or;
  const auto right = [&] { return run_first_way(at, evaluator, frame); };
  const Value left = truth_of(evaluator, frame[at->a]);
  if (left.is(Kind::Bool)) return is_true(left) == is_or ? left : right();
  return left.is_failed() ? left : finish_connective(evaluator, is_or, left, right);
}

Value run_contents(const Instruction* at, Evaluator& evaluator, Value* frame) {
  const Value output = frame[at->a];
  if (!wants_contents(at->with.ways.may_be, evaluator, output)) return output;
  return give_contents(evaluator, *output.tensor, harmlessly(evaluator, {}, [&] {
                         return run_first_way(at, evaluator, frame);
                       }));
}

Value run_planned_builtin(const Instruction& call, Evaluator& evaluator, const Value* frame) {
  const std::array pair = {frame[call.a], frame[call.b]};
  const Arguments arguments(call.count > 2 ? frame + call.a : pair.data(), call.count);
  for (std::size_t at = 0; at < arguments.size(); ++at) {
    if (!is_one_of(arguments[at], call.with.builtin->accepts(at))) return evaluator.fault("");
  }
  return call.with.builtin->run(evaluator, arguments);
}

DIMLY_ALWAYS_INLINE inline void copy_items(const Value* items, int count, Value* to) {
  for (int at = 0; at < count; ++at) to[at] = items[at];
}

DIMLY_ALWAYS_INLINE inline Value gathered(const Instruction& list, Evaluator& evaluator,
                                          const Value* frame) {
  const auto count = static_cast<std::size_t>(list.b);
  Value* items = evaluator.arena.allocate<Value>(count);
  for (std::size_t at = 0; at < count; ++at) items[at] = frame[list.with.operands[at]];
  return Value::list({items, count});
}

/// `slow` takes what is neither two numbers nor an unknown against a number.
template <typename Compare, typename Slow>
DIMLY_ALWAYS_INLINE inline Value compare(const Value& a, const Value& b, Slow slow) {
  if (a.is_int() && b.is_int()) return Value::boolean(Compare()(a.integer, b.integer));
  const bool is_open = (a.is_unknown() && b.is_int()) || (a.is_int() && b.is_unknown());
  return is_open ? Value::unknown() : slow();
}

DIMLY_ALWAYS_INLINE inline Value truth_in(Evaluator& evaluator, const Value& value) {
  return value.is(Kind::Bool) ? value : value.is_unknown() ? Value() : truth_of(evaluator, value);
}

/// Runs up to the `Yield` at `last`. Only an undecided way takes a call of its own.
Value run_way(const Instruction* at, const Instruction* last, Evaluator& evaluator, Value* frame) {
  for (;; ++at) {
    const auto a = [&]() -> const Value& { return frame[at->a]; };
    const auto b = [&]() -> const Value& { return frame[at->b]; };
    Value* const to = frame + at->to;
    switch (at->code) {
      case Code::Input:
        to[0] = evaluator.active.inputs[static_cast<std::size_t>(at->a)];
        to[1] = to->tensor->shape;
        copy_items(to[1].first, at->b, to + 2);
        continue;
      case Code::Elements:
        *to = evaluator.active.inputs[static_cast<std::size_t>(at->a)].tensor->contents->flat;
        copy_items(to->first, at->b, to + 1);
        continue;
      case Code::Copy:
        *to = a();
        continue;
      case Code::Unpack:
        copy_items(a().first, at->b, to);
        continue;
      case Code::List:
        *to = gathered(*at, evaluator, frame);
        continue;
      case Code::Add:
        *to = compute<Arithmetic::Add>(evaluator, a(), b());
        break;
      case Code::Subtract:
        *to = compute<Arithmetic::Subtract>(evaluator, a(), b());
        break;
      case Code::Multiply:
        *to = compute<Arithmetic::Multiply>(evaluator, a(), b());
        break;
      case Code::FloorDivide:
        *to = compute<Arithmetic::FloorDivide>(evaluator, a(), b());
        break;
      case Code::Remainder:
        *to = compute<Arithmetic::Remainder>(evaluator, a(), b());
        break;
      case Code::Merge:
        *to = a().is_int() && b().is_int(a().integer) ? a() : merge(evaluator, a(), b());
        break;
      case Code::Equal:
        *to = compare<std::equal_to<>>(a(), b(), [&] { return equal(evaluator, a(), b()); });
        break;
      case Code::NotEqual:
        *to = compare<std::not_equal_to<>>(
            a(), b(), [&] { return negation(evaluator, equal(evaluator, a(), b())); });
        break;
      case Code::Less:
        *to = compare<std::less<>>(a(), b(), [&] { return below(evaluator, a(), b(), false); });
        break;
      case Code::LessOrEqual:
        *to =
            compare<std::less_equal<>>(a(), b(), [&] { return below(evaluator, a(), b(), true); });
        break;
      case Code::Truth:
        *to = truth_in(evaluator, a());
        break;
      case Code::Not:
        *to = a().is(Kind::Bool) ? Value::boolean(a().integer == 0)
                                 : negation(evaluator, truth_in(evaluator, a()));
        break;
      case Code::Surely:
        *to = Value::boolean(is_true(truth_in(evaluator, a())));
        continue;
      case Code::Known:
        *to = Value::boolean(a().is_int() ||
                             (!a().is_unknown() && is_known(evaluator, a(), at->count != 0)));
        continue;
      case Code::Operate:
        *to = at->with.operation(evaluator, a(), b());
        break;
      case Code::Call:
        *to = run_planned_builtin(*at, evaluator, frame);
        break;
      case Code::Run:
        *to = evaluate(*at->with.node, evaluator, frame + at->a);
        break;
      case Code::Lack:
        note_lack(evaluator, *a().tensor);
        continue;
      case Code::Require:
        if (is_true(a()) || a().is_unknown()) continue;
        *to = truth_of(evaluator, a());
        if (!to->is_failed() && !learn(evaluator, *to)) return evaluator.reject("");
        break;
      case Code::Expect:
        if (a().is_int() && (b().is_unknown() || b().is_int(a().integer))) continue;
        if (!match_required(evaluator, a(), b())) return Value::failed();
        continue;
      case Code::Reject:
        return evaluator.reject("");
      case Code::Fault:
        return evaluator.fault("");
      case Code::Output:
        *to = as_output(evaluator, a(), at->with.dtype);
        break;
      case Code::Shaped:
        *to = as_output(evaluator, gathered(*at, evaluator, frame), static_cast<ScalarType>(at->a));
        break;
      case Code::If:
        if (a().is(Kind::Bool)) {
          if (a().integer == 0) at += at->with.ways.first;
          continue;
        }
        *to = run_both_ways(at, evaluator, frame);
        at += at->with.ways.first + at->with.ways.second;
        break;
      case Code::And:
      case Code::Or:
        if (a().is(Kind::Bool) && (a().integer != 0) != (at->code == Code::Or)) continue;
        *to = a().is(Kind::Bool) ? a() : run_open_connective(at, evaluator, frame);
        at += at->with.ways.first;
        break;
      case Code::Contents:
        *to = run_contents(at, evaluator, frame);
        at += at->with.ways.first;
        break;
      case Code::Yield:
        if (at == last) return a();
        *to = a();
        at += at->b;
        continue;
    }
    if (to->is_failed()) return *to;
  }
}

}  // namespace

Value run_plan(const Plan& plan, Evaluator& evaluator) {
  constexpr std::size_t kInstructionsPerStep = 8;
  Value* room = evaluator.frames.allocate<Value>(plan.constants.size() + plan.registers);
  copy_items(plan.constants.data(), static_cast<int>(plan.constants.size()), room);
  evaluator.steps += plan.code.size() / kInstructionsPerStep;
  evaluator.depth += plan.depth;
  const Value outputs =
      run_way(plan.code.data(), &plan.code.back(), evaluator, room + plan.constants.size());
  evaluator.depth -= plan.depth;
  return outputs;
}

}  // namespace dimly::detail
