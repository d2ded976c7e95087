#pragma once

#include <cstddef>
#include <cstdint>

namespace dimly {

/// Finds how far a producer should run ahead of its consumer. A buffer that fills up and later runs
/// empty was too small to bridge the producer's pauses, so it grows. Not thread-safe.
class PrefetchAutotuner {
 public:
  static constexpr std::int64_t kAutoTune = -1;

  /// Any size but `kAutoTune` is kept as it is.
  explicit PrefetchAutotuner(std::int64_t buffer_size)
      : limit_(buffer_size == kAutoTune ? 1 : buffer_size), tuning_(buffer_size == kAutoTune) {}

  std::int64_t buffer_limit() const { return limit_; }

  /// Call it with the number of buffered items each time that the consumer asks for one.
  void RecordConsumption(std::size_t buffered) {
    if (!tuning_) return;
    if (buffered >= static_cast<std::size_t>(limit_)) {
      seen_full_ = true;
    } else if (buffered == 0 && seen_full_) {
      limit_ += limit_ < kLargestStep ? limit_ : kLargestStep;
      seen_full_ = false;
    }
  }
  void RecordEmpty() { RecordConsumption(0); }

 private:
  static constexpr std::int64_t kLargestStep = 2048;
  std::int64_t limit_;
  bool tuning_;
  bool seen_full_ = false;
};

}  // namespace dimly
