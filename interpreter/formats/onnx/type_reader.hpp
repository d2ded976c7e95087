#pragma once

#include <dimly/type.hpp>

#include "interpreter/formats/onnx/dim_param.hpp"

namespace dimly::detail::onnx {

/// Reads `TypeProto`s.
class TypeReader {
 public:
  TypeReader(Program& program, const Limits& limits)
      : room_(program.strings), limits_(limits), params_(program, limits) {}

  /// `declares` is true on the main graph's inputs, which must come first.
  Type read(std::string_view message, bool declares = false) { return read(message, declares, 0); }

 private:
  Type read(std::string_view message, bool declares, std::size_t depth);
  Type read_tensor(std::string_view message, bool declares);
  Dim read_dim(std::string_view message, bool declares);

  Arena& room_;
  const Limits& limits_;
  DimParams params_;
};

}  // namespace dimly::detail::onnx
