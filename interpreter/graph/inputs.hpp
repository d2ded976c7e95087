#pragma once

#include <set>

#include "interpreter/graph/program.hpp"

namespace dimly::detail {

using SymbolNames = std::set<std::string, std::less<>>;

/// The main graph's inputs as inference takes them.
struct Inputs {
  /// With the options applied, and a name for each anonymous size.
  std::vector<Type> types;
  /// For each input, whether an option changed it.
  std::vector<bool> changed;
  /// The symbols in them, those that `sizes` gave a value included.
  SymbolNames symbols;
  Sizes sizes;
  /// An input's type was replaced, so any annotation may be out of date.
  bool overridden = false;
};

/// Throws a `GraphFailure` if the options name what the graph lacks.
Inputs prepare_inputs(const Program& program, const GraphOptions& options);

void collect_symbols(const Type& type, SymbolNames& symbols);
bool mentions_only(const Dim& dim, const SymbolNames& symbols);

}  // namespace dimly::detail
