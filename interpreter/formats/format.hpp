// What a file format gives to `Model`, and what it gets.
#pragma once

#include <dimly/model.hpp>

#include "interpreter/formats/rope.hpp"
#include "interpreter/graph/findings.hpp"
#include "interpreter/platform/snapshot.hpp"

namespace dimly::detail {

/// Writes findings into the model that it was made for.
class Annotator {
 public:
  virtual ~Annotator() = default;
  /// The new file, in pieces that may be parts of the source that were never loaded. Throws a
  /// `GraphFailure`.
  virtual Rope annotate(const ModelFile& file, const Findings& findings) const = 0;
};

/// A model's bytes and the program in them, which may hold views of what is loaded of `source`.
struct ModelFile {
  Snapshot source;
  /// Where the bytes came from, if from a folder. External data is looked for there.
  std::optional<std::filesystem::path> path;
  Limits limits;
  ReadOptions options;

  // The format fills these in.
  Program program = {};
  /// In place of `program`, for a format that leaves its nodes' outputs to the ops' signatures:
  /// builds the program for these rules. Throws a `GraphFailure`.
  std::function<void(const Registry&, Program&)> link = {};
  /// Null for a format that is only read.
  std::unique_ptr<const Annotator> annotator = {};
  bool has_external_data = false;
};

class Format {
 public:
  virtual ~Format() = default;

  /// With its article, such as "an ONNX model".
  virtual std::string_view description() const = 0;
  /// The file to open when the path is a folder, if the folder is one model of this format.
  virtual std::optional<std::filesystem::path> file_in(
      const std::filesystem::path& folder) const = 0;
  /// Whether the bytes are in this format, though they may be damaged. Names play no part.
  virtual bool recognises(Snapshot& source) const = 0;
  /// Loads what it needs of `file.source`, never weights, and builds the program. Throws a
  /// `GraphFailure`.
  virtual void read(ModelFile& file) const = 0;
};

const Format& onnx_format();
const Format& pt2_format();
const Format& tensorflow_format();

inline bool is_zip_archive(std::string_view bytes) { return bytes.starts_with("PK\x03\x04"); }
/// By the name of its first entry.
bool is_keras_archive(std::string_view bytes);

/// What bytes that no format recognises are, if that can be told from their start.
std::optional<std::string> describe_foreign_format(std::string_view bytes);

/// Bytes of a file that the model names by a relative `location`. The file must lie in the model's
/// folder, or in the folder that the model is a link into.
Result<std::string> read_external_data(const ModelFile& file, std::string_view location,
                                       std::size_t offset, std::size_t size);

/// The size that an exporter means by Python's integer arithmetic, with the functions that SymPy
/// and PyTorch print. Unknown if the text is no such expression.
Dim read_exported_size(std::string_view text, const Limits& limits);

}  // namespace dimly::detail
