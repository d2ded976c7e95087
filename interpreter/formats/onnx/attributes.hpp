#pragma once

#include "interpreter/formats/onnx/tensors.hpp"
#include "interpreter/formats/onnx/type_reader.hpp"

namespace dimly::detail::onnx {

/// Reads a subgraph, given its attribute's name and its message.
using SubgraphReader = std::function<FunctionName(std::string_view, std::string_view)>;

/// Adds an `AttributeProto` to an op.
void read_attribute(std::string_view message, TensorReader& tensors, TypeReader& types,
                    const SubgraphReader& read_subgraph, Program::Op& op);

}  // namespace dimly::detail::onnx
