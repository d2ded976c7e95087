// The algebra and the prover against plain arithmetic.
#include <dimly/registry.hpp>

#include "formulas.hpp"
#include "interpreter/symbolic/facts.hpp"
#include "interpreter/symbolic/printing.hpp"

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

  /// Learns a random condition, or its opposite if that is what holds at the witness.
  void learn(Choices& choices, const Point& witness) {
    const Formula truth = any_truth(choices);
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
      if (!wanted || (!found && std::ranges::max(point) > 1000)) continue;
      HOLDS(found == wanted, description());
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

}  // namespace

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
    for (const std::string& fact : general.facts()) requirements += "require " + fact + "\n";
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

}  // namespace dimly::testing
