// The forms in which `dimly model` shows an inference.
#pragma once

#include <dimly/graph.hpp>
#include <unordered_map>

namespace dimly::cli {

struct ModelReview;

/// Of the values that nodes compute, in the subgraphs that run too.
struct TensorCounts {
  std::size_t total = 0;
  /// Includes the data-dependent ones.
  std::size_t resolved = 0;
  std::size_t data_dependent = 0;
};
TensorCounts count_tensors(const GraphInference& inference);

/// Where a size of the inputs first stands: at an axis, or else as the value of an integer.
struct Measure {
  std::string size;
  std::string_view input;
  std::optional<std::size_t> axis;
};
/// None for a model whose authors have named its sizes.
std::vector<Measure> measures_of(const GraphInference& inference);

/// Inputs, outputs, counts, constraints, assumptions and problems; with `all`, every tensor.
std::string model_summary(const GraphInference& inference, bool all);
/// Without `all`, only the first few of a kind are shown.
std::string model_problems(const GraphInference& inference, std::string_view indent, bool all);
/// With `one_line`, the results of several files form JSON Lines.
std::string model_json(const GraphInference& inference, const ModelReview& review,
                       std::string_view file, bool one_line);
/// Without `all`, it has no constants and no arithmetic on shapes.
std::string model_dot(const GraphInference& inference, std::string_view file, bool all);
std::string model_profile(const GraphInference& inference);

/// The notation without contents.
std::string shape_text(const Type& type);
/// The memory that a tensor takes, as far as it is known.
Dim byte_count(const Type& type);

/// Makes each distinct type's text once.
class TypeTexts {
 public:
  explicit TypeTexts(std::string (*make)(const Type&)) : make_(make) {}

  const std::string& operator()(const Type* type) {
    const auto [entry, is_new] = texts_.try_emplace(type);
    if (is_new) entry->second = make_(*type);
    return entry->second;
  }

 private:
  std::string (*make_)(const Type&);
  std::unordered_map<const Type*, std::string> texts_;
};

}  // namespace dimly::cli
