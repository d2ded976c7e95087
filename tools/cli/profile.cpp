#include "profile.hpp"

#include <chrono>
#include <dimly/stats_calculator.hpp>

#include "allocations.hpp"
#include "interpreter/registry/op_names.hpp"

namespace dimly::cli {
namespace {

using Clock = std::chrono::steady_clock;

double microseconds_since(Clock::time_point start) {
  return std::chrono::duration<double, std::micro>(Clock::now() - start).count();
}

/// A rule can take less time than reading the clock, so calls are timed in growing batches.
double time_of(const Op& op, std::span<const Type> inputs, Inference& result) {
  constexpr double kShortestBatchUs = 20;
  for (int calls = 1;; calls *= 4) {
    const Clock::time_point start = Clock::now();
    for (int call = 0; call < calls; ++call) op.infer(inputs, result);
    const double elapsed = microseconds_since(start);
    if (elapsed >= kShortestBatchUs) return elapsed / calls;
  }
}

}  // namespace

std::vector<Measurement> measure(std::span<const Case> cases) {
  std::vector<Measurement> measurements;
  const Clock::time_point start = Clock::now();
  for (const Case& item : cases) {
    const Op* op = item.op();
    if (op == nullptr) continue;
    const double start_us = microseconds_since(start);
    const std::int64_t before = allocated_bytes();
    Inference result = op->infer(item.inputs());
    const std::int64_t bytes = allocated_bytes() - before;
    measurements.push_back({op->name(), std::string(detail::name_of(*op).pack), start_us,
                            time_of(*op, item.inputs(), result), bytes});
  }
  return measurements;
}

std::string profile_text(const std::vector<std::vector<Measurement>>& files) {
  StatsCalculator stats;
  for (const std::vector<Measurement>& file : files) {
    double total_us = 0;
    for (const auto& [op, pack, start_us, time_us, bytes] : file) {
      stats.AddNodeStats(op, pack.empty() ? "(no pack)" : pack, std::ssize(stats.GetDetails()),
                         start_us, time_us, bytes);
      total_us += time_us;
    }
    if (!file.empty()) stats.UpdateRunTotalUs(total_us);
  }
  return stats.GetOutputString();
}

}  // namespace dimly::cli
