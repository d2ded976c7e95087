// The limits on graphs, each from both sides. Those of the model reader are in unit/onnx_test.cpp.
#include <dimly/cost.hpp>
#include <dimly/model.hpp>
#include <numeric>

#include "support.hpp"

namespace dimly::testing {
namespace {

constexpr Limits kDefault;

Node node(const std::string& op, std::vector<std::string> inputs, const std::string& output) {
  return {*OpReference::parse(op), std::move(inputs), {output}};
}

Graph around(Node only) {
  return {.inputs = {{"x", *Type::parse("float32[n]")},
                     {"c", *Type::parse("bool[]")},
                     {"trips", *Type::parse("int64[]")}},
          .nodes = {std::move(only)}};
}

std::string last_type(const Graph& graph, const Limits& limits = {}) {
  const Result<GraphInference> inference = infer_graph(Registry(limits), graph);
  if (!inference) return verdict(inference.error());
  if (!inference->ok()) return verdict(inference->problems()[0].error);
  return inference->find(graph.nodes.back().outputs[0])->to_string();
}

Graph branches(std::size_t depth) {
  Node inner = node("onnx.Neg", {"x"}, "y0");
  for (std::size_t level = 1; level <= depth; ++level) {
    Node outer = node("onnx.If", {"c"}, fmt::format("y{}", level));
    outer.subgraphs = {{.name = "then_branch", .nodes = {inner}, .outputs = inner.outputs},
                       {.name = "else_branch", .outputs = {"x"}}};
    inner = std::move(outer);
  }
  return around(inner);
}

/// Each loop makes its value longer, so each runs its body more than once.
Graph loops(std::size_t depth) {
  Node inner = node("onnx.Concat(axis=0)", {"v1", "x"}, "y0");
  for (std::size_t level = 1; level <= depth; ++level) {
    const auto name = [&](const char* stem) { return fmt::format("{}{}", stem, level); };
    const std::string start = level == depth ? "x" : fmt::format("v{}", level + 1);
    Node outer = node("onnx.Loop", {"trips", "c", start}, name("y"));
    outer.subgraphs = {{.name = "body",
                        .inputs = {{name("i")}, {name("c")}, {name("v")}},
                        .nodes = {inner},
                        .outputs = {name("c"), inner.outputs[0]}}};
    inner = std::move(outer);
  }
  return around(inner);
}

/// Each function calls the one before it, each time on a size that it has not seen.
Graph functions(std::size_t depth, std::size_t calls) {
  Graph graph = around(node(fmt::format("f{}", depth), {"x"}, "y"));
  graph.functions = {{"f1", {{"v0"}}, {}, {node("onnx.Unique", {"v0"}, "v1")}, {"v0"}}};
  for (std::size_t level = 2; level <= depth; ++level) {
    Graph function{.name = fmt::format("f{}", level), .inputs = {{"v0"}}, .outputs = {"v0"}};
    for (std::size_t call = 1; call <= calls; ++call) {
      function.nodes.push_back(
          node(fmt::format("f{}", level - 1), {"v0"}, fmt::format("v{}", call)));
    }
    graph.functions.push_back(function);
  }
  return graph;
}

std::string field(char tag, const std::string& bytes) {
  std::string head(1, static_cast<char>(tag << 3 | 2));
  std::size_t size = bytes.size();
  for (; size >= 0x80; size >>= 7U) head += static_cast<char>(size | 0x80U);
  return head + static_cast<char>(size) + bytes;
}

std::string model_of(const std::string& graph) {
  return "\x08\x08" + field(7, graph) + field(8, "\x10\x12");
}

/// A model whose graph has a node with a graph for an attribute, and so on.
std::string nested_model(std::size_t depth) {
  std::string graph;
  while (depth-- > 0) graph = field(1, field(4, "If") + field(5, field(1, "g") + field(6, graph)));
  return model_of(graph);
}

}  // namespace

TEST_CASE("graph_nesting") {
  CHECK(last_type(branches(kDefault.graph_nesting)) == "float32[n]");
  CHECK(last_type(branches(kDefault.graph_nesting + 1)) == "limit: graph_nesting");
  CHECK(last_type(functions(kDefault.graph_nesting, 1)) == "float32[n]");
  CHECK(last_type(functions(kDefault.graph_nesting + 1, 1)) == "limit: graph_nesting");
  CHECK(last_type(functions(5000, 1)) == "limit: graph_nesting");
  CHECK(verdict(Model::from_bytes(nested_model(kDefault.graph_nesting))) == "ok");
  CHECK(verdict(Model::from_bytes(nested_model(kDefault.graph_nesting + 1))) ==
        "limit: graph_nesting");
  CHECK(verdict(Model::from_bytes(nested_model(5000))) == "limit: graph_nesting");
}

TEST_CASE("model_bytes") {
  const std::string bytes = nested_model(1);
  CHECK(verdict(Model::view(bytes, {.model_bytes = bytes.size()})) == "ok");
  CHECK(verdict(Model::view(bytes, {.model_bytes = bytes.size() - 1})) == "limit: model_bytes");
}

TEST_CASE("graph_steps") {
  Graph graph = functions(1, 1);
  graph.functions[0].nodes = {node("onnx.Neg", {"v0"}, "v1"), node("onnx.Abs", {"v0"}, "v2")};
  CHECK(last_type(graph, {.graph_steps = 2}) == "float32[n]");
  CHECK(last_type(graph, {.graph_steps = 1}) == "limit: graph_steps");
}

TEST_CASE("graph_steps: functions that expand exponentially") {
  CHECK(last_type(functions(30, 2)) == "limit: graph_steps");
}

TEST_CASE("graph_steps: a cost whose sums grow with every node") {
  const auto kept_apart = [](std::size_t count) {
    Graph graph{.inputs = {{"x", *Type::parse("bool[n]")}}};
    for (std::size_t at = 0; at < count; ++at) {
      graph.outputs.push_back(fmt::format("v{}", at));
      graph.nodes.push_back(node("onnx.NonZero", {"x"}, graph.outputs.back()));
    }
    return verdict(cost_of(infer_graph(Registry({.graph_steps = 1000}), graph).value()));
  };
  CHECK(kept_apart(100) == "ok");
  CHECK(kept_apart(600) == "limit: graph_steps");
}

TEST_CASE("graph_steps: loops inside one another") {
  CHECK(last_type(loops(3)).starts_with("float32["));
  CHECK(last_type(loops(kDefault.graph_nesting)).starts_with("limit: "));
}

TEST_CASE("graph_steps: costly nodes that are visited again and again") {
  Registry registry;
  REQUIRE(
      registry.load_text("op Costly { [n] -> [fresh(), sum(range(999999 + len([n])))] }").empty());
  Graph graph = functions(30, 2);
  graph.functions[0].nodes[0].op = {"Costly"};
  CHECK(verdict(infer_graph(registry, graph)) == "limit: graph_steps");
}

TEST_CASE("graph_steps: the size of the main graph pays for ordinary nodes only") {
  Registry registry({.graph_steps = 10'000});
  REQUIRE(registry
              .load_text("op Plain { [n] -> [n + 1] }\n"
                         "op Slow { [n] -> [n + 1] where { require len(repeat(n, 99999)) } }\n"
                         "op Wide { [n, *] -> [n + 1, *[fresh() for i in range(250)]] }")
              .empty());
  const auto chain = [&](const std::string& op, std::size_t length) {
    Graph graph{.inputs = {{"v0", *Type::parse("[n]")}}};
    for (std::size_t at = 0; at < length; ++at) {
      graph.nodes.push_back({{op}, {fmt::format("v{}", at)}, {fmt::format("v{}", at + 1)}});
    }
    return verdict(infer_graph(registry, graph));
  };
  CHECK(chain("Plain", 50'000) == "ok");
  for (const char* costly : {"Slow", "Wide"}) {
    CHECK(chain(costly, 2) == "ok");
    CHECK(chain(costly, 100) == "limit: graph_steps");
  }
}

TEST_CASE("graph_steps: a visit counts for its edges and forwarded attributes") {
  const auto calling = [](Node node, const Attributes& attributes) {
    Graph graph = functions(8, 2);
    graph.functions[0].nodes.push_back(std::move(node));
    graph.functions[0].defaults = attributes;
    return verdict(infer_graph(Registry({.graph_steps = 20'000}), graph));
  };
  const auto wide = [](std::size_t count) { return Node{{"Nope"}, {count, "v0"}}; };
  CHECK(calling(wide(10), {}) == "ok");
  CHECK(calling(wide(10'000), {}) == "limit: graph_steps");
  const Node forwarding{.op = {"Nope"}, .forwarded = {{"items", "items"}}};
  CHECK(calling(forwarding, {{"items", Attribute::List(10, 1)}}) == "ok");
  CHECK(calling(forwarding, {{"items", Attribute::List(10'000, 1)}}) == "limit: graph_steps");
}

TEST_CASE("graph_steps: names that are repeated for every subgraph") {
  const auto named = [](std::size_t length) {
    Graph graph = around(node("Nope", {"x"}, "y"));
    graph.nodes[0].name.assign(length, 'a');
    graph.nodes[0].subgraphs.resize(1000);
    for (Graph& subgraph : graph.nodes[0].subgraphs) subgraph.name = "body";
    return verdict(infer_graph(Registry({.graph_steps = 10'000}), graph));
  };
  CHECK(named(200) == "ok");
  CHECK(named(100'000) == "limit: graph_steps");
}

TEST_CASE("a node with very many unknown attributes gets a few warnings") {
  const std::string op = "onnx.Neg(" + times(20'000, "a{0}=1, ") + "z=1)";
  const GraphInference inference = *infer_graph(Registry(), around(node(op, {"x"}, "y")));
  CHECK(inference.problems().size() == 8);
  CHECK(inference.problems()[0].to_string().size() < 1000);
}

TEST_CASE("many dead branches take linear time") {
  Graph graph = around(node("onnx.Neg", {"x"}, "y"));
  Node branch = node("onnx.If", {"c"}, "");
  branch.subgraphs = {
      {.name = "then_branch", .nodes = {node("onnx.Not", {"x"}, "z")}, .outputs = {"z"}},
      {.name = "else_branch", .outputs = {"x"}}};
  graph.nodes.resize(40'001, branch);
  CHECK(infer_graph(Registry(), graph)->problems().size() == 40'000);
}

TEST_CASE("model_bytes: a model whose shapes are far larger than itself is not built") {
  const std::vector sizes(100, field(1, field(2, std::string(10'000, 'n'))));
  const std::string type =
      field(1, "\x08\x01" + field(2, std::accumulate(sizes.begin(), sizes.end(), std::string())));
  std::string graph = field(11, field(1, "x") + field(2, type));
  for (int at = 0; at < 5000; ++at) {
    graph += field(1, field(1, "x") + field(2, std::to_string(at)) + field(4, "Neg"));
  }
  const Model model = *Model::from_bytes(model_of(graph));
  CHECK(verdict(model.infer(Registry())->annotated()) == "limit: model_bytes");
}

TEST_CASE("a host's types may be deeper than the notation allows") {
  Type type;
  for (int level = 0; level < 500; ++level) {
    Type outer{Type::Kind::Sequence};
    outer.inner.push_back(std::move(type));
    type = std::move(outer);
  }
  const Inference result = Registry().op("onnx.Identity")->infer({&type, 1});
  CHECK(verdict(result.error()) == "limit: nesting");
}

}  // namespace dimly::testing
