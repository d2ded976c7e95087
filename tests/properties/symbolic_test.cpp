// The algebra and the prover against plain arithmetic.
#include <fmt/format.h>

#include <dimly/registry.hpp>

#include "formulas.hpp"
#include "interpreter/symbolic/facts.hpp"
#include "interpreter/symbolic/printing.hpp"
#include "interpreter/symbolic/ranges.hpp"

namespace dimly::testing {
namespace {

using detail::Expr;
using detail::Truth;

/// Facts, beside the points at which they hold.
struct World {
  detail::Algebra algebra{Limits{}.expression_size};
  detail::Facts facts{algebra};
  std::vector<Point> possible = points();
  std::string story;
  bool has_edges = false;

  void learn(Choices& choices, const Point& witness) { learn(any_truth(choices), witness); }

  /// Learns the condition, or its opposite if that is what holds at the witness.
  void learn(const Formula& truth, const Point& witness) {
    const auto value = truth.at(witness);
    if (!value) return;
    const detail::Condition* condition = truth.to_condition(algebra);
    story += (*value != 0 ? "given " : "given not ") + truth.text() + "\n";
    HOLDS(facts.learn(*value != 0 ? condition : algebra.negate(condition)),
          story + text_of(witness));
    std::erase_if(possible, [&](const Point& point) { return truth.at(point) != value; });
  }

  void check_integer(const Formula& formula) {
    const Expr* simple = facts.simplify(formula.to_expr(algebra));
    if (simple == nullptr) return;
    const detail::Interval range = facts.range(simple);
    for (const Point& point : possible) {
      const auto wanted = formula.at(point);
      const auto found = value_at(*simple, point);
      const auto description = [&] {
        return story + formula.text() + " became " + to_text(*simple) + text_of(point);
      };
      // Multiplying out may overflow where the formula as written does not.
      if (!wanted) continue;
      HOLDS(found == wanted || (!found && (has_edges || std::ranges::max(point) > 1000)),
            description());
      HOLDS(range.low <= *wanted && *wanted <= range.high, description());
    }
  }

  void check_truth(const Formula& truth) {
    const Truth verdict = facts.decide(truth.to_condition(algebra));
    if (verdict == Truth::Undecided) return;
    for (const Point& point : possible) {
      HOLDS(truth.at(point) != (verdict == Truth::True ? 0 : 1),
            story + truth.text() + text_of(point));
    }
  }

  void check_bounds(const Formula& formula, const Formula& bound) {
    check_integer(formula);
    for (const char* sign : {"<", "=="}) check_truth({sign, {formula, bound}});
    check_truth({"<", {bound, formula}});
  }

  /// Fills the trail with facts that bound further sizes, and say nothing new of a, b and c.
  void crowd(std::size_t count) {
    for (std::size_t at = 0; at < count; ++at) {
      const Expr* other = algebra.symbol("z" + std::to_string(algebra.kept_bytes()));
      const Expr* room = algebra.subtract(algebra.shift(algebra.symbol("a"), 9), other);
      HOLDS(facts.learn(algebra.condition(detail::Condition::Kind::AtLeastZero, room)), story);
    }
    story += "given " + std::to_string(count) + " other facts\n";
  }

  void check_anything(Choices& choices) {
    check_truth(any_truth(choices));
    check_integer(any_integer(choices, 3));
    for (const char* symbol : {"a", "b", "c"}) check_integer({symbol});
  }
};

/// An op that computes `r` from the dimensions a, b and c, and gives it as contents.
Op op_with(const std::string& statements) {
  static const Registry shipped;
  Registry registry = shipped;
  const std::string rule = "op F { [a, b, c] -> int64[] = r where {\n" + statements + "\n} }";
  HOLDS(registry.load_text(rule).empty(), rule);
  return *registry.op("F");
}

Inference run(const Op& op, std::vector<Dim> dims) {
  return op.infer(std::array{Type::tensor(ScalarType::Float, std::move(dims))});
}

Dim result_of(const Inference& inference) {
  const auto& contents = inference.outputs()[0].contents;
  return contents ? std::get<Dim>(contents->elements[0]) : Dim();
}

std::string any_statements(Choices& choices, std::size_t depth) {
  std::string text = choices.one_in(3) ? "require " + any_truth(choices).text() + "\n" : "";
  if (depth == 0 || choices.below(4) == 0) return text + "r = " + any_integer(choices, 2).text();
  text += "if " + any_truth(choices).text() + " {\n";
  text += any_statements(choices, depth - 1) + "\n} else {\n";
  return text + any_statements(choices, depth - 1) + "\n}";
}

/// A float that is computed from the sizes, in either precision or both.
std::string any_float(Choices& choices, std::size_t depth) {
  const auto cast = [&](const std::string& value) {
    return "cast(" + value + (choices.one_in(3) ? ", float64)" : ", float32)");
  };
  if (depth == 0) return cast(choices.among<std::string>({"a", "b", "c"}));
  const std::string left = any_float(choices, depth - 1);
  if (choices.one_in(4)) return cast(left);
  const std::string right =
      choices.one_in(3) ? any_float(choices, choices.below(depth))
                        : choices.among<std::string>({"2", "3", "0.5", "1.5", "7", "0.7", "0.3"});
  if (choices.one_in(6)) return (choices.one_in(2) ? "min(" : "max(") + left + ", " + right + ")";
  return "(" + left + choices.among<std::string>({" / ", " * ", " + ", " - "}) + right + ")";
}

/// An interval with bounds that may be missing or near the ends, and a value in it. That may lie
/// outside 64 bits, but two of them still have a product that `Wide` holds.
std::pair<detail::Interval, detail::Wide> any_bounded_value(Choices& choices) {
  const auto any_bound = [&] { return with_edge_numbers(choices, any_integer(choices, 0)).number; };
  const auto [low, high] = std::minmax({any_bound(), any_bound()});
  const detail::Interval range{choices.one_in(4) ? detail::kLowest : low,
                               choices.one_in(4) ? detail::kHighest : high};
  const detail::Wide beyond = detail::Wide{11} << 60;
  if (choices.one_in(2)) return {range, range.has_low() ? range.low : -beyond};
  return {range, range.has_high() ? range.high : beyond};
}

bool lies_in(detail::Wide value, detail::Interval range) {
  return (!range.has_low() || value >= range.low) && (!range.has_high() || value <= range.high);
}

}  // namespace

TEST_CASE("a bound is true or missing, also of values outside 64 bits") {
  for_all([](Choices& choices) {
    const auto [left, a] = any_bounded_value(choices);
    const auto [right, b] = any_bounded_value(choices);
    const std::string text = fmt::format("{} in {}..{} and {} in {}..{}", a, left.low, left.high, b,
                                         right.low, right.high);
    HOLDS(lies_in(a * b, left.times(right)), text);
    HOLDS(lies_in(a * right.low, left.times(right.low)), text);
    HOLDS(lies_in(a + right.low, left.plus(right.low)), text);
    HOLDS(!left.at_least(right) || a >= b, text);
    if (b == 0) return;
    const detail::Wide quotient = detail::floor_quotient(a, b);
    HOLDS(lies_in(quotient, range_of_quotient(left, right)), text);
    HOLDS(lies_in(a - b * quotient, range_of_remainder(right)), text);
  });
}

TEST_CASE("the canonical form of an expression has its value at all sizes") {
  for_all([](Choices& choices) { World().check_integer(any_integer(choices, 4)); });
}

TEST_CASE("a comparison is never decided wrongly") {
  for_all([](Choices& choices) {
    World world;
    world.check_truth(any_truth(choices));
    world.check_truth(
        {choices.one_in(2) ? "==" : ">=", {any_integer(choices, 3), any_integer(choices, 3)}});
  });
}

TEST_CASE("what follows from facts holds wherever they do") {
  for_all([](Choices& choices) {
    World world;
    const Point witness = choices.among(points());
    for (std::size_t left = 1 + choices.below(5); left > 0; --left) world.learn(choices, witness);
    world.check_anything(choices);
  });
}

TEST_CASE("products of rounded multiples keep their values under relations between symbols") {
  for_all([](Choices& choices) {
    World world;
    const Point witness = choices.among(points());
    for (std::size_t left = choices.below(4); left > 0; --left) {
      world.learn(any_relation(choices), witness);
    }
    const Formula product = any_rounded_product(choices);
    world.check_bounds(product, any_integer(choices, 0));
    world.check_bounds(product, any_rounded_product(choices));
  });
}

TEST_CASE("numbers and sizes next to 2^31, 2^48, 2^62 and 2^63 prove nothing false") {
  for_all([](Choices& choices) {
    World world;
    world.possible = edge_points();
    world.has_edges = true;
    const Point witness = choices.among(edge_points());
    for (std::size_t left = choices.below(4); left > 0; --left) {
      const Formula truth = choices.one_in(2) ? any_truth(choices) : any_relation(choices);
      world.learn(with_edge_numbers(choices, truth), witness);
    }
    const Formula value = with_edge_numbers(choices, any_integer(choices, 3));
    world.check_bounds(value, with_edge_numbers(choices, any_integer(choices, 1)));
    world.check_anything(choices);
  });
}

TEST_CASE("what passes expression_size is unknown, at whichever step it does") {
  for_all([](Choices& choices) {
    World world;
    world.algebra.set_max_size(1 + choices.below(12));
    const Point witness = choices.among(points());
    for (std::size_t left = choices.below(4); left > 0; --left) world.learn(choices, witness);
    world.check_anything(choices);
  });
}

TEST_CASE("a proof that runs out of attempts proves nothing") {
  for_all([](Choices& choices) {
    World world;
    const Point witness = choices.among(points());
    world.learn(any_relation(choices), witness);
    world.check_truth({">=", {any_nest_of_clamps(choices, 4), any_integer(choices, 0)}});
  });
}

TEST_CASE("facts that leave the window of recent ones are only overlooked") {
  for_all([](Choices& choices) {
    World world;
    const Point witness = choices.among(points());
    world.learn(any_relation(choices), witness);
    world.learn(choices, witness);
    world.crowd(detail::Facts::kSearched - choices.below(4));
    world.learn(any_relation(choices), witness);
    world.check_truth(any_relation(choices));
    world.check_anything(choices);
  });
}

TEST_CASE("facts that are undone leave no trace") {
  for_all([](Choices& choices) {
    World world;
    const Point witness = choices.among(points());
    world.learn(choices, witness);
    const std::vector<Point> before = world.possible;
    const detail::Facts::Mark mark = world.facts.mark();
    world.learn(choices, witness);
    Choices same_questions = choices;
    world.check_anything(choices);
    world.facts.undo(mark);
    world.possible = before;
    world.check_anything(same_questions);
  });
}

TEST_CASE("a size keeps its value when it is printed and read") {
  for_all([](Choices& choices) {
    const Formula formula = any_integer(choices, 3);
    const std::string text = formula.to_dim().to_string();
    const Result<Type> read = Type::parse("int64[]=" + text);
    HOLDS(read.ok(), text);
    const Point point = choices.among(points());
    const Dim found = std::get<Dim>(read->contents->elements[0]).at(sizes_of(point));
    HOLDS(!found.is_number() || formula.at(point).value_or(found.number()) == found.number(),
          formula.text() + " prints as " + text + text_of(point));
  });
}

TEST_CASE("a rule's answer and facts for symbols hold for all sizes that it accepts") {
  for_all([](Choices& choices) {
    const std::string statements = any_statements(choices, 2);
    const Op op = op_with(statements);
    const Inference general = run(op, {Dim::symbol("a"), Dim::symbol("b"), Dim::symbol("c")});
    std::string requirements;
    for (const std::string& fact : general.facts()) requirements += requirement_of(fact);
    const Op facts = op_with(requirements + "r = 0");
    for (std::size_t at = choices.below(5); at < points().size(); at += 5) {
      const Point& point = points()[at];
      const Inference particular = run(op, {point.begin(), point.end()});
      if (!particular || std::ranges::max(point) > 1000) continue;
      HOLDS(general.ok(), statements + text_of(point));
      const Dim told = result_of(general);
      HOLDS(told.is_unknown() || told.at(sizes_of(point)) == result_of(particular),
            statements + "\ngave " + told.to_string() + text_of(point));
      HOLDS(run(facts, {point.begin(), point.end()}).ok(),
            statements + "\nreported " + requirements + text_of(point));
    }
  });
}

TEST_CASE("a symbolic float rounds as the machine's does, where its assumptions hold") {
  for_all([](Choices& choices) {
    const auto rounding = choices.among<std::string>({"floor", "ceil", "int", "round"});
    const std::string statement = "r = " + rounding + "(" + any_float(choices, 3) + ")";
    const Op op = op_with(statement);
    const Inference general = run(op, {Dim::symbol("a"), Dim::symbol("b"), Dim::symbol("c")});
    const Dim told = result_of(general);
    if (told.is_unknown()) return;
    std::string requirements;
    for (const std::string& line : general.assumptions()) {
      // At these sizes every numerator is small.
      if (!line.starts_with("sizes computed in")) requirements += requirement_of(line);
    }
    const Op assumed = op_with(requirements + "r = 0");
    for (std::size_t at = choices.below(11); at < points().size(); at += 11) {
      const Point& point = points()[at];
      if (std::ranges::max(point) > 8 || !run(assumed, {point.begin(), point.end()})) continue;
      HOLDS(told.at(sizes_of(point)) == result_of(run(op, {point.begin(), point.end()})),
            statement + "\ngave " + told.to_string() + text_of(point));
    }
  });
}

}  // namespace dimly::testing
