// Recognises the archives of `torch.export.save`, and the JSON in them.
#include "interpreter/formats/pt2/archive.hpp"
#include "interpreter/formats/pt2/reader.hpp"

namespace dimly::detail {
namespace pt2 {
namespace {

bool is_program_json(std::string_view bytes) {
  constexpr std::size_t kStart = 64;
  return bytes.starts_with('{') &&
         bytes.substr(0, kStart).find("\"graph_module\"") != std::string_view::npos;
}

class Pt2Format final : public Format {
 public:
  std::string_view description() const override { return "an exported PyTorch program"; }

  std::optional<std::filesystem::path> file_in(
      const std::filesystem::path& /*folder*/) const override {
    return std::nullopt;
  }

  /// Any zip archive will do, so that one of another kind is told what it is.
  bool recognises(Snapshot& source) const override {
    const std::string_view bytes = source.bytes();
    return (is_zip_archive(bytes) && !is_keras_archive(bytes)) || is_program_json(bytes);
  }

  void read(ModelFile& file) const override {
    const std::string_view bytes = file.source.bytes();
    if (is_zip_archive(bytes)) return read_program(unpack_program(file.source, file.limits), file);
    check_program_size(bytes.size(), file.limits);
    file.source.load(bytes);
    read_program(std::string(bytes), file);
  }
};

}  // namespace
}  // namespace pt2

const Format& pt2_format() {
  static const pt2::Pt2Format format;
  return format;
}

}  // namespace dimly::detail
