// Names the files that are commonly mistaken for models that dimly reads.
#include <algorithm>
#include <array>

#include "interpreter/formats/format.hpp"

namespace dimly::detail {
namespace {

struct Signature {
  std::size_t offset;
  std::string_view magic;
  std::string_view description;
};

constexpr auto kSignatures = std::to_array<Signature>({
    {0, "version https://git-lfs", "a Git LFS pointer; fetch the model with `git lfs pull`"},
    {0, "PK\x03\x04", "a zip archive, such as a PyTorch checkpoint"},
    {0, "\x1f\x8b", "compressed with gzip; unpack it first"},
    {0, "\x89HDF",
     "an HDF5 file, such as a Keras model, which holds no graph; load it, and write one with "
     "`model.export(folder)`"},
    {0, "GGUF", "a GGUF file"},
    {0, "\x80\x02\x8a\x0a\x6c\xfc",
     "a checkpoint from torch.save, which has no graph; export its model with torch.export"},
    {0, "\x80\x02", "a Python pickle"},
    {4, "ORTM", "in onnxruntime's own .ort format"},
    {4, "TFL3", "a TensorFlow Lite model; give the SavedModel that it was converted from"},
    {8, "{\"", "a safetensors file, which holds weights but no graph"},
    {0, "<!DOCTYPE", "a web page; the download may have failed"},
    {0, "<!doctype", "a web page; the download may have failed"},
    {0, "<html", "a web page; the download may have failed"},
});

bool looks_like_text(std::string_view bytes) {
  constexpr std::size_t kSample = 256;
  return std::ranges::all_of(bytes.substr(0, kSample), [](char byte) {
    return static_cast<unsigned char>(byte) >= ' ' || byte == '\n' || byte == '\r' || byte == '\t';
  });
}

/// The first field of a GraphDef, a MetaGraph or a SavedModel, as protobuf prints it.
bool is_tensorflow_text(std::string_view text) {
  while (text.starts_with('#') || text.starts_with('\n')) {
    text.remove_prefix(std::min(text.find('\n'), text.size() - 1) + 1);
  }
  const std::string_view field = text.substr(0, text.find_first_of(" :{"));
  return field == "node" || field == "meta_info_def" || field == "meta_graphs" ||
         field == "saved_model_schema_version";
}

}  // namespace

bool is_keras_archive(std::string_view bytes) {
  constexpr std::size_t kFirstName = 30;
  const std::string_view name = bytes.substr(std::min(kFirstName, bytes.size()));
  return is_zip_archive(bytes) && name.starts_with("metadata.json");
}

std::optional<std::string> describe_foreign_format(std::string_view bytes) {
  if (bytes.empty()) return "empty";
  if (is_keras_archive(bytes)) {
    return "a .keras archive, which holds no graph; load it, and write one with "
           "`model.export(folder)`";
  }
  for (const auto& [offset, magic, description] : kSignatures) {
    if (offset < bytes.size() && bytes.substr(offset).starts_with(magic)) {
      return std::string(description);
    }
  }
  if (is_tensorflow_text(bytes.substr(0, std::size_t{1} << 16U))) {
    return "a TensorFlow graph as text (.pbtxt); write it in binary, as "
           "`tf.io.write_graph(graph, folder, name, as_text=False)` does";
  }
  if (looks_like_text(bytes)) return "text, and only the binary format is read";
  return std::nullopt;
}

}  // namespace dimly::detail
