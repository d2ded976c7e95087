#pragma once

#include <set>
#include <unordered_map>

#include "interpreter/formats/pt2/json.hpp"

namespace dimly::detail::pt2 {

/// `Undefined` for a code that the schema does not have.
ScalarType element_type(Json code);

/// Reads what a program declares of its values. The JSON must outlive it.
class TypeReader {
 public:
  explicit TypeReader(const Limits& limits) : limits_(limits) {}

  /// Of a `TensorMeta`.
  Type tensor(Json meta);
  /// A `SymInt`: a number or an expression.
  Dim size(Json integer);

  /// The sizes of the exporter's example, by symbol.
  const Sizes& example() const { return example_; }
  /// The kinds of device that the tensors of floats are on, such as `cpu`.
  const std::set<std::string_view>& devices() const { return devices_; }

 private:
  const Limits& limits_;
  std::unordered_map<std::string_view, Dim> expressions_;
  Sizes example_;
  std::set<std::string_view> devices_;
};

}  // namespace dimly::detail::pt2
