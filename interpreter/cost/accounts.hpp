// Adding up what a metered walk noted.
#pragma once

#include <dimly/cost.hpp>
#include <unordered_map>

#include "interpreter/cost/lifetimes.hpp"
#include "interpreter/cost/ranking.hpp"
#include "interpreter/cost/replay.hpp"

namespace dimly::detail {

/// An `Amount` in the making.
struct Count {
  /// Null while nothing has been counted.
  const Expr* sum = nullptr;
  bool is_complete = true;
};

/// What the nodes of one op take in some part of a run.
struct Share {
  Count flops = {};
  /// The peak is the largest of these, over and above what was live before that part.
  Exprs peaks = {};
  bool has_all_peaks = true;
};

/// By op.
using Tally = std::map<std::string_view, Share>;

class Accounts {
 public:
  using Gap = Cost::Uncounted::Kind;

  explicit Accounts(Replay& replay);

  /// Gives the tally of the main graph, and shows `visit` that of each node that `Cost::nodes` has.
  using NodeVisitor = std::function<void(NodeId, Tally)>;
  Tally main_graph(const NodeVisitor& visit);

  Count flops_of(const Tally& tally);
  /// No arithmetic may be done on a peak.
  Count peak_of(const Tally& tally);
  Count elements_of(const Type& type, ValueId id);
  Count bytes_of(const Type& type, ValueId id);
  void add(Count& total, Count more, Gap kind);
  std::string_view op_of(NodeId node) const;

  const Aside aside;
  /// All that the results so far lack, each once.
  std::vector<Cost::Uncounted> uncounted;
  /// By node.
  std::vector<bool> has_run;

 private:
  class Memory;

  Count peak_of(const Share& share);
  Tally of_run(const Ledger::Run& run, const NodeVisitor& visit);
  bool is_plain_call(const Effort* effort, NodeId node) const;
  Tally of_node(NodeId node, const Effort* effort);
  Tally of_effort(const Effort* effort, NodeId node);
  const Tally& of_call(std::uint32_t run);
  Tally dearer(Tally one, Tally other, NodeId node);
  Tally repeated(const Effort& loop, NodeId node);
  const Expr* summed_over(const Effort& loop, const Expr* times, const Expr* each);
  const Expr* highest_over(const Effort& loop, const Expr* times, const Expr* each);
  const Expr* change_over(const Atom& trip, const Expr* each);
  void merge(Tally& total, const Tally& more);

  Count bytes_of(TypeRef type, ValueId id, Gap kind);
  bool makes_handle(ValueId id, TypeRef type) const;
  const Expr* bytes_in(Value value);
  const Expr* bytes_in_items(const Parts& parts);
  const Expr* elements_in(const Tensor& tensor);
  const Expr* resolved(const Expr* expr);

  Count lack(Gap kind, std::string subject, std::string_view reason);
  Count lack_at(Gap kind, NodeId node, std::string_view reason);
  Count lack_of(Gap kind, ValueId id, std::string_view reason);

  Replay& replay_;
  const Program& program_;
  Algebra& algebra_;
  Ranking ranking_;
  std::vector<std::uint32_t> last_uses_;
  std::unordered_map<std::uint32_t, Tally> calls_;
  std::unordered_map<TypeRef, const Expr*> bytes_;
  std::set<std::pair<Gap, std::string>> named_;
  std::size_t depth_ = 0;
};

}  // namespace dimly::detail
