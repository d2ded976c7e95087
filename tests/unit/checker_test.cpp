// Mistakes in rules, and how loads stack up.
#include <doctest/doctest.h>

#include <dimly/registry.hpp>

using namespace dimly;

namespace {

std::string mistakes_in(std::string_view rules) {
  std::string text;
  for (const Error& error : Registry().load_text(rules, "r.shape")) {
    text += std::to_string(error.place.line) + ":" + std::to_string(error.place.column) + ": ";
    text += error.message + "\n";
  }
  return text;
}

std::string infer(const Registry& registry, std::string_view op, std::string_view inputs) {
  const Result<Op> bound = registry.op(op);
  if (!bound) return bound.error().message;
  const Inference result = bound->infer(*parse_types(inputs));
  return result ? to_string(result.outputs()) : result.error().message;
}

}  // namespace

TEST_CASE("a mistake shows its place, its line, a caret and the nearest name") {
  const auto errors = Registry().load_text("op A {\n  [batch] -> [btach]\n}", "r.shape");
  REQUIRE(errors.size() == 1);
  CHECK(errors[0].kind == Error::Kind::RuleFault);
  CHECK(errors[0].to_string() ==
        "r.shape:2:15: error: unknown name 'btach'; did you mean 'batch'?\n"
        "    [batch] -> [btach]\n"
        "                ^");
}

TEST_CASE("the checker names each kind of mistake") {
  const std::pair<const char*, const char*> cases[] = {
      {"op A { a; b -> brodcast(a, b) }",
       "1:16: unknown function 'brodcast'; did you mean 'broadcast'?"},
      {"op A { s -> [len(s, s)] }", "1:14: len() takes 1 argument, but is given 2"},
      {"op A { s -> s\nflops s }",
       "2:7: the number of flops must be an integer, but this is a list"},
      {"op A { s -> s\nflops 1\nflops 2 }",
       "3:1: this 'flops' line is for no arm; each arm has at most one"},
      {"fn f(n) { flops n }",
       "1:11: 'flops' belongs under an arm of an op, or once in that arm's 'where'; to choose, "
       "write 'flops a if c else b'"},
      {"op A { s -> broadcast(s) }", "1:13: broadcast() needs its argument 'b'"},
      {"op A { s -> contents(s) }",
       "1:22: argument 1 of contents() must be a tensor or none, but this is a list"},
      {"op A { s -> 3 }",
       "1:13: an output must be a list or a tensor or none, but this is an integer"},
      {"op A(x: T) -> T { a; b -> a }", "1:19: the op has 1 input, but the arm has 2 patterns"},
      {"op A(x: T) -> T { s -> s; s }", "1:24: the op has 1 output, but the arm gives 2"},
      {"op A(x: flaot32) { ? -> }", "1:9: unknown type 'flaot32'; did you mean 'float32'?"},
      {"op A(x: T...) -> T { s -> s }", "1:22: 'x' is a list, so its pattern must end in '...'"},
      {"op A { s -> in1 }", "1:13: the op has no input 1"},
      {"op A { s -> s\n[n] -> [n] }",
       "2:1: this arm is never reached: an earlier one fits the same ranks"},
      {"op A { s -> s }\nop A { s -> s }", "2:4: 'A' is already defined at r.shape:1"},
      {"op A { attr n: int = \"x\"\n s -> s }", "1:22: this default is not of kind int"},
      {"op A { [*a, *b] -> a }", "1:13: two runs need a dimension with 'at' between them"},
      {"fn f(x) = f(x)", "1:11: this call leads back to f(); functions cannot recurse"},
      {"fn f(x) { x == 1 }", "1:11: this value is not used; did you mean 'require' or 'return'?"},
      {"use onxx", "1:5: unknown pack 'onxx'; did you mean 'onnx'?"},
      {"op A { [n -> [n] }", "1:11: expected ']' to close the '[' at column 8, but found '->'"},
      {"op A { s }", "1:10: expected '->', but found '}'"},
  };
  for (const auto& [rules, expected] : cases) {
    CHECK(mistakes_in(rules) == std::string(expected) + "\n");
  }
}

TEST_CASE("all the mistakes of a file are reported, after a syntax error too") {
  CHECK(mistakes_in("fn f(x) = x +\nop A { s -> f(s) }\nop B { s -> t }\nop C { s s }\n")
            .starts_with("2:4: expected"));
  CHECK(mistakes_in("fn f(x) = [x\nop A { s -> f(s) }\nop B { s -> [tt] }\nop C { s s }\n") ==
        "2:1: expected ']' to close the '[' at line 1, but found 'op'\n"
        "3:14: unknown name 'tt'\n"
        "4:10: expected '->', but found 's'\n");
}

TEST_CASE("a load with a mistake loads nothing") {
  Registry registry;
  CHECK(!registry.load_text("op Good { s -> s }\nop Bad { s -> t }").empty());
  CHECK(!registry.op("Good"));
}

TEST_CASE("later rules replace earlier ones, but not what those call") {
  Registry registry;
  const Registry before = registry;
  REQUIRE(
      registry.load_text("pack onnx\nfn broadcast(a, b) = [7]\nop Relu { s -> broadcast(s, s) }")
          .empty());
  CHECK(infer(registry, "onnx.Relu", "[2]") == "[7]");
  CHECK(infer(registry, "onnx.Add", "[2];[1]") == "[2]");
  CHECK(infer(before, "onnx.Relu", "[2]") == "[2]");
}

TEST_CASE("a value of the wrong kind is a fault of the rule, not a rejection") {
  Registry registry;
  REQUIRE(registry.load_text("fn twice(x) = x * 2\nop A { s -> twice(s) }", "r.shape").empty());
  const Inference result = registry.op("A")->infer(*parse_types("[2]"));
  CHECK(result.error().kind == Error::Kind::RuleFault);
  CHECK(result.error().place.line == 1);
}

TEST_CASE("a rejection says which input, dimension and line") {
  Registry registry;
  REQUIRE(registry.load_text("op A {\n  [m, k]; [k, n] -> [m, n]\n}").empty());
  const Inference result = registry.op("A")->infer(*parse_types("[2,3];[4,5]"));
  CHECK(result.error().kind == Error::Kind::Rejected);
  CHECK(result.error().input == 1);
  CHECK(result.error().dimension == 0);
  CHECK(result.error().place.line == 2);
}

TEST_CASE("facts and assumptions come with the result") {
  Registry registry;
  REQUIRE(
      registry.load_text("op A { [n, k] -> [n if assume n > 0 else 1] where { require k <= 512 } }")
          .empty());
  const Inference result = registry.op("A")->infer(*parse_types("[n,k]"));
  CHECK(result.facts() == std::vector<std::string>{"k <= 512"});
  CHECK(result.assumptions() == std::vector<std::string>{"n >= 1"});
}

TEST_CASE("the shipped rules read the same on first use as when loaded whole") {
  const Registry shipped;
  Registry loaded;
  REQUIRE(loaded.load({DIMLY_SOURCE "/stdlib", DIMLY_SOURCE "/ops"}).empty());
  CHECK(shipped.op_names() == loaded.op_names());
  for (const std::string& name : shipped.op_names()) {
    CAPTURE(name);
    CHECK(shipped.op(OpReference{name}).ok());
  }
}
