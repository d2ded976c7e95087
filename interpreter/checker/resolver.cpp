#include "interpreter/checker/resolver.hpp"

namespace dimly::detail {
namespace {

constexpr std::size_t kHidesNothing = ~std::size_t{0};
constexpr std::size_t kStepsPerNode = 4;

}  // namespace

Node* Resolver::make(Step step, std::string_view text, const Nodes& children, Kinds may_be) {
  spend(text, kStepsPerNode + children.size());
  Node node{.step = step, .may_be = may_be, .text = text, .source = &file_.source};
  node.children = arena().copy<const Node*>(children);
  for (const Node* child : children) {
    if (child != nullptr) node.height = std::max(node.height, child->height + 1);
  }
  // Each clause of a comprehension runs inside the one before.
  if (step == Step::Comprehension || step == Step::Fold || step == Step::Arms) {
    node.height += static_cast<std::uint32_t>(children.size());
  }
  node.run = runner_for(node);
  ++node_count;
  const std::size_t limit = scope_.context().limits.call_depth;
  if (node.height > limit && !std::exchange(gave_up_, true)) {
    scope_.report(file_, text,
                  fmt::format("more than {} operations deep (limit: call_depth)", limit),
                  Error::Kind::Limit);
  }
  return arena().make(node);
}

const Node* Resolver::constant(Value value, std::string_view text) {
  Node* node = make(Step::Constant, text, {}, value.is_unknown() ? kAnyKind : kinds(value.kind));
  node->constant = value;
  return node;
}

const Node* Resolver::slot_node(std::uint32_t slot, std::string_view text, Kinds may_be) {
  Node* node = make(Step::Slot, text, {}, may_be);
  node->slot = slot;
  return node;
}

const Node* Resolver::mistake(std::string_view at, std::string message) {
  scope_.report(file_, at, std::move(message));
  return constant(Value::unknown(), at);
}

std::uint32_t Resolver::new_slots(std::size_t count) {
  return std::exchange(slot_count_, slot_count_ + static_cast<std::uint32_t>(count));
}

void Resolver::define(Variable variable) {
  const auto place = newest_.try_emplace(variable.name, kHidesNothing).first;
  variables_.emplace_back(variable, std::exchange(place->second, variables_.size()));
}

const Resolver::Variable* Resolver::lookup(std::string_view name) const {
  const auto place = newest_.find(name);
  return place != newest_.end() && place->second != kHidesNothing ? &variables_[place->second].first
                                                                  : nullptr;
}

void Resolver::close_scope(std::size_t mark) {
  for (; variables_.size() > mark; variables_.pop_back()) {
    newest_[variables_.back().first.name] = variables_.back().second;
  }
}

bool Resolver::within_bounds(std::string_view at) {
  const std::size_t deepest = 4 * scope_.context().limits.nesting;
  if (depth_ > deepest && !std::exchange(gave_up_, true)) {
    scope_.report(file_, at, "this is too intricate; move a part into a function (limit: nesting)",
                  Error::Kind::Limit);
  }
  return !gave_up_;
}

void declare_function(const SyntaxTree& tree, const RuleFile& file, Scope& scope,
                      Function& function) {
  function.name = tree[0].text;
  for (const SyntaxTree& parameter : tree[1].children) {
    const SyntaxTree& name = *parameter.find(Syntax::Name);
    scope.spend(file, name.text, function.parameters.size() / 4);
    if (function.is_variadic) scope.report(file, name.text, "a * parameter must be the last");
    if (std::ranges::count(function.parameters, name.text, &Function::Parameter::name) != 0) {
      scope.report(file, name.text, fmt::format("there is already a parameter '{}'", name.text));
    }
    function.is_variadic = has_mark(parameter, "*");
    std::optional<Value> fallback;
    if (const SyntaxTree& last = parameter.children.back(); &last != &name) {
      fallback = literal_value(last, file, scope);
      if (!fallback) scope.report(file, last.text, "a default must be a constant");
    }
    function.parameters.push_back({name.text, fallback});
    scope.spend(file, name.text, tree.text.size() / 64);
    note_calls(tree, function.parameters.back());
  }
}

void check_function(const SyntaxTree& tree, const RuleFile& file, Scope& scope,
                    Function& function) {
  Resolver resolver(file, scope);
  for (const Function::Parameter& parameter : function.parameters) {
    resolver.define({parameter.name, resolver.slot_node(resolver.new_slots(), parameter.name),
                     false, parameter.is_only_called});
  }
  const SyntaxTree* block = tree.find(Syntax::Block);
  const SyntaxTree* result = &tree[2] != block ? &tree[2] : nullptr;
  const auto ending = [&](const SyntaxTree* returned) {
    if (returned == nullptr || returned->children.empty()) {
      return result != nullptr && returned == nullptr
                 ? resolver.expression(*result)
                 : resolver.constant(Value::none(), tree[0].text);
    }
    if (returned->children.size() > 1 || (*returned)[0].children.size() > 1) {
      return resolver.mistake((*returned)[0].text, "a function returns one plain value");
    }
    return resolver.expression((*returned)[0][0]);
  };
  function.body =
      resolver.block(block != nullptr ? Trees(block->children) : Trees(), ending, tree.text);
  function.slot_count = resolver.slot_count();
  function.cost = resolver.cost_since(0);
  function.calls = std::move(resolver.calls);
  function.calls_out = resolver.calls_out;
}

}  // namespace dimly::detail
