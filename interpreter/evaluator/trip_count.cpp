// The last trip is the first `i` for which some part of the condition to go on is false. Each part
// that is understood gives the first `i` at which it fails, and the least of those is the answer.
// A part that is not understood can only end the loop earlier, so it makes the answer a bound.
#include "interpreter/evaluator/trip_count.hpp"

#include "interpreter/evaluator/branching.hpp"
#include "interpreter/values/arithmetic.hpp"
#include "interpreter/values/rewriting.hpp"

namespace dimly::detail {
namespace {

class LastTrip {
 public:
  LastTrip(Evaluator& evaluator, const Atom& i, const Guard& goes_on)
      : evaluator_(evaluator), algebra_(evaluator.algebra), i_(i), is_open_(goes_on.is_open) {
    if (goes_on.stated.is(Value::Kind::Condition)) add(*goes_on.stated.condition);
    if (is_false(goes_on.stated)) add_end(algebra_.number(0));
  }

  TripCount count() {
    if (end_.is_none()) {
      // Nothing else ends the loop, so on every run that ends at all, a gate is shut.
      const bool must_stop = !is_open_ && !is_true(gates_);
      return {must_stop ? Value::number(1) : Value::unknown(), must_stop};
    }
    const auto all_trips = [&] {
      return compute<Arithmetic::Add>(evaluator_, end_, Value::number(1));
    };
    const Value most = both_ways(evaluator_, gates_, all_trips, [] { return Value::number(1); });
    return most.is_unknown() ? TripCount{all_trips()} : TripCount{most, !is_open_};
  }

 private:
  void add(const Condition& part) {
    if (part.kind == Condition::Kind::And) {
      add(*part.left);
      add(*part.right);
    } else if (part.summary.newest_invented < i_.id) {
      add_gate(&part);
    } else if (part.summary.newest_invented > i_.id || part.expr == nullptr || !add_line(part)) {
      is_open_ = true;
    }
  }

  /// What does not depend on the trip fails at once or never.
  void add_gate(const Condition* gate) {
    gates_ = conjunction(evaluator_, gates_, truth_of(evaluator_, gate));
  }

  void add_end(const Expr* end) {
    if (end == nullptr) {
      is_open_ = true;
    } else {
      end_ = end_.is_none() ? Value::of(end) : extreme(evaluator_, false, end_, Value::of(end));
    }
  }

  /// False unless the part compares `start - i * fall` with 0 in a way that can be solved.
  bool add_line(const Condition& part) {
    Facts& facts = evaluator_.facts;
    const Expr* zero = algebra_.number(0);
    const Expr* start = algebra_.substitute(part.expr, i_, zero);
    const Expr* fall =
        algebra_.subtract(start, algebra_.substitute(part.expr, i_, algebra_.number(1)));
    if (algebra_.subtract(start, algebra_.multiply(i_.self, fall)) != part.expr) return false;
    if (part.kind == Condition::Kind::NonZero && std::abs(fall->constant) == 1 &&
        fall->is_constant()) {
      // A step of one meets every integer on its way, if it starts on the right side.
      const Expr* zero_at = algebra_.multiply(start, fall);
      return facts.nonnegative(zero_at) && (add_end(zero_at), true);
    }
    if (part.kind != Condition::Kind::AtLeastZero) return false;
    // What never falls holds for ever if it holds at first.
    if (facts.at_least(zero, fall)) return add_gate(algebra_.condition(part.kind, start)), true;
    if (!facts.at_least(fall, algebra_.number(1))) return false;
    const Expr* first_below = algebra_.shift(algebra_.divide(start, fall), 1);
    add_end(facts.nonnegative(first_below) ? first_below
                                           : algebra_.apply(Atom::Kind::Max, first_below, zero));
    return true;
  }

  Evaluator& evaluator_;
  Algebra& algebra_;
  const Atom& i_;
  bool is_open_;
  Value gates_ = Value::boolean(true);
  /// The first `i` at which a part fails, or `none`.
  Value end_ = Value::none();
};

}  // namespace

bool Guard::add(Context& context, Value truths) {
  for (const Value item : truths.is_list() ? truths.items() : std::span<const Value>(&truths, 1)) {
    const Value both = conjunction(context, stated, truth_of(context, item));
    if (both.is_failed()) return false;
    is_open |= both.is_unknown();
    if (!both.is_unknown()) stated = both;
  }
  return true;
}

Value Guard::truth() const { return is_open && !is_false(stated) ? Value::unknown() : stated; }

TripCount count_trips(Evaluator& evaluator, const Guard& starts, const Guard& goes_on,
                      const Atom& i) {
  TripCount once_started;
  const Value most = both_ways(
      evaluator, starts.stated,
      [&] {
        once_started = LastTrip(evaluator, i, goes_on).count();
        return simplified(evaluator, once_started.most);
      },
      [] { return Value::number(0); });
  return {most, once_started.is_exact && !starts.is_open && !most.is_unknown()};
}

}  // namespace dimly::detail
