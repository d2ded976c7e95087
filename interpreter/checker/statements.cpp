#include <unordered_set>

#include "interpreter/checker/resolver.hpp"

namespace dimly::detail {
namespace {

bool has_return(const SyntaxTree& tree) {
  const bool has_statements = tree.kind == Syntax::Block || tree.kind == Syntax::If;
  return tree.kind == Syntax::Return ||
         (has_statements && std::ranges::any_of(tree.children, has_return));
}

/// Whether the node stands for a name from outside its expression, or for `in0` or `d0_1`.
bool is_named_value(const Node& node, const Resolver& resolver) {
  if (const Resolver::Variable* variable = resolver.lookup(node.text)) {
    return variable->node->step == node.step && variable->node->slot == node.slot;
  }
  return node.step == Step::InputShape || (node.step == Step::Index && node[0].text == node.text &&
                                           node[0].step == Step::InputShape);
}

/// The first few named values that a condition reads, from left to right and each once.
Nodes named_values_in(const Node* condition, const Resolver& resolver) {
  constexpr std::size_t kMostShown = 8;
  Nodes found;
  for (Nodes waiting = {condition}; !waiting.empty() && found.size() < kMostShown;) {
    const Node* node = waiting.back();
    waiting.pop_back();
    if (node == nullptr) continue;
    if (!is_named_value(*node, resolver)) {
      waiting.insert(waiting.end(), node->children.rbegin(), node->children.rend());
    } else if (std::ranges::count(found, node->text, &Node::text) == 0) {
      found.push_back(node);
    }
  }
  return found;
}

const Node* requirement(const SyntaxTree& tree, Resolver& resolver) {
  const Node* condition = resolver.expression(tree[0]);
  if (tree.children.size() > 1) {
    return resolver.make(Step::Require, tree.text, {condition, resolver.expression(tree[1][0])});
  }
  const std::string plain = fmt::format("Requirement not met: {}", tree[0].text);
  const Node* message = resolver.constant(Value::string(resolver.arena().copy(plain)), tree.text);
  Nodes parts = named_values_in(condition, resolver);
  parts.insert(parts.begin(), {condition, message});
  return resolver.make(Step::Require, tree.text, parts);
}

}  // namespace

const Node* Resolver::block(Trees statements, const Ending& ending, std::string_view text,
                            Nodes steps) {
  return sequence(statements, nullptr, ending, text, std::move(steps));
}

const Node* Resolver::trying_axes(const Node* body, std::size_t mark) {
  if (axis_guesses_.size() == mark) return body;
  Nodes parts = {body};
  parts.insert(parts.end(), axis_guesses_.begin() + static_cast<std::ptrdiff_t>(mark),
               axis_guesses_.end());
  axis_guesses_.resize(mark);
  Node* node = make(Step::TryAxes, body->text, parts, body->may_be);
  // Each unknown axis is tried by halving its range.
  node->height += 16 * static_cast<std::uint32_t>(parts.size() - 1);
  return node;
}

/// An `if` with a `return` in it takes all that follows into its ways, each of which resolves it.
const Node* Resolver::sequence(Trees statements, const Rest* rest, const Ending& ending,
                               std::string_view text, Nodes steps) {
  if (!within_bounds(text)) return constant(Value::unknown(), text);
  const std::size_t scope = scope_mark();
  const std::size_t axes = axes_mark();
  const std::size_t contents_mark = contents_count;
  const Node* result = nullptr;
  ++depth_;
  while (result == nullptr) {
    spend(text, statements.empty() ? 1 : statements[0].text.size() / 32);
    if (statements.empty() && rest != nullptr) {
      statements = rest->statements;
      rest = rest->outer;
    } else if (statements.empty()) {
      result = ending(nullptr);
    } else if (statements[0].kind == Syntax::Return) {
      if (statements.size() > 1) mistake(statements[1].text, "this is never reached");
      result = ending(&statements[0][0]);
    } else if (has_return(statements[0])) {
      const Rest later{statements.subspan(1), rest};
      result = returning_if(statements[0].children, &later, ending);
    } else {
      steps.push_back(statement(statements[0]));
      statements = statements.subspan(1);
    }
  }
  --depth_;
  close_scope(scope);
  steps.push_back(result);
  return trying_axes(make_block(text, std::move(steps), contents_mark), axes);
}

const Node* Resolver::returning_if(Trees parts, const Rest* rest, const Ending& ending) {
  Nodes ways;
  for (; parts.size() >= 2; parts = parts.subspan(2)) {
    ways.push_back(expression(parts[0]));
    ways.push_back(sequence(parts[1].children, rest, ending, parts[1].text, {}));
  }
  const Node* result =
      sequence(parts.empty() ? Trees() : Trees(parts[0].children), rest, ending, ways[0]->text, {});
  for (; !ways.empty(); ways.resize(ways.size() - 2)) {
    const Node* condition = ways[ways.size() - 2];
    result = make(Step::If, condition->text, {condition, ways.back(), result},
                  ways.back()->may_be | result->may_be);
  }
  return result;
}

/// Each way gives the list of the names that outlast the statement, and the joined list is
/// unpacked.
const Node* Resolver::if_statement(Trees parts, std::string_view text) {
  struct Way {
    const Node* condition = nullptr;
    Nodes steps;
    std::unordered_map<std::string_view, const Node*> bound;
  };
  // Each `else if` runs inside the one before.
  if (const std::size_t limit = scope_.context().limits.call_depth; parts.size() / 2 > limit) {
    scope_.report(file_, text, "this 'if' has too many ways (limit: call_depth)",
                  Error::Kind::Limit);
    gave_up_ = true;
    return constant(Value::unknown(), text);
  }
  std::vector<Way> ways(parts.size() / 2 + 1);
  std::vector<std::string_view> lasting;
  std::unordered_set<std::string_view> seen;
  for (std::size_t at = 0; 2 * at < parts.size(); ++at) {
    const bool is_else = 2 * at + 1 == parts.size();
    if (!is_else) ways[at].condition = expression(parts[2 * at]);
    const std::size_t scope = scope_mark();
    for (const SyntaxTree& line : parts[is_else ? 2 * at : 2 * at + 1].children) {
      ways[at].steps.push_back(statement(line));
    }
    for (std::size_t own = variables_.size(); own-- > scope;) {
      const Variable& variable = variables_[own].first;
      ways[at].bound.emplace(variable.name, variable.node);
      if (seen.insert(variable.name).second) lasting.push_back(variable.name);
    }
    close_scope(scope);
  }
  const auto value_in = [&](const Way& way, std::string_view name) -> const Node* {
    const auto own = way.bound.find(name);
    return own != way.bound.end() ? own->second : expression({Syntax::Name, name, {}});
  };
  std::erase_if(lasting, [&](std::string_view name) {
    const auto binds_it = [&](const Way& way) { return way.bound.contains(name); };
    return lookup(name) == nullptr && !std::ranges::all_of(ways, binds_it);
  });
  const Node* result = nullptr;
  for (auto way = ways.rbegin(); way != ways.rend(); ++way) {
    Nodes values;
    for (const std::string_view name : lasting) values.push_back(value_in(*way, name));
    way->steps.push_back(values.empty() ? constant(Value::none(), text)
                                        : make(Step::List, text, values));
    const Node* body = way->steps.size() == 1 ? way->steps[0] : make(Step::Block, text, way->steps);
    result = result == nullptr ? body : make(Step::If, text, {way->condition, body, result});
  }
  if (lasting.empty()) return result;
  Node* unpack = make(Step::Unpack, text, {result});
  unpack->slot = slot_count_;
  unpack->count = static_cast<std::uint32_t>(lasting.size());
  for (const std::string_view name : lasting) define({name, slot_node(new_slots(), name)});
  return unpack;
}

/// The message sees the names from before the statement, and `reason`.
const Node* Resolver::with_message(const Node* node, const SyntaxTree& tree, std::size_t scope) {
  const SyntaxTree& message = tree.children.back();
  if (message.kind != Syntax::Else && message.kind != Syntax::Noting) return node;
  std::vector<Variable> bound;
  for (std::size_t at = scope; at < variables_.size(); ++at) bound.push_back(variables_[at].first);
  close_scope(scope);
  const std::uint32_t reason = new_slots();
  define({"reason", slot_node(reason, message.text, kStrings)});
  Node* reworded = make(message.kind == Syntax::Else ? Step::Rewording : Step::Noting, tree.text,
                        {node, expression(message[0])});
  reworded->slot = reason;
  close_scope(scope);
  for (const Variable& variable : bound) define(variable);
  return reworded;
}

const Node* Resolver::binding(const SyntaxTree& tree) {
  const Node* value = expression(tree[1]);
  if (tree[0].kind != Syntax::Name) {
    Node* match = make(Step::Match, tree.text, {value});
    match->pattern = keep(
        pattern(tree[0], Naming::Merges, value->may_be == kTensors ? kAnyKind : value->may_be));
    return match;
  }
  const std::string_view name = tree[0].text;
  Node* store = make(Step::Store, tree.text, {value});
  // What binding computed is read from there, which keeps what is made of it from varying. Its slot
  // serves only a trace.
  const bool is_hoisted = value->step == Step::Hoisted;
  if (is_hoisted) define({name, value});
  store->slot = is_hoisted || name == "_"
                    ? new_slots()
                    : name_pattern(name, Naming::BindsAnew, value->may_be).slot;
  store->constant = Value::string(name);
  return store;
}

const Node* Resolver::statement(const SyntaxTree& tree) {
  const std::size_t scope = scope_mark();
  switch (tree.kind) {
    case Syntax::Binding:
      return with_message(binding(tree), tree, scope);
    case Syntax::Check:
      if (tree[0].kind != Syntax::Call && tree[0].kind != Syntax::Ternary &&
          tree[0].kind != Syntax::Operation && !tree.text.starts_with("assume")) {
        mistake(tree.text, "this value is not used; did you mean 'require' or 'return'?");
      }
      return with_message(expression(tree[0]), tree, scope);
    case Syntax::Require:
      return requirement(tree, *this);
    case Syntax::If:
      return if_statement(tree.children, tree.text);
    case Syntax::For: {
      const std::uint32_t first_node = node_count;
      const Node* clause = for_clause(tree);
      const auto ending = [&](const SyntaxTree* returned) {
        return returned == nullptr ? constant(Value::none(), tree.text)
                                   : mistake(returned->text, "'return' cannot be inside 'for'");
      };
      Node* loop =
          make(Step::Loop, tree.text, {clause, block(tree[2].children, ending, tree.text)});
      loop->count = cost_since(first_node);
      close_scope(scope);
      return loop;
    }
    case Syntax::Flops:
      return mistake(tree.text,
                     "'flops' belongs under an arm of an op, or once in that arm's 'where'; "
                     "to choose, write 'flops a if c else b'");
    default:
      return mistake(tree.text, "'return' cannot be here");
  }
}

}  // namespace dimly::detail
