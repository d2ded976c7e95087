#pragma once

#include <dimly/graph.hpp>

namespace dimly {

namespace detail {
struct ModelFile;
}  // namespace detail

/// The inferred types of an ONNX model. It keeps the model alive.
class DIMLY_API ModelInference : public GraphInference {
 public:
  /// The model with `value_info` and output types written, in subgraphs too, and with the inputs
  /// that the options changed. Everything else is copied as it was.
  Result<std::string> annotated() const;
  /// Writes the same to a file, which may be the model's own. After an error the file is untouched.
  [[nodiscard]] std::optional<Error> write(const std::filesystem::path& path) const;

 private:
  friend class Model;
  ModelInference(GraphInference inference, std::shared_ptr<const detail::ModelFile> file)
      : GraphInference(std::move(inference)), file_(std::move(file)) {}
  std::shared_ptr<const detail::ModelFile> file_;
};

/// The graph of an ONNX model, without its weights. It is immutable, cheap to copy, and safe to use
/// from many threads.
class DIMLY_API Model {
 public:
  /// Maps a file, which must not be changed in place while the model lives. Small constants in
  /// external files are read if they lie in the model's folder.
  static Result<Model> open(const std::filesystem::path& path, const Limits& limits = {});
  /// Takes a serialized `ModelProto`. External files are not read.
  static Result<Model> from_bytes(std::string bytes, const Limits& limits = {});
  /// The same without a copy; the bytes must outlive the model and its inferences.
  static Result<Model> view(std::string_view bytes, const Limits& limits = {});

  /// As `infer_graph`.
  Result<ModelInference> infer(const Registry& registry, const GraphOptions& options = {}) const;
  /// Whether it refers to files beside it, which a copy in another folder would not find.
  bool has_external_data() const;

 private:
  explicit Model(std::shared_ptr<const detail::ModelFile> file) : file_(std::move(file)) {}
  std::shared_ptr<const detail::ModelFile> file_;
};

}  // namespace dimly
