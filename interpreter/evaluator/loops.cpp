// Comprehensions, folds and `for` statements.
#include "interpreter/evaluator/builtins.hpp"
#include "interpreter/evaluator/patterns.hpp"
#include "interpreter/evaluator/runners.hpp"
#include "interpreter/values/logic.hpp"

namespace dimly::detail {
namespace {

enum class Walk : std::uint8_t { Done, Open, Failed };

/// Puts the lists of a `For` clause in its slots, and gives their common length.
Value start_clause(const Node& clause, Evaluator& evaluator, Value* frame) {
  const std::span<Value> lists(frame + clause.slot, clause.children.size());
  for (std::size_t at = 0; at < lists.size(); ++at) {
    lists[at] = evaluate(clause[at], evaluator, frame);
    if (lists[at].is_failed()) return lists[at];
  }
  const auto is_like_first = [&](Value list) {
    return list.is_list() && list.size == lists[0].size;
  };
  if (lists.size() <= 2 && is_like_first(lists.front()) && is_like_first(lists.back())) {
    return Value::count(lists[0].size);
  }
  return evaluator.checked(clause, common_length(evaluator, lists));
}

inline bool bind_turn(const Node& clause, std::size_t turn, Evaluator& evaluator, Value* frame) {
  for (std::size_t at = 0; at < clause.children.size(); ++at) {
    const Value item = nth_of(frame[clause.slot + at], turn);
    const Pattern& pattern = clause.pattern->items[at];
    if (pattern.kind == Pattern::Kind::Bind) {
      frame[pattern.slot] = item;
    } else if (!match(pattern, item, evaluator, frame)) {
      evaluator.blame(clause);
      return false;
    }
  }
  return true;
}

/// Calls `visit` for each turn of the clauses, until it gives false. The walk is `Open` if the
/// turns cannot be known.
template <typename Visit>
Walk walk(std::span<const Node* const> clauses, Evaluator& evaluator, Value* frame,
          const Visit& visit) {
  if (clauses.empty()) return visit() ? Walk::Done : Walk::Failed;
  const Node& clause = *clauses[0];
  if (clause.step != Step::For) {
    const Value truth = evaluate_truth(clause, evaluator, frame);
    if (is_true(truth)) return walk(clauses.subspan(1), evaluator, frame, visit);
    return is_false(truth) ? Walk::Done : truth.is_failed() ? Walk::Failed : Walk::Open;
  }
  const Value length = start_clause(clause, evaluator, frame);
  if (!length.is_int()) return length.is_failed() ? Walk::Failed : Walk::Open;
  const auto turns = static_cast<std::size_t>(length.integer);
  if (!evaluator.spend(turns)) return Walk::Failed;
  for (std::size_t turn = 0; turn < turns; ++turn) {
    if (!bind_turn(clause, turn, evaluator, frame)) return Walk::Failed;
    const Walk rest = walk(clauses.subspan(1), evaluator, frame, visit);
    if (rest != Walk::Done) return rest;
  }
  return Walk::Done;
}

Value result_of(Walk walk, Value value) {
  return walk == Walk::Done ? value : walk == Walk::Open ? Value::unknown() : Value::failed();
}

/// One clause and no filter: the length is known beforehand.
Value run_mapping(const Node& node, Evaluator& evaluator, Value* frame) {
  const Value length = start_clause(node[0], evaluator, frame);
  if (!length.is_int()) return length;
  const auto turns = static_cast<std::size_t>(length.integer);
  if (!evaluator.spend(turns * node.count)) return evaluator.blame(node);
  return evaluator.checked(node, evaluator.build_list(turns, [&](std::size_t turn) {
    return bind_turn(node[0], turn, evaluator, frame) ? evaluate(node[1], evaluator, frame)
                                                      : Value::failed();
  }));
}

Value run_comprehension(const Node& node, Evaluator& evaluator, Value* frame) {
  const std::size_t start = evaluator.pending.size();
  const Walk ending = walk(node.children.first(node.children.size() - 1), evaluator, frame, [&] {
    const Value item = evaluate(*node.children.back(), evaluator, frame);
    evaluator.pending.push_back(item);
    return !item.is_failed() && evaluator.spend(node.count);
  });
  return evaluator.checked(node, result_of(ending, evaluator.take_pending(start)));
}

Value run_fold(const Node& node, Evaluator& evaluator, Value* frame) {
  Value carried = evaluate(node[0], evaluator, frame);
  if (carried.is_failed()) return carried;
  const Walk ending =
      walk(node.children.subspan(1, node.children.size() - 2), evaluator, frame, [&] {
        if (!match(*node.pattern, carried, evaluator, frame)) return false;
        carried = evaluate(*node.children.back(), evaluator, frame);
        return !carried.is_failed() && evaluator.spend(node.count);
      });
  return evaluator.checked(node, result_of(ending, carried));
}

Value run_loop(const Node& node, Evaluator& evaluator, Value* frame) {
  const Walk ending = walk(node.children.first(1), evaluator, frame, [&] {
    return evaluator.spend(node.count) && !evaluate(node[1], evaluator, frame).is_failed();
  });
  return evaluator.checked(node, result_of(ending, Value::none()));
}

}  // namespace

Node::Run loop_runner(const Node& node) {
  switch (node.step) {
    case Step::Comprehension:
      return node.children.size() == 2 ? run_mapping : run_comprehension;
    case Step::Fold:
      return run_fold;
    case Step::Loop:
      return run_loop;
    default:
      return nullptr;
  }
}

}  // namespace dimly::detail
