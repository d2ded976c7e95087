// What `dimly model` works out beyond the shapes: the checks of a pipeline, and the cost.
#pragma once

#include <dimly/cost.hpp>

#include "ranges/ranges.hpp"

namespace dimly::cli {

struct Questions {
  bool wants_cost = false;
  bool wants_static = false;
  std::vector<NamedType> expected = {};
  Box ranges = {};
};

struct FailedCheck {
  /// "static", "expect" or "range".
  std::string_view check;
  std::string message;
  /// What is at fault: a tensor, or sizes.
  std::string tensor = {};
  Sizes sizes = {};
};

struct ModelReview {
  std::vector<FailedCheck> failures = {};
  /// Says that the ranges are valid, if they are.
  std::string verdict = {};
  /// Within ranges, its totals are the worst, and its ops are as they are there. It has no nodes.
  std::optional<Cost> cost = {};
  /// With ranges: where the totals are reached, or nothing for a mere bound.
  struct Places {
    std::optional<Sizes> flops;
    std::optional<Sizes> peak_bytes;
  };
  std::optional<Places> worst_at = {};
};

/// `NAME=LOW..HIGH`, and perhaps `:STEP`.
bool is_range(std::string_view text);
Result<SizeRange> parse_range(std::string_view text);

/// The ranges under the names that the inference has for their symbols.
Result<Box> named_ranges(const GraphInference& inference, Box ranges);

/// An error means that the questions do not fit the model, or that a limit was passed.
Result<ModelReview> review_model(const GraphInference& inference, const Questions& questions,
                                 const InferAt& infer_at);

/// The verdict and the cost. Without `all`, long lists are cut short.
std::string review_text(const ModelReview& review, bool all);
std::string gap_text(const Cost::Uncounted& gap);

/// One page of HTML, whose fields start at the upper ends of the ranges.
Result<std::string> model_page(const GraphInference& inference, std::string_view file,
                               const Box& ranges);

/// Every node had a rule, and every tensor is resolved.
bool is_fully_inferred(const GraphInference& inference);

/// `batch=4, seq=7`.
std::string sizes_text(const Sizes& sizes);

}  // namespace dimly::cli
