#pragma once

#include <unordered_map>

#include "interpreter/formats/onnx/rope.hpp"
#include "interpreter/graph/findings.hpp"
#include "interpreter/platform/mapped_file.hpp"

namespace dimly::detail {

/// An ONNX model's bytes and the program in them.
struct ModelFile {
  /// What the writer needs to know of one `GraphProto`.
  struct Site {
    BodyId body = kNoId;
    /// For each `input`, `output` and `value_info` field in order, the value that it describes.
    std::vector<ValueId> inputs = {};
    std::vector<ValueId> outputs = {};
    std::vector<ValueId> value_infos = {};
    /// The starts of its nodes that hold subgraphs, in order.
    std::vector<const char*> parents = {};
  };

  MappedFile mapping;
  std::string owned_bytes;
  std::string_view bytes;
  /// Where external data may be read from, if anywhere.
  std::optional<std::filesystem::path> folder;
  Limits limits;

  Program program;
  /// By the start of the message.
  std::unordered_map<const char*, Site> sites;
  bool has_external_data = false;
};

namespace onnx {

/// Fills in what follows from `file.bytes`. Throws a `GraphFailure`.
void read_model(ModelFile& file);

/// The model's bytes with the findings written into them. Throws a `GraphFailure`.
Rope annotate_model(const ModelFile& file, const Findings& findings);

/// What these bytes are instead of an ONNX model, if that can be told from their start.
std::optional<std::string> describe_foreign_format(std::string_view bytes);

}  // namespace onnx
}  // namespace dimly::detail
