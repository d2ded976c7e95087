#pragma once

#include <atomic>
#include <mutex>
#include <vector>

#include "interpreter/evaluator/input_form.hpp"
#include "interpreter/evaluator/plan.hpp"
#include "interpreter/platform/prefetch.hpp"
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
  /// A hint that `find` comes soon.
  void expect_run() const { prefetch(slots_.load(std::memory_order_relaxed)); }

 private:
  /// A plan without code says that its forms have none.
  struct Slot {
    std::uint64_t hash = 0;
    std::atomic<const Plan*> plan = nullptr;
  };
  struct Sighting {
    std::uint64_t hash;
    std::size_t runs;
  };

  void note_run(const Evaluator& evaluator, std::uint64_t hash, std::span<const InputForm> forms);
  void publish(std::uint64_t hash, const Plan* plan);

  /// At most half are taken, and a slot is set only once. More room is made by copying them, and a
  /// reader that still has the old `mask_` then merely misses.
  std::atomic<Slot*> slots_ = nullptr;
  std::atomic<std::uint32_t> mask_ = 0;
  std::atomic<bool> has_run_ = false;

  /// For all below, and for changing the above.
  std::mutex mutex_;
  std::vector<Sighting> sightings_;
  std::size_t plans_ = 0;
  std::size_t bytes_ = 0;
  Arena arena_;
};

}  // namespace dimly::detail
