#include <charconv>

#include "interpreter/checker/resolver.hpp"
#include "interpreter/support/text.hpp"

namespace dimly::detail {
namespace {

using Kind = Value::Kind;

Step step_of(std::string_view sign) {
  static constexpr auto kSteps = std::to_array<std::pair<std::string_view, Step>>({
      {"+", Step::Add},
      {"-", Step::Subtract},
      {"*", Step::Multiply},
      {"//", Step::FloorDivide},
      {"%", Step::Remainder},
      {"/", Step::Divide},
      {"**", Step::Power},
      {"|", Step::Merge},
      {"??", Step::Default},
      {"and", Step::And},
      {"or", Step::Or},
      {"==", Step::Equal},
      {"!=", Step::NotEqual},
      {"<", Step::Less},
      {"<=", Step::LessOrEqual},
      {">", Step::Greater},
      {">=", Step::GreaterOrEqual},
  });
  const auto found = std::ranges::find(kSteps, sign, &std::pair<std::string_view, Step>::first);
  return found != kSteps.end() ? found->second : Step::In;
}

/// Reads a number off the front of the text.
std::optional<std::uint32_t> take_number(std::string_view& text) {
  std::uint32_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  text.remove_prefix(static_cast<std::size_t>(end - text.data()));
  return error == std::errc() ? std::optional(number) : std::nullopt;
}

bool is_constant(const Node* node) { return node->step == Step::Constant; }

}  // namespace

const Node* Resolver::expression(const SyntaxTree& tree) {
  if (!within_bounds(tree.text)) return constant(Value::unknown(), tree.text);
  spend(tree.text, 2 + (tree.children.empty() ? tree.text.size() / 16 : 0));
  const std::uint32_t first_own_slot = slot_count_;
  const std::uint32_t outer_read = std::exchange(oldest_varying_read_, kNoSlot);
  // The patterns of a comprehension are its own, even inside a pattern that repeats.
  std::vector<Pattern>* const outer_names = std::exchange(repeat_names_, nullptr);
  ++depth_;
  const Node* node = resolve(tree);
  --depth_;
  repeat_names_ = outer_names;
  const bool is_fixed = oldest_varying_read_ >= first_own_slot;
  oldest_varying_read_ = std::min(oldest_varying_read_, outer_read);
  const bool is_costly =
      node->step == Step::Call || node->step == Step::Comprehension || node->step == Step::Fold;
  if (rule == nullptr || !may_hoist_ || !is_fixed || !is_costly) return node;
  Node* hoisted = make(Step::Hoisted, tree.text, {node}, node->may_be);
  hoisted->slot = static_cast<std::uint32_t>(rule->hoisted.size());
  rule->hoisted.push_back(node);
  return hoisted;
}

const Node* Resolver::expect(const Node* node, Kinds wanted, std::string_view what) {
  if ((node->may_be & wanted & ~kinds(Kind::Unknown)) != 0) return node;
  return mistake(node->text, fmt::format("{} must be {}, but this is {}", what, describe(wanted),
                                         describe(node->may_be)));
}

const Node* Resolver::expression(const SyntaxTree& tree, Kinds wanted, std::string_view what) {
  return expect(expression(tree), wanted, what);
}

const Node* Resolver::resolve(const SyntaxTree& tree) {
  switch (tree.kind) {
    case Syntax::Name:
      return name(tree);
    case Syntax::String:
      return text(tree);
    case Syntax::List:
      return list(tree.children, tree.text);
    case Syntax::Ternary:
      return ternary(tree);
    case Syntax::Logic:
    case Syntax::Operation:
      return operation(tree);
    case Syntax::Comparison:
      return comparison(tree);
    case Syntax::Prefix:
      return prefix(tree);
    case Syntax::Postfix:
      return postfix(tree);
    case Syntax::Call:
      return call(tree);
    case Syntax::Lambda:
      return lambda(tree);
    case Syntax::Comprehension:
      return comprehension(tree, false);
    default:
      const std::optional<Value> value = literal_value(tree, file_, scope_);
      return value ? constant(*value, tree.text)
                   : mistake(tree.text, "expected a plain expression here");
  }
}

const Node* Resolver::name(const SyntaxTree& tree) {
  if (const Variable* variable = lookup(tree.text)) {
    Node node = *variable->node;
    node.text = tree.text;
    const bool reads_slot = node.step == Step::Slot || node.step == Step::Attribute ||
                            (variable->is_input && node.step == Step::Default);
    if (reads_slot && (node.slot >= is_fixed_slot.size() || !is_fixed_slot[node.slot])) {
      oldest_varying_read_ = std::min(oldest_varying_read_, node.slot);
    }
    if (variable->is_input) rule->reads_input_types = true;
    return arena().make(node);
  }
  if (const std::optional<Value> value = literal_value(tree, file_, scope_)) {
    return constant(*value, tree.text);
  }
  if (const Node* node = special_name(tree.text)) return node;
  if (scope_.function(tree.text, file_) != nullptr || find_builtin(tree.text) != nullptr) {
    return mistake(tree.text, fmt::format("'{0}' is a function; call it, as in {0}(x)", tree.text));
  }
  if (tree.text == "None") return mistake(tree.text, std::string(kNoneAdvice));
  spend(tree.text, variables_.size());
  std::vector<std::string_view> names = {"true", "false", "none"};
  for (const auto& [variable, hidden] : variables_) names.push_back(variable.name);
  return mistake(tree.text,
                 fmt::format("unknown name '{}'{}", tree.text, suggestion(tree.text, names)));
}

/// `_`, `in0`, `d0_1`, or a set of types.
const Node* Resolver::special_name(std::string_view name) {
  if (name == "_") return constant(Value::none(), name);
  if (const TypeSet* set = scope_.type_set(name, file_)) {
    std::vector<Value> members;
    for (unsigned code = 1; code < 64; ++code) {
      const auto dtype = static_cast<ScalarType>(code);
      if ((set->at(kHighest) & mask_of(dtype)) != 0) members.push_back(Value::of(dtype));
    }
    return constant(Value::list(arena().copy<Value>(members)), name);
  }
  const bool is_shape = name.starts_with("in");
  if (rule == nullptr || !(is_shape || name.starts_with('d'))) return nullptr;
  std::string_view rest = name.substr(is_shape ? 2 : 1);
  const auto input = take_number(rest);
  if (!input || (!is_shape && !rest.starts_with('_'))) return nullptr;
  rest.remove_prefix(is_shape ? 0 : 1);
  const auto axis = is_shape ? 0 : take_number(rest);
  if (!axis || !rest.empty()) return nullptr;
  if (*input >= most_inputs) return mistake(name, fmt::format("the op has no input {}", *input));
  oldest_varying_read_ = 0;
  Node* shape = make(Step::InputShape, name, {}, kLists);
  shape->slot = *input;
  return is_shape
             ? shape
             : make(Step::Index, name, {shape, constant(Value::number(*axis), name)}, kIntegers);
}

const Node* Resolver::text(const SyntaxTree& tree) {
  if (const std::optional<Value> value = literal_value(tree, file_, scope_)) {
    return constant(*value, tree.text);
  }
  Nodes parts;
  for (const SyntaxTree& part : tree.children) parts.push_back(expression(part));
  return make(Step::Text, tree.text, parts, kStrings);
}

const Node* Resolver::list(Trees items, std::string_view text) {
  if (items.size() == 1 && items[0].kind == Syntax::Comprehension) return expression(items[0]);
  Nodes nodes;
  bool spreads = false;
  for (const SyntaxTree& item : items) {
    if (item.kind == Syntax::Comprehension) {
      return mistake(item.text, "a comprehension among other items needs brackets of its own");
    }
    spreads |= item.kind == Syntax::Spread;
    nodes.push_back(
        item.kind == Syntax::Spread
            ? make(Step::Spread, item.text, {expression(item[0], kLists, "what * spreads")})
            : expression(item));
  }
  if (std::ranges::all_of(nodes, is_constant)) {
    std::vector<Value> values;
    for (const Node* node : nodes) values.push_back(node->constant);
    return constant(Value::list(arena().copy<Value>(values)), text);
  }
  Node* node = make(spreads ? Step::SpreadList : Step::List, text, nodes, kLists);
  if (spreads) node->slot = new_slots(nodes.size());
  return node;
}

const Node* Resolver::ternary(const SyntaxTree& tree) {
  Nodes parts;
  for (const SyntaxTree& part : tree.children) parts.push_back(expression(part));
  const Node* rest = parts.back();
  for (std::size_t at = parts.size() - 1; at > 0; at -= 2) {
    rest = make(Step::If, tree.text, {parts[at - 1], parts[at - 2], rest},
                parts[at - 2]->may_be | rest->may_be);
  }
  return rest;
}

const Node* Resolver::operation(const SyntaxTree& tree) {
  const Node* left = expression(tree[0]);
  for (std::size_t at = 1; at < tree.children.size(); at += 2) {
    const Step step = step_of(tree[at].text);
    const Node* right = expression(tree[at + 1]);
    Kinds result = left->may_be | right->may_be;
    if (step >= Step::Add && step <= Step::Power) {
      const Kinds wanted = step == Step::Add ? kNumbers | kLists | kStrings : kNumbers;
      const std::string what = fmt::format("each side of {}", tree[at].text);
      left = expect(left, wanted, what);
      right = expect(right, wanted, what);
      result = (left->may_be & wanted & ~kNumbers) | ((left->may_be & kNumbers) > 1 ? kNumbers : 0);
    }
    left = make(step, tree.text, {left, right}, tree.kind == Syntax::Logic ? kTruths : result);
  }
  return left;
}

const Node* Resolver::comparison(const SyntaxTree& tree) {
  Nodes tests;
  const Node* left = expression(tree[0]);
  for (std::size_t at = 1; at < tree.children.size(); at += 2) {
    const Node* right = expression(tree[at + 1]);
    const Node* again = right;
    if (at + 2 < tree.children.size() && !right->children.empty()) {
      // The middle of `a < b < c` is computed once.
      Node* store = make(Step::Store, right->text, {right}, right->may_be);
      store->slot = new_slots();
      again = slot_node(store->slot, right->text, right->may_be);
      const Node* first = make(step_of(tree[at].text), tree.text, {left, again}, kTruths);
      right = make(Step::Block, tree.text, {store, first}, kTruths);
    } else {
      right = make(step_of(tree[at].text), tree.text, {left, right}, kTruths);
    }
    if (tree[at].text.starts_with("not")) right = make(Step::Not, tree.text, {right}, kTruths);
    tests.push_back(right);
    left = again;
  }
  // Later tests run within earlier ones, whose stores they read.
  const Node* all = nullptr;
  for (auto test = tests.rbegin(); test != tests.rend(); ++test) {
    all = all == nullptr ? *test : make(Step::And, tree.text, {*test, all}, kTruths);
  }
  return all;
}

const Node* Resolver::prefix(const SyntaxTree& tree) {
  if (const std::optional<Value> value = literal_value(tree, file_, scope_)) {
    return constant(*value, tree.text);
  }
  if (tree[0].text != "-") {
    return make(tree[0].text == "not" ? Step::Not : Step::Assume, tree.text, {expression(tree[1])},
                kTruths);
  }
  const Node* operand = expression(tree[1], kNumbers, "what - negates");
  return make(Step::Subtract, tree.text, {constant(Value::number(0), tree.text), operand},
              kNumbers);
}

const Node* Resolver::postfix(const SyntaxTree& tree) {
  const Node* node = expression(tree[0]);
  for (const SyntaxTree& suffix : Trees(tree.children).subspan(1)) {
    const bool is_dtype = node->may_be == kinds(Kind::DType) || node->may_be == kDTypes;
    if (suffix.kind == Syntax::Mark) {
      node = typed_shape(node, constant(Value::unknown(), suffix.text), tree.text);
    } else if (is_dtype) {
      node = typed_shape(node, list(suffix.children, suffix.text), tree.text);
    } else {
      node = subscript(expect(node, kLists | kStrings, "what is indexed"), suffix, tree.text);
    }
  }
  return node;
}

const Node* Resolver::subscript(const Node* list, const SyntaxTree& tree, std::string_view text) {
  const SyntaxTree* slice = tree.find(Syntax::Slice);
  const std::size_t starts = tree.children.size() - (slice != nullptr ? 1 : 0);
  if (starts > 1 || tree.children.empty())
    return mistake(tree.text, "expected one position or a slice");
  if (slice == nullptr) {
    return make(Step::Index, text, {list, expression(tree[0], kIntegers | kTruths, "a position")});
  }
  const auto bound = [&](const SyntaxTree& part) {
    return expression(part, kIntegers | kNone, "a slice's bound");
  };
  Nodes parts = {list, starts == 1 ? bound(tree[0]) : nullptr, nullptr, nullptr};
  std::size_t at = 1;
  for (const SyntaxTree& part : slice->children) {
    if (part.kind == Syntax::Mark) {
      ++at;
    } else {
      parts[at] = bound(part);
    }
  }
  return make(Step::Slice, text, parts, list->may_be & (kLists | kStrings));
}

}  // namespace dimly::detail
