#include "graph_helpers.hpp"

using namespace dimly;
using namespace dimly::testing;

namespace {

/// `result = If(c)`, with one node in each branch.
Node branch(const std::string& result, const std::string& c, const Node& yes, const Node& no) {
  return node(result, "If", c,
              {body("then_branch", "", {yes}, yes.outputs[0]),
               body("else_branch", "", {no}, no.outputs[0])});
}

/// A loop whose body takes `i go` and the carried values, and goes on unless it computes `stay`.
Node loop(const std::string& results, const std::string& inputs, const std::string& carried,
          std::vector<Node> nodes, const std::string& outputs) {
  const bool stops =
      std::ranges::any_of(nodes, [](const Node& n) { return n.outputs[0] == "stay"; });
  return node(
      results, "Loop", inputs,
      {body("body", "i go " + carried, std::move(nodes), (stops ? "stay " : "go ") + outputs)});
}

ValueView::Status status_of(const GraphInference& inference, std::string_view name) {
  for (std::size_t at = 0;; ++at) {
    if (inference.value(at).name == name) return inference.value(at).status;
  }
}

/// `root` is the root of the size of `x`, for which there is no formula.
std::vector<Node> after_root(std::vector<Node> nodes) {
  nodes.insert(nodes.begin(), {node("size", "Size", "x"), node("real", "Cast(to=1)", "size"),
                               node("more", "Add", "real half"), node("sqrt", "Sqrt", "more"),
                               node("root", "Cast(to=7)", "sqrt")});
  return nodes;
}

}  // namespace

TEST_SUITE_BEGIN("control flow");

TEST_CASE("a dead branch is never looked at") {
  const GraphInference result =
      infer(graph("x:float32[2,3]", "c:bool[]=true",
                  {branch("y", "c", node("p", "Transpose", "x"), node("q", "MatMul", "x x"))}));
  CHECK(type_of(result, "y") == "float32[3,2]");
  CHECK(problems_of(result) == "");
  CHECK_HAS(*result.explain("q"), "never runs");
}

TEST_CASE("live branches are joined, and keep their own types") {
  const GraphInference result =
      infer(graph("x:float32[n,3] c:bool[]", "",
                  {branch("y", "c", node("p", "Concat(axis=1)", "x x"), node("q", "Neg", "x"))}));
  CHECK(type_of(result, "y") == "float32[n,_0]");
  CHECK(type_of(result, "p") == "float32[n,6]");
}

TEST_CASE("what one branch requires is no constraint") {
  const GraphInference result =
      infer(graph("x:float32[n,k] c:bool[]", "w:float32[4,4]",
                  {branch("y", "c", node("p", "MatMul", "x w"), node("q", "Neg", "x"))}));
  CHECK(type_of(result, "y") == "float32[n,k]");
  CHECK(result.constraints().empty());
}

TEST_CASE("a condition on sizes gives a formula") {
  const GraphInference result =
      infer(graph("x:float32[n]", "ten:int64[]=10",
                  {node("size", "Size", "x"), node("c", "Greater", "size ten"),
                   branch("y", "c", node("p", "Neg", "x"), node("q", "Concat(axis=0)", "x x x"))}));
  CHECK(result.find("y")->at({{"n", 10}}).to_string() == "float32[30]");
  CHECK(result.find("y")->at({{"n", 11}}).to_string() == "float32[11]");
}

TEST_CASE("one branch that cannot run is a warning, and two are an error") {
  const Node bad = node("q", "MatMul", "x x");
  const GraphInference one =
      infer(graph("x:float32[2,3] c:bool[]", "", {branch("y", "c", node("p", "Neg", "x"), bad)}));
  CHECK(one.ok());
  CHECK(type_of(one, "y") == "float32[2,3]");
  CHECK_HAS(problems_of(one), "node 'y/else_branch/q'");
  const GraphInference both =
      infer(graph("x:float32[2,3] c:bool[]", "", {branch("y", "c", bad, bad)}));
  CHECK_FALSE(both.ok());
  CHECK(both.problems().size() == 1);
}

TEST_CASE("a carried value that grows by a fixed step has a formula") {
  const GraphInference result =
      infer(graph("x:float32[n,4] start:float32[m,4] trips:int64[]=t", "",
                  {loop("y rows", "trips _ start", "v",
                        {node("w", "Concat(axis=0)", "v x"), node("row", "Neg", "x")}, "w row")}));
  CHECK(result.find("y")->dims[0] == Dim::symbol("m") + Dim::symbol("n") * Dim::symbol("t"));
  CHECK(type_of(result, "rows") == "float32[t,n,4]");
  CHECK(result.constraints().empty());
}

TEST_CASE("a value that doubles is unrolled for a few trips, and open for any number") {
  const auto doubled = [](const std::string& trips) {
    return type_of(
        infer(graph("x:float32[n,4] trips:int64[]=" + trips, "",
                    {loop("y", "trips _ x", "v", {node("w", "Concat(axis=0)", "v v")}, "w")})),
        "y");
  };
  CHECK(doubled("0") == "float32[n,4]");
  CHECK(doubled("5") == "float32[32*n,4]");
  CHECK(doubled("t") == "float32[_0,4]");
}

TEST_CASE("a sequence is as long as the trip count") {
  const GraphInference result = infer(
      graph("x:float32[n,4] trips:int64[]=t", "",
            {node("empty", "SequenceEmpty", ""),
             loop("all", "trips _ empty", "s", {node("more", "SequenceInsert", "s x")}, "more"),
             node("y", "ConcatFromSequence(axis=0,new_axis=1)", "all")}));
  CHECK(type_of(result, "y") == "float32[t,n,4]");
}

TEST_CASE("a loop that may stop early has a count of its own") {
  const GraphInference result = infer(graph(
      "x:float32[n] flag:bool[]", "trips:int64[]=9 yes:bool[]=true",
      {loop("y", "trips yes", "", {node("stay", "Not", "flag"), node("row", "Neg", "x")}, "row")}));
  CHECK(type_of(result, "y") == "float32[_0,n]");
}

TEST_CASE("a counter that runs to the trip count does not stop the loop early") {
  const GraphInference result =
      infer(graph("x:float32[n] trips:int64[]=t", "zero:int64[]=0 one:int64[]=1",
                  {node("starts", "Less", "zero trips"),
                   loop("count y", "trips starts zero", "k",
                        {node("next", "Add", "k one"), node("stay", "Less", "next trips"),
                         node("row", "Neg", "x")},
                        "next row")}));
  CHECK(type_of(result, "y") == "float32[t,n]");
  CHECK(type_of(result, "count") == "int64[]=t");
}

TEST_CASE("a size that differs between trips stays inside the loop") {
  const GraphInference result = infer(
      graph("x:float32[n] start:int64[1,0] trips:int64[]=t", "",
            {loop("y", "trips _ start", "v",
                  {node("found", "NonZero", "x"), node("w", "Concat(axis=1)", "v found")}, "w")}));
  CHECK(result.find("y")->dims[1].symbols().size() == 1);
  CHECK(result.find("y")->dims[1] != result.find("found")->dims[1]);
}

TEST_CASE("a carried value may change rank") {
  const GraphInference result =
      infer(graph("x:float32[n] trips:int64[]", "axes:int64[1]=[0]",
                  {loop("y", "trips _ x", "v", {node("w", "Unsqueeze", "v axes")}, "w")}));
  CHECK(type_of(result, "y") == "float32?");
  CHECK(problems_of(result) == "");
}

TEST_CASE("a guess that grows too large is not taken for proved") {
  const Graph replaced =
      graph("x:float32[n] p:float32[a] q:float32[b] r:float32[c]", "trips:int64[]=40",
            {node("all", "Concat(axis=0)", "p q r"),
             loop("y", "trips _ x", "v", {node("w", "Identity", "all")}, "w")});
  for (std::size_t limit = 3; limit < 30; ++limit) {
    CAPTURE(limit);
    CHECK(type_of(*infer_graph(Registry({.expression_size = limit}), replaced), "y") ==
          "float32[a+b+c]");
  }
}

TEST_CASE("a body that cannot run leaves a loop without trips") {
  const auto with_trips = [](const std::string& trips) {
    return infer(graph("x:float32[2,3] trips:int64[]" + trips, "",
                       {loop("y", "trips _ x", "v", {node("w", "MatMul", "v v")}, "w")}));
  };
  for (const char* trips : {"=0", "=-1", "=t", ""}) {
    CHECK(with_trips(trips).ok());
    CHECK(type_of(with_trips(trips), "y") == "float32[2,3]");
  }
  CHECK(with_trips("=t").constraints() == std::vector<std::string>{"t == 0"});
  CHECK_HAS(problems_of(with_trips("=1")), "error: node 'y/body/w'");
}

TEST_CASE("a count that is 0 for reasons that only learning shows is no error") {
  const GraphInference result =
      infer(graph("x:float32[n] trips:int64[]=max(8-6*min(max(n-7,0),1),4)%4", "",
                  {loop("y", "trips _ x", "v", {node("w", "Relu", "v")}, "w")}));
  CHECK(problems_of(result) == "");
  CHECK(type_of(result, "y") == "float32[n]");
}

TEST_CASE("a loop that a growing size ends has a formula") {
  const GraphInference result =
      infer(graph("x:float32[2] bound:int64[]=n", "",
                  {loop("y", "_ _ x", "v",
                        {node("w", "Concat(axis=0)", "v x"), node("size", "Size", "w"),
                         node("stay", "Less", "size bound")},
                        "w")}));
  for (const auto& [n, size] : {std::pair(0, 4), {4, 4}, {5, 6}, {4096, 4096}}) {
    CHECK(result.find("y")->dims[0].at({{"n", n}}) == size);
  }
}

TEST_CASE("only a size that elements decide depends on data") {
  using enum ValueView::Status;
  const auto status = [](std::vector<Node> nodes) {
    return status_of(infer(graph("x:float32[n] flag:bool[] trips:int64[]=t many:int64[]",
                                 "half:float32[]=0.5 axes:int64[1]=[0] one:int64[]=1",
                                 after_root(std::move(nodes)))),
                     "y");
  };
  const Node doubles = node("w", "Concat(axis=0)", "v v");
  const Node grows = node("w", "Concat(axis=0)", "v x");
  CHECK(status({loop("y", "trips _ x", "v", {doubles}, "w")}) == Unresolved);
  CHECK(status({loop("y", "many _ x", "v", {doubles}, "w")}) == DataDependent);
  CHECK(status({loop("y", "root _ x", "v", {grows}, "w")}) == Unresolved);
  CHECK(status({loop("y", "_ _ x", "v", {grows, node("stay", "Not", "flag")}, "w")}) ==
        DataDependent);
  CHECK(status({loop("y", "_ _ x", "v", {grows, node("stay", "Less", "i root")}, "w")}) ==
        Unresolved);
  CHECK(status({loop("y k", "_ _ x one", "v power",
                     {grows, node("next", "Add", "power power"), node("stay", "Less", "next size")},
                     "w next")}) == Unresolved);
  CHECK(status({loop("y", "trips _ x", "v",
                     {node("found", "Unique", "x"), node("w", "Concat(axis=0)", "v found")},
                     "w")}) == DataDependent);
  const Node twice = node("p", "Concat(axis=0)", "x x");
  CHECK(status({branch("y", "flag", twice, node("q", "Neg", "x"))}) == DataDependent);
  CHECK(status({node("c", "Less", "one root"), branch("y", "c", twice, node("q", "Neg", "x"))}) ==
        Unresolved);
  CHECK(status({node("k", "Unsqueeze", "root axes"), node("y z", "TopK", "x k")}) == Unresolved);
  CHECK(status({node("k", "Unsqueeze", "many axes"), node("y z", "TopK", "x k")}) == DataDependent);
  const Node total = node("total", "ReduceSum(keepdims=0)", "x");
  CHECK(status({total, node("k", "Cast(to=7)", "total"), node("y", "Range", "one k one")}) ==
        DataDependent);
  CHECK(status({node("k", "Add", "many one"), node("y", "Range", "one k one")}) == Unresolved);
  CHECK(status({node("y", "NonZero", "x")}) == DataDependent);
  CHECK(status({node("y", "NonZero", "root")}) == Unresolved);
  CHECK(status({node("two", "Concat(axis=0)", "x x"), node("y", "SequenceConstruct", "x two")}) ==
        Resolved);
}

TEST_CASE("an explanation blames the node that lost the size") {
  const auto explained = [](std::vector<Node> nodes) {
    return *infer(graph("x:float32[n] small:float32[2,3] trips:int64[]=t",
                        "half:float32[]=0.5 axes:int64[1]=[0] one:int64[]=1 open:int64[1]=[-1]",
                        after_root(std::move(nodes))))
                .explain("y");
  };
  const std::string by_sqrt = "not known, starting at node 'sqrt'";
  CHECK_HAS(explained({node("y", "Range", "one root one")}), by_sqrt);
  CHECK_HAS(explained({node("k", "Unsqueeze", "root axes"), node("s", "Concat(axis=0)", "k open"),
                       node("y", "Reshape", "small s")}),
            by_sqrt);
  CHECK_HAS(explained({node("r", "Range", "one root one"), node("s", "Shape", "r"),
                       node("y", "ConstantOfShape", "s")}),
            "first lost at node 'r'");
  CHECK_HAS(explained({node("c", "Less", "one size"),
                       branch("y", "c", node("p", "Neg", "x"), node("q", "Neg", "small"))}),
            "its branches differ in rank");
  CHECK_HAS(
      explained({node("c", "Less", "one size"),
                 branch("y", "c", node("p", "Range", "one root one"), node("q", "Shape", "x"))}),
      "first lost at node 'p'");
  CHECK_HAS(explained({loop("y", "trips _ x", "v", {node("w", "Concat(axis=0)", "v v")}, "w")}),
            "no formula was found");
  CHECK_HAS(
      explained({loop("y", "_ _ x", "v",
                      {node("w", "Concat(axis=0)", "v x"), node("stay", "Less", "i root")}, "w")}),
      by_sqrt);
}

TEST_CASE("Scan slices and stacks along any axis") {
  const GraphInference result = infer(
      graph("h:float32[b,5] x:float32[b,t,5]", "",
            {node("last all", "Scan(num_scan_inputs=1,scan_input_axes=[1],scan_output_axes=[-1])",
                  "h x", {body("body", "s e", {node("sum", "Add", "s e")}, "sum sum")})}));
  CHECK(type_of(result, "last") == "float32[b,5]");
  CHECK(type_of(result, "all") == "float32[b,5,t]");
}

TEST_CASE("SequenceMap follows each item of a short sequence, and the common type of any") {
  const std::vector<Graph> flip = {body("body", "e", {node("f", "Transpose", "e")}, "f")};
  const GraphInference result = infer(
      graph("a:float32[n,2] b:float32[m,2] any:seq(float32[?,2],k)", "one:int64[]=1",
            {node("both", "SequenceConstruct", "a b"), node("mapped", "SequenceMap", "both", flip),
             node("y", "SequenceAt", "mapped one"), node("z", "SequenceMap", "any", flip)}));
  CHECK(type_of(result, "y") == "float32[2,m]");
  CHECK(type_of(result, "z") == "seq(float32[2,?],k)");
}

TEST_CASE("subgraphs nest as deep as the limit says") {
  const auto nested = [](int depth) {
    Node inner = node("y", "Neg", "x");
    for (int level = 0; level < depth; ++level)
      inner = branch("y", "c", inner, node("q", "Abs", "x"));
    return infer_graph(shipped(), graph("x:float32[n] c:bool[]", "", {inner}));
  };
  CHECK(type_of(*nested(32), "y") == "float32[n]");
  CHECK_HAS(error_of(nested(33)), "graph_nesting");
}

TEST_SUITE_END();
