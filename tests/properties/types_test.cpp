// Printing, merging, joining and caching types.
#include <cmath>
#include <dimly/graph.hpp>

#include "formulas.hpp"

namespace dimly::testing {
namespace {

using enum ScalarType;

std::string any_text(Choices& choices) {
  return choices.among<std::string>(
      {"n",     "batch size", "",    "min",     "None", "nan", "d0_1",  "in0",
       "_",     "_0",         "7",   "a+b",     "`",    "\\",  "\"",    "\n",
       "größe", "true",       "seq", "float32", "#",    ";",   "error", std::string(1, '\0'),
       "\x7f"});
}

Dim any_size(Choices& choices) {
  if (choices.one_in(4)) return Dim::symbol(any_text(choices));
  const Dim size = choices.one_in(5) ? Dim() : any_integer(choices, 2).to_dim();
  return size.is_number() ? std::abs(size.number()) : size;
}

Element any_element(Choices& choices, ScalarType dtype) {
  if (dtype == Bool) return choices.one_in(2);
  if (dtype == String) return any_text(choices);
  if (dtype == Long) {
    return choices.among<Dim>({any_size(choices), -5, detail::kLowest, detail::kHighest});
  }
  const auto real = choices.among<double>({0.0, 1, -0.0, 0.1, 1e-40, 3e38, -HUGE_VAL, NAN, 1e15});
  return dtype == Float ? static_cast<float>(real) : real;
}

Type any_constant(Choices& choices) {
  Type type = Type::tensor(choices.among<ScalarType>({Long, Float, Double, Bool, String}), {});
  Contents& contents = type.contents.emplace();
  std::int64_t count = 1;
  for (std::size_t rank = choices.below(3); rank > 0; --rank) {
    count *= contents.shape.emplace_back(choices.among<std::int64_t>({1, 2, 3, 0}));
  }
  type.dims.assign(contents.shape.begin(), contents.shape.end());
  for (; count > 0; --count) contents.elements.push_back(any_element(choices, type.dtype));
  return type;
}

Type any_tensor(Choices& choices) {
  Type type{.dtype = static_cast<ScalarType>(choices.below(static_cast<int>(Float6_e3m2) + 1)),
            .has_rank = !choices.one_in(5)};
  type.dims.resize(type.has_rank ? choices.below(4) : 0);
  for (Dim& dim : type.dims) dim = any_size(choices);
  return type;
}

Type any_type(Choices& choices, std::size_t depth) {
  using enum Type::Kind;
  if (depth == 0 || !choices.one_in(2)) return any_tensor(choices);
  Type type{choices.among<Type::Kind>({Sequence, Optional, Sparse, Map, Tensor})};
  if (type.kind == Tensor) type = Type::tensor(Resource, {});
  if (type.kind == Map) type.dtype = Long;
  if (type.kind == Sequence) type.length = any_size(choices);
  type.inner = {any_type(choices, depth - 1)};
  return type;
}

/// Mostly of one rank, so that merges often succeed.
Type any_shape(Choices& choices, const std::vector<Dim>& sizes) {
  if (choices.one_in(8)) return {};
  std::vector<Dim> dims(choices.one_in(10) ? 2 : 3);
  for (Dim& dim : dims) dim = choices.among(sizes);
  return Type::tensor(Undefined, dims);
}

const Registry& rules() {
  static const Registry registry = [] {
    Registry loaded;
    REQUIRE(loaded
                .load_text("op Merge { s; t -> merge(s, t) }\n"
                           "op Join { s; t -> either(s, t) }")
                .empty());
    return loaded;
  }();
  return registry;
}

/// Nothing stands for a rejection.
using Shaped = std::optional<Type>;

Shaped combine(std::string_view op, const Shaped& a, const Shaped& b) {
  if (!a || !b) return std::nullopt;
  const Inference result = rules().op(op)->infer(std::array{*a, *b});
  return result ? Shaped(result.outputs()[0]) : std::nullopt;
}

Shaped merge(const Shaped& a, const Shaped& b) { return combine("Merge", a, b); }
Shaped join(const Shaped& a, const Shaped& b) { return combine("Join", a, b); }

/// A chain of nodes with many repeats. Each value is a matrix.
Graph any_graph(Choices& choices) {
  Graph graph;
  std::vector<std::string> names;
  for (const char* type : {"float32[a,b]", "float32[b,a]", "float32[c,4]", "float32[1,?]"}) {
    names.push_back("v" + std::to_string(names.size()));
    graph.inputs.push_back({names.back(), *Type::parse(type)});
  }
  while (names.size() < 30) {
    const auto op = choices.among<std::string>({"Relu", "Transpose", "Flatten(axis=0)", "Add",
                                                "MatMul", "Concat(axis=0)", "Concat(axis=1)"});
    Node node{*OpReference::parse("onnx." + op), {choices.among(names)}};
    if (op == "Add" || op == "MatMul" || op[0] == 'C') node.inputs.push_back(choices.among(names));
    if (!graph.nodes.empty() && choices.one_in(2)) node = choices.among(graph.nodes);
    node.outputs = {names.emplace_back("v" + std::to_string(names.size()))};
    graph.nodes.push_back(node);
  }
  return graph;
}

std::string report_on(const Graph& graph) {
  const GraphInference inference = *infer_graph(rules(), graph);
  std::string text = std::to_string(inference.problems().size()) + " problems\n";
  for (std::size_t at = 0; at < inference.value_count(); ++at) {
    text += inference.value(at).type->to_string() + ' ';
  }
  for (const std::string& line : inference.constraints()) text += '\n' + line;
  for (const std::string& line : inference.assumptions()) text += "\nassume " + line;
  return text;
}

}  // namespace

TEST_CASE("a type is the same when it is printed and read") {
  for_all([](Choices& choices) {
    const Type type = choices.one_in(2) ? any_constant(choices) : any_type(choices, 3);
    const Result<Type> read = Type::parse(type.to_string());
    HOLDS(read.ok(), read.error().to_string());
    HOLDS(*read == type, type.to_string() + " became " + read->to_string());
  });
}

TEST_CASE("merge and join make a lattice of shapes") {
  for_all([](Choices& choices) {
    const std::vector<Dim> sizes = {Dim(), 2, Dim(), 0};
    const std::array all = {any_shape(choices, sizes), any_shape(choices, sizes),
                            any_shape(choices, sizes)};
    const auto& [a, b, c] = all;
    for (const auto operation : {merge, join}) {
      HOLDS(operation(a, a) == a, to_string(all));
      HOLDS(operation(a, b) == operation(b, a), to_string(all));
      HOLDS(operation(operation(a, b), c) == operation(a, operation(b, c)), to_string(all));
    }
    HOLDS(merge(a, Type()) == a && join(a, Type()) == Type(), to_string(all));
    HOLDS(merge(a, join(a, b)) == a, to_string(all));
    HOLDS(join(a, merge(a, b)).value_or(a) == a, to_string(all));
  });
}

TEST_CASE("merging and joining symbolic shapes agrees with doing so at each size") {
  for_all([](Choices& choices) {
    const Dim a = Dim::symbol("a");
    const Dim b = Dim::symbol("b");
    const std::vector<Dim> sizes = {a, b, 2, Dim(), a + b, a * 2, floor_div(b + 1, 2), min(a, b)};
    const std::array both = {any_shape(choices, sizes), any_shape(choices, sizes)};
    const Sizes point = sizes_of(choices.among(points()));
    const Type left = both[0].at(point);
    const Type right = both[1].at(point);
    const Type joined = join(both[0], both[1]).value().at(point);
    HOLDS(join(joined, join(left, right)) == joined, to_string(both));
    const Shaped merged = merge(both[0], both[1]);
    const Shaped wanted = merge(left, right);
    HOLDS(!wanted || (merged && merged->at(point) == wanted), to_string(both));
  });
}

TEST_CASE("a cached result equals a computed one") {
  for_all([](Choices& choices) {
    Graph graph = any_graph(choices);
    const std::string cached = report_on(graph);
    // Nodes of different versions share a rule, but no entry of the cache.
    std::int64_t version = 1000;
    for (Node& node : graph.nodes) node.op.version = ++version;
    HOLDS(report_on(graph) == cached, cached + "\nbut computed\n" + report_on(graph));
  });
}

}  // namespace dimly::testing
