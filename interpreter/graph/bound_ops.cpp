#include "interpreter/graph/bound_ops.hpp"

#include "interpreter/registry/binding.hpp"

namespace dimly::detail {
namespace {

const Attribute* find_attribute(const Attributes& attributes, std::string_view name) {
  const auto found = std::ranges::find(attributes, name, &Attributes::value_type::first);
  return found == attributes.end() ? nullptr : &found->second;
}

bool names_subgraph(const Attribute& attribute) {
  const auto* list = std::get_if<Attribute::List>(&attribute.value);
  const auto is_name = [](const Attribute& item) {
    return std::holds_alternative<FunctionName>(item.value);
  };
  return list == nullptr ? is_name(attribute) : std::ranges::any_of(*list, is_name);
}

void bind_rule(const Registry& registry, const OpEntry& entry, BoundOp& bound) {
  Result<Op> rule =
      RegistryAccess::bind(registry, entry, *bound.reference, &bound.unknown_attributes);
  if (rule) {
    bound.rule = *std::move(rule);
  } else {
    bound.error = rule.error();
  }
}

}  // namespace

BoundOp& BoundOps::make(OpId id, const BoundOp* call) {
  const Program::Op& op = program_.ops[id];
  if (op.forwarded.empty()) return *(plain_[id] = &bind(op, op.reference));
  OpReference reference = with_forwarded(op, call);
  BoundOp*& known = forwarding_[std::to_string(id) + ' ' + reference.to_string()];
  if (known == nullptr) known = &bind(op, references_.emplace_back(std::move(reference)));
  return *known;
}

/// A forwarded attribute takes the call's value, then the function's default, else is left out.
OpReference BoundOps::with_forwarded(const Program::Op& op, const BoundOp* call) const {
  OpReference reference = op.reference;
  if (call == nullptr) return reference;
  for (const auto& [name, source] : op.forwarded) {
    const Attribute* value = find_attribute(call->reference->attributes, source);
    if (value == nullptr) value = find_attribute(program_.bodies[call->function].defaults, source);
    if (value != nullptr) reference.attributes.emplace_back(name, *value);
  }
  return reference;
}

BoundOp& BoundOps::bind(const Program::Op& op, const OpReference& reference) {
  const auto id = static_cast<std::uint32_t>(bound_.size());
  BoundOp& bound = bound_.emplace_back(BoundOp{id, &reference});
  const BodyId body = program_.callables.find(reference.name);
  if (body != kNoId && program_.bodies[body].owner == kNoId) bound.function = body;
  const OpEntry* entry = bound.function != kNoId
                             ? nullptr
                             : RegistryAccess::find(registry_, reference.name, reference.version);
  if (entry == nullptr && bound.function == kNoId) return bound;
  OpReference* fuller = nullptr;
  for (const auto& [name, decode] : op.deferred) {
    if (entry != nullptr && RegistryAccess::ignores(*entry, name)) continue;
    if (fuller == nullptr) bound.reference = fuller = &references_.emplace_back(reference);
    fuller->attributes.emplace_back(name, decode());
  }
  if (entry != nullptr) bind_rule(registry_, *entry, bound);
  bound.takes_subgraph =
      std::ranges::any_of(reference.attributes, names_subgraph, &Attributes::value_type::second);
  return bound;
}

}  // namespace dimly::detail
