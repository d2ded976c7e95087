#pragma once

#include "interpreter/graph/program.hpp"

namespace dimly::detail {

/// Holds a graph to `Limits::graph_steps`. The size of the main graph pays for ordinary work on its
/// nodes; all else is counted here, or the limits on rules and on graphs would multiply.
class Budget {
 public:
  /// Time in the evaluator's steps, and memory that stays in use.
  struct Work {
    std::size_t steps = 0;
    std::size_t bytes = 0;
  };

  explicit Budget(const Limits& limits) : limit_(limits.graph_steps) {}

  /// These throw a `GraphFailure` past the limit.
  void count_visits(std::size_t visits) {
    visits_ += visits;
    if (visits_ > limit_) fail_limit("steps for one graph", "graph_steps", limit_);
  }
  void count_excess(Work done, Work ordinary) {
    count_visits((done.steps - std::min(done.steps, ordinary.steps)) / kVisit.steps +
                 (done.bytes - std::min(done.bytes, ordinary.bytes)) / kVisit.bytes);
  }
  bool is_half_spent() const { return visits_ > limit_ / 2; }

 private:
  /// What counts as one visit to a node.
  static constexpr Work kVisit = {64, 128};

  std::size_t limit_;
  std::size_t visits_ = 0;
};

}  // namespace dimly::detail
