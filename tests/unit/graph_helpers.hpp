// Short ways to write graphs and to ask what was inferred.
#pragma once

#include <doctest/doctest.h>

#include <algorithm>
#include <dimly/graph.hpp>
#include <sstream>

namespace dimly::testing {

/// Splits at spaces; `_` is a name that is left out.
inline std::vector<std::string> words(const std::string& text) {
  std::istringstream stream(text);
  std::vector<std::string> found;
  for (std::string word; stream >> word;) found.push_back(word == "_" ? "" : word);
  return found;
}

/// From `x:float32[n] y:int64[]=2`; a bare name has no type.
inline std::vector<NamedType> typed(const std::string& text) {
  std::vector<NamedType> values;
  for (const std::string& word : words(text)) {
    const std::size_t colon = word.find(':');
    values.push_back({word.substr(0, colon)});
    if (colon != std::string::npos) values.back().type = *Type::parse(word.substr(colon + 1));
  }
  return values;
}

/// An op without a pack is one of `onnx`.
inline dimly::Node node(const std::string& outputs, const std::string& op,
                        const std::string& inputs, std::vector<Graph> subgraphs = {}) {
  OpReference reference = *OpReference::parse(op);
  if (reference.name.find('.') == std::string::npos) reference.name.insert(0, "onnx.");
  return {reference, words(inputs), words(outputs), {}, std::move(subgraphs)};
}

inline Graph body(const std::string& name, const std::string& inputs,
                  std::vector<dimly::Node> nodes, const std::string& outputs) {
  return {name, typed(inputs), {}, std::move(nodes), words(outputs)};
}

inline Graph graph(const std::string& inputs, const std::string& constants,
                   std::vector<dimly::Node> nodes) {
  return {{}, typed(inputs), typed(constants), std::move(nodes)};
}

inline const Registry& shipped() {
  static const Registry registry;
  return registry;
}

inline GraphInference infer(const Graph& graph, const GraphOptions& options = {}) {
  return *infer_graph(shipped(), graph, options);
}

inline std::string type_of(const GraphInference& inference, std::string_view name) {
  const Type* type = inference.find(name);
  return type == nullptr ? "no such value" : type->to_string();
}

inline std::string problems_of(const GraphInference& inference) {
  std::string text;
  for (const Problem& problem : inference.problems()) text += problem.to_string() + '\n';
  return text;
}

template <typename T>
std::string error_of(const Result<T>& result) {
  return result ? "no error" : result.error().message;
}

}  // namespace dimly::testing

/// Shows the whole text when the part is missing.
#define CHECK_HAS(text, part)                                                  \
  do {                                                                         \
    const std::string checked_text = (text);                                   \
    CHECK_MESSAGE(checked_text.find(part) != std::string::npos, checked_text); \
  } while (false)
