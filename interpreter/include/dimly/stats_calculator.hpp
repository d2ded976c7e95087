// Timing and memory figures of nodes over many runs, under the names that TensorFlow uses.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <dimly/export.hpp>
#include <map>
#include <string>

namespace dimly {

/// Running statistics of a series. Every figure of an empty one is 0.
template <typename Value, typename Wide = double>
class Stat {
 public:
  void UpdateStat(Value value) {
    if (count_++ == 0) first_ = min_ = max_ = value;
    newest_ = value;
    min_ = std::min(min_, value);
    max_ = std::max(max_, value);
    sum_ += value;
    // Welford's update: a sum of squares would lose the spread of large, close values.
    const Wide step = static_cast<Wide>(value) - mean_;
    mean_ += step / static_cast<Wide>(count_);
    spread_ += step * (static_cast<Wide>(value) - mean_);
  }
  void Reset() { *this = {}; }

  bool empty() const { return count_ == 0; }
  bool all_same() const { return min_ == max_; }
  std::int64_t count() const { return count_; }
  Value first() const { return first_; }
  Value newest() const { return newest_; }
  Value min() const { return min_; }
  Value max() const { return max_; }
  Value sum() const { return sum_; }
  Wide avg() const { return empty() ? 0 : static_cast<Wide>(sum_) / static_cast<Wide>(count_); }
  /// Of the population.
  Wide variance() const { return empty() ? 0 : spread_ / static_cast<Wide>(count_); }
  Wide std_deviation() const { return std::sqrt(variance()); }

 private:
  std::int64_t count_ = 0;
  Value first_ = 0, newest_ = 0, min_ = 0, max_ = 0, sum_ = 0;
  Wide mean_ = 0, spread_ = 0;
};

/// Which tables `GetOutputString` gives, and at most how many rows; a limit of 0 means all.
struct StatSummarizerOptions {
  bool show_run_order = true;
  int run_order_limit = 0;
  bool show_time = true;
  int time_limit = 10;
  bool show_memory = true;
  int memory_limit = 10;
  bool show_type = true;
  bool show_summary = true;
};

/// Times are in microseconds, as doubles because a rule can take less than one; memory is in bytes.
class DIMLY_API StatsCalculator {
 public:
  struct Detail {
    std::string name;
    std::string type;
    std::int64_t run_order = 0;
    std::int64_t times_called = 0;
    Stat<double> start_us;
    Stat<double> rel_end_us;
    Stat<std::int64_t> mem_used;
  };

  explicit StatsCalculator(const StatSummarizerOptions& options = {}) : options_(options) {}

  /// Adds a run.
  void UpdateRunTotalUs(double run_total_us) { run_total_us_.UpdateStat(run_total_us); }
  std::int64_t num_runs() const { return run_total_us_.count(); }
  const Stat<double>& run_total_us() const { return run_total_us_; }

  /// Accumulates by `name`; the first call's `type` and `run_order` stay. `rel_end_us` is the time
  /// from the node's start to its end.
  void AddNodeStats(const std::string& name, const std::string& type, std::int64_t run_order,
                    double start_us, double rel_end_us, std::int64_t mem_used);
  /// References into it stay valid and current.
  const std::map<std::string, Detail>& GetDetails() const { return details_; }

  /// Tables by run order, time, memory and type, and a summary.
  std::string GetOutputString() const;
  std::string GetStatsByNodeType() const;
  std::string GetShortSummary() const;

 private:
  StatSummarizerOptions options_;
  Stat<double> run_total_us_;
  std::map<std::string, Detail> details_;
};

}  // namespace dimly
