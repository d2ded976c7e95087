#pragma once

#include "interpreter/graph/bound_ops.hpp"
#include "interpreter/graph/findings.hpp"
#include "interpreter/graph/type_table.hpp"

namespace dimly::detail {

/// Collects what goes wrong at nodes. They are put into words last, when symbols have their names.
class ProblemLog {
 public:
  /// A node, as it was run.
  struct Site {
    NodeId node;
    const BoundOp* op;
    std::vector<TypeRef> inputs;
  };
  struct Entry {
    Problem::Kind kind;
    Error error;
    Site site;
    /// The nodes whose subgraphs and functions led to it, innermost first.
    std::vector<NodeId> callers = {};
  };

  ProblemLog(const Program& program, const Registry& registry, Budget& budget)
      : program_(program), registry_(registry), budget_(budget) {}

  /// Each of these is kept once, however often its node is run.
  void failed(Site site, Error error);
  void lacks_rule(Site site, bool used_annotation);
  void lacks_attribute(Site site, std::string_view attribute);
  /// Only the first such node is kept, as the later ones tend to follow from it.
  void lacks_constraint(Site site);
  void fits_only_empty(Site site, std::string_view requirement);

  /// A rejection in a subgraph or function is an error only if it leads to one in the main graph;
  /// until then it is pending. `since` is `clock()` before the node was run.
  std::size_t clock() const { return rejections_.size(); }
  void rejected(Site site, Error error, std::size_t since);
  /// A body's earlier runs are superseded.
  void starting(BodyId body) {
    if (!pending_.empty()) pending_.erase(body);
  }

  bool has_failed(NodeId node) const { return failures_.contains(node); }
  bool has_failures() const { return !failures_.empty(); }
  /// Whether a node of the main graph was rejected.
  bool has_rejections() const { return std::ranges::any_of(entries_, is_rejection); }
  /// There must be one.
  Problem first_rejection() const {
    return describe(*std::ranges::find_if(entries_, is_rejection));
  }
  void report(Findings& findings);

 private:
  struct Pending {
    std::size_t time;
    Entry entry;
  };

  static bool is_rejection(const Entry& entry) { return entry.error.kind == Error::Kind::Rejected; }
  void add(Entry entry);
  Problem describe(const Entry& entry) const;

  const Program& program_;
  const Registry& registry_;
  Budget& budget_;
  std::vector<Entry> entries_;
  bool lacks_constraint_ = false;
  std::map<NodeId, std::size_t> failures_;
  std::map<std::string_view, std::size_t> missing_ops_;
  std::map<BodyId, Pending> pending_;
  /// By time, the body of each rejection that may still be pending.
  std::vector<BodyId> rejections_;
};

}  // namespace dimly::detail
