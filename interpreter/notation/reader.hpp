// Gives meaning to the notation's syntax trees. Mistakes are thrown as `grammar::Diagnostic`.
#pragma once

#include <dimly/op.hpp>

#include "grammar/notation.hpp"
#include "interpreter/support/text.hpp"

namespace dimly::detail {

using grammar::Notation;
using grammar::NotationTree;

[[noreturn]] void reject(const NotationTree& tree, std::string message);
/// For `|`, `in0` and the like, outside an expectation.
[[noreturn]] void reject_expectation_form(const NotationTree& tree);

/// The trees of all of `text`.
std::vector<NotationTree> parse_trees(grammar::NotationEntry entry, std::string_view text,
                                      const Limits& limits);

/// `d0_1`, if that is the form of `name`.
std::optional<Origin> origin_named(std::string_view name);

/// The input dimension at `origin`, or null.
const Dim* dim_at(std::span<const Type> inputs, Origin origin);

std::int64_t read_integer(const NotationTree& tree);
double read_float(const NotationTree& tree);
/// Of a String, a QuotedName or a Text.
std::string read_string(const NotationTree& tree);
std::string read_op_name(const NotationTree& tree);
ScalarType read_dtype(const NotationTree& tree);
Type::Kind read_container_kind(const NotationTree& tree);

/// Rejects a Call that is not `min` or `max` of two or more sizes.
void check_size_function(const NotationTree& call);

/// Rejects a Tensor that has an element type and no shape.
void require_shape(const NotationTree& tensor);

class NotationReader {
 public:
  /// With `inputs`, a name such as `d0_1` stands for that dimension of them.
  explicit NotationReader(const Limits& limits, const std::vector<Type>* inputs = nullptr)
      : limits_(limits), inputs_(inputs) {}

  std::vector<Type> values(const NotationTree& tree) const;
  Type value(const NotationTree& tree) const;
  Dim expression(const NotationTree& tree) const;
  /// An expression that is not negative.
  Dim size(const NotationTree& tree) const;
  Element element(const NotationTree& tree, ScalarType dtype) const;
  /// The elements of nested lists in row-major order. Their shape goes to `shape`.
  std::vector<const NotationTree*> flatten(const NotationTree& tree,
                                           std::vector<std::int64_t>& shape) const;
  OpReference reference(const NotationTree& tree) const;

 private:
  Type tensor(const NotationTree& tree) const;
  Type list(const NotationTree& tree) const;
  Type container(const NotationTree& tree) const;
  std::vector<Dim> dims(const NotationTree& tree) const;
  std::optional<Contents> contents(const NotationTree& tree, const Type& declared) const;
  Attribute attribute(const NotationTree& tree) const;

  const Limits& limits_;
  const std::vector<Type>* inputs_;
};

/// Rejects `tree` if `count` passes the limit called `name`.
void check_limit(const NotationTree& tree, std::size_t count, std::size_t limit,
                 std::string_view what, std::string_view name);

}  // namespace dimly::detail
