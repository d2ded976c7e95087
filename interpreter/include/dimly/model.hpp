#pragma once

#include <dimly/graph.hpp>

namespace dimly {

namespace detail {
struct ModelFile;
}  // namespace detail

struct ReadOptions {
  /// Takes a graph that is still being built or was cut out of another. A value that nothing
  /// defines is one more input, of its annotated type, and a name may be defined again.
  bool partial = false;
  /// Of a SavedModel: the signature whose inputs and outputs are the model's. Without one, it is
  /// `serving_default`, or the only one.
  std::string signature = {};
  /// Of a SavedModel with several graphs: tags that the graph must have. Without any, it is
  /// `serve`.
  std::vector<std::string> tags = {};
};

/// The inferred types of a model. It keeps the model alive.
class DIMLY_API ModelInference : public GraphInference {
 public:
  /// The model with `value_info` and output types written, in subgraphs too, and with the inputs
  /// that the options changed. The `assumptions()` go into its metadata. Everything else is
  /// copied as it was, so it is an error if the model's file has changed since it was opened.
  Result<std::string> annotated() const;
  /// Writes the same to a file, which may be the model's own, any number of times. After an error
  /// the file is untouched.
  [[nodiscard]] std::optional<Error> write(const std::filesystem::path& path) const;

 private:
  friend class Model;
  ModelInference(GraphInference inference, std::shared_ptr<const detail::ModelFile> file)
      : GraphInference(std::move(inference)), file_(std::move(file)) {}
  std::shared_ptr<const detail::ModelFile> file_;
};

/// The graph of a model, without its weights. It is immutable, cheap to copy, and safe to use
/// from many threads.
class DIMLY_API Model {
 public:
  /// Reads a file, or the one model in a folder. Its format is told by its contents. The model owns
  /// all that it needs, so the file may then be changed or removed. Small constants in external
  /// files are read if they lie in the model's folder.
  static Result<Model> open(const std::filesystem::path& path, const Limits& limits = {},
                            const ReadOptions& options = {});
  /// Takes the bytes of such a file. External files are not read.
  static Result<Model> from_bytes(std::string bytes, const Limits& limits = {},
                                  const ReadOptions& options = {});
  /// The same without a copy; the bytes must outlive the model and its inferences.
  static Result<Model> view(std::string_view bytes, const Limits& limits = {},
                            const ReadOptions& options = {});

  /// As `infer_graph`.
  Result<ModelInference> infer(const Registry& registry, const GraphOptions& options = {}) const;
  /// Whether it refers to files beside it, which a copy in another folder would not find.
  bool has_external_data() const;

 private:
  explicit Model(std::shared_ptr<const detail::ModelFile> file) : file_(std::move(file)) {}
  std::shared_ptr<const detail::ModelFile> file_;
};

}  // namespace dimly
