// The constant expressions of a TensorFlow test. Every value has the form of an attribute: shapes
// and tensors are `Type`s, and a node's output is the list of its name, index and element type.
#pragma once

#include <dimly/op.hpp>

#include "tokens.hpp"

namespace dimly::cli::cxx {

/// Shared, because `input_tensors` points to variables that change later.
using Variable = std::shared_ptr<Attribute>;

/// A type or a function without its namespaces: `std::vector<int32>` is {"vector", "int32"}.
struct TypeName {
  std::string name;
  std::string argument;
};

class Expressions {
 public:
  explicit Expressions(Cursor& cursor) : cursor_(cursor) {}

  Attribute value();
  /// Reads values up to `closer`, and takes that too.
  Attribute::List values_until(std::string_view closer);
  TypeName type_name();
  /// Reads the `(...)` or `{...}` after a type or a function, if there is one.
  Attribute construct(const TypeName& type);
  /// The value as a variable of this type holds it.
  Attribute convert(const TypeName& type, Attribute given) const;
  /// `&name`, or null for `nullptr`.
  Variable pointer();
  Variable variable(const std::string& name) const;
  Element element(const Attribute& given, ScalarType dtype) const;
  /// Gives a tensor these elements, which must fill it.
  void fill(Type& tensor, const Attribute& elements) const;

  template <typename T>
  T as(const Attribute& given) const {
    if (const T* held = std::get_if<T>(&given.value)) return *held;
    cursor_.give_up("a value is of an unexpected kind");
  }
  template <typename T>
  T next() {
    return as<T>(value());
  }

  std::map<std::string, Variable> variables;

 private:
  Attribute primary();
  Attribute number(std::string text) const;
  Attribute named();
  Attribute call(const TypeName& type, const Attribute::List& arguments) const;
  Type shape(const Attribute& given) const;
  Type tensor(ScalarType dtype, const Attribute& sizes) const;
  ScalarType dtype_of(std::string_view name) const;
  /// For `AsScalar(1)`. Widths are not kept, so a number counts as 32 bits.
  ScalarType dtype_in(const Attribute::List& elements) const;

  Cursor& cursor_;
  std::size_t depth_ = 0;
  /// Of all the values read from variables; copies of copies could otherwise grow exponentially.
  std::size_t copied_ = 0;
};

/// More elements or inputs than any test writes out.
constexpr std::int64_t kMostItems = 1 << 16;

}  // namespace dimly::cli::cxx
