// Element types, shapes, constants and attributes.
#pragma once

#include <dimly/op.hpp>
#include <functional>

namespace dimly::detail::tensorflow {

/// Of a `DataType`; a reference has the type that it refers to.
ScalarType dtype_of(std::int64_t code);

/// A `TensorShapeProto`.
Type read_shape(std::string_view message, const Limits& limits);

/// A `TensorProto`: always its type, and its elements if they can bear on shapes.
Type read_tensor(std::string_view message, const Limits& limits);

/// Gives the name for a `NameAttrList`, which may be an item of a list.
using FunctionReader =
    std::function<FunctionName(std::string_view message, std::optional<std::size_t> item)>;

/// An `AttrValue`. One without a value is an empty list.
Attribute read_attribute(std::string_view message, const Limits& limits,
                         const FunctionReader& read_function);

}  // namespace dimly::detail::tensorflow
