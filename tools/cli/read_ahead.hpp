#pragma once

#include <condition_variable>
#include <deque>
#include <dimly/prefetch_autotuner.hpp>
#include <mutex>
#include <optional>

namespace dimly::cli {

/// A queue from one producer to any number of consumers, as long as it proves to need to be.
template <typename Item>
class ReadAhead {
 public:
  /// Waits for room.
  void push(Item item) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return std::ssize(items_) < tuner_.buffer_limit(); });
    items_.push_back(std::move(item));
    changed_.notify_all();
  }

  void close() {
    const std::lock_guard lock(mutex_);
    closed_ = true;
    changed_.notify_all();
  }

  /// Waits for an item. Gives none once the queue is closed and empty.
  std::optional<Item> pop() {
    std::unique_lock lock(mutex_);
    tuner_.RecordConsumption(items_.size());
    changed_.wait(lock, [&] { return closed_ || !items_.empty(); });
    if (items_.empty()) return std::nullopt;
    std::optional<Item> item = std::move(items_.front());
    items_.pop_front();
    changed_.notify_all();
    return item;
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Item> items_;
  PrefetchAutotuner tuner_{PrefetchAutotuner::kAutoTune};
  bool closed_ = false;
};

}  // namespace dimly::cli
