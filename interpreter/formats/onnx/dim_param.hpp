#pragma once

#include <dimly/dim.hpp>
#include <dimly/limits.hpp>

namespace dimly::detail::onnx {

/// Reads the `dim_param`s of one model: names, and the expressions that exporters put there.
class DimParams {
 public:
  explicit DimParams(const Limits& limits) : limits_(limits) {}

  /// `declares` is true on the main graph's inputs, which must come first.
  Dim read(std::string_view text, bool declares);

 private:
  Dim interpret(std::string_view text, bool declares) const;
  bool is_hyphenated_name(std::string_view text) const;

  const Limits& limits_;
  std::map<std::string_view, Dim> known_;
};

/// The text that `DimParams` reads back as this symbolic size.
std::string dim_param_of(const Dim& dim);

}  // namespace dimly::detail::onnx
