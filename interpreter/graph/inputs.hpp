#pragma once

#include <dimly/expression.hpp>
#include <set>

#include "interpreter/graph/program.hpp"
#include "interpreter/symbolic/expr.hpp"

namespace dimly::detail {

using SymbolNames = std::set<std::string, std::less<>>;

/// A size of an input that is written as arithmetic.
struct InputExpression {
  std::string text;
  Dim meaning;
  std::string_view input;
};

/// What the inputs' sizes are taken to meet from a node of the main graph on.
struct Premise {
  NodeId node;
  Expression condition;
  bool is_denied = false;
  /// It is reported as an assumption, and not as a constraint.
  bool is_assumed = false;
};

/// The main graph's inputs as inference takes them, and the options that hold all along.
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
  /// The symbols that were made up for anonymous sizes.
  SymbolNames unnamed = {};
  /// Those that are taken for arithmetic, and those that the options made plain names.
  std::vector<InputExpression> expressions = {};
  std::vector<InputExpression> labels = {};
  /// What `types` rely on without proof.
  std::vector<std::string> assumptions = {};
  std::vector<Premise> premises = {};
  /// What an earlier walk found under assumptions, which were then given up.
  std::vector<Problem> warnings = {};
  /// The inputs that `give_rank` has changed.
  std::set<std::size_t> given_ranks = {};

  bool assumes = true;
  bool trusts_annotations = false;
  std::function<bool()> should_stop = {};

  /// Gives an input so many sizes, each with a name of its own.
  void give_rank(std::size_t input, std::string_view name, std::size_t rank);
  /// One of `expressions` by any of its spellings, or null.
  const InputExpression* find_expression(const Program& program, std::string_view text) const;
  /// A declared size or type, with the labels and the given sizes put in.
  Dim meant(const Dim& declared) const;
  Type meant(Type declared) const;
  /// Whether a declared size follows from the inputs. A name of its own claims nothing.
  bool is_checkable(const Dim& declared) const;
  /// Whether it has a name such as `_0` or `x_dim0` that only an earlier inference knew.
  bool has_earlier_name(const Dim& declared) const;
};

/// Throws a `GraphFailure` if the options name what the graph lacks.
Inputs prepare_inputs(const Program& program, const GraphOptions& options);

void collect_symbols(const Type& type, SymbolNames& symbols);
bool is_symbol(const Dim& dim);
/// Such as `_0`.
bool is_invented_name(std::string_view name);
bool mentions_only(const Dim& dim, const SymbolNames& symbols);

}  // namespace dimly::detail
