#include "interpreter/graph/bound_ops.hpp"

#include "interpreter/registry/binding.hpp"

namespace dimly::detail {
namespace {

constexpr Budget::Work kOrdinaryBinding = {1000, 16'000};
/// More warnings about one node would only bury these.
constexpr std::size_t kMostUnknownAttributes = 8;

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

void bind_rule(const Registry& registry, const OpEntry& entry, const Program::Op& op,
               BoundOp& bound) {
  Result<Op> rule = RegistryAccess::bind(registry, entry, *bound.reference,
                                         &bound.unknown_attributes, op.computed);
  bound.unknown_attributes.resize(
      std::min(bound.unknown_attributes.size(), kMostUnknownAttributes));
  if (rule && op.grouping) {
    Result<BoundGrouping> grouping = BoundGrouping::of(registry, op, *rule);
    if (!grouping) rule = grouping.error();
    if (grouping) bound.grouping = *std::move(grouping);
  }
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
  std::string key = std::to_string(id) + ' ' + reference.to_string();
  // Text cannot tell invented sizes apart.
  for (const auto& [name, value] : reference.attributes) {
    visit_symbols(value, [&](auto&, auto identity) { key += ' ' + std::to_string(identity); });
  }
  BoundOp*& known = forwarding_[key];
  // An item of a list takes about two characters, and as much memory as any attribute.
  const std::size_t bytes = known == nullptr ? key.size() * sizeof(Attribute) / 2 : 0;
  const std::size_t searched =
      call == nullptr
          ? 0
          : call->reference->attributes.size() + program_.bodies[call->function].defaults.size();
  budget_.count_excess({4 * key.size() + op.forwarded.size() * (1 + searched), bytes}, {});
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
    if (value == nullptr) continue;
    if (find_attribute(op.reference.attributes, name) != nullptr) {
      std::erase_if(reference.attributes,
                    [&target = name](const auto& own) { return own.first == target; });
    }
    reference.attributes.emplace_back(name, *value);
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
  OpReference* fuller = nullptr;
  std::size_t decoded_items = 0;
  for (const auto& [name, decode] : op.deferred) {
    if (entry != nullptr && RegistryAccess::ignores(*entry, name)) continue;
    if (fuller == nullptr) bound.reference = fuller = &references_.emplace_back(reference);
    const Attribute& list = fuller->attributes.emplace_back(name, decode()).second;
    decoded_items += std::get<Attribute::List>(list.value).size();
  }
  if (entry != nullptr) bind_rule(registry_, *entry, op, bound);
  // The file pays for a node's own long lists once, but not for each call of its function.
  const std::size_t decoded = op.forwarded.empty() ? 0 : decoded_items;
  const std::size_t steps = bound.rule ? OpAccess::binding(*bound.rule).steps : 0;
  budget_.count_excess({steps, steps * sizeof(Value) + decoded * sizeof(Attribute)},
                       kOrdinaryBinding);
  bound.takes_subgraph =
      std::ranges::any_of(reference.attributes, names_subgraph, &Attributes::value_type::second);
  return bound;
}

}  // namespace dimly::detail
