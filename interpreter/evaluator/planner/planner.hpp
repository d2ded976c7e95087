#pragma once

#include <functional>
#include <map>

#include "interpreter/evaluator/builtins.hpp"
#include "interpreter/evaluator/planner/planning.hpp"

namespace dimly::detail {

/// Walks a rule as the evaluator does, but on values in which `Varying` stands for what differs
/// from run to run. Lists and inputs keep their structure around it.
///
/// A step on fixed values is done now, by the evaluator's own code; so is one that only moves items
/// about. A step that must look at something varying becomes an instruction. Where the structure is
/// lost, as in a loop of varying length, the planner refuses, and the nearest node around that is
/// left to the evaluator.
///
/// A result is `Failed` if every run fails there, which an instruction then says, or on a refusal.
class Planner {
 public:
  explicit Planner(const Evaluator& running);

  /// Gives the plan its code, if it can. That lives as long as the planner, mostly in its `arena`.
  void fill(Plan& plan);
  const Arena& arena() const { return evaluator_.arena; }

 private:
  using Code = Instruction::Code;
  using Way = std::function<Value()>;
  using Nodes = std::span<const Node* const>;

  /// What takes the place of an input, or of one that the signature has given a type.
  struct StandIn {
    const Tensor* tensor;
    InputForm form;
    /// Where the input, its shape and its sizes are.
    Register place;
    bool is_retyped = false;
  };
  /// The names of one call in progress.
  struct Frame {
    Value* slots;
    std::uint32_t size;
  };
  enum class Refusal : std::uint8_t {
    None,
    Here,
    /// An axis is unknown, and only the block around can try each.
    ToAxes,
    Wholly,
  };

  /// Guards one level of the planner's own recursion.
  class Descent {
   public:
    explicit Descent(Planner& planner);
    Descent(const Descent&) = delete;
    Descent& operator=(const Descent&) = delete;
    ~Descent() { --planner_.nesting_; }
    explicit operator bool() const { return planner_.refusal_ != Refusal::Wholly; }

   private:
    Planner& planner_;
  };

  // code.cpp: values, registers and instructions

  static bool is_varying(Value value) { return value.is(Value::Kind::Varying); }
  /// Whether it is surely a number, a symbolic integer or unknown.
  static bool is_size(Value value) { return is_varying(value) ? value.size != 0 : value.is_size(); }
  static Value varying(Register place, bool is_size = false);
  /// Whether nothing within it varies.
  bool is_fixed(Value value);
  const StandIn* stand_in_for(Value value) const;
  std::optional<Register> register_of(Value list) const;
  /// Notes that a register has the list as a whole.
  Value placed(Value list, Register place);
  Register new_registers(std::size_t count = 1);
  /// The register that has the value, after any instructions that put it together.
  Register place(Value value);
  Register place_constant(Value value);
  Register place_list(Value list);
  Value varying_items(Register first, std::size_t count, bool are_sizes);
  /// The list in a register, which is known to have so many items.
  Value unpacked(Register list, std::size_t count, bool are_sizes);
  Value emit(Instruction instruction, bool gives_size = false);
  Value emit(Code code, Value a, Value b = {}, bool gives_size = false);
  Value operate(Instruction::Operation operation, Value a, Value b = {});
  Value reject();
  Value refuse(Refusal refusal = Refusal::Here);
  /// What the evaluator has just given; its failure becomes an instruction.
  Value folded(Value value);
  bool spend(std::size_t work);

  // fallback.cpp: what is left to the evaluator

  /// Plans a node, or else leaves it.
  Value value_of(const Node& node);
  Value leave(const Node& node, std::span<const Value> operands = {});
  /// These stand for the node's children. It runs now, or in each run.
  Value fold_with(const Node& node, std::span<const Value> operands);
  Value leave_with(const Node& node, std::span<const Value> operands);
  const Node& reading_operands(const Node& node, Arena& arena) const;
  Register place_closure(const Closure& closure);
  Frame new_frame(std::size_t size);
  Value in_frame(Frame frame, const Node& body, std::size_t depth);

  // expressions.cpp

  Value plan(const Node& node);
  /// Those of its children, or null after a failure.
  Value* values_of(Nodes nodes);
  Value binary(const Node& node);
  Value merged(Value a, Value b);
  Value rearranged(const Node& node);
  Value truth(Value value);
  Value lambda(const Node& node);
  Value call(const Function& function, std::span<const Value> arguments);
  Value call_value(const Node& node);

  // builtins.cpp

  Value call(const Builtin& builtin, std::span<const Value> arguments);
  bool can_fold(const Builtin& builtin, std::span<const Value> arguments);
  Value emit_call(const Builtin& builtin, std::span<const Value> arguments);
  Value is_given(Value value);

  // control.cpp

  Value block(const Node& node);
  /// Plans a way of the instruction at `owner`. Gives its value and its length.
  std::pair<Value, std::uint16_t> way(std::size_t owner, const Way& work);
  Value branch(Value condition, const Way& first, const Way& second);
  Value common_to(Value a, Value b, Register joined);
  Value connective(const Node& node);
  Value require(const Node& node);
  Value without_code(const Node& node);
  Value loop(const Node& node);
  /// Gives `none` after all the turns, and unknown if they cannot be known.
  Value walk(Nodes clauses, const Way& visit);

  // patterns.cpp

  Value match_statement(const Node& node);
  Value match_inputs(const Node& node);
  bool match(const Pattern& pattern, Value value);
  bool match_input(const Pattern& pattern, Value value);
  bool match_list(const Pattern& pattern, Value list);
  bool match_whole(const Pattern& pattern, Value shape);
  bool match_each(const Pattern& pattern, Value tensors);
  bool expect(Value wanted, Value value);

  // ops.cpp

  bool take_inputs(std::span<const InputForm> forms);
  Value stand_in(InputForm form, std::size_t position);
  Value as_signed(Value taken);
  void keep_needed_loads();
  Value choose(const Node& arms, std::size_t first);
  Value outputs(const Node& node);
  Value output(const Node& node, Value given, ScalarType dtype);
  bool append_list_output(const Node& node, std::size_t position, std::vector<Value>& made);
  Value with_planned_contents(const Node& contents, Value output, bool is_bare);

  const Binding& binding_;
  const Rule& rule_;
  /// Does the steps on fixed values.
  Evaluator evaluator_;

  Frame frame_ = {};
  std::vector<Value> inputs_;
  std::vector<StandIn> stand_ins_;
  /// The lists that a register already has, by their first item.
  std::map<const Value*, std::pair<Value, Register>> placed_lists_;
  /// The instructions that read the inputs, of which only the needed parts are kept.
  std::vector<Instruction> loads_;
  std::vector<Instruction> code_;
  std::vector<Value> constants_;
  /// By register.
  std::vector<bool> is_read_;
  /// The tensor that the `...` pattern in progress has reached.
  std::size_t turn_ = 0;

  Refusal refusal_ = Refusal::None;
  std::size_t work_ = 0;
  std::size_t nesting_ = 0;
  std::size_t deepest_ = 0;
};

}  // namespace dimly::detail
