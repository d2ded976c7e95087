// The steps of reading and writing a model.
#pragma once

#include <unordered_map>

#include "interpreter/formats/format.hpp"

namespace dimly::detail::onnx {

/// What the writer needs to know of one `GraphProto`.
struct Site {
  BodyId body = kNoId;
  /// For each `input` and `value_info` field in order, the value that it describes.
  std::vector<ValueId> inputs = {};
  std::vector<ValueId> value_infos = {};
  /// The starts of its nodes that hold subgraphs, in order.
  std::vector<const char*> parents = {};
  /// How many bytes of its first part come before any `input`, `output` or `value_info`.
  std::size_t undeclared_start = 0;
};

/// By the start of the message.
using Sites = std::unordered_map<const char*, Site>;

/// The key in `metadata_props` of what the written types rely on, one assumption a line.
inline constexpr std::string_view kAssumptionsKey = "dimly.assumptions";

/// Builds the program from `file.source`, whose structure is loaded. Throws a `GraphFailure`.
Sites read_model(ModelFile& file);

/// The model's bytes with the findings written into them. Throws a `GraphFailure`.
Rope annotate_model(const ModelFile& file, const Sites& sites, const Findings& findings);

}  // namespace dimly::detail::onnx
