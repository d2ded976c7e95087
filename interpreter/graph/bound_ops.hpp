#pragma once

#include <deque>
#include <unordered_map>

#include "interpreter/graph/budget.hpp"
#include "interpreter/graph/grouping.hpp"

namespace dimly::detail {

/// What runs for a node: a rule with its attributes bound, or a function of the graph.
struct BoundOp {
  std::uint32_t id = 0;
  const OpReference* reference = nullptr;
  std::optional<Op> rule = {};
  BodyId function = kNoId;
  /// Why the attributes do not fit the rule. With no rule, function or error, the op is unknown.
  std::optional<Error> error = {};
  /// The attributes that the rule lacks; whoever reports them clears them.
  std::vector<std::string> unknown_attributes = {};
  /// Its outputs depend on more than its inputs, as a subgraph sees the values around it.
  bool takes_subgraph = false;
  std::optional<BoundGrouping> grouping = {};
};

/// Binds each distinct op of a program when it is first needed.
class BoundOps {
 public:
  BoundOps(const Registry& registry, const Program& program, Budget& budget)
      : registry_(registry), program_(program), budget_(budget), plain_(program.ops.size()) {}

  /// `call` is that of the function in which the node stands, if it does.
  BoundOp& get(OpId op, const BoundOp* call) {
    return plain_[op] != nullptr ? *plain_[op] : make(op, call);
  }
  /// Null if it was never needed, or depends on a call.
  const BoundOp* find(OpId op) const { return plain_[op]; }

 private:
  BoundOp& make(OpId id, const BoundOp* call);
  OpReference with_forwarded(const Program::Op& op, const BoundOp* call) const;
  BoundOp& bind(const Program::Op& op, const OpReference& reference);

  const Registry& registry_;
  const Program& program_;
  Budget& budget_;
  std::deque<BoundOp> bound_;
  std::deque<OpReference> references_;
  std::vector<BoundOp*> plain_;
  /// Ops with forwarded attributes, by their id and text.
  std::unordered_map<std::string, BoundOp*> forwarding_;
};

}  // namespace dimly::detail
