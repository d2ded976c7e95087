#pragma once

#include <set>

#include "interpreter/ir/rule.hpp"

namespace dimly::detail {

/// What some nodes read of their frame, and of what binding has computed.
struct Reads {
  std::set<std::uint32_t> slots;
  std::set<std::uint32_t> hoisted;
  /// The nodes that were looked at.
  std::size_t work = 0;

  /// With `frugal`, what lies within a `Frugal` node is added there instead.
  void add(const Node& node, Reads* frugal = nullptr);

 private:
  void add(const Pattern& pattern, Reads* frugal);
};

}  // namespace dimly::detail
