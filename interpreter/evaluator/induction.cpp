// `iterate`: what a loop gives, by induction on its trips.
//
// A guess describes the states before trip `i`, for a symbol `i`. It is true of every trip if
//   (1) at `i` = 0 it is true of the initial states, and
//   (2) a trip that starts from it, and succeeds, ends with what it says of `i + 1`.
// The first guess is the initial states. Each round runs one trip from the guess, and weakens the
// parts for which (2) is not proved: a size that was fixed becomes `size + i * change`, and any
// other part becomes unknown. Both keep (1). A part can be weakened only so often, so a round comes
// that changes nothing, and that round is the proof of (2).
#include "interpreter/evaluator/branching.hpp"
#include "interpreter/evaluator/builtins.hpp"
#include "interpreter/evaluator/shrinking.hpp"
#include "interpreter/values/arithmetic.hpp"
#include "interpreter/values/knowledge.hpp"
#include "interpreter/values/rewriting.hpp"
#include "interpreter/values/tensors.hpp"

namespace dimly::detail {
namespace {

using Kind = Value::Kind;
using Source = Atom::Source;

/// What induction loses is sought by running trips one by one, up to this many. Where the sizes
/// leave it open whether a trip is made, each one doubles a formula, so fewer are tried.
constexpr std::int64_t kMostTripsRun = 32;
constexpr std::int64_t kMostTripsUndecided = 6;

/// The sizes that a state has of its own: a tensor's shape, or a sequence's length.
std::span<const Value> sizes_of(Value state) {
  if (!state.is(Kind::Tensor)) return {};
  const Tensor& tensor = *state.tensor;
  if (tensor.form == Type::Kind::Sequence) return {&tensor.parts->length, 1};
  return tensor.shape.is_list() ? tensor.shape.items() : std::span<const Value>();
}

Value size_of(Value states, std::size_t state, std::size_t axis) {
  const auto sizes = sizes_of(states.is_list() ? states.first[state] : Value());
  return axis < sizes.size() ? sizes[axis] : Value();
}

/// The states with `name(state, axis)` in place of each unknown size of their own.
template <typename Name>
Value with_names(Context& context, Value states, Name name) {
  if (!states.is_list()) return states;
  return context.build_list(states.size, [&](std::size_t state) {
    const auto own = sizes_of(states.first[state]);
    if (std::ranges::none_of(own, &Value::is_unknown)) return states.first[state];
    const Value sizes = context.build_list(own.size(), [&](std::size_t axis) {
      return own[axis].is_unknown() ? name(state, axis) : own[axis];
    });
    if (sizes.is_failed()) return sizes;
    Tensor tensor = *states.first[state].tensor;
    if (!tensor.is_container()) return tensor.shape = sizes, context.make(tensor);
    return with_parts(context, tensor, {tensor.parts->inner, sizes.first[0], tensor.parts->items});
  });
}

/// Whether running the trips one by one might tell more of a state.
bool is_worth_running(Context& context, Value state) {
  if (!is_known(context, state, false)) return true;
  return state.is(Kind::Tensor) && state.tensor->is_lost &&
         !is_computed_float(state.tensor->dtype) && small_count(context, state.tensor->shape);
}

class Loop {
 public:
  Loop(Evaluator& evaluator, Arguments arguments)
      : evaluator_(evaluator),
        facts_(evaluator.facts),
        meter_(evaluator.meter),
        initial_(arguments[0]),
        goes_on_(*arguments[1].closure),
        trip_(*arguments[2].closure) {}

  Value run() {
    if (skipped_ == 0 && !add_guard(starts_, Value::number(0), initial_)) return Value::failed();
    first_trip_ = meter_.mark();
    if (is_false(starts_.stated)) return without_trips();
    lacks_ = evaluator_.lacks;
    i_ = Value::of(evaluator_.algebra.invent(kAnySize, Source::Trip));
    const std::optional<Round> first = run_round(initial_, Source::Lost);
    std::optional<Round> last = first;
    while (last && !last->is_proof) last = run_round(last->next_guess, Source::Lost);
    evaluator_.lacks = lacks_;
    if (!can_start_ && !evaluator_.exhausted()) return without_trips();
    return last ? conclude(*first, *last) : after_rejection();
  }

 private:
  /// What a trip gives: the next states, whether it allows another trip, and its other results.
  struct Trip {
    Value states;
    Guard goes_on;
    Value results;
  };
  struct Round {
    Value guess;
    /// The guess with a symbol for each unknown size, as the trip got it.
    Value named;
    Trip trip;
    Lacks lacks;
    Value next_guess;
    bool is_proof = false;
    std::span<const Facts::Change> learned = {};
    const Effort* effort = nullptr;
  };

  /// What is left of a loop after its first trip.
  Loop(const Loop& whole, const Trip& first)
      : evaluator_(whole.evaluator_),
        facts_(whole.facts_),
        meter_(whole.meter_),
        initial_(first.states),
        goes_on_(whole.goes_on_),
        trip_(whole.trip_),
        starts_(first.goes_on),
        skipped_(1) {}

  const Atom& i() const { return *i_.expr->as_atom(); }
  Value plus(Value size, std::int64_t more) {
    return compute<Arithmetic::Add>(evaluator_, size, Value::number(more));
  }
  Value at(Value trip, Value value) {
    return substituted(evaluator_, without_symbols_since(evaluator_, value, i().id + 1), i(), trip);
  }
  Value list(std::initializer_list<Value> items) {
    return evaluator_.build_list(items.size(), [&](std::size_t at) { return items.begin()[at]; });
  }

  bool add_guard(Guard& guard, Value number, Value states) {
    const std::array arguments = {plus(number, skipped_), states};
    return guard.add(evaluator_, call_closure(evaluator_, goes_on_, arguments));
  }

  std::optional<Trip> run_trip(Value number, Value states) {
    const Value given = call_closure(evaluator_, trip_, std::array{plus(number, skipped_), states});
    if (given.is_failed()) return std::nullopt;
    const bool is_triple = given.is_list() && given.size == 3;
    const Value next = is_triple ? given.first[0] : given;
    if (!next.is_unknown() && !(is_triple && next.is_list() && next.size == initial_.size)) {
      evaluator_.fault("a trip must give [states, again, results], with {} states", initial_.size);
      return std::nullopt;
    }
    Trip trip{next.is_list() ? next : evaluator_.unknowns(initial_.size), {}, nth_of(given, 2)};
    const bool ran = !trip.states.is_failed() && trip.goes_on.add(evaluator_, nth_of(given, 1)) &&
                     add_guard(trip.goes_on, plus(number, 1), trip.states);
    return ran ? std::optional(trip) : std::nullopt;
  }

  // The search

  /// What a trip learns holds of that trip alone, so it serves the proof and is then forgotten.
  std::optional<Round> run_round(Value guess, Source unknown_sizes) {
    round_start_ = facts_.mark();
    evaluator_.lacks = {};
    const Value named = with_names(evaluator_, guess, [&](std::size_t, std::size_t) {
      return Value::of(evaluator_.algebra.invent(kAnySize, unknown_sizes));
    });
    std::optional<Round> round;
    const bool is_made = suppose_trip(named);
    // A trip ends by asking whether there is another, so the question before it is no work of its
    // own.
    meter_.take(first_trip_);
    const std::optional<Trip> trip = is_made ? run_trip(i_, named) : std::nullopt;
    const Effort* effort = meter_.take(first_trip_);
    if (trip) {
      const Lacks lacks = std::exchange(evaluator_.lacks, {});
      round = {guess, named, *trip, lacks, weakened(guess, trip->states)};
      round->is_proof = is_unchanged(guess, round->next_guess);
      round->effort = effort;
      trace_data(*round);
      round->learned = facts_.set_aside(round_start_, evaluator_.arena);
    }
    facts_.undo(round_start_);
    return evaluator_.exhausted() ? std::nullopt : round;
  }

  /// Learns what holds if trip `i` is made from these states. They cover the first trip, so if that
  /// is a contradiction, no trip is made at all.
  bool suppose_trip(Value states) {
    Guard guard;
    if (states.is_failed() || !add_guard(guard, i_, states)) return false;
    bool is_possible = suppose(evaluator_, guard.stated);
    for (const Value state : states.items()) {
      for (const Value size : sizes_of(state)) {
        is_possible =
            is_possible && suppose(evaluator_, below(evaluator_, Value::number(0), size, true));
      }
    }
    can_start_ = is_possible;
    return is_possible;
  }

  Value weakened(Value guess, Value next) {
    const Value joined = join_by(evaluator_, guess, next, [&](Value before, Value after) {
      return weakened_size(before, after);
    });
    // An empty sequence takes on the items that it is given, which may differ from trip to trip.
    const Value states = without_symbols_since(evaluator_, joined, i().id + 1);
    if (!states.is_list()) return states;
    return evaluator_.build_list(states.size, [&](std::size_t at) {
      return without_crumbling_contents(guess.first[at], states.first[at]);
    });
  }

  /// An expression that grows too large is null, and then nothing is proved.
  Value weakened_size(Value before, Value after) {
    if (before.is_unknown() || after.is_unknown()) return Value::unknown();
    Algebra& algebra = evaluator_.algebra;
    const Expr* now = to_expr(evaluator_, before);
    const Expr* got = to_expr(evaluator_, after);
    if (facts_.equal(algebra.substitute(now, i(), algebra.shift(i_.expr, 1)), got)) return before;
    if (mentions(*now, i())) return Value::unknown();
    const Expr* change = algebra.subtract(algebra.substitute(got, i(), algebra.number(0)), now);
    if (change == nullptr || change == algebra.number(0) ||
        change->summary.newest_invented > i().id || !is_defined_outside(*change))
      return {};
    return Value::of(algebra.add(now, algebra.multiply(i_.expr, change)));
  }

  /// The guess is also used where no trip is made.
  bool is_defined_outside(const Expr& expr) {
    const auto learned = facts_.set_aside(round_start_, evaluator_.arena);
    const bool is_defined = facts_.is_defined(expr);
    facts_.redo(learned);
    return is_defined;
  }

  /// Elements that shift along a tensor would cost a round each.
  Value without_crumbling_contents(Value before, Value after) {
    const auto is_partial = [](Value state) {
      return state.is(Kind::Tensor) && state.tensor->contents != nullptr &&
             !has_all_contents(*state.tensor);
    };
    if (!is_partial(before) || !is_partial(after) || same(evaluator_, before, after)) return after;
    Tensor bare = *after.tensor;
    bare.contents = nullptr;
    return evaluator_.make(bare);
  }

  bool is_unchanged(Value guess, Value next) {
    const auto is_lost = [](Value state) {
      return state.is(Kind::Tensor) && state.tensor->is_lost;
    };
    return same(evaluator_, guess, next) &&
           std::ranges::equal(guess.items(), next.items(), {}, is_lost, is_lost);
  }

  /// A size of a state depends on data if a trip makes it from one that does.
  void trace_data(const Round& round) {
    for (bool has_spread = true;
         std::exchange(has_spread, false) && evaluator_.spend(initial_.size);) {
      for (std::size_t state = 0; state < initial_.size; ++state) {
        for (std::size_t axis = 0; axis < sizes_of(round.guess.first[state]).size(); ++axis) {
          const Value name = size_of(round.named, state, axis);
          if (!size_of(round.guess, state, axis).is_unknown() || mentions_data(name)) continue;
          if (!varies_with_data(size_of(round.trip.states, state, axis))) continue;
          name.expr->as_atom()->source = Source::Data;
          has_spread = true;
        }
      }
    }
  }

  bool varies_with_data(Value value) const {
    bool varies = false;
    for_each_invented(value, [&](const Atom& symbol) {
      varies |= symbol.id > i().id && symbol.source == Source::Data;
    });
    return varies;
  }

  // What follows from it

  /// The other results get their types from a trip that is never made, and so may well fail.
  Value without_trips() {
    const Facts::Mark start = facts_.mark();
    const std::optional<Trip> trip = run_trip(Value::number(0), initial_);
    facts_.undo(start);
    meter_.take(first_trip_);
    if (!trip && !evaluator_.rejected()) return Value::failed();
    return list({Value::number(0), initial_, trip ? trip->results : Value::unknown()});
  }

  /// Every guess covers the first trip, so if one is rejected, only a loop without trips succeeds.
  Value after_rejection() {
    const bool may_skip = evaluator_.rejected() && !evaluator_.exhausted() &&
                          learn(evaluator_, negation(evaluator_, starts_.truth()));
    return may_skip ? list({Value::number(0), initial_, Value::unknown()}) : Value::failed();
  }

  Value conclude(const Round& first, const Round& proof) {
    const Value count = trips(proof);
    if (count.is_failed() || !require_of_trips(proof, count)) return Value::failed();
    Value outcome = list({count, final_states(proof, count)});
    if (!outcome.is_failed()) outcome = checked_by_running(proof, outcome);
    if (!outcome.is_failed() && may_settle(first, proof, outcome))
      outcome = settled(proof, outcome);
    if (outcome.is_failed()) return outcome;
    meter_trips(proof, count);
    const Value results =
        with_names(evaluator_, at(Value::number(0), first.trip.results),
                   [&](std::size_t at, std::size_t axis) {
                     return data_size_if(varies_with_data(size_of(first.trip.results, at, axis)));
                   });
    return list({outcome.first[0], outcome.first[1], results});
  }

  /// Trips that were run one by one have told their own work. Otherwise the proof stands for each.
  void meter_trips(const Round& proof, Value count) {
    if (effort_of_trips_) return meter_.add(*effort_of_trips_);
    if (proof.effort != nullptr) {
      meter_.add_repeated(proof.effort, to_expr(evaluator_, count), i().id, &i());
    }
  }

  /// What trip `i` requires is required of the first trip and the last, if those are made. For a
  /// bound on a straight line, that says it of all between them.
  bool require_of_trips(const Round& proof, Value count) {
    const Value runs = starts_.truth();
    const Value last = count_source_ == Source::Named ? plus(count, -1) : Value::number(0);
    for (const Facts::Change& change :
         runs.is_unknown() ? decltype(proof.learned)() : proof.learned) {
      if (change.condition == nullptr || change.condition->summary.newest_invented > i().id)
        continue;
      const std::uint32_t outer = std::exchange(facts_.site, change.site);
      const bool holds = std::ranges::all_of(std::array{Value::number(0), last}, [&](Value trip) {
        const Condition* there =
            evaluator_.algebra.substitute(change.condition, i(), to_expr(evaluator_, trip));
        return learn(evaluator_, disjunction(evaluator_, negation(evaluator_, runs),
                                             truth_of(evaluator_, there)));
      });
      facts_.site = outer;
      if (!holds) return refuse_trip(proof, last);
    }
    return true;
  }

  /// The facts say that the first or the last trip fails. Running it tells why, in the words of the
  /// step at fault.
  bool refuse_trip(const Round& proof, Value last) {
    if (run_trip(Value::number(0), initial_) && run_trip(last, at(last, proof.guess))) {
      evaluator_.reject("The loop cannot make all of its trips");
    }
    return false;
  }

  Value data_size_if(bool depends_on_data) {
    return Value::of(depends_on_data ? evaluator_.algebra.invent(kAnySize, Source::Data) : nullptr);
  }

  Value trips(const Round& proof) {
    const TripCount count = count_trips(evaluator_, starts_, proof.trip.goes_on, i());
    if (count.is_exact || count.most.is_failed()) return count.most;
    if (const Expr* divisions = count_divisions(proof)) return Value::of(divisions);
    const bool sees_data = lacks_.data != nullptr || proof.lacks.data != nullptr ||
                           mentions_data(proof.trip.goes_on.stated);
    // Flags that start as a fill are lost only until a trip has put data into them.
    const bool sees_loss =
        proof.lacks.lost != nullptr || (lacks_.lost != nullptr && proof.lacks.data == nullptr);
    count_source_ = sees_data && !sees_loss ? Source::Data : Source::Lost;
    const Value least = Value::number(is_true(starts_.truth()) ? 1 : 0);
    return invent_size(evaluator_, least, count.most, count_source_);
  }

  static std::optional<Shrinkage> shrinkage(const Round& proof, std::size_t at, std::size_t axis) {
    if (!size_of(proof.guess, at, axis).is_unknown()) return std::nullopt;
    return Shrinkage::of(size_of(proof.named, at, axis), size_of(proof.trip.states, at, axis));
  }

  /// The count, if a size that each trip divides ends the loop; else null.
  const Expr* count_divisions(const Round& proof) {
    for (std::size_t at = 0; at < initial_.size; ++at) {
      for (std::size_t axis = 0; axis < sizes_of(initial_.first[at]).size(); ++axis) {
        const std::optional<Shrinkage> size = shrinkage(proof, at, axis);
        const Value initial = size_of(initial_, at, axis);
        if (!size || !initial.is(Kind::Symbolic) || !made_.empty()) continue;
        made_ = size->trips_made(evaluator_, initial, starts_, proof.trip.goes_on, i());
      }
    }
    const Expr* count = made_.empty() ? nullptr : evaluator_.algebra.number(0);
    for (const Expr* is_made : made_) count = evaluator_.algebra.add(count, is_made);
    return count;
  }

  /// The guess holds after the last trip too. What it leaves open, that trip may still tell.
  Value final_states(const Round& proof, Value count) {
    const bool by_data = count_source_ == Source::Data;
    Value states = at(count, proof.guess);
    if (!states.is_list()) return states;
    const Value last = both_ways(
        evaluator_, count_source_ == Source::Named ? starts_.truth() : has_trips(count),
        [&] { return at(plus(count, -1), proof.trip.states); }, [&] { return initial_; });
    if (last.is_failed()) return last;
    states = with_names(
        evaluator_, sharpened(evaluator_, states, last), [&](std::size_t at, std::size_t axis) {
          if (const auto size = made_.empty() ? std::nullopt : shrinkage(proof, at, axis)) {
            return size->after(evaluator_, size_of(initial_, at, axis), starts_, made_);
          }
          return data_size_if(by_data || varies_with_data(size_of(proof.trip.states, at, axis)));
        });
    return by_data ? as_data(states) : states;
  }

  /// A formula of an invented count would only hide that the size is not known.
  Value has_trips(Value count) {
    const Value truth = below(evaluator_, Value::number(0), count, false);
    return truth.is(Kind::Bool) ? truth : Value::unknown();
  }

  Value as_data(Value states) {
    if (!states.is_list()) return states;
    return evaluator_.build_list(states.size, [&](std::size_t at) {
      if (!states.first[at].is(Kind::Tensor)) return states.first[at];
      Tensor tensor = *states.first[at].tensor;
      tensor.is_lost = false;
      return evaluator_.make(tensor);
    });
  }

  // Running the trips one by one. An outcome is the count and the final states.

  Value checked_by_running(const Round& proof, Value outcome) {
    const Value count = outcome.first[0];
    const bool is_count_lost = count_source_ == Source::Lost;
    const auto is_open = [&](Value state) { return is_worth_running(evaluator_, state); };
    const bool may_fork =
        facts_.at_least(evaluator_.algebra.number(kMostTripsUndecided), to_expr(evaluator_, count));
    const bool is_short = may_fork || (count.is_int() && count.integer <= kMostTripsRun);
    if (count_source_ == Source::Data ||
        !(is_count_lost || (is_short && std::ranges::any_of(outcome.first[1].items(), is_open)))) {
      return outcome;
    }
    const Value run = run_from(0, {initial_, starts_, {}}, may_fork);
    if (run.is_failed()) return run;
    const Effort* effort = meter_.take(first_trip_);
    if (run.is_list() && (is_count_lost || count.is_int())) effort_of_trips_ = effort;
    outcome =
        is_count_lost ? sharpened(evaluator_, run, outcome) : sharpened(evaluator_, outcome, run);
    // A host reports the values within a trip from the last one that it ran, which must therefore
    // stand for all. If the run has told the outcome, their sizes are known trip by trip.
    const bool is_told = run.is_list() && is_known(evaluator_, run, false);
    const bool ran = run_round(proof.guess, is_told ? Source::Trip : Source::Lost).has_value();
    evaluator_.lacks = lacks_;
    return ran || !can_start_ || evaluator_.rejected() ? outcome : Value::failed();
  }

  /// The outcome after `made` trips, the last of which gave `last`; unknown if that cannot be told.
  Value run_from(std::int64_t made, Trip last, bool may_fork) {
    for (; made < kMostTripsRun && is_true(last.goes_on.truth()); ++made) {
      const std::optional<Trip> trip = run_trip(Value::number(made), last.states);
      if (!trip) return Value::failed();
      last = *trip;
    }
    const Value goes_on = last.goes_on.truth();
    const auto stop = [&] { return list({Value::number(made), last.states}); };
    if (is_false(goes_on)) return stop();
    if (!goes_on.is(Kind::Condition) || !may_fork || made > kMostTripsUndecided) return {};
    const Trip onward{last.states, {}, {}};
    return both_ways(
        evaluator_, goes_on, [&] { return run_from(made, onward, true); }, stop);
  }

  // A size that the first trip changes and no later one does, as when a state is broadcast, is no
  // straight line. But it is one in the loop that starts after that trip.

  bool is_new(Value value) const {
    bool found = false;
    for_each_invented(value, [&](const Atom& symbol) { found |= symbol.id > i().id; });
    return found;
  }

  /// Whether a size is lost that is known after the first trip.
  bool may_settle(const Round& first, const Round& proof, Value outcome) const {
    for (std::size_t state = 0; skipped_ == 0 && state < initial_.size; ++state) {
      for (std::size_t axis = 0; axis < sizes_of(proof.guess.first[state]).size(); ++axis) {
        const auto is_open = [&](Value states) {
          const Value size = size_of(states, state, axis);
          return size.is_unknown() || is_new(size);
        };
        // The work of the trips needs the size even where the outcome does not.
        const bool is_needed = meter_.is_on || is_open(outcome.first[1]);
        if (is_open(proof.guess) && is_needed && !is_open(first.trip.states)) return true;
      }
    }
    return false;
  }

  Value settled(const Round& proof, Value outcome) {
    const Facts::Mark start = facts_.mark();
    const auto after_first_trip = [&] {
      const std::optional<Trip> trip = run_trip(Value::number(0), initial_);
      const Value rest = trip ? Loop(*this, *trip).run() : Value::failed();
      return rest.is_list() ? rest.first[1] : rest;
    };
    // This loop stays on the stack below the other.
    constexpr std::size_t kDepth = 4;
    evaluator_.depth += kDepth;
    const Value later =
        both_ways(evaluator_, starts_.truth(), after_first_trip, [&] { return initial_; });
    evaluator_.depth -= kDepth;
    facts_.undo(start);
    if (later.is_failed() && !evaluator_.rejected()) return later;
    const Effort* effort = meter_.take(first_trip_);
    if (later.is_list() && is_true(starts_.truth()) && count_source_ == Source::Named) {
      effort_of_trips_ = effort_of_trips_.value_or(effort);
    }
    // As above, the last trip that is run must stand for all.
    const bool ran = run_round(proof.guess, Source::Lost).has_value();
    evaluator_.lacks = lacks_;
    if (!ran && can_start_ && !evaluator_.rejected()) return Value::failed();
    if (!later.is_list() || !outcome.first[1].is_list()) return outcome;
    const Value states = evaluator_.build_list(later.size, [&](std::size_t at) {
      const Value before = outcome.first[1].first[at];
      return is_new(later.first[at]) ? before : sharpened(evaluator_, later.first[at], before);
    });
    return list({outcome.first[0], states});
  }

  Evaluator& evaluator_;
  Facts& facts_;
  Meter& meter_;
  Value initial_;
  const Closure& goes_on_;
  const Closure& trip_;
  Guard starts_;
  /// The trips that were made before `initial_`.
  std::int64_t skipped_ = 0;
  bool can_start_ = true;
  /// What the rule lacked before the first trip.
  Lacks lacks_;
  Value i_;
  /// `Named` if the count is a formula.
  Source count_source_ = Source::Named;
  /// What `Shrinkage::trips_made` gave, if a size that shrinks ends the loop.
  std::vector<const Expr*> made_;
  Facts::Mark round_start_ = 0;
  Meter::Mark first_trip_ = 0;
  std::optional<const Effort*> effort_of_trips_;
};

}  // namespace

Value iterate(Evaluator& evaluator, Arguments arguments) {
  if (evaluator.active.is_binding) return evaluator.fault("a symbol cannot outlast its run");
  if (!arguments[0].is_list()) return Value::unknown();
  // The search, and each undecided trip, stands on the stack below the trip in progress.
  constexpr std::size_t kDepth = 8 + kMostTripsUndecided;
  evaluator.depth += kDepth;
  const Value result = Loop(evaluator, arguments).run();
  evaluator.depth -= kDepth;
  return result;
}

}  // namespace dimly::detail
