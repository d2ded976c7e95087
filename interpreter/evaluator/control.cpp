// Conditions, statements and the handling of rejections.
#include "interpreter/evaluator/branching.hpp"
#include "interpreter/evaluator/patterns.hpp"
#include "interpreter/evaluator/runners.hpp"
#include "interpreter/platform/hints.hpp"
#include "interpreter/support/text.hpp"
#include "interpreter/values/printing.hpp"
#include "interpreter/values/rewriting.hpp"

namespace dimly::detail {
namespace {

using Kind = Value::Kind;

Value settle(const Node& node, Evaluator& evaluator, Value* frame, Value condition);

/// Runs a statement. The commonest two cost no call, unless someone watches.
inline bool execute(const Node& node, Evaluator& evaluator, Value* frame) {
  if (evaluator.observer == nullptr) [[likely]] {
    if (node.step == Step::Store) {
      return !(frame[node.slot] = evaluate(node[0], evaluator, frame)).is_failed();
    }
    if (node.step == Step::Require) {
      const Value condition = evaluate(node[0], evaluator, frame);
      return is_true(condition) || !settle(node, evaluator, frame, condition).is_failed();
    }
  }
  return !evaluate(node, evaluator, frame).is_failed();
}

DIMLY_NOINLINE Value run_undecided_if(const Node& node, Evaluator& evaluator, Value* frame,
                                      Value condition) {
  const Value truth = truth_of(evaluator, condition);
  if (truth.is(Kind::Bool)) return evaluate(node[truth.integer != 0 ? 1 : 2], evaluator, frame);
  if (truth.is_failed()) return truth;
  return evaluator.checked(
      node, both_ways(
                evaluator, truth, [&] { return evaluate(node[1], evaluator, frame); },
                [&] { return evaluate(node[2], evaluator, frame); }));
}

/// Follows a chain of conditions, and the blocks between them, without a call for each.
Value run_flow(const Node& start, Evaluator& evaluator, Value* frame) {
  for (const Node* node = &start;;) {
    if (node->step == Step::If) {
      const Value truth = evaluate((*node)[0], evaluator, frame);
      if (!truth.is(Kind::Bool)) return run_undecided_if(*node, evaluator, frame, truth);
      node = node->children[truth.integer != 0 ? 1 : 2];
    } else if (node->step == Step::Block) {
      const Node* const* statement = node->children.data();
      for (const Node* const* last = &node->children.back(); statement != last; ++statement) {
        if (!execute(**statement, evaluator, frame)) return Value::failed();
      }
      node = *statement;
    } else {
      return evaluate(*node, evaluator, frame);
    }
  }
}

Value run_not(const Node& node, Evaluator& evaluator, Value* frame) {
  const Value truth = evaluate_truth(node[0], evaluator, frame);
  return truth.is(Kind::Bool) ? Value::boolean(truth.integer == 0) : negation(evaluator, truth);
}

template <bool is_or>
Value run_connective(const Node& node, Evaluator& evaluator, Value* frame) {
  const Value left = evaluate_truth(node[0], evaluator, frame);
  if (left.is(Kind::Bool)) {
    return (left.integer != 0) == is_or ? left : evaluate_truth(node[1], evaluator, frame);
  }
  if (left.is_failed()) return left;
  return finish_connective(evaluator, is_or, left,
                           [&] { return evaluate_truth(node[1], evaluator, frame); });
}

Value run_assume(const Node& node, Evaluator& evaluator, Value* frame) {
  return assumed(evaluator, evaluate_truth(node[0], evaluator, frame));
}

Value run_attempt(const Node& node, Evaluator& evaluator, Value* frame) {
  const Facts::Mark start = evaluator.facts.mark();
  MeteredWays metered(evaluator.meter);
  const auto attempted = [&] { return evaluate(node[0], evaluator, frame); };
  const auto otherwise = [&] { return evaluate(node[1], evaluator, frame); };
  const Value value = metered.run(attempted);
  if (value.is_failed() && !evaluator.rejected()) return value;
  if (!value.is_failed() && evaluator.facts.mark() == start) return value;
  evaluator.facts.undo(start);
  if (value.is_failed()) return otherwise();
  // It only passed on conditions that may not hold, and then the fallback applies.
  const Value fallback = metered.run(otherwise);
  evaluator.facts.undo(start);
  if (!fallback.is_failed()) return join(evaluator, value, fallback);
  return evaluator.rejected() ? value : fallback;
}

DIMLY_NOINLINE Value reword(const Node& node, Evaluator& evaluator, Value* frame) {
  evaluator.word_rejection();
  if (!evaluator.spend(evaluator.failure.message.size() / sizeof(Value))) return Value::failed();
  Failure failure = std::move(evaluator.failure);
  frame[node.slot] = Value::string(evaluator.arena.copy(failure.message));
  const Value text = evaluate(node[1], evaluator, frame);
  if (text.is_failed() && !evaluator.rejected()) return text;
  if (!text.is_failed()) {
    if (node.step == Step::Noting) {
      failure.message += "\n\t";
    } else {
      failure.message.clear();
    }
    append_text(evaluator, text, failure.message);
  }
  if (!evaluator.exhausted()) evaluator.failure = std::move(failure);
  return Value::failed();
}

Value run_rewording(const Node& node, Evaluator& evaluator, Value* frame) {
  const Value value = evaluate(node[0], evaluator, frame);
  return value.is_failed() && evaluator.rejected() ? reword(node, evaluator, frame) : value;
}

Value run_scoped(const Node& node, Evaluator& evaluator, Value* frame) {
  const Facts::Mark start = evaluator.facts.mark();
  const Value value = simplified(evaluator, evaluate(node[0], evaluator, frame));
  evaluator.facts.undo(start);
  return value;
}

Value try_axes(const Node& node, Evaluator& evaluator, Value* frame);

/// The block with the requested axis at each position from `first` to before `end`.
Value try_positions(const Node& node, Evaluator& evaluator, Value* frame, std::uint32_t slot,
                    std::uint32_t first, std::uint32_t end) {
  if (end - first > 1) {
    const std::uint32_t middle = (first + end) / 2;
    return both_ways(
        evaluator, Value::unknown(),
        [&] { return try_positions(node, evaluator, frame, slot, first, middle); },
        [&] { return try_positions(node, evaluator, frame, slot, middle, end); });
  }
  frame[slot] = Value::number(first);
  const Value value = try_axes(node, evaluator, frame);
  frame[slot] = Value::none();
  return value;
}

Value try_axes(const Node& node, Evaluator& evaluator, Value* frame) {
  const Facts::Mark start = evaluator.facts.mark();
  const Meter::Mark efforts = evaluator.meter.mark();
  const Value value = evaluate(node[0], evaluator, frame);
  if (!value.is_failed() || !evaluator.axis_request) return value;
  evaluator.meter.take(efforts);
  const auto [slot, rank] = *evaluator.axis_request;
  const auto guesses = node.children.subspan(1);
  if (std::ranges::find(guesses, slot, &Node::slot) == guesses.end()) return value;
  evaluator.axis_request.reset();
  evaluator.facts.undo(start);
  return try_positions(node, evaluator, frame, slot, 0, rank);
}

Value run_try_axes(const Node& node, Evaluator& evaluator, Value* frame) {
  for (const Node* guess : node.children.subspan(1)) frame[guess->slot] = Value::none();
  return try_axes(node, evaluator, frame);
}

Value run_store(const Node& node, Evaluator& evaluator, Value* frame) {
  const Value value = frame[node.slot] = evaluate(node[0], evaluator, frame);
  if (evaluator.observer != nullptr && !value.is_failed()) evaluator.observer->reached(node, frame);
  return value;
}

Value run_unpack(const Node& node, Evaluator& evaluator, Value* frame) {
  const Value list = evaluate(node[0], evaluator, frame);
  if (list.is_list()) std::ranges::copy(list.items(), frame + node.slot);
  return list;
}

Value run_match(const Node& node, Evaluator& evaluator, Value* frame) {
  const Value value = evaluate(node[0], evaluator, frame);
  if (value.is_failed()) return value;
  if (!match(*node.pattern, value, evaluator, frame)) return evaluator.blame(node);
  if (evaluator.observer != nullptr) evaluator.observer->reached(node, frame);
  return value;
}

/// ", where n is 7 and k is 2". What the condition never reached may have no value, and is left
/// out.
std::string where_clause(std::span<const Node* const> names, Evaluator& evaluator, Value* frame) {
  std::vector<std::string> told;
  for (const Node* name : names) {
    const Value value = evaluate(*name, evaluator, frame);
    if (value.is_failed()) continue;
    const std::string text = to_text(evaluator, value);
    told.push_back(
        fmt::format("{} is {}", name->text, value.is(Kind::String) ? detail::quoted(text) : text));
  }
  std::string clause;
  for (std::size_t at = 0; at < told.size(); ++at) {
    clause.append(at == 0 ? ", where " : at + 1 == told.size() ? " and " : ", ").append(told[at]);
  }
  return clause;
}

DIMLY_NOINLINE Value refuse(const Node& node, Evaluator& evaluator, Value* frame) {
  const Value text = evaluate(node[1], evaluator, frame);
  if (text.is_failed()) return evaluator.blame(node);
  const std::string clause = where_clause(node.children.subspan(2), evaluator, frame);
  if (!evaluator.exhausted()) evaluator.reject("{}{}", to_text(evaluator, text), clause);
  return evaluator.blame(node);
}

/// Makes the condition of a `require` a fact, or rejects.
Value settle(const Node& node, Evaluator& evaluator, Value* frame, Value condition) {
  const Value truth = truth_of(evaluator, condition);
  const bool is_refused = !is_true(truth) && !truth.is_failed() && !learn(evaluator, truth);
  if (evaluator.observer != nullptr) evaluator.observer->reached(node, frame);
  return is_refused ? refuse(node, evaluator, frame) : truth;
}

Value run_require(const Node& node, Evaluator& evaluator, Value* frame) {
  return settle(node, evaluator, frame, evaluate(node[0], evaluator, frame));
}

}  // namespace

Value assumed(Context& context, Value truth) {
  if (!truth.is(Kind::Condition) || !context.may_assume) return truth;
  // No choice of inputs makes true what is false at one of a loop's trips.
  bool varies_by_trip = false;
  for_each_invented(
      truth, [&](const Atom& symbol) { varies_by_trip |= symbol.source == Atom::Source::Trip; });
  if (varies_by_trip) return truth;
  context.facts.assume(truth.condition);
  return Value::boolean(true);
}

Node::Run control_runner(const Node& node) {
  switch (node.step) {
    case Step::If:
    case Step::Block:
      return run_flow;
    case Step::Not:
      return run_not;
    case Step::And:
      return run_connective<false>;
    case Step::Or:
      return run_connective<true>;
    case Step::Assume:
      return run_assume;
    case Step::Attempt:
      return run_attempt;
    case Step::Noting:
    case Step::Rewording:
      return run_rewording;
    case Step::Scoped:
      return run_scoped;
    case Step::TryAxes:
      return run_try_axes;
    case Step::Store:
      return run_store;
    case Step::Unpack:
      return run_unpack;
    case Step::Match:
      return run_match;
    case Step::Require:
      return run_require;
    default:
      return nullptr;
  }
}

}  // namespace dimly::detail
