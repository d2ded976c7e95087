// Random ONNX graphs that compute with sizes, and their results by plain arithmetic.
#pragma once

#include <dimly/graph.hpp>

#include "formulas.hpp"

namespace dimly::testing {

/// By name, the length of each vector and the value of each scalar.
using Numbers = std::map<std::string, std::int64_t>;

/// Its inputs are vectors of the lengths a, b and c. No size in it depends on their elements.
Graph any_graph_of_sizes(Choices& choices);

/// The values of the main graph; nothing if the run fails, or its numbers or trips get out of hand.
std::optional<Numbers> run_graph(const Graph& graph, const Point& point);

std::string text_of(const Graph& graph);

}  // namespace dimly::testing
