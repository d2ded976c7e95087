#pragma once

#include <atomic>
#include <mutex>

#include "interpreter/evaluator/input_form.hpp"
#include "interpreter/evaluator/plan.hpp"
#include "interpreter/support/arena.hpp"

namespace dimly::detail {

/// The plans of one bound op. Making one costs as much as some tens of runs, so it waits until a
/// form of inputs has come a few times. Any number of threads may use the table.
class PlanTable {
 public:
  PlanTable() = default;
  PlanTable(const PlanTable&) = delete;
  PlanTable& operator=(const PlanTable&) = delete;
  ~PlanTable();

  /// The plan for the evaluator's active op and inputs, or null if the tree is to run.
  const Plan* find(const Evaluator& evaluator);

 private:
  struct Entry {
    std::uint64_t hash;
    std::span<const InputForm> forms;
    bool in_graph;
    Entry* next;
    std::atomic<const Plan*> plan = nullptr;
    std::atomic<std::uint32_t> runs = 0;
  };

  const Plan* note_run(const Evaluator& evaluator, std::uint64_t hash,
                       std::span<const InputForm> forms);
  Entry* entry_for(std::uint64_t hash, std::span<const InputForm> forms, bool in_graph) const;

  static constexpr std::size_t kBuckets = 16;

  std::atomic<std::uint32_t> runs_ = 0;
  /// Entries are only ever added, in front, and are whole by then.
  std::array<std::atomic<Entry*>, kBuckets> buckets_ = {};
  /// For all below.
  std::mutex mutex_;
  std::size_t entries_ = 0;
  std::size_t bytes_ = 0;
  Arena arena_;
};

}  // namespace dimly::detail
