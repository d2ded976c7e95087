// What an op takes and gives, for a host that registers it with a framework.
#pragma once

#include <dimly/op.hpp>

namespace dimly {

struct Signature {
  /// An input or an output.
  struct Port {
    /// Empty where the rule gives it none.
    std::string name;
    bool is_optional = false;
    /// It stands for any number of a node's inputs or outputs, as `T...` does.
    bool is_variadic = false;
    /// It is one value that holds any number of tensors, as `list(T)` is.
    bool is_list = false;
    /// Such a list may have `_` among its items.
    bool allows_gaps = false;
    /// The sequences, optionals, sparse tensors and maps around its tensor, outermost first.
    std::vector<Type::Kind> containers = {};
    /// The attribute that has its element type, or a list with one for each tensor; or empty.
    std::string type_variable = {};
    /// The attribute that has its number of tensors, or empty.
    std::string count_variable = {};
    /// The element types that it may have. If there are none, it may have any.
    std::vector<ScalarType> dtypes = {};
  };

  /// An attribute. Type variables and counts are attributes too.
  struct Parameter {
    std::string name;
    /// What it may be, as a rule writes that: `int`, `float`, `number`, `bool`, `string`, `dtype`,
    /// `shape`, `tensor`, `type`, `func` or `any`, within a pair of brackets for each list, as in
    /// `[int]`.
    std::vector<std::string> kinds = {};
    /// The only strings and the only element types that it may be, if there are any.
    std::vector<std::string> choices = {};
    std::vector<ScalarType> dtypes = {};
    std::optional<Attribute> default_value = {};
    /// Leaving it out is an error once the rule needs it.
    bool is_required = false;
    /// The inputs or the rule tell it, so a node need not.
    bool is_inferred = false;
  };

  /// With its pack, such as "tf.MatMul".
  std::string name;
  std::vector<Port> inputs = {};
  std::vector<Port> outputs = {};
  std::vector<Parameter> attributes = {};
  /// Attributes that the rule accepts and never reads.
  std::vector<std::string> ignored = {};
};

/// The signature at the op's version. The attributes that were bound do not change it.
DIMLY_API Signature signature_of(const Op& op);

}  // namespace dimly
