// Whole graphs against themselves: the result for symbols, at some sizes, is the result for those
// sizes, and both are what a plain run gives.
#include <dimly/graph.hpp>

#include "formulas.hpp"
#include "random_graphs.hpp"

namespace dimly::testing {
namespace {

/// A small limit makes guesses and formulas pass it as often as not.
const Registry& any_registry(Choices& choices) {
  static const std::array registries = {Registry(), Registry({.expression_size = 9}),
                                        Registry({.expression_size = 4})};
  return registries[choices.below(registries.size())];
}

/// The length of a vector, or the value of a scalar, if the type tells it.
std::optional<std::int64_t> number_in(const Type& type) {
  if (!type.dims.empty()) {
    return type.dims[0].is_number() ? std::optional(type.dims[0].number()) : std::nullopt;
  }
  if (!type.contents) return std::nullopt;
  if (const bool* truth = std::get_if<bool>(&type.contents->elements[0])) return *truth ? 1 : 0;
  const Dim& value = std::get<Dim>(type.contents->elements[0]);
  return value.is_number() ? std::optional(value.number()) : std::nullopt;
}

bool meets(const std::vector<std::string>& constraints, const Point& point) {
  static const Registry shipped;
  Registry registry = shipped;
  std::string rule = "op F { [a, b, c] -> [] where {\n";
  for (const std::string& constraint : constraints) rule += requirement_of(constraint);
  HOLDS(registry.load_text(rule + "} }").empty(), rule);
  const std::array inputs = {Type::tensor(ScalarType::Float, {point.begin(), point.end()})};
  return registry.op("F")->infer(inputs).ok();
}

void check(const Result<GraphInference>& inference, const Numbers& run, const Point& point,
           const std::string& story) {
  HOLDS(inference.ok(), story + inference.error().message);
  HOLDS(inference->ok(), story + inference->problems()[0].to_string());
  HOLDS(inference->assumptions().empty(), story + inference->assumptions()[0]);
  for (const auto& [name, wanted] : run) {
    const Type& type = *inference->find(name);
    HOLDS(number_in(type.at(sizes_of(point))).value_or(wanted) == wanted,
          story + name + " is " + std::to_string(wanted) + ", not " + type.to_string());
  }
  for (std::size_t at = 0; at < inference->value_count(); ++at) {
    HOLDS(inference->value(at).status != ValueView::Status::DataDependent,
          story + std::string(inference->value(at).name));
  }
  HOLDS(inference->constraints().empty() || meets(inference->constraints(), point), story);
}

}  // namespace

TEST_CASE("a graph with branches and loops gives at each size what its formulas say") {
  for_all([](Choices& choices) {
    const Registry& registry = any_registry(choices);
    const Graph graph = any_graph_of_sizes(choices);
    const Result<GraphInference> general = infer_graph(registry, graph);
    for (int tries = 0; tries < 3; ++tries) {
      const std::vector<std::int64_t> sizes = {2, 0, 1, 3, 5, 8, 33, 4096};
      const Point point = {choices.among(sizes), choices.among(sizes), choices.among(sizes)};
      const std::optional<Numbers> run = run_graph(graph, point);
      if (!run) continue;
      const std::string story = text_of(graph) + text_of(point) + '\n';
      check(general, *run, point, story);
      check(infer_graph(registry, graph, {.sizes = sizes_of(point)}), *run, point,
            story + "bound ");
    }
  });
}

}  // namespace dimly::testing
