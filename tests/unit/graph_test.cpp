#include "graph_helpers.hpp"

using namespace dimly;
using namespace dimly::testing;
using Lines = std::vector<std::string>;
using Status = ValueView::Status;

TEST_SUITE_BEGIN("graph");

TEST_CASE("earlier nodes compute attributes, whole or item by item") {
  Registry registry;
  REQUIRE(registry
              .load_text("pack my\n"
                         "op view(x: T) -> T { attr size: [int], times = 1\n"
                         "  s -> [n * power_of_two_at_most(times) for n in reshaped(s, size)] }")
              .empty());
  Graph views = graph("x:float32[b,t,8] open:int64[]", "zero:int64[]=0",
                      {node("s", "Shape", "x"), node("b", "Gather", "s zero"),
                       node("item", "my.view(size=[?,-1], times=3)", "x"),
                       node("whole", "my.view", "x"), node("lost", "my.view(size=[-1])", "x")});
  views.nodes[2].computed = {{"size", "b", 0}};
  views.nodes[3].computed = {{"size", "s"}};
  views.nodes[4].computed = {{"times", "open"}};
  const GraphInference result = *infer_graph(registry, views);
  CHECK(problems_of(result) == "");
  CHECK(type_of(result, "item") == "float32[2*b,16*t]");
  CHECK(type_of(result, "whole") == "float32[b,t,8]");
  CHECK(type_of(result, "lost") == "float32[_0]");
  CHECK_HAS(*result.explain("lost"), "the contents of 'open' are not known");

  views.nodes[2].computed = {{"size", "b", 2}};
  CHECK_HAS(problems_of(*infer_graph(registry, views)), "attribute 'size' has no item 2");
}

TEST_CASE("the ends of a large range stay known through arithmetic and layout") {
  const GraphInference result = infer(graph(
      "x:float32[n]", "zero:int64[]=0 one:int64[]=1 two:int64[]=2 last:int64[]=-1",
      {node("n", "Size", "x"), node("more", "Add", "n one"), node("r", "Range", "zero more one"),
       node("twice", "Mul", "two r"), node("back", "Sub", "n twice"),
       node("narrow", "Cast(to=6)", "back"), node("y", "Gather", "narrow last")}));
  CHECK(type_of(result, "back") == "int64[n+1]");
  CHECK(type_of(result, "y") == "int32[]=-n");
}

TEST_CASE("contents carry sizes from one tensor to another") {
  const GraphInference result =
      infer(graph("x:float32[b,t,8]", "first:int64[1]=[0] rest:int64[1]=[-1]",
                  {node("s", "Shape", "x"), node("b", "Gather", "s first"),
                   node("to", "Concat(axis=0)", "b rest"), node("y", "Reshape", "x to")}));
  CHECK(type_of(result, "to") == "int64[2]=[b,-1]");
  CHECK(type_of(result, "y") == "float32[b,8*t]");
  CHECK(result.find("z") == nullptr);
  CHECK(result.ok());
}

TEST_CASE("a fact from a later node sharpens earlier results") {
  const GraphInference result =
      infer(graph("x:float32[b,k]", "w:float32[768,4]",
                  {node("early", "Relu", "x"), node("y", "MatMul", "x w")}));
  CHECK(type_of(result, "early") == "float32[b,768]");
  CHECK(result.constraints() == Lines{"k == 768"});
}

TEST_CASE("nodes that are alike do not share a size that depends on data") {
  const GraphInference result = infer(graph(
      "x:float32[n] y:float32[n]", "", {node("a", "NonZero", "x"), node("b", "NonZero", "y")}));
  CHECK(type_of(result, "a") == "int64[1,_0]");
  CHECK(type_of(result, "b") == "int64[1,_1]");
  CHECK(result.value(2).status == Status::DataDependent);
}

TEST_CASE("invented names avoid the graph's own") {
  const GraphInference result =
      infer(graph("x:float32[_0,?] y:float32[x_dim1]", "", {node("a", "NonZero", "x")}));
  CHECK(type_of(result, "x") == "float32[_0,x_dim1_2]");
  CHECK(type_of(result, "a") == "int64[2,_1]");
}

TEST_CASE("a rejected node is reported, and inference goes on") {
  const GraphInference result =
      infer(graph("a:float32[2,3] b:float32[4,5]", "",
                  {node("bad", "MatMul", "a b"), node("after", "Relu", "bad"),
                   node("good", "Transpose", "a")}));
  REQUIRE(result.problems().size() == 1);
  CHECK_FALSE(result.ok());
  CHECK_HAS(problems_of(result), "node 'bad', onnx.MatMul: ");
  CHECK_HAS(problems_of(result), "input b: float32[4,5]");
  CHECK(type_of(result, "good") == "float32[3,2]");
  CHECK_HAS(*result.explain("after"), "first lost at node 'bad'");
}

TEST_CASE("an op with no rule gets a stub that loads, and a rule can be supplied") {
  const Graph custom =
      graph("x:float32[n,3]", "",
            {node("y", "com.example.Twice(axis=0)", "x"), node("z", "com.example.Twice", "y")});
  const GraphInference without = infer(custom);
  REQUIRE(without.problems().size() == 1);
  CHECK(without.ok());
  CHECK_HAS(*without.explain("z"), "there is no rule for com.example.Twice");

  Registry registry;
  REQUIRE(registry.load_text(without.problems()[0].stub).empty());
  CHECK(problems_of(*infer_graph(registry, custom)) == "");
  REQUIRE(registry.load_text("pack com.example\nop Twice(x: T) -> T { [n, *s] -> [2 * n, *s] }")
              .empty());
  const GraphInference with = *infer_graph(registry, custom);
  CHECK(type_of(with, "z") == "float32[4*n,3]");
  CHECK_HAS(problems_of(with), "no attribute 'axis'");
}

TEST_CASE("annotations are checked, and trusted only without a rule") {
  Graph annotated =
      graph("x:float32[n,3]", "",
            {node("a", "Relu", "x"), node("b", "my.Op", "a"), node("c", "Neg", "b"),
             node("d", "NonZero", "x"), node("e", "Abs", "d"), node("f", "Relu", "x")});
  annotated.annotations = typed("a:float32[1,3] b:float32[n,7] e:int64[2,count] f:float32[rows,3]");
  const GraphInference result = infer(annotated);
  CHECK(type_of(result, "a") == "float32[n,3]");
  CHECK(type_of(result, "c") == "float32[n,7]");
  CHECK(type_of(result, "d") == "int64[2,count]");
  CHECK(type_of(result, "f") == "float32[n,3]");
  CHECK(result.problems().size() == 2);
  CHECK_HAS(problems_of(result), "'a' is declared as float32[1,3], but is float32[n,3]");
}

TEST_CASE("options replace inputs and bind sizes") {
  const Graph split =
      graph("x:float32[b,n]", "to:int64[3]=[0,-1,4]", {node("y", "Reshape", "x to")});
  CHECK(type_of(infer(split, {.inputs = typed("x:[5,8]")}), "y") == "float32[5,2,4]");
  CHECK(type_of(infer(split, {.sizes = {{"n", 12}}}), "y") == "float32[b,3,4]");
  CHECK_HAS(error_of(infer_graph(shipped(), split, {.sizes = {{"m", 1}}})), "no size 'm'");
  CHECK_HAS(error_of(infer_graph(shipped(), split, {.inputs = typed("z:[1]")})), "no input 'z'");
}

TEST_CASE("a size that breaks a constraint names it") {
  const Graph product = graph("x:float32[b,k]", "w:float32[768,4]", {node("y", "MatMul", "x w")});
  const GraphInference result = infer(product, {.sizes = {{"k", 5}}});
  CHECK_FALSE(result.ok());
  CHECK_HAS(problems_of(result), "the constraint k == 768 does not hold for k = 5");
}

TEST_CASE("an input's default is used only on request") {
  const Graph reshape =
      graph("x:float32[6] to:int64[2]", "to:int64[2]=[2,3]", {node("y", "Reshape", "x to")});
  CHECK(infer(reshape).value(2).status != Status::Resolved);
  CHECK(type_of(infer(reshape, {.use_defaults = true}), "y") == "float32[2,3]");
}

TEST_CASE("an explanation follows each size to its source") {
  const GraphInference result = infer(graph(
      "x:float32[n,3]", "", {node("both", "Concat(axis=0)", "x x"), node("y", "Relu", "both")}));
  CHECK_HAS(*result.explain("y"), "size 0, 2*n, first appears at node 'both' (onnx.Concat)");
  CHECK_HAS(*result.explain("y"), "size 1, 3, first appears at the input 'x'");
  CHECK_HAS(error_of(result.explain("bothh")), "did you mean 'both'");
}

TEST_CASE("a malformed graph is refused with the cause") {
  const auto refusal = [](std::vector<Node> nodes) {
    return error_of(infer_graph(shipped(), graph("x", "", std::move(nodes))));
  };
  CHECK_HAS(refusal({node("a", "Neg", "q")}), "uses 'q', which no input");
  CHECK(refusal({node("c", "Neg", "a"), node("a", "Neg", "b"), node("b", "Neg", "a")}) ==
        "the graph has a cycle: node 'a' needs 'b', which needs 'a'");
  CHECK_HAS(refusal({node("a", "If", "x", {body("then_branch", "", {}, "a")})}), "cycle");
  CHECK_HAS(refusal({node("a", "Neg", "a")}), "cycle");
  CHECK_HAS(refusal({node("a", "Neg", "x"), node("a", "Neg", "x")}), "defined twice");
  CHECK_HAS(
      refusal({node("a", "If", "x", {body("then_branch", "", {node("b", "Neg", "a")}, "b")})}),
      "cycle");
}

TEST_CASE("nodes may come in any order, in subgraphs and functions too") {
  const Graph inner =
      body("then_branch", "", {node("q", "Transpose", "p"), node("p", "Neg", "late")}, "q");
  Graph shuffled =
      graph("x:float32[n,3] c:bool[]", "",
            {node("z", "local.F", "y"),
             node("y", "If", "c", {inner, body("else_branch", "", {}, "later")}),
             node("later", "Transpose", "late"), node("late", "Concat(axis=0)", "x x")});
  shuffled.functions = {
      body("local.F", "a", {node("d", "Transpose", "b"), node("b", "Neg", "a")}, "d")};
  const GraphInference result = infer(shuffled);
  CHECK(problems_of(result) == "");
  CHECK(type_of(result, "y") == "float32[3,2*n]");
  CHECK(type_of(result, "z") == "float32[2*n,3]");
}

TEST_CASE("a long chain may be backwards") {
  Graph chain = graph("v0:float32[n]", "", {});
  Node link = node("", "Neg", "");
  for (int at = 50'000; at > 0; --at) {
    link.inputs = {"v" + std::to_string(at - 1)};
    link.outputs = {"v" + std::to_string(at)};
    chain.nodes.push_back(link);
  }
  CHECK(type_of(infer(chain), "v50000") == "float32[n]");
}

TEST_CASE("a host can stop an inference") {
  int calls = 0;
  const Graph two = graph("x:float32[n]", "", {node("a", "Neg", "x"), node("b", "Neg", "a")});
  CHECK_HAS(error_of(infer_graph(shipped(), two, {.should_stop = [&] { return ++calls == 2; }})),
            "stopped");
}

TEST_CASE("a function is inferred for each call, with forwarded attributes") {
  Node join = node("out", "Concat", "in in");
  join.forwarded = {{"axis", "along"}};
  Graph calls = graph("x:float32[n,3]", "",
                      {node("a", "local.Twice", "x"), node("b", "local.Twice(along=1)", "x")});
  calls.functions = {body("local.Twice", "in", {join}, "out")};
  calls.functions[0].defaults = {{"along", std::int64_t{0}}};
  const GraphInference result = infer(calls);
  CHECK(type_of(result, "a") == "float32[2*n,3]");
  CHECK(type_of(result, "b") == "float32[n,6]");
}

TEST_CASE("a rejection inside a function names the way to it") {
  Graph calls = graph("x:float32[2,3]", "", {node("y", "local.Square", "x")});
  calls.functions = {body("local.Square", "in", {node("out", "MatMul", "in in")}, "out")};
  CHECK_HAS(problems_of(infer(calls)), "node 'y/local.Square/out', onnx.MatMul");
}

TEST_CASE("functions that call each other are a problem") {
  Graph calls = graph("x:float32[2]", "", {node("y", "local.F", "x")});
  calls.functions = {body("local.F", "a", {node("b", "local.G", "a")}, "b"),
                     body("local.G", "a", {node("b", "local.F", "a")}, "b")};
  CHECK_HAS(problems_of(infer(calls)), "'local.F' calls itself");
}

namespace {

/// Each function calls the next twice, and the last one runs `op` on its input and itself.
Graph doubling(int levels, const std::string& op, const std::string& inputs) {
  Graph calls = graph("x:float32[n]", "", {node("y", "local.F0", "x")});
  for (int level = 0; level < levels; ++level) {
    const std::string next = "local.F" + std::to_string(level + 1);
    calls.functions.push_back(body("local.F" + std::to_string(level), "a",
                                   {node("b", next, "a"), node("c", next, "b")}, "c"));
  }
  calls.functions.push_back(
      body("local.F" + std::to_string(levels), "a", {node("c", op, inputs)}, "c"));
  return calls;
}

}  // namespace

TEST_CASE("functions that expand exponentially are shared, or refused") {
  CHECK(type_of(infer(doubling(31, "Relu", "a")), "y") == "float32[n]");
  CHECK_HAS(error_of(infer_graph(shipped(), doubling(32, "Relu", "a"))), "graph_nesting");
  // Three levels visit 14 calls and 8 nodes, and the types that those make count a little too.
  CHECK(infer_graph(Registry({.graph_steps = 100}), doubling(3, "Concat(axis=0)", "a a")).ok());
  CHECK_HAS(
      error_of(infer_graph(Registry({.graph_steps = 21}), doubling(3, "Concat(axis=0)", "a a"))),
      "graph_steps");
}

TEST_SUITE_END();
