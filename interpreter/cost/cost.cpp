// Turns the accounts into public types.
#include <dimly/cost.hpp>

#include "interpreter/cost/accounts.hpp"
#include "interpreter/cost/parameters.hpp"
#include "interpreter/symbolic/formula.hpp"

namespace dimly::detail {
namespace {

class CostReport {
 public:
  explicit CostReport(const Findings& findings)
      : replay_(findings, true), program_(replay_.program), accounts_(replay_) {}

  Cost make() && {
    const Tally tally = accounts_.main_graph([&](NodeId node, const Tally& own) {
      cost_.nodes.push_back({amounts({}, own), node});
      by_node_[node] = {};
    });
    count_parameters();
    for (Cost::OfNode& own : cost_.nodes) {
      own.parameters = amount(by_node_[own.node].elements);
      own.parameter_bytes = amount(by_node_[own.node].bytes);
    }
    static_cast<Amounts&>(cost_) = amounts(all_, tally);
    add_ops(tally);
    cost_.uncounted = std::move(accounts_.uncounted);
    std::ranges::stable_sort(cost_.uncounted, {}, &Cost::Uncounted::kind);
    name_data_sizes();
    return std::move(cost_);
  }

 private:
  struct Stored {
    Count elements;
    Count bytes;
  };

  /// By value: the first node that reads it, or `kNoId`.
  std::vector<NodeId> first_readers() const {
    std::vector<NodeId> readers(program_.values.size(), kNoId);
    for (const Program::Body& body : program_.bodies) {
      for (const NodeId node : body.nodes) {
        if (accounts_.aside.has_node(node)) continue;
        for (const ValueId input : program_.inputs_of(program_.nodes[node])) {
          if (input != kNoId && readers[input] == kNoId) readers[input] = node;
        }
      }
    }
    return readers;
  }

  /// The innermost of the listed nodes that is or holds this one; `kNoId` for one of a function.
  NodeId listed(NodeId node) const {
    while (node != kNoId && !by_node_.contains(node)) {
      node = program_.bodies[program_.nodes[node].body].owner;
    }
    return node;
  }

  void count_parameters() {
    const std::vector<NodeId> readers = first_readers();
    for (ValueId id = 0; id < program_.values.size(); ++id) {
      const Type* type = parameter_type(replay_.findings, id);
      if (type == nullptr || program_.values[id].is_number || accounts_.aside.has_value(id))
        continue;
      const Stored own = {accounts_.elements_of(*type, id), accounts_.bytes_of(*type, id)};
      add(all_, own);
      if (readers[id] == kNoId) continue;
      add(by_op_[accounts_.op_of(readers[id])], own);
      add(by_node_[listed(readers[id])], own);
    }
  }

  void add(Stored& total, const Stored& more) {
    accounts_.add(total.elements, more.elements, Accounts::Gap::Parameters);
    accounts_.add(total.bytes, more.bytes, Accounts::Gap::Parameters);
  }

  void add_ops(Tally tally) {
    std::map<std::string_view, std::size_t> counts;
    for (NodeId node = 0; node < program_.nodes.size(); ++node) {
      if (accounts_.has_run[node]) ++counts[accounts_.op_of(node)];
    }
    for (const auto& [op, stored] : by_op_) counts.try_emplace(op);
    for (const auto& [op, count] : counts) {
      cost_.ops.push_back({amounts(by_op_[op], {{op, tally[op]}}), std::string(op), count});
    }
  }

  Amounts amounts(const Stored& stored, const Tally& tally) {
    return {amount(stored.elements), amount(stored.bytes), amount(accounts_.flops_of(tally)),
            amount(accounts_.peak_of(tally))};
  }

  Amount amount(Count count) {
    if (count.sum == nullptr) return {0, count.is_complete};
    const auto [entry, is_new] = dims_.try_emplace(count.sum);
    if (is_new) {
      entry->second = DimAccess::from_expr(count.sum);
      replay_.exported_bytes += DimAccess::steps(entry->second).size_bytes();
      for_each_symbol(*count.sum, [&](const Atom& symbol) {
        if (symbol.is_invented()) symbols_.insert(&symbol);
      });
    }
    return {entry->second, count.is_complete};
  }

  void name_data_sizes() {
    const std::vector<NodeId>& inventors = replay_.walker.inventors;
    const std::span<const Atom* const> invented = replay_.algebra.invented_symbols();
    for (std::size_t at = 0; at < invented.size(); ++at) {
      if (!symbols_.contains(invented[at])) continue;
      const NodeId node = at < inventors.size() ? inventors[at] : kNoId;
      cost_.data_sizes.push_back(
          {std::string(invented[at]->name), node == kNoId ? "" : program_.path(node)});
    }
  }

  Replay replay_;
  const Program& program_;
  Accounts accounts_;
  Stored all_;
  std::map<std::string_view, Stored> by_op_;
  std::unordered_map<NodeId, Stored> by_node_;
  std::unordered_map<const Expr*, Dim> dims_;
  std::set<const Atom*> symbols_;
  Cost cost_;
};

}  // namespace
}  // namespace dimly::detail

dimly::Result<dimly::Cost> dimly::cost_of(const GraphInference& inference) {
  try {
    return detail::CostReport(detail::GraphAccess::findings(inference)).make();
  } catch (detail::GraphFailure& failure) {
    return std::move(failure.error);
  }
}
