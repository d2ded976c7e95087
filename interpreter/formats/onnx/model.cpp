#include <dimly/model.hpp>

#include "interpreter/formats/onnx/model_file.hpp"
#include "interpreter/platform/files.hpp"

namespace dimly {
namespace {

using detail::GraphFailure;
using detail::ModelFile;

std::optional<Error> read(ModelFile& file, const Limits& limits) {
  file.limits = limits;
  try {
    detail::onnx::read_model(file);
    return std::nullopt;
  } catch (GraphFailure& failure) {
    return std::move(failure.error);
  }
}

Result<detail::Rope> annotate(const ModelFile& file, const GraphInference& inference) {
  try {
    return detail::onnx::annotate_model(file, detail::GraphAccess::findings(inference));
  } catch (GraphFailure& failure) {
    return std::move(failure.error);
  }
}

}  // namespace

Result<Model> Model::open(const std::filesystem::path& path, const Limits& limits) {
  auto file = std::make_shared<ModelFile>();
  file->mapping = detail::MappedFile::open(path);
  file->bytes = file->mapping.bytes();
  if (file->bytes.empty()) {
    Result<std::string> bytes = read_bytes(path, limits.model_bytes, "model_bytes");
    if (!bytes) return bytes.error();
    file->bytes = file->owned_bytes = *std::move(bytes);
  } else {
    file->folder = path.has_parent_path() ? path.parent_path() : ".";
  }
  std::optional<Error> error = read(*file, limits);
  if (!error) return Model(std::move(file));
  error->place.file = path.string();
  return *std::move(error);
}

Result<Model> Model::from_bytes(std::string bytes, const Limits& limits) {
  auto file = std::make_shared<ModelFile>();
  file->bytes = file->owned_bytes = std::move(bytes);
  if (std::optional<Error> error = read(*file, limits)) return *std::move(error);
  return Model(std::move(file));
}

Result<Model> Model::view(std::string_view bytes, const Limits& limits) {
  auto file = std::make_shared<ModelFile>();
  file->bytes = bytes;
  if (std::optional<Error> error = read(*file, limits)) return *std::move(error);
  return Model(std::move(file));
}

Result<ModelInference> Model::infer(const Registry& registry, const GraphOptions& options) const {
  Result<GraphInference> inference =
      detail::infer_program(registry, {file_, &file_->program}, options);
  if (!inference) return inference.error();
  return ModelInference(*std::move(inference), file_);
}

bool Model::has_external_data() const { return file_->has_external_data; }

Result<std::string> ModelInference::annotated() const {
  const Result<detail::Rope> model = annotate(*file_, *this);
  if (!model) return model.error();
  return model->joined();
}

std::optional<Error> ModelInference::write(const std::filesystem::path& path) const {
  const Result<detail::Rope> model = annotate(*file_, *this);
  if (!model) return model.error();
  return write_pieces(path, model->pieces());
}

}  // namespace dimly
