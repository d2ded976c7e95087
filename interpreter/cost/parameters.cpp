#include "interpreter/cost/parameters.hpp"

namespace dimly::detail {

const Type* tensor_held_by(const Program& program, const Program::Node& node) {
  if (node.input_count != 0 || node.output_count != 1) return nullptr;
  for (const auto& [name, attribute] : program.ops[node.op].reference.attributes) {
    const Type* type = std::get_if<Type>(&attribute.value);
    if (type != nullptr && type->dtype != ScalarType::Undefined && type->has_rank) return type;
  }
  return nullptr;
}

const Type* parameter_type(const Findings& findings, ValueId id) {
  const Program& program = *findings.program;
  const Program::Value& value = program.values[id];
  if (value.constant != kNoId) return &program.types[value.constant];
  if (value.producer == kNoId) return nullptr;
  const Program::Node& node = program.nodes[value.producer];
  if (const Type* held = tensor_held_by(program, node)) {
    // Exporters leave tables of positions in nodes, even where the weights are constants.
    return held->contents || held->dtype == ScalarType::Long ? nullptr : held;
  }
  if (node.input_count != 0 || id >= findings.values.size()) return nullptr;
  const Type& handle = findings.type_of(id);
  return handle.dtype == ScalarType::Resource && handle.inner.size() == 1 ? handle.inner.data()
                                                                          : nullptr;
}

}  // namespace dimly::detail
