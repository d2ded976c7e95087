// Planning statements, conditions and loops.
#include "interpreter/evaluator/planner/planner.hpp"
#include "interpreter/values/joining.hpp"
#include "interpreter/values/logic.hpp"

namespace dimly::detail {
namespace {

using Kind = Value::Kind;

/// Whether joining them gives the same again, whatever the condition.
bool is_same_scalar(Value a, Value b) {
  return is_one_of(a, kinds(Kind::Int, Kind::Bool, Kind::None, Kind::DType, Kind::Unknown)) &&
         a.kind == b.kind && a.dtype == b.dtype && a.integer == b.integer && a.source == 0 &&
         b.source == 0 && a.size == 0 && b.size == 0;
}

}  // namespace

/// A block, or a statement that binds plain names.
Value Planner::block(const Node& node) {
  if (node.step == Step::TryAxes) {
    for (const Node* guess : node.children.subspan(1)) frame_.slots[guess->slot] = Value::none();
  }
  Value value;
  for (const Node* step :
       node.children.first(node.step == Step::Block ? node.children.size() : 1)) {
    value = value_of(*step);
    if (value.is_failed()) return value;
  }
  if (node.step == Step::StoreType) {
    if (!is_fixed(value)) return leave_with(node, {&value, 1});
    value = fold_with(node, {&value, 1});
  }
  if (node.step == Step::Store || node.step == Step::StoreType) frame_.slots[node.slot] = value;
  if (node.step == Step::Unpack) {
    if (is_varying(value)) value = unpacked(place(value), node.count, false);
    if (value.is_list()) std::ranges::copy(value.items(), frame_.slots + node.slot);
  }
  return value;
}

std::pair<Value, std::uint16_t> Planner::way(std::size_t owner, const Way& work) {
  const std::size_t start = code_.size();
  const Value value = work();
  const Register result = place(value.is_failed() ? Value() : value);
  code_.push_back({.code = Code::Yield, .to = code_[owner].to, .a = result});
  return {value, static_cast<std::uint16_t>(code_.size() - start)};
}

Value Planner::branch(Value condition, const Way& first, const Way& second) {
  if (!is_varying(condition)) condition = truth_of(evaluator_, condition);
  if (condition.is(Kind::Bool)) return is_true(condition) ? first() : second();
  if (condition.is_failed()) return condition;
  const Value joined = emit({.code = Code::If, .a = place(condition)});
  if (joined.is_failed()) return joined;
  const std::size_t owner = code_.size() - 1;
  const auto [a, first_length] = way(owner, first);
  if (refusal_ != Refusal::None) return Value::failed();
  const auto [b, second_length] = way(owner, second);
  if (refusal_ != Refusal::None) return Value::failed();
  code_[owner].with.ways = {first_length, second_length, 0};
  code_[owner + first_length].b = static_cast<Register>(second_length);

  // A run that gets past a way which always fails has been through the other.
  if (a.is_failed() || b.is_failed()) return a.is_failed() ? b : a;
  if (first_length == 1 && second_length == 1 &&
      (is_same_scalar(a, b) || (condition.is_unknown() && is_fixed(a) && is_fixed(b)))) {
    code_.resize(owner);
    return folded(join(evaluator_, a, b));
  }
  return common_to(a, b, place(joined));
}

/// What is known of a register that has the one value, the other, or their join.
Value Planner::common_to(Value a, Value b, Register joined) {
  constexpr std::size_t kLongestUnpacked = 32;
  if (is_same_scalar(a, b)) return a;
  const auto is_plainly_empty = [](Value list) {
    return list.is_list() && list.size == 0 && list.source == 0;
  };
  if (is_plainly_empty(a) && is_plainly_empty(b)) return a;
  const Descent descent(*this);
  if (!a.is_list() || !b.is_list() || a.size != b.size || a.size > kLongestUnpacked ||
      !spend(a.size)) {
    return varying(joined, is_size(a) && is_size(b));
  }
  const Value list = unpacked(joined, a.size, false);
  for (std::size_t at = 0; list.is_list() && at < list.size; ++at) {
    auto& item = const_cast<Value&>(list.first[at]);
    item = common_to(a.first[at], b.first[at], static_cast<Register>(item.integer));
  }
  return list;
}

Value Planner::connective(const Node& node) {
  const bool is_or = node.step == Step::Or;
  const auto right = [&] { return truth(value_of(node[1])); };
  Value left = value_of(node[0]);
  if (!is_varying(left)) left = truth_of(evaluator_, left);
  if (left.is(Kind::Bool)) return is_true(left) == is_or ? left : right();
  if (left.is_failed()) return left;
  const Value result = emit({.code = is_or ? Code::Or : Code::And, .a = place(left)});
  if (result.is_failed()) return result;
  const std::size_t owner = code_.size() - 1;
  const auto [value, length] = way(owner, right);
  if (refusal_ != Refusal::None) return Value::failed();
  code_[owner].with.ways = {length, 0, 0};
  if (length != 1 || is_varying(left) || is_varying(value)) return result;
  code_.resize(owner);
  return (is_or ? disjunction : conjunction)(evaluator_, left, value);
}

Value Planner::require(const Node& node) {
  const Value condition = value_of(node[0]);
  if (is_varying(condition)) {
    return emit({.code = Code::Require, .a = place(condition)}).is_failed() ? Value::failed()
                                                                            : Value::none();
  }
  const Value held = truth_of(evaluator_, condition);
  return is_false(held) ? reject() : held;
}

/// `attempt`, `scoped` and frugal work change how their part runs, which means nothing if that has
/// been done now.
Value Planner::without_code(const Node& node) {
  const std::size_t start = code_.size();
  const bool was_frugal = evaluator_.is_frugal;
  evaluator_.is_frugal |= node.step == Step::Frugal;
  const Value value = value_of(node[0]);
  evaluator_.is_frugal = was_frugal;
  if (node.step == Step::Attempt && code_.size() == start + 1 &&
      code_.back().code == Code::Reject) {
    code_.pop_back();
    return value_of(node[1]);
  }
  return code_.size() == start && (node.step != Step::Scoped || is_fixed(value)) ? value : refuse();
}

Value Planner::loop(const Node& node) {
  constexpr std::size_t kMostUnrolled = 1000;
  const std::size_t start = code_.size();
  const bool is_fold = node.step == Step::Fold;
  Value carried = is_fold ? value_of(node[0]) : Value::none();
  if (carried.is_failed()) return carried;
  std::vector<Value> items;
  const Nodes clauses = node.children.first(node.children.size() - 1).subspan(is_fold ? 1 : 0);
  const Value ending = walk(clauses, [&] {
    if (code_.size() - start > kMostUnrolled) return refuse();
    if (is_fold && !match(*node.pattern, carried)) return Value::failed();
    const Value item = value_of(*node.children.back());
    (is_fold ? carried : items.emplace_back()) = item;
    return item;
  });
  if (!ending.is_none()) return ending;
  return node.step == Step::Comprehension ? Value::list(evaluator_.arena.copy<Value>(items))
                                          : carried;
}

Value Planner::walk(Nodes clauses, const Way& visit) {
  if (clauses.empty()) return visit().is_failed() ? Value::failed() : Value::none();
  const Descent descent(*this);
  if (!descent) return Value::failed();
  const Node& clause = *clauses[0];
  if (clause.step != Step::For) {
    const Value held = truth(value_of(clause));
    if (is_varying(held)) return refuse();
    return is_true(held) ? walk(clauses.subspan(1), visit) : is_false(held) ? Value::none() : held;
  }
  const Value* first = values_of(clause.children);
  if (first == nullptr) return Value::failed();
  const std::span lists(first, clause.children.size());
  if (std::ranges::any_of(lists, is_varying)) return refuse();
  const Value length = folded(common_length(evaluator_, lists));
  if (!length.is_int()) return length;
  for (std::size_t turn = 0; std::cmp_less(turn, length.integer); ++turn) {
    for (std::size_t at = 0; at < lists.size(); ++at) {
      if (!match(clause.pattern->items[at], nth_of(lists[at], turn))) return Value::failed();
    }
    const Value rest = spend(1) ? walk(clauses.subspan(1), visit) : Value::failed();
    if (!rest.is_none()) return rest;
  }
  return Value::none();
}

}  // namespace dimly::detail
