// Ops as messages show them.
#pragma once

#include "interpreter/graph/program.hpp"
#include "interpreter/support/op_name.hpp"

namespace dimly::detail {

/// The reference as text, without long attribute values.
std::string describe_op(const OpReference& reference);

/// A rule file that accepts a node like this one and says nothing yet of its outputs.
std::string rule_stub(OpName op, const OpReference& reference, const Program::Op& form,
                      std::span<const NamedType> inputs);

}  // namespace dimly::detail
