#pragma once

#include "interpreter/formats/onnx/schema.hpp"
#include "interpreter/formats/onnx/tensors.hpp"
#include "interpreter/formats/onnx/type_reader.hpp"

namespace dimly::detail::onnx {

/// Reads a subgraph, given its attribute's name and the parts of its message.
using SubgraphReader = std::function<FunctionName(std::string_view, const Messages&)>;

/// Adds an `AttributeProto` to an op.
void read_attribute(std::string_view message, TensorReader& tensors, TypeReader& types,
                    const SubgraphReader& read_subgraph, Arena& room, Program::Op& op);

}  // namespace dimly::detail::onnx
