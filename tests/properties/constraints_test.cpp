// Short forms against plain arithmetic.
#include "interpreter/symbolic/constraints.hpp"

#include <dimly/limits.hpp>

#include "formulas.hpp"
#include "interpreter/symbolic/printing.hpp"

namespace dimly::testing {
namespace {

using detail::Algebra;

Formula number(Choices& choices, std::int64_t least, std::size_t count) {
  return {"", {}, least + static_cast<std::int64_t>(choices.below(count))};
}

/// What strides, pads and crops make of the size `a`.
Formula any_staircase(Choices& choices, std::size_t depth) {
  if (depth == 0) return {"a"};
  const auto head = choices.among<std::string>({"//", "%", "*", "+", "-", "min", "max"});
  const Formula left = any_staircase(choices, depth - 1);
  if (head == "//" || head == "%" || head == "*") return {head, {left, number(choices, 2, 5)}};
  return {head,
          {left, choices.one_in(2) ? number(choices, 0, 40) : any_staircase(choices, depth - 1)}};
}

Formula any_comparison(Choices& choices) {
  return {choices.among<std::string>({"==", "!=", "<", ">="}),
          {any_staircase(choices, 3), any_staircase(choices, choices.below(3))}};
}

std::vector<std::int64_t> many_sizes() {
  std::vector<std::int64_t> sizes = {1080, 4095, 4096, 1'000'003};
  for (std::int64_t size = 0; size < 200; ++size) sizes.push_back(size);
  return sizes;
}

}  // namespace

TEST_CASE("the constraints on one size admit just the sizes that meet the requirements") {
  for_all([](Choices& choices) {
    const Formula required = {choices.among<std::string>({"and", "or"}),
                              {any_comparison(choices), any_comparison(choices)}};
    Algebra algebra(Limits().expression_size);
    detail::Facts facts(algebra);
    const detail::Condition* condition = required.to_condition(algebra);
    facts.require(condition);
    if (condition == nullptr || !facts.learn(condition)) return;
    const detail::Conditions lines = validity_of(facts, algebra).constraints;
    std::string story = required.text() + " gives";
    for (const detail::Condition* line : lines) story += "\n  " + to_text(*line);
    for (const std::int64_t size : many_sizes()) {
      const auto admits = [&](const auto* line) { return holds_at(*line, size) == true; };
      HOLDS(std::ranges::all_of(lines, admits) == (required.at({size, 0, 0}) == 1),
            story + text_of({size, 0, 0}));
    }
  });
}

TEST_CASE("a shortened size keeps its value at every allowed size") {
  for_all([](Choices& choices) {
    const Formula size = any_staircase(choices, 4);
    const Formula allowed = any_comparison(choices);
    Algebra algebra(Limits().expression_size);
    detail::StairFinder finder;
    const detail::Expr* expr = size.to_expr(algebra);
    const detail::Condition* condition = allowed.to_condition(algebra);
    if (expr == nullptr || condition == nullptr) return;
    const std::optional<detail::SizeSet> set = detail::SizeSet::of(*condition, finder);
    if (!set) return;
    const detail::SizeSets sets = {{algebra.symbol("a")->as_atom(), *set}};
    const detail::Expr* shorter = detail::Shortener(algebra, sets).shorten(expr);
    for (const std::int64_t at : many_sizes()) {
      const Point point = {at, 0, 0};
      HOLDS(allowed.at(point) == 0 || value_at(*shorter, point) == size.at(point),
            size.text() + " where " + allowed.text() + text_of(point));
    }
  });
}

}  // namespace dimly::testing
