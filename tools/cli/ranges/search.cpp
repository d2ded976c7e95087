#include "search.hpp"

#include "interpreter/symbolic/staircase.hpp"

namespace dimly::cli {
namespace {

using detail::Atom;
using detail::Condition;
using detail::Expr;
using detail::Truth;

/// About a second's work. A proof for two sizes with a period of 32 takes a tenth of it.
constexpr std::size_t kMostBoxes = 20'000;

/// A small number that divides a divisor of something with this symbol in it, or 0.
std::int64_t period_in(const Expr& expr, const Atom& symbol) {
  for (const detail::Term& term : expr.terms) {
    if (!mentions(*term.atom->self, symbol)) continue;
    for (const Expr* operand : term.atom->operands) {
      if (const std::int64_t inner = period_in(*operand, symbol)) return inner;
    }
    const std::int64_t divisor = term.atom->constant_divisor();
    for (const std::int64_t prime : {2, 3, 5, 7, 11, 13}) {
      if (divisor != 0 && divisor % prime == 0) return prime;
    }
  }
  return 0;
}

std::int64_t period_in(const Condition& condition, const Atom& symbol) {
  if (condition.expr != nullptr) return period_in(*condition.expr, symbol);
  const std::int64_t left = period_in(*condition.left, symbol);
  return left != 0 ? left : period_in(*condition.right, symbol);
}

/// One box for each remainder of the number of steps.
std::vector<Box> interleaved(const Box& box, std::size_t place, std::int64_t period) {
  const SizeRange& whole = box[place];
  std::vector<Box> parts;
  for (std::int64_t first = 0; first < period; ++first) {
    SizeRange part = {whole.name, whole.low + first * whole.step, whole.high, period * whole.step};
    part.high = part.low + part.steps() * part.step;
    parts.push_back(with_range(box, place, part));
  }
  return parts;
}

}  // namespace

BoxSearch::Outcome BoxSearch::search(const Condition& condition, const Box& box) {
  boxes_left_ = kMostBoxes;
  Outcome outcome = find(condition, box);
  if (outcome.breach) outcome.breach = lowest(condition, box, *std::move(outcome.breach));
  return outcome;
}

bool BoxSearch::is_false_at(const Condition& condition, const Sizes& sizes) {
  const Condition* there = &condition;
  for (const auto& [name, size] : sizes) {
    there = algebra_.substitute(there, symbol(name), algebra_.number(size));
  }
  return facts_.decide(there) == Truth::False;
}

/// With other symbols in it, a breach is one at their least values too, so it is sought there.
BoxSearch::Outcome BoxSearch::find(const Condition& condition, const Box& box) {
  const Condition* closed = with_least_others(&condition, box);
  if (closed == &condition) return explore(condition, box);
  if (holds_by_steps(by_steps(&condition, box), box)) return {.is_proved = true};
  const Outcome there = closed != nullptr ? explore(*closed, box) : Outcome();
  for (const Sizes& sizes :
       {there.breach.value_or(corner_of(box, &SizeRange::low)), corner_of(box, &SizeRange::high)}) {
    if (is_false_at(condition, sizes)) return {sizes};
  }
  return {};
}

const Condition* BoxSearch::with_least_others(const Condition* condition, const Box& box) {
  for (const Atom* other : symbols_of(*condition)) {
    if (std::ranges::count(box, other->name, &SizeRange::name) != 0) continue;
    const Expr* least = algebra_.number(facts_.range(other->self).low);
    condition = algebra_.substitute(condition, *other, least);
  }
  return condition;
}

BoxSearch::Outcome BoxSearch::explore(const Condition& condition, const Box& box) {
  if (boxes_left_ == 0) return {};
  --boxes_left_;
  const Condition* stepped = by_steps(&condition, box);
  if (holds_by_steps(stepped, box)) return {.is_proved = true};
  for (const auto end : {&SizeRange::low, &SizeRange::high}) {
    if (Sizes corner = corner_of(box, end); is_false_at(condition, corner)) return {corner};
  }
  const std::vector<Box> parts = parts_of(stepped != nullptr ? *stepped : condition, box);
  Outcome all = {.is_proved = !parts.empty()};
  for (const Box& part : parts) {
    Outcome own = explore(condition, part);
    if (own.breach) return own;
    all.is_proved &= own.is_proved;
  }
  return all;
}

/// Each symbol then counts the steps from the low end of its range, which takes it out of any
/// division by the step.
const Condition* BoxSearch::by_steps(const Condition* condition, const Box& box) {
  for (const SizeRange& range : box) {
    const Atom& steps = symbol(range.name);
    const Expr* size = algebra_.scale(steps.self, range.steps() == 0 ? 0 : range.step, range.low);
    condition = algebra_.substitute(condition, steps, size);
  }
  return condition;
}

bool BoxSearch::holds_by_steps(const Condition* stepped, const Box& box) {
  const detail::Facts::Mark before = facts_.mark();
  for (const SizeRange& range : box) {
    const Expr* spare = algebra_.scale(symbol(range.name).self, -1, range.steps());
    facts_.learn(algebra_.condition(Condition::Kind::AtLeastZero, spare));
  }
  const bool holds = facts_.decide(stepped) == Truth::True;
  facts_.undo(before);
  return holds;
}

/// Sorting sizes by their remainder wears a division down, however long the range. Where there is
/// none, the longest range is halved. There are no parts if nothing can be cut.
std::vector<Box> BoxSearch::parts_of(const Condition& stepped, const Box& box) {
  const std::vector<const Atom*> mentioned = symbols_of(stepped);
  std::optional<std::size_t> longest;
  for (std::size_t at = 0; at < box.size(); ++at) {
    const Atom& own = symbol(box[at].name);
    if (box[at].steps() == 0 || std::ranges::count(mentioned, &own) == 0) continue;
    const std::int64_t period = period_in(stepped, own);
    if (period != 0 && box[at].steps() >= 2 * period) return interleaved(box, at, period);
    if (!longest || box[at].steps() > box[*longest].steps()) longest = at;
  }
  if (!longest) return {};
  const auto [lower, upper] = box[*longest].halves();
  return {with_range(box, *longest, lower), with_range(box, *longest, upper)};
}

/// Lowers one size after the other, by bisection.
Sizes BoxSearch::lowest(const Condition& condition, const Box& box, Sizes breach) {
  for (std::size_t at = 0; at < box.size(); ++at) {
    Box line = box;
    for (SizeRange& range : line) range.low = range.high = breach.at(range.name);
    for (line[at].low = box[at].low; line[at].steps() != 0;) {
      const auto [lower, upper] = line[at].halves();
      const std::optional<Sizes> earlier = find(condition, with_range(line, at, lower)).breach;
      line[at] = earlier ? lower : upper;
      if (earlier) line[at].high = earlier->at(lower.name);
    }
    breach = corner_of(line, &SizeRange::high);
  }
  return breach;
}

}  // namespace dimly::cli
