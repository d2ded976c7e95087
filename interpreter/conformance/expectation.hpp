// What a case expects of its outputs, and whether they meet it.
#pragma once

#include "interpreter/notation/reader.hpp"

namespace dimly::detail {

struct ExpectedDim {
  /// `Nothing` is an origin that the inputs do not have.
  enum class Form : std::uint8_t { Anything, NoNumber, Value, Origin, Nothing };
  Form form = Form::Anything;
  Dim value = {};
  Origin origin = {};
};

/// Alternatives, of which one must hold.
struct DimChoice {
  std::vector<ExpectedDim> alternatives;
  std::string text;
};

struct ExpectedContents {
  std::vector<std::int64_t> shape;
  /// Empty for `*`.
  std::vector<std::optional<Element>> elements;
};

struct Expected;
using Choice = std::vector<Expected>;

struct Expected {
  enum class Form : std::uint8_t { AnyShape, NoRank, Dims, Input, Nothing };
  Form form = Form::AnyShape;
  /// Whether origins count.
  bool identity = false;
  /// Any kind will do for `*`, and for an input that is passed through.
  std::optional<Type::Kind> kind = {};
  ScalarType dtype = ScalarType::Undefined;
  int input = 0;
  std::vector<DimChoice> dims = {};
  std::optional<std::vector<Choice>> inner = {};
  std::optional<DimChoice> length = {};
  std::optional<ExpectedContents> contents = {};
};

/// Whether `in0` or `d0_1` is anywhere in the tree.
bool names_origin(const NotationTree& tree);

/// Reads Values. Without `identity`, origins stand for their values in `inputs`.
std::vector<Choice> read_expectation(const NotationTree& tree, const std::vector<Type>& inputs,
                                     bool identity, const Limits& limits);

/// Floats compare within `tolerance`, after rounding to `dtype`.
bool element_holds(const Element& expected, const Element& got, ScalarType dtype, double tolerance);

/// The first way in which the outputs miss the expectation; empty if they meet it.
std::string mismatch(const std::vector<Choice>& expected, std::span<const Type> outputs,
                     double tolerance);

}  // namespace dimly::detail
