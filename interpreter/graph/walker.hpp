#pragma once

#include "interpreter/evaluator/evaluator.hpp"
#include "interpreter/graph/inputs.hpp"
#include "interpreter/graph/ledger.hpp"
#include "interpreter/graph/problem_log.hpp"
#include "interpreter/graph/result_cache.hpp"

namespace dimly::detail {

/// Runs the rules of a program's nodes in order, on one evaluator, so that they share their facts.
class Walker final : private Host {
 public:
  Walker(const Registry& registry, const Program& program, const Inputs& inputs, bool profile);

  /// Throws a `GraphFailure` past a limit.
  void run();
  /// The same, and keeps what each run of a body did. That of the main graph comes last.
  Ledger run_metered();
  /// A value's type, as simple as the facts now make it.
  TypeRef current_type(ValueId id);

  Budget budget;
  Evaluator evaluator;
  TypeTable types{evaluator};
  BoundOps ops;
  ProblemLog log;
  /// By value: its type in the last run of its body, or null if that never reached it.
  std::vector<TypeRef> values;
  /// By invented symbol: the node at which it first appears, or `kNoId` for a graph's input.
  std::vector<NodeId> inventors;
  /// By node: the input whose contents its rule asked for in vain, or `kNoId`.
  std::vector<ValueId> lacked;
  std::vector<std::chrono::nanoseconds> times;
  /// The conditions on the inputs' sizes that left the rank of a node's output open.
  std::vector<std::pair<NodeId, const Condition*>> forks;
  /// How many conditions had been assumed when a node of the main graph was first rejected.
  std::size_t assumed_at_rejection = SIZE_MAX;
  /// Nothing had been assumed by then, in words either.
  bool rejects_unaided = false;
  /// The first of the program's preconditions that the inputs break, if any.
  const Expression* unmet = nullptr;

 private:
  /// What a body in progress needs of its own, since its nodes may run other bodies.
  struct Frame {
    /// The call of the function that the body is or lies in.
    const BoundOp* call = nullptr;
    std::vector<TypeRef> inputs = {};
    std::vector<TypeRef> outputs = {};
    std::vector<Value> arguments = {};
    TypeRef lacked = nullptr;
  };
  enum class Outcome : std::uint8_t { Done, Unknown, Rejected };

  void learn_preconditions();
  Value call(std::string_view name, std::span<const Value> inputs) override;
  bool run_body(BodyId id, const BoundOp* call, std::span<const TypeRef> inputs,
                std::vector<TypeRef>& outputs);
  void bind_inputs(const Program::Body& body, std::span<const TypeRef> inputs);
  bool run_nodes(const Program::Body& body, Frame& frame);
  void run_main_node(NodeId id, Frame& frame);
  void accept(const Premise& premise);
  void gather_inputs(const Program::Node& node, Frame& frame);
  bool run_node(NodeId id, Frame& frame);
  void share_invented_sizes(NodeId id, const BoundOp& op);
  void count_work(std::size_t edges);
  Outcome compute(NodeId id, BoundOp& op, Frame& frame);
  bool run_rule(const BoundOp& op, Frame& frame);
  Outcome report_failure(NodeId id, const BoundOp& op, const Frame& frame, std::size_t since);
  Outcome without_rule(NodeId id, const BoundOp& op, Frame& frame);
  void keep_results(const BoundOp& op, Value results, std::size_t first_symbol, Frame& frame);
  void store(NodeId id, std::span<const TypeRef> outputs, TypeRef lacked_input);
  bool is_computed_from_data(ValueId id);
  void credit_symbols(NodeId inventor);
  TypeRef with_annotation(ValueId id, TypeRef found);
  void forget(const Program::Node& node);

  TypeRef given(ValueId value, GivenTypeId type);
  TypeRef import(ValueId value, const Type& type);
  TypeRef named(TypeRef type) { return type->has_anonymous_size ? name_sizes(type) : type; }
  TypeRef name_sizes(TypeRef type);
  TypeRef as_declared(TypeRef type, const Program::Value& input);

  const Program& program_;
  const Inputs& inputs_;
  ResultCache cache_;
  /// The first node of the main graph that invented sizes, by its op and its inputs.
  std::map<std::pair<OpId, std::vector<ValueId>>, NodeId> inventing_nodes_;
  /// Null unless the walk is metered.
  Ledger* ledger_ = nullptr;
  std::vector<TypeRef> given_types_;
  /// By body: the call that it runs under, while it runs.
  std::vector<std::optional<const BoundOp*>> running_;
  std::size_t nesting_ = 0;
  /// The work that `budget` has been told of.
  Budget::Work counted_;
};

}  // namespace dimly::detail
