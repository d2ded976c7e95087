// The full name of an op, and its parts.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace dimly::detail {

/// Both parts may have dots: `aten.add.Tensor` is `add.Tensor` of `aten`, and `onnx.ml.Scaler` is
/// `Scaler` of `onnx.ml`. So only the packs that exist can tell where a full name divides.
struct OpName {
  /// `relu.default` is another spelling of `relu`.
  OpName(std::string_view pack, std::string_view name);

  /// The first way to divide a full name that `fits`, from the longest pack to none at all. If no
  /// way fits, it divides at the last dot.
  template <typename Fits>
  static OpName read(std::string_view full_name, Fits fits) {
    for (std::size_t dot = full_name.rfind('.');; dot = full_name.substr(0, dot).rfind('.')) {
      if (const OpName reading = divided_at(full_name, dot); fits(reading)) return reading;
      if (dot == std::string_view::npos) return divided_at(full_name, full_name.rfind('.'));
    }
  }

  /// The one spelling of a full name, for comparing those of ops that need not exist.
  static std::string_view plain_spelling(std::string_view full_name);

  /// `pack.name`, or the name alone.
  std::string full() const;
  /// Whether this is one way to read a full name.
  bool is_named(std::string_view full_name) const;
  bool operator==(const OpName&) const = default;

  /// Empty for an op without one.
  std::string_view pack;
  std::string_view name;

 private:
  static OpName divided_at(std::string_view full_name, std::size_t dot);
};

/// The packs whose functions and sets of types a file sees, nearest first: its own, the parents of
/// that (`onnx` for `onnx.ml`), those that it uses, and last the empty name of what has no pack.
std::vector<std::string_view> packs_seen_by(std::string_view pack,
                                            std::span<const std::string> uses);

}  // namespace dimly::detail
