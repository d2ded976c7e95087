// Trees, signatures and scopes.
#include <dimly/dimly.hpp>

#include "graph_helpers.hpp"

using namespace dimly;
using namespace dimly::testing;

namespace {

using Lines = std::vector<std::string>;
using enum Expression::Kind;

const Registry& rules() {
  static const Registry registry = [] {
    Registry loaded;
    REQUIRE(loaded
                .load_text(R"(
      op Few { [n] -> [n] where { require n <= 4 } }
      op Many { [n] -> [n] where { require n >= 10 } }
      op Head { [n] -> [2 if assume n >= 2 else n] }
      op Pick { [n] -> [fresh(0, n)] }
      op Same { [n]; [n] -> [n] }
      op Half { [n] -> [n] where {
        require n <= 100
        require false
      } }
      op Shift() -> int64, int64 { -> [] = k; [] = k where { k = fresh(-5, 5) } }
      op Clamp(x: int64) -> int64 { [] -> [] = max(elements(x)[0], 0) }
      op Fill() -> int64 {
        attr size: [int]
        -> size
      }
      op Rich(xs: list(T?), bias?: float32, rest: seq(any)...) -> y: T, parts: list(int64) {
        type T: float32 | int32@3
        attr axis: int, mode: "up" | "down" = "up", steps = [1, 2], like?: shape | [[float]]
        ignore note
        ... -> [axis]; []
      })")
                .empty());
    return loaded;
  }();
  return registry;
}

Expression tree(const std::string& text) { return *Expression::parse(text); }

Inference run(Scope& scope, const std::string& op, const std::vector<Type>& inputs) {
  return scope.infer(*rules().op(op), inputs);
}

Inference run(Scope& scope, const std::string& op, const char* inputs) {
  return run(scope, op, *parse_types(inputs));
}

Type picked(Scope& scope, const char* input) { return run(scope, "Pick", input).outputs()[0]; }

}  // namespace

TEST_SUITE_BEGIN("hosts");

TEST_CASE("a signature has none of the type variables of the op's other heads") {
  const Signature signature = signature_of(*Registry().op("onnx.MatMul"));
  REQUIRE(signature.attributes.size() == 1);
  CHECK(signature.attributes[0].name == "T");
}

TEST_CASE("a size is a tree of numbers, symbols and operators") {
  const Expression half = Expression::of(floor_div(Dim::symbol("a name") + 1, 2));
  REQUIRE(half.kind == FloorDiv);
  CHECK(half.operands[0].kind == Add);
  CHECK(half.operands[0].operands[0].name == "a name");
  CHECK(half.operands[1].number == 2);
  CHECK(Expression::of(floor_mod(Dim::symbol("n"), 16)).kind == FloorMod);
  CHECK(Expression::of(Dim()).kind == Unknown);
  CHECK(tree("a - b") == tree("a + -1*b"));
}

TEST_CASE("trees print as they read, and agree with the algebra") {
  for (const char* text :
       {"(h + 1) // 2", "a - 2 * b - 3", "a - (b - c)", "a - b // 2", "a * (b // 3)",
        "(a - b) % 4 * c", "min(a, max(b, c - 1))", "a // (b * c)", "a - b * c"}) {
    CAPTURE(text);
    const Expression size = tree(text);
    CHECK(size.to_string() == text);
    CHECK(Expression::of(size.to_dim()).to_dim() == size.to_dim());
    for (const std::int64_t a : {0, 1, 7, 4096}) {
      const Sizes sizes = {{"a", a}, {"b", 5}, {"c", 2}, {"h", a}};
      CHECK(size.evaluate(sizes) == size.to_dim().at(sizes).number());
    }
  }
}

TEST_CASE("conditions read and evaluate as in Python") {
  CHECK(tree("n % 4 in (0, 3)") == tree("n % 4 == 0 or n % 4 == 3"));
  CHECK(tree("n not in (1, 2,)") == tree("n != 1 and n != 2"));
  const Expression mixed = tree("not n < 2 and ((n + 1) % 4 in (0, 3) or k in (7,))");
  CHECK(mixed.evaluate({{"n", 3}}) == 1);
  CHECK(mixed.evaluate({{"n", 1}}) == 0);
  CHECK(mixed.evaluate({{"n", 4}}) == std::nullopt);
  CHECK(mixed.evaluate({{"n", 4}, {"k", 7}}) == 1);
  CHECK(tree("not (a == 1 or b > 2)").to_string() == "not (a == 1 or b > 2)");
  CHECK(tree("(in + 1) // 2 >= not").evaluate({{"in", 3}, {"not", 2}}) == 1);
  CHECK(tree("not - 1 >= 0").kind == GreaterOrEqual);
}

TEST_CASE("what has no value, or is no tree, says so") {
  CHECK(tree("1 // n").evaluate({{"n", 0}}) == std::nullopt);
  CHECK(tree("n * n").evaluate({{"n", std::int64_t{1} << 32}}) == std::nullopt);
  CHECK(Expression{FloorDiv}.evaluate({}) == std::nullopt);
  for (const char* text : {"", "n <", "n in 3", "f(n)", "1.5", "a == b == c", "n and k"}) {
    CAPTURE(text);
    CHECK_FALSE(Expression::parse(text).ok());
  }
  std::string deep = "n";
  for (std::size_t at = 0; at <= Limits().expression_size; ++at) deep += "//k";
  CHECK(Expression::parse(deep).error().kind == Error::Kind::Limit);
}

TEST_CASE("the trees of facts know which invented sizes they are about") {
  Scope one;
  Scope other;
  const std::vector<Type> inputs = {picked(one, "[9]"), picked(other, "[9]")};
  const Inference same = rules().op("Same")->infer(inputs);
  const Expression fact = fact_trees(same).at(0);
  CHECK(fact.kind == Equal);
  CHECK(fact.operands[0].to_dim() + fact.operands[1].to_dim() ==
        inputs[0].dims[0] + inputs[1].dims[0]);
  const Inference head = rules().op("Head")->infer({&inputs[1], 1});
  CHECK(assumption_trees(head).at(0).operands[0] == Expression::of(inputs[1].dims[0]));
  CHECK(fact_trees(Inference()).empty());

  Graph chain{.inputs = {{"x", inputs[0]}},
              .nodes = {{{"Few"}, {"x"}, {"y"}}, {{"Head"}, {"y"}, {"z"}}}};
  const GraphInference result = *infer_graph(rules(), chain);
  CHECK(constraint_trees(result).at(0).operands[0] == Expression::of(inputs[0].dims[0]));
  CHECK(assumption_trees(result).at(0).to_string() == "_0 >= 2");
}

TEST_CASE("a graph tells apart attributes whose invented sizes print alike") {
  Scope one;
  Scope other;
  const Dim a = picked(one, "[9]").dims[0];
  const Dim b = picked(other, "[9]").dims[0];
  const auto fill = [](const Dim& size) {
    return OpReference{"Fill", {}, {{"size", Attribute::List{size}}}};
  };
  const GraphInference result =
      *infer_graph(rules(), {.nodes = {{fill(a), {}, {"x"}}, {fill(b), {}, {"y"}}}});
  CHECK(result.find("x")->dims[0] == a);
  CHECK(result.find("y")->dims[0] == b);
}

TEST_CASE("an invented element that may be negative is not taken for a size later") {
  const Inference shift = rules().op("Shift")->infer({});
  const Type clamped = rules().op("Clamp")->infer(shift.outputs().first(1)).outputs()[0];
  CHECK(clamped.at({{"_0", -3}}).to_string() == "int64[]=0");
  Scope scope;
  REQUIRE(run(scope, "Shift", "").ok());
  CHECK(scope.facts() == Lines{"_0 >= -5", "_0 <= 5"});
}

TEST_CASE("a signature has the ports and attributes of its version") {
  const Signature rich = signature_of(*rules().op("Rich(axis=1)"));
  CHECK(rich.name == "Rich");
  REQUIRE(rich.inputs.size() == 3);
  CHECK((rich.inputs[0].is_list && rich.inputs[0].allows_gaps && !rich.inputs[0].is_variadic));
  CHECK(rich.inputs[0].type_variable == "T");
  CHECK(rich.inputs[0].dtypes == std::vector{ScalarType::Int, ScalarType::Float});
  CHECK(signature_of(*rules().op("Rich@2")).inputs[0].dtypes == std::vector{ScalarType::Float});
  CHECK((rich.inputs[1].is_optional && rich.inputs[1].dtypes == std::vector{ScalarType::Float}));
  CHECK((rich.inputs[2].is_variadic && rich.inputs[2].dtypes.empty()));
  CHECK(rich.inputs[2].containers == std::vector{Type::Kind::Sequence});
  CHECK((rich.outputs[1].name == "parts" && rich.outputs[1].is_list));
  REQUIRE(rich.attributes.size() == 5);
  CHECK((rich.attributes[0].is_required && !rich.attributes[0].default_value));
  CHECK(rich.attributes[1].choices == Lines{"up", "down"});
  CHECK(std::get<std::string>(rich.attributes[1].default_value.value().value) == "up");
  CHECK(rich.attributes[2].kinds == Lines{"[int]"});
  CHECK(rich.attributes[3].kinds == Lines{"shape", "[[float]]"});
  CHECK((!rich.attributes[3].is_required && !rich.attributes[3].default_value));
  CHECK((rich.attributes[4].name == "T" && rich.attributes[4].is_inferred));
  CHECK(rich.ignored == Lines{"note"});
}

TEST_CASE("a scope rejects what contradicts earlier ops, and stays as it was") {
  Scope scope;
  CHECK(run(scope, "Few", "[n]").facts() == Lines{"n <= 4"});
  CHECK(run(scope, "Many", "[n]").error().kind == Error::Kind::Rejected);
  CHECK_FALSE(run(scope, "Half", "[k]").ok());
  CHECK(run(scope, "Few", "[n]").facts().empty());
  CHECK(scope.facts() == Lines{"n <= 4"});
  CHECK(run(scope, "Same", "[m];[n]").outputs()[0].to_string() == "[n]");
  CHECK_FALSE(run(scope, "Many", "[m]").ok());
  CHECK(run(scope, "Many", "[k]").ok());
  CHECK_FALSE(run(scope, "Same", "[k];[m]").ok());
  CHECK(scope.simplified(*Type::parse("[m-n,min(k,9)]"))->to_string() == "[0,9]");
}

TEST_CASE("a lone invented size keeps its symbol and its bounds") {
  Scope scope;
  const Type a = picked(scope, "[n]");
  const Type b = picked(scope, "[9]");
  CHECK(to_string(std::vector{a, b}) == "[_0];[_1]");
  CHECK(fact_trees(scope).size() == 2);
  CHECK(fact_trees(scope)[0].evaluate({{"_0", 5}, {"n", 4}}) == 0);
  CHECK(scope.facts()[1] == "_1 <= 9");
  CHECK_FALSE(run(scope, "Many", {b}).ok());
  Scope copy = scope;
  CHECK(run(copy, "Many", {a}).ok());
  CHECK_FALSE(run(copy, "Few", "[n]").ok());
  CHECK(run(scope, "Few", "[n]").ok());
  CHECK_FALSE(run(scope, "Many", {a}).ok());
  CHECK(run(scope, "Few", "[_1]").error().kind == Error::Kind::Usage);
}

TEST_CASE("a size from elsewhere gets a name of its own") {
  Scope scope;
  Scope other;
  const Type own = picked(scope, "[9]");
  const Type foreign = picked(other, "[9]");
  const Inference many = run(scope, "Many", {foreign});
  CHECK(many.facts() == Lines{"_1 >= 10"});
  CHECK(many.outputs()[0] == foreign);
  CHECK(run(scope, "Few", {own}).ok());
  CHECK_FALSE(run(scope, "Few", {foreign}).ok());
}

TEST_CASE("a host adds facts of its own") {
  Scope scope;
  for (int bound = 1; bound <= 50; ++bound)
    CHECK(!scope.require(tree("n >= " + std::to_string(bound))));
  CHECK(scope.facts() == Lines{"n >= 50"});
  CHECK(scope.require(tree("n < 50")).value().kind == Error::Kind::Rejected);
  CHECK(scope.require(tree("n + 1")).value().kind == Error::Kind::Usage);
  CHECK(!scope.require(tree("k == 1 or k == 7")));
  CHECK(fact_trees(scope).at(1).evaluate({{"k", 2}}) == 0);
  CHECK_FALSE(run(scope, "Many", "[k]").ok());
  CHECK(run(scope, "Few", "[k]").ok());
  CHECK(scope.simplified(*Type::parse("[k]"))->to_string() == "[1]");
}

TEST_CASE("a scope lists each assumption once") {
  Scope scope;
  for (int turn = 0; turn < 2; ++turn)
    CHECK(run(scope, "Head", "[n]").assumptions() == Lines{"n >= 2"});
  CHECK(scope.assumptions() == Lines{"n >= 2"});
  CHECK(assumption_trees(scope).at(0).kind == GreaterOrEqual);
}

TEST_SUITE_END();
