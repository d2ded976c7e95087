// Noting the arithmetic that the ops of a run would do.
#pragma once

#include <vector>

#include "interpreter/support/arena.hpp"
#include "interpreter/symbolic/expr.hpp"

namespace dimly::detail {

/// What ran, as a tree that is added up once all facts are known. A null `Effort*` is no work.
struct Effort {
  enum class Kind : std::uint8_t {
    Flops,     ///< `amount` of them.
    Call,      ///< The run of a subgraph that the host knows by `number`.
    All,       ///< Each of the `parts`.
    Either,    ///< One of the `parts`.
    Repeated,  ///< One part, `amount` times.
  };

  Kind kind = Kind::Flops;
  /// For `Repeated`, the id of the newest invented symbol that is the same each time.
  std::uint32_t number = 0;
  /// Null if it is not known.
  const Expr* amount = nullptr;
  std::span<const Effort* const> parts = {};
  /// The symbol by which a repeated part counts the times before it, if it has one.
  const Atom* trip = nullptr;
};

/// A stack of efforts. Whoever runs something on trial, or for many runs at once, takes off what
/// that added. While the meter is off the stack stays empty, and all of this is free.
class Meter {
 public:
  using Mark = std::size_t;

  bool is_on = false;

  Mark mark() const { return stack_.size(); }
  /// Removes what was added since the mark, and gives it as one.
  const Effort* take(Mark mark) { return mark == stack_.size() ? nullptr : take_all(mark); }

  void add(const Effort* effort) {
    if (effort != nullptr) stack_.push_back(effort);
  }
  void add(const Effort& effort) { add(arena_.make(effort)); }
  void add_either(const Effort* one, const Effort* other);
  void add_repeated(const Effort* part, const Expr* times, std::uint32_t newest_fixed,
                    const Atom* trip = nullptr);

 private:
  const Effort* take_all(Mark mark);

  std::vector<const Effort*> stack_;
  Arena arena_;
};

/// Runs the ways of a condition, and in the end adds one or the other of those that succeeded.
class MeteredWays {
 public:
  explicit MeteredWays(Meter& meter) : meter_(meter) {}

  template <typename Way>
  auto run(Way& way) {
    const Meter::Mark start = meter_.mark();
    const auto value = way();
    const Effort* effort = meter_.take(start);
    if (effort == nullptr || value.is_failed()) return value;
    // The stack holds what the first way did, unless that was nothing, which is never the dearer.
    meter_.add_either(meter_.take(start_), effort);
    return value;
  }

 private:
  Meter& meter_;
  Meter::Mark start_ = meter_.mark();
};

}  // namespace dimly::detail
