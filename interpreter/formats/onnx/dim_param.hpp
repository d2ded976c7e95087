#pragma once

#include "interpreter/graph/inputs.hpp"

namespace dimly::detail::onnx {

/// Reads the `dim_param`s of one model: names, and the expressions that exporters put there.
class DimParams {
 public:
  DimParams(Program& program, const Limits& limits) : program_(program), limits_(limits) {}

  /// `declares` is true on the main graph's inputs, which must come first.
  Dim read(std::string_view text, bool declares);

 private:
  Dim interpret(std::string_view text, bool declares) const;
  bool is_hyphenated_name(std::string_view text) const;

  Program& program_;
  const Limits& limits_;
  std::map<std::string_view, Dim> known_;
};

/// Writes sizes as the model does, since other tools compare them as strings.
class Spellings {
 public:
  Spellings(const Program& program, const SymbolNames& input_symbols);

  /// The `dim_param` for a symbolic size, where `replaced` stood before.
  std::string_view of(const Dim& size, std::string_view replaced) const;

 private:
  struct Spelling {
    std::string text;
    /// It is the name of an invented size, which the model does not spell.
    bool is_meaningless = false;
  };
  Spelling spell(const Dim& size) const;

  const SymbolNames& input_symbols_;
  /// By the size as dimly prints it: the model's spellings, and those made so far.
  mutable std::map<std::string, Spelling, std::less<>> by_size_;
  std::map<std::string_view, Dim> by_text_;
};

}  // namespace dimly::detail::onnx
