#include "interpreter/checker/resolver.hpp"
#include "interpreter/evaluator/builtins.hpp"
#include "interpreter/support/text.hpp"

namespace dimly::detail {
namespace {

/// These look like functions, but decide themselves whether and how their arguments run.
constexpr auto kSpecialForms =
    std::to_array<std::string_view>({"fold", "attempt", "noting", "scoped"});

Trees arguments_of(const SyntaxTree& call) { return Trees(call.children).subspan(1); }

}  // namespace

const Builtin* find_builtin(std::string_view name) {
  for (const std::span<const Builtin> family : all_builtins()) {
    const auto found = std::ranges::find(family, name, &Builtin::name);
    if (found != family.end()) return &*found;
  }
  return nullptr;
}

const Node* Resolver::call(const SyntaxTree& tree) {
  const std::string_view name = tree[0].text;
  // A call without arguments may invent a symbol, which all uses of its result must then share.
  if (tree.children.size() == 1) oldest_varying_read_ = 0;
  const Variable* variable = lookup(name);
  if (variable != nullptr && variable->is_only_called) return call_value(tree);
  if (const Function* function = scope_.function(name, file_))
    return call_function(tree, *function);
  if (const HostEntry* host = scope_.host_function(name)) {
    const Nodes arguments = positional(tree);
    has_arity(tree.text, name, arguments.size(), host->argument_count, host->argument_count);
    Node* node = make(Step::CallHost, tree.text, arguments);
    node->host = &host->function;
    calls_out = true;
    node->slot = new_slots(arguments.size());
    return node;
  }
  if (const Builtin* builtin = find_builtin(name))
    return call_builtin(*builtin, tree.text, positional(tree));
  if (std::ranges::count(kSpecialForms, name) != 0) return call_special(tree);
  if (variable != nullptr && variable->node->may_be == kAnyKind) return call_value(tree);
  positional(tree);
  return unknown_function(name);
}

const Node* Resolver::unknown_function(std::string_view name) {
  std::vector<std::string_view> names = scope_.function_names(file_);
  names.insert(names.end(), kSpecialForms.begin(), kSpecialForms.end());
  for (const std::span<const Builtin> family : all_builtins()) {
    for (const Builtin& builtin : family) names.push_back(builtin.name);
  }
  return mistake(name, fmt::format("unknown function '{}'{}", name, suggestion(name, names)));
}

Nodes Resolver::positional(const SyntaxTree& tree) {
  const Builtin* builtin = find_builtin(tree[0].text);
  Nodes arguments;
  for (const SyntaxTree& given : arguments_of(tree)) {
    const std::size_t at = arguments.size();
    if (given.kind == Syntax::Keyword) {
      arguments.push_back(
          mistake(given.text, fmt::format("{}() takes no named arguments", tree[0].text)));
    } else if (builtin != nullptr && builtin->contents_argument == at) {
      arguments.push_back(contents(given));
    } else {
      arguments.push_back(argument(given, builtin != nullptr && builtin->accepts(at) == kClosures));
    }
  }
  return arguments;
}

bool Resolver::has_arity(std::string_view text, std::string_view name, std::size_t given,
                         std::size_t least, std::size_t most) {
  if (given >= least && given <= most) return true;
  const std::size_t bound = given < least ? least : most;
  const std::string_view side = least == most ? "" : given < least ? "at least " : "at most ";
  mistake(text, fmt::format("{}() takes {}{} argument{}, but is given {}", name, side, bound,
                            bound == 1 ? "" : "s", given));
  return false;
}

const Node* Resolver::call_builtin(const Builtin& builtin, std::string_view text,
                                   const Nodes& arguments) {
  if (!has_arity(text, builtin.name, arguments.size(), builtin.least, builtin.most)) {
    return constant(Value::unknown(), text);
  }
  for (std::size_t at = 0; at < arguments.size(); ++at) {
    if ((arguments[at]->may_be & builtin.accepts(at)) > kinds(Value::Kind::Unknown)) continue;
    expect(arguments[at], builtin.accepts(at),
           fmt::format("argument {} of {}()", at + 1, builtin.name));
  }
  Node* node = make(Step::CallBuiltin, text, arguments, builtin.result);
  node->builtin = &builtin;
  calls_out |= builtin.name == "call";
  node->run = runner_for(*node);
  node->slot = new_slots(arguments.size());
  return node;
}

const Node* Resolver::typed_shape(const Node* dtype, const Node* shape, std::string_view text) {
  return call_builtin(*find_builtin("tensor"), text, {dtype, shape});
}

const Node* Resolver::call_special(const SyntaxTree& tree) {
  const std::string_view name = tree[0].text;
  const Trees given = arguments_of(tree);
  const std::size_t wanted = name == "attempt" || name == "noting" ? 2 : 1;
  if (!has_arity(tree.text, name, given.size(), wanted, wanted)) return constant({}, tree.text);
  if (name == "fold") {
    return given[0].kind == Syntax::Comprehension
               ? comprehension(given[0], true)
               : mistake(given[0].text, "a fold reads: fold(total + x for x in xs from total = 0)");
  }
  const Step step = name == "attempt"  ? Step::Attempt
                    : name == "noting" ? Step::Noting
                                       : Step::Scoped;
  Node* node = make(step, tree.text, positional(tree));
  node->slot = new_slots();
  return node;
}

const Node* Resolver::call_function(const SyntaxTree& tree, const Function& function) {
  const std::vector<Function::Parameter>& parameters = function.parameters;
  const std::size_t fixed = parameters.size() - (function.is_variadic ? 1 : 0);
  Trees given = arguments_of(tree);
  const auto unnamed = static_cast<std::size_t>(
      std::ranges::find(given, Syntax::Keyword, &SyntaxTree::kind) - given.begin());
  if (!function.is_variadic && !has_arity(tree.text, function.name, unnamed, 0, fixed)) {
    return constant(Value::unknown(), tree.text);
  }
  Nodes arguments(parameters.size());
  for (std::size_t at = 0; at < std::min(unnamed, fixed); ++at)
    arguments[at] = argument(given[at], parameters[at].may_be_function);
  if (function.is_variadic) {
    arguments.back() = list(given.first(unnamed).subspan(std::min(unnamed, fixed)), tree.text);
  }
  for (const SyntaxTree& named : given.subspan(unnamed)) {
    if (named.kind != Syntax::Keyword) return mistake(named.text, "this must be named too");
    const std::string_view name = named[0].text;
    spend(name, parameters.size() / 4);
    std::vector<std::string_view> names;
    for (const Function::Parameter& parameter : parameters) names.push_back(parameter.name);
    const auto at = static_cast<std::size_t>(std::ranges::find(names, name) - names.begin());
    if (at == names.size()) {
      return mistake(name, fmt::format("{}() has no parameter '{}'{}", function.name, name,
                                       suggestion(name, names)));
    }
    if (arguments[at] != nullptr) return mistake(name, fmt::format("'{}' is given twice", name));
    arguments[at] = argument(named[1], parameters[at].may_be_function);
  }
  for (std::size_t at = 0; at < fixed; ++at) {
    if (arguments[at] != nullptr) continue;
    const Function::Parameter& parameter = parameters[at];
    if (!parameter.fallback) {
      return mistake(tree.text,
                     fmt::format("{}() needs its argument '{}'", function.name, parameter.name));
    }
    arguments[at] = constant(*parameter.fallback, tree.text);
  }
  Node* node = make(Step::Call, tree.text, arguments);
  node->function = &function;
  calls.push_back(node);
  return node;
}

}  // namespace dimly::detail
