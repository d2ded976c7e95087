// The tensors that a model stores, as against those that a run is given or computes.
#pragma once

#include "interpreter/graph/findings.hpp"

namespace dimly::detail {

/// The tensor that a node without inputs has as an attribute, or null.
const Type* tensor_held_by(const Program& program, const Program::Node& node);

/// The type of a value that is a parameter, or null. Those are the constants, the inputs that have
/// a default, the weights in nodes, which are too large to be read, and the variables behind the
/// handles that nodes make out of nothing.
const Type* parameter_type(const Findings& findings, ValueId id);

/// The memory of one element, which is 0 for what has no fixed width.
inline int stored_bits(ScalarType dtype) {
  return dtype == ScalarType::Bool ? 8 : bit_width(dtype);
}

}  // namespace dimly::detail
