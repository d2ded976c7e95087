// Opens a model in whichever format it is.
#include <fmt/format.h>

#include "interpreter/formats/format.hpp"
#include "interpreter/support/separated.hpp"

namespace dimly {
namespace {

using detail::Format;
using detail::GraphFailure;
using detail::ModelFile;
using detail::Snapshot;

/// The formats of this build.
std::vector<const Format*> formats() {
  return {
#ifdef DIMLY_WITH_ONNX
      &detail::onnx_format(),
#endif
#ifdef DIMLY_WITH_PT2
      &detail::pt2_format(),
#endif
#ifdef DIMLY_WITH_TENSORFLOW
      &detail::tensorflow_format(),
#endif
  };
}

/// Such as "not an ONNX model: it is a GGUF file".
Error not_a_model(std::string_view what) {
  std::vector<std::string_view> known;
  for (const Format* format : formats()) known.push_back(format->description());
  std::string message = known.empty() ? "no model can be read"
                                      : fmt::format("not {}: {}", separated(known, ", nor "), what);
#ifndef DIMLY_WITH_ONNX
  message += "; this build of dimly leaves ONNX out (meson option: onnx)";
#endif
#ifndef DIMLY_WITH_PT2
  message += "; this build of dimly leaves PyTorch's programs out (meson option: pt2)";
#endif
#ifndef DIMLY_WITH_TENSORFLOW
  message += "; this build of dimly leaves TensorFlow out (meson option: tensorflow)";
#endif
  return {known.empty() ? Error::Kind::Usage : Error::Kind::Malformed, std::move(message)};
}

Result<std::filesystem::path> file_at(const std::filesystem::path& path) {
  std::error_code ignored;
  if (!std::filesystem::is_directory(path, ignored)) return path;
  for (const Format* format : formats()) {
    if (std::optional<std::filesystem::path> file = format->file_in(path)) return *std::move(file);
  }
  Error error = not_a_model("it is a folder with no model in it, or with several");
  error.kind = Error::Kind::Unreadable;
  error.place.file = path_text(path);
  return error;
}

std::optional<Error> read_any_format(ModelFile& file) {
  try {
    // Of an archive, only what is unpacked counts.
    const std::string_view bytes = file.source.bytes();
    if (bytes.size() > file.limits.model_bytes && !detail::is_zip_archive(bytes)) {
      detail::fail_limit("bytes in a model", "model_bytes", file.limits.model_bytes);
    }
    for (const Format* format : formats()) {
      if (format->recognises(file.source)) return format->read(file), std::nullopt;
    }
  } catch (GraphFailure& failure) {
    return std::move(failure.error);
  }
  return not_a_model("it is " + detail::describe_foreign_format(file.source.bytes())
                                    .value_or("in an unknown format, or truncated"));
}

Result<std::shared_ptr<const ModelFile>> read_file(Snapshot source,
                                                   const std::filesystem::path& path,
                                                   const Limits& limits,
                                                   const ReadOptions& options) {
  const auto place = source.is_of_file() ? std::optional(path) : std::nullopt;
  std::shared_ptr<ModelFile> file(new ModelFile{std::move(source), place, limits, options});
  std::optional<Error> error = read_any_format(*file);
  // What could not be loaded may have looked corrupt.
  if (std::optional<Error> unread = file->source.close()) return *std::move(unread);
  if (!error) return {std::move(file)};
  error->place.file = path_text(path);
  return *std::move(error);
}

/// It keeps the file alive.
Result<std::shared_ptr<const detail::Program>> program_of(std::shared_ptr<const ModelFile> file,
                                                          const Registry& registry) {
  using Pointer = std::shared_ptr<const detail::Program>;
  if (!file->link) return Pointer(file, &file->program);
  const auto linked = std::make_shared<std::pair<decltype(file), detail::Program>>();
  try {
    file->link(registry, linked->second);
  } catch (GraphFailure& failure) {
    return std::move(failure.error);
  }
  linked->first = std::move(file);
  return Pointer(linked, &linked->second);
}

Result<detail::Rope> annotate(const ModelFile& file, const GraphInference& inference) {
  if (!file.annotator) {
    return Error{Error::Kind::Usage, "a model in this format cannot be written; only ONNX can"};
  }
  try {
    return file.annotator->annotate(file, detail::GraphAccess::findings(inference));
  } catch (GraphFailure& failure) {
    return std::move(failure.error);
  }
}

}  // namespace

Result<Model> Model::open(const std::filesystem::path& path, const Limits& limits,
                          const ReadOptions& options) {
  const Result<std::filesystem::path> place = file_at(path);
  if (!place) return place.error();
  Result<Snapshot> source = Snapshot::open(*place, limits.model_bytes, "model_bytes");
  if (!source) return source.error();
  const auto file = read_file(*std::move(source), *place, limits, options);
  return file ? Result(Model(*file)) : file.error();
}

Result<Model> Model::from_bytes(std::string bytes, const Limits& limits,
                                const ReadOptions& options) {
  const auto file = read_file(Snapshot::owning(std::move(bytes)), {}, limits, options);
  return file ? Result(Model(*file)) : file.error();
}

Result<Model> Model::view(std::string_view bytes, const Limits& limits,
                          const ReadOptions& options) {
  const auto file = read_file(Snapshot::viewing(bytes), {}, limits, options);
  return file ? Result(Model(*file)) : file.error();
}

Result<ModelInference> Model::infer(const Registry& registry, const GraphOptions& options) const {
  const auto program = program_of(file_, registry);
  if (!program) return program.error();
  Result<GraphInference> inference = detail::infer_program(registry, *program, options);
  if (!inference) return inference.error();
  return ModelInference(*std::move(inference), file_);
}

bool Model::has_external_data() const { return file_->has_external_data; }

Result<std::string> ModelInference::annotated() const {
  const Result<detail::Rope> model = annotate(*file_, *this);
  if (!model) return model.error();
  std::string bytes;
  bytes.reserve(model->size());
  const auto append = [&](std::string_view piece) { bytes += piece; };
  if (std::optional<Error> error = file_->source.copy(model->pieces(), append)) return *error;
  return bytes;
}

std::optional<Error> ModelInference::write(const std::filesystem::path& path) const {
  const Result<detail::Rope> model = annotate(*file_, *this);
  if (!model) return model.error();
  // Runtimes, too, read external data only from the folder that the model resolves into.
  return file_->source.write(model->pieces(), path,
                             file_->has_external_data ? SharedBlob::Fork : SharedBlob::Unlink);
}

}  // namespace dimly
