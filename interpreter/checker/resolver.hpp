#pragma once

#include <fmt/format.h>

#include <unordered_map>

#include "interpreter/checker/checker.hpp"

namespace dimly::detail {

using Nodes = std::vector<const Node*>;
using Trees = std::span<const SyntaxTree>;

constexpr std::string_view kNoneAdvice =
    "'None' means nothing here; write ? for what is unknown, or none for what is left out";

/// Resolves the body of one function or op. Each binding gets a slot of its own, so a slot is
/// written in one place only and the two ways of a condition cannot disturb each other.
class Resolver {
 public:
  Resolver(const RuleFile& file, Scope& scope) : file_(file), scope_(scope) {}

  // Nodes and names: resolver.cpp

  Node* make(Step step, std::string_view text, const Nodes& children = {}, Kinds may_be = kAnyKind);
  const Node* constant(Value value, std::string_view text);
  const Node* slot_node(std::uint32_t slot, std::string_view text, Kinds may_be = kAnyKind);
  /// Reports a mistake, and gives a node to go on with.
  const Node* mistake(std::string_view at, std::string message);
  /// For work that makes no node, and may outgrow the text.
  void spend(std::string_view at, std::size_t steps) { scope_.spend(file_, at, steps); }

  /// A name, and the node that reads it.
  struct Variable {
    std::string_view name;
    const Node* node;
    /// An input's name, which a pattern binds anew.
    bool is_input = false;
    /// A parameter that is only ever called, and so comes before a function of its name.
    bool is_only_called = false;
  };
  std::uint32_t new_slots(std::size_t count = 1);
  std::uint32_t slot_count() const { return slot_count_; }
  void define(Variable variable);
  const Variable* lookup(std::string_view name) const;
  std::size_t scope_mark() const { return variables_.size(); }
  void close_scope(std::size_t mark);

  // expressions.cpp, calls.cpp and loops.cpp

  const Node* expression(const SyntaxTree& tree);
  /// The same, and a mistake if its value can never be of these kinds.
  const Node* expression(const SyntaxTree& tree, Kinds wanted, std::string_view what);

  // patterns.cpp

  enum class Naming : std::uint8_t { Merges, BindsAnew };
  Pattern pattern(const SyntaxTree& tree, Naming naming = Naming::Merges, Kinds may_be = kAnyKind);
  /// A pattern for each tensor of a list input.
  Pattern repeated(const SyntaxTree& tree);
  const Pattern* keep(const Pattern& pattern) { return arena().make(pattern); }
  Pattern group(const std::vector<Pattern>& items, Pattern::Kind kind = Pattern::Kind::List);

  // contents.cpp

  /// An expression that gives contents, which may neither fail nor cost by a tensor's size.
  const Node* contents(const SyntaxTree& tree);
  /// Statements and a result. A statement that only contents need is made as frugal as they are.
  /// `contents_mark` is `contents_count` from before any of them was resolved.
  const Node* make_block(std::string_view text, Nodes steps, std::size_t contents_mark);
  std::size_t contents_count = 0;
  /// The outputs of an arm, and then the expression of its `flops` line.
  const Node* with_flops(const Node* outputs, const SyntaxTree& line);

  // statements.cpp

  /// Makes the node of a block's result: of the Outputs of a `return`, or of null at its end.
  using Ending = std::function<const Node*(const SyntaxTree* returned)>;
  /// The statements, after those in `steps`, and then the result.
  const Node* block(Trees statements, const Ending& ending, std::string_view text,
                    Nodes steps = {});
  const Node* statement(const SyntaxTree& tree);
  /// Lets `body` try the unknown axes of the patterns that were resolved since `axes_mark()`.
  const Node* trying_axes(const Node* body, std::size_t mark);
  std::size_t axes_mark() const { return axis_guesses_.size(); }

  /// Set for an op, along with which of its first slots depend on attributes alone.
  Rule* rule = nullptr;
  std::vector<bool> is_fixed_slot;
  /// The calls of functions that were resolved.
  Nodes calls;
  bool calls_out = false;
  /// The inputs that `inN` may name.
  std::size_t most_inputs = 0;
  std::uint32_t node_count = 0;
  /// The steps charged for running the nodes made since then, so that no body hides its work.
  std::uint32_t cost_since(std::uint32_t count) const { return 1 + (node_count - count) / 16; }

  Arena& arena() { return scope_.context().arena; }

 private:
  /// Statements still to come after the present block.
  struct Rest {
    Trees statements;
    const Rest* outer;
  };

  const Node* resolve(const SyntaxTree& tree);
  const Node* name(const SyntaxTree& tree);
  const Node* special_name(std::string_view name);
  const Node* text(const SyntaxTree& tree);
  const Node* list(Trees items, std::string_view text);
  const Node* ternary(const SyntaxTree& tree);
  const Node* operation(const SyntaxTree& tree);
  const Node* comparison(const SyntaxTree& tree);
  const Node* prefix(const SyntaxTree& tree);
  const Node* postfix(const SyntaxTree& tree);
  const Node* subscript(const Node* list, const SyntaxTree& tree, std::string_view text);
  const Node* comprehension(const SyntaxTree& tree, bool is_fold);
  const Node* for_clause(const SyntaxTree& tree);
  const Node* expect(const Node* node, Kinds wanted, std::string_view what);

  const Node* call(const SyntaxTree& tree);
  const Node* call_function(const SyntaxTree& tree, const Function& function);
  const Node* call_builtin(const Builtin& builtin, std::string_view text, const Nodes& arguments);
  const Node* call_special(const SyntaxTree& tree);
  const Node* unknown_function(std::string_view name);
  Nodes positional(const SyntaxTree& tree);
  bool has_arity(std::string_view text, std::string_view name, std::size_t given, std::size_t least,
                 std::size_t most);
  const Node* typed_shape(const Node* dtype, const Node* shape, std::string_view text);

  // closures.cpp
  /// An argument of a call, which may be a function where the callee can take one.
  const Node* argument(const SyntaxTree& tree, bool may_be_function);
  const Node* lambda(const SyntaxTree& tree);
  const Node* function_value(std::string_view name);
  const Node* call_value(const SyntaxTree& tree);

  Pattern name_pattern(std::string_view name, Naming naming, Kinds may_be);
  Pattern brackets(const SyntaxTree& tree, Naming naming);
  Pattern each(const SyntaxTree& tree);

  const Node* sequence(Trees statements, const Rest* rest, const Ending& ending,
                       std::string_view text, Nodes steps);
  const Node* returning_if(Trees parts, const Rest* rest, const Ending& ending);
  const Node* if_statement(Trees parts, std::string_view text);
  const Node* binding(const SyntaxTree& tree);
  const Node* with_message(const Node* node, const SyntaxTree& tree, std::size_t scope);
  /// False, with a mistake, if resolving has gone too deep.
  bool within_bounds(std::string_view at);

  const RuleFile& file_;
  Scope& scope_;
  /// Each with the place of the one that it hides.
  std::vector<std::pair<Variable, std::size_t>> variables_;
  std::unordered_map<std::string_view, std::size_t> newest_;
  std::uint32_t slot_count_ = 0;
  /// The lowest slot read, since it was last reset, whose value varies from run to run.
  std::uint32_t oldest_varying_read_ = kNoSlot;
  Nodes axis_guesses_;
  /// The names of the `...` pattern being resolved.
  std::vector<Pattern>* repeat_names_ = nullptr;
  std::size_t depth_ = 0;
  bool gave_up_ = false;
  bool may_hoist_ = true;
};

/// Notes how the body of a function uses one of its parameters.
void note_calls(const SyntaxTree& function, Function::Parameter& parameter);

/// The built-in function of that name, or null.
const Builtin* find_builtin(std::string_view name);

}  // namespace dimly::detail
