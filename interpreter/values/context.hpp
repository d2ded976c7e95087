#pragma once

#include <fmt/core.h>

#include <dimly/limits.hpp>

#include "interpreter/platform/hints.hpp"
#include "interpreter/symbolic/facts.hpp"
#include "interpreter/values/reasons.hpp"
#include "interpreter/values/value.hpp"

namespace dimly::detail {

struct Node;

/// Why the last `Failed` value failed.
struct Failure {
  Error::Kind kind = Error::Kind::Rejected;
  std::string message;
  /// The innermost step of any rule, and the step of the op's own rule that led there.
  const Node* origin = nullptr;
  const Node* site = nullptr;
  /// For a value of the wrong kind, the kinds that may be at fault.
  Kinds found = 0;
  int input = -1;
  int dimension = -1;
  /// What a built-in rejection is about, until the rule's pack has had its chance to word it.
  Reason reason = Reason::Other;
  std::array<Value, 3> subjects = {};
};

/// The first tensors of each sort whose contents a rule asked for in vain. They tell why it could
/// not give a size.
struct Lacks {
  const Tensor* data = nullptr;
  const Tensor* lost = nullptr;
};

/// What operations on values share: memory, symbols, facts, a budget and the last failure.
class Context {
 public:
  explicit Context(const Limits& limits) : limits(limits), algebra(limits.expression_size, &steps) {
    refill();
  }
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;

  /// The inputs cannot be right.
  template <typename... Args>
  Value reject(fmt::format_string<Args...> format, Args&&... args) {
    return fail(Error::Kind::Rejected, format, fmt::make_format_args(args...));
  }
  /// A built-in rejection, in its default words.
  Value reject(Reason reason, std::initializer_list<Value> subjects);
  /// The rule cannot be right.
  template <typename... Args>
  Value fault(fmt::format_string<Args...> format, Args&&... args) {
    return fail(Error::Kind::RuleFault, format, fmt::make_format_args(args...));
  }
  /// "WHAT must be a list, but is a string".
  Value wrong_kind(std::string_view what, Kinds wanted, Value found);
  /// The same where the kind of `other` decided what is wanted, so that either may be at fault.
  Value mismatched(std::string_view what, Value other, Value found);
  /// Ends the run, even if the caller has no way to pass a failure on.
  Value exceed(std::string_view what, std::string_view limit, std::size_t value);
  bool exhausted() const { return exhausted_; }
  bool rejected() const { return failure.kind == Error::Kind::Rejected; }

  /// Gives the budget of one node.
  void refill() { resume(limits.steps); }
  /// Goes on with so many steps, also after a limit was passed.
  void resume(std::size_t count) {
    allow_steps(count);
    exhausted_ = false;
  }
  std::size_t steps_left() const { return last_step_ - std::min(steps, last_step_); }
  void allow_steps(std::size_t count) { last_step_ = steps + std::min(count, SIZE_MAX / 2); }
  /// False once the budget is gone.
  bool spend(std::size_t count) { return (steps += count) <= last_step_ || run_out(); }
  /// The fixed cost of an operation on symbols. The algebra adds what its proofs take.
  bool spend_on_symbols() { return spend(10); }

  /// Room for the items of a new list, or null past a limit.
  DIMLY_ALWAYS_INLINE Value* allocate(std::size_t count) {
    if (count > limits.list_length) [[unlikely]] {
      exceed("items in a list", "list_length", limits.list_length);
      return nullptr;
    }
    return spend(count + 1) ? arena.allocate<Value>(count) : nullptr;
  }
  /// A list of `make(0)`, `make(1)`, ..., or the first failure.
  template <typename Make>
  Value build_list(std::size_t count, Make make) {
    Value* items = allocate(count);
    if (items == nullptr) return Value::failed();
    for (std::size_t at = 0; at < count; ++at) {
      items[at] = make(at);
      if (items[at].is_failed()) return Value::failed();
    }
    return Value::list({items, count});
  }
  /// `build_list` for a length that is computed, and so may be that of a whole tensor.
  template <typename Make>
  Value generate_list(std::size_t count, Make make) {
    if (!is_frugal || count <= limits.contents) return build_list(count, make);
    has_skipped_list = true;
    return Value::unknown();
  }
  Value unknowns(std::size_t count) {
    return build_list(count, [](std::size_t) { return Value::unknown(); });
  }
  Value make_alike(Value item, Value length) {
    return Value::alike(arena.copy<Value>(std::array{item, length.without_origin()}).data());
  }
  Value make_string(std::string_view text);
  DIMLY_ALWAYS_INLINE Value make(const Tensor& tensor) { return Value::of(arena.make(tensor)); }
  /// The same, built where it stays.
  DIMLY_ALWAYS_INLINE Value make_tensor(ScalarType dtype, Value shape) {
    return Value::of(new (arena.allocate<Tensor>(1)) Tensor{.dtype = dtype, .shape = shape});
  }

  /// Guards one level of a walk over a value, which a rule could make very deep or wide.
  class Descent {
   public:
    Descent(Context& context, std::size_t width);
    Descent(const Descent&) = delete;
    Descent& operator=(const Descent&) = delete;
    ~Descent() { --context_.walk_depth_; }
    explicit operator bool() const { return !context_.exhausted_; }

   private:
    Context& context_;
  };

  Limits limits;
  /// All that were ever spent, from 1.
  std::size_t steps = 1;
  Arena arena;
  Algebra algebra;
  Facts facts{algebra};
  Failure failure;
  /// While contents are computed, what is undefined is unknown instead of a rejection.
  bool in_contents = false;
  /// If not, `assume` leaves its condition undecided, and what needs an assumption is unknown.
  bool may_assume = true;
  /// While what only contents need is computed, a list too long to be contents is unknown. That is
  /// sound, since `?` stands for any list.
  bool is_frugal = false;
  bool has_skipped_list = false;
  Lacks lacks;
  /// The last condition on sizes whose ways gave tensors of different ranks.
  const Condition* rank_fork = nullptr;

 private:
  Value fail(Error::Kind kind, fmt::string_view format, fmt::format_args args);
  bool run_out();

  std::size_t last_step_ = 0;
  std::size_t walk_depth_ = 0;
  bool exhausted_ = false;
};

inline Context::Descent::Descent(Context& context, std::size_t width) : context_(context) {
  // A type takes two levels of a walk for each of its own, and its contents two more.
  if (++context.walk_depth_ > 2 * context.limits.nesting + 4) [[unlikely]] {
    context.exceed("values inside one another", "nesting", context.limits.nesting);
  }
  context.spend(width);
}

}  // namespace dimly::detail
