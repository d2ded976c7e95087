#pragma once

#include "interpreter/graph/program.hpp"

namespace dimly::detail::pt2 {

/// Which tensors may share their memory, and which have been written to since they were made. A
/// rule sees values and not memory, so it must not be told the old contents of those.
///
/// It errs towards sharing, which only loses contents. Ids rise with time, and serve as the clock.
class Storages {
 public:
  void share(ValueId a, ValueId b) {
    const ValueId first = root(a), second = root(b);
    sets_[first].written = std::max(sets_[first].written, sets_[second].written);
    sets_[second].parent = first;
  }
  /// `now` is the id that the next value will get.
  void write(ValueId tensor, ValueId now) {
    sets_[root(tensor)].written = now;
    ++write_count_;
  }
  bool is_outdated(ValueId tensor) { return tensor < sets_[root(tensor)].written; }
  std::size_t write_count() const { return write_count_; }

 private:
  struct Set {
    ValueId parent;
    ValueId written = 0;
  };

  ValueId root(ValueId id) {
    while (sets_.size() <= id) sets_.push_back({static_cast<ValueId>(sets_.size())});
    while (sets_[id].parent != id) id = sets_[id].parent = sets_[sets_[id].parent].parent;
    return id;
  }

  std::vector<Set> sets_;
  std::size_t write_count_ = 0;
};

}  // namespace dimly::detail::pt2
