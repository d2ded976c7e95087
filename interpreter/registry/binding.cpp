// Giving a rule the attributes of a node.
#include "interpreter/registry/binding.hpp"

#include <fmt/format.h>

#include "interpreter/evaluator/attributes.hpp"
#include "interpreter/ir/reads.hpp"
#include "interpreter/registry/ignoring.hpp"
#include "interpreter/registry/layer.hpp"
#include "interpreter/support/separated.hpp"
#include "interpreter/support/text.hpp"

namespace dimly::detail {
namespace {

bool has_symbols(const Type& type) {
  const auto is_symbolic = [](const Element& element) {
    return std::holds_alternative<Dim>(element) && std::get<Dim>(element).is_symbolic();
  };
  return type.length.is_symbolic() || std::ranges::any_of(type.dims, &Dim::is_symbolic) ||
         (type.contents && std::ranges::any_of(type.contents->elements, is_symbolic)) ||
         std::ranges::any_of(type.inner, [](const Type& inner) { return has_symbols(inner); });
}

bool has_symbols(const Attribute& attribute) {
  if (const auto* type = std::get_if<Type>(&attribute.value)) return has_symbols(*type);
  const auto* list = std::get_if<Attribute::List>(&attribute.value);
  return list != nullptr &&
         std::ranges::any_of(*list, [](const Attribute& item) { return has_symbols(item); });
}

class Binder {
 public:
  Binder(Binding& binding, std::int64_t version)
      : binding_(binding), rule_(*binding.rule), version_(version), evaluator_(*binding.limits) {}

  std::optional<Error> bind(const OpReference& reference, std::vector<std::string>* unknown,
                            std::span<const ComputedAttribute> computed) {
    slots_ = {evaluator_.arena.allocate<Value>(rule_.bound_slots()), rule_.bound_slots()};
    std::ranges::fill(slots_, Value::failed());
    slots_[rule_.version_slot()] = Value::number(version_);
    slots_[rule_.outputs_slot()] =
        reference.outputs ? Value::count(*reference.outputs) : Value::none();
    if (reference.outputs > evaluator_.limits.outputs) {
      evaluator_.exceed("outputs", "outputs", evaluator_.limits.outputs);
      return evaluator_.error();
    }
    allow_types();
    for (const auto& [name, attribute] : reference.attributes) {
      if (auto error = set(name, attribute, unknown)) return error;
    }
    for (const ComputedAttribute& attribute : computed) {
      if (auto error = expect(attribute, unknown)) return error;
    }
    for (std::size_t slot = 0; slot < rule_.attributes.size(); ++slot) {
      const AttributeSlot& attribute = rule_.attributes[slot];
      if (slots_[slot].is_failed() && !attribute.from_inputs) slots_[slot] = attribute.fallback;
    }
    binding_.slots = slots_;
    if (!rule_.hoisted.empty()) hoist();
    binding_.steps = evaluator_.steps;
    binding_.arena = std::move(evaluator_.arena);
    return std::nullopt;
  }

 private:
  void allow_types() {
    const std::span<TypeMask> allowed(evaluator_.arena.allocate<TypeMask>(rule_.constraints.size()),
                                      rule_.constraints.size());
    std::ranges::transform(rule_.constraints, allowed.begin(),
                           [&](const TypeSet& set) { return set.at(version_); });
    binding_.allowed = allowed;
  }

  std::optional<Error> set(const std::string& name, const Attribute& attribute,
                           std::vector<std::string>* unknown) {
    const auto found = std::ranges::find(rule_.attributes, name, &AttributeSlot::name);
    if (found == rule_.attributes.end() || found->since > version_ || rule_.hides(name)) {
      if (is_ignored(rule_, name)) return std::nullopt;
      if (unknown == nullptr) return unknown_attribute(name);
      unknown->push_back(name);
      return std::nullopt;
    }
    const auto slot = static_cast<std::size_t>(found - rule_.attributes.begin());
    if (!slots_[slot].is_failed())
      return Error{Error::Kind::Usage, fmt::format("attribute '{}' is given twice", name)};
    slots_[slot] = import_attribute_as(evaluator_, *found, attribute);
    if (slots_[slot].is_failed()) return evaluator_.error();
    if (rule_.is_checked) object_to(*found, slots_[slot]);
    if (!evaluator_.algebra.empty() && has_symbols(attribute))
      binding_.symbolic.emplace_back(slot, attribute);
    return std::nullopt;
  }

  void object_to(const AttributeSlot& attribute, Value value) {
    if (value.is_list() && !attribute.choices.empty()) {
      for (const Value item : value.items()) object_to(attribute, item);
    } else if (value.is(Value::Kind::String) && !attribute.choices.empty() &&
               std::ranges::count(attribute.choices, value.text()) == 0) {
      binding_.objection =
          fmt::format("Attribute '{}' must be one of \"{}\", but is {}", attribute.name,
                      separated(attribute.choices, "\", \""), detail::quoted(value.text()));
    } else if (value.is(Value::Kind::DType) && attribute.constraint != kNoSlot &&
               (binding_.allowed[attribute.constraint] & mask_of(value.dtype)) == 0) {
      binding_.objection =
          fmt::format("Attribute '{}' cannot be {}", attribute.name, notation_name(value.dtype));
    }
  }

  Error unknown_attribute(const std::string& name) const {
    if (rule_.hides(name)) {
      return {Error::Kind::Usage,
              fmt::format("{} has no attribute '{}' at this version; that is an input",
                          *binding_.name, name)};
    }
    std::vector<std::string_view> known = rule_.ignored;
    for (const AttributeSlot& attribute : rule_.attributes) {
      known.push_back(attribute.name);
      if (attribute.name != name) continue;
      return {Error::Kind::Usage, fmt::format("{} has attribute '{}' only from version {}",
                                              *binding_.name, name, attribute.since)};
    }
    return {Error::Kind::Usage, fmt::format("{} has no attribute '{}'{}", *binding_.name, name,
                                            suggestion(name, known))};
  }

  /// Whether it reads an attribute that has a value of its own in each run.
  bool varies(const Node& node) {
    if (binding_.symbolic.empty() && binding_.computed.empty()) return false;
    Reads reads;
    reads.add(node);
    evaluator_.steps += reads.work;
    const auto is_read = [&](std::size_t slot) {
      return reads.slots.contains(static_cast<std::uint32_t>(slot));
    };
    return std::ranges::any_of(binding_.symbolic,
                               [&](const auto& one) { return is_read(one.first); }) ||
           std::ranges::any_of(binding_.computed, is_read, &Binding::Computed::slot);
  }

  std::optional<Error> expect(const ComputedAttribute& computed,
                              std::vector<std::string>* unknown) {
    const auto found = std::ranges::find(rule_.attributes, computed.name, &AttributeSlot::name);
    if (found == rule_.attributes.end() || found->since > version_) {
      binding_.computed.push_back({kNoSlot, {}});
      return set(computed.name, {}, unknown);
    }
    const auto slot = static_cast<std::uint32_t>(found - rule_.attributes.begin());
    binding_.computed.push_back({slot, computed.item});
    if (!computed.item || (slots_[slot].is_list() && *computed.item < slots_[slot].size))
      return std::nullopt;
    return Error{Error::Kind::Usage, fmt::format("attribute '{}' has no item {} to compute",
                                                 computed.name, *computed.item)};
  }

  /// What fails here is left to the run, so that errors keep their order.
  void hoist() {
    const std::span<Value> hoisted(evaluator_.arena.allocate<Value>(rule_.hoisted.size()),
                                   rule_.hoisted.size());
    std::ranges::fill(hoisted, Value::failed());
    binding_.hoisted = hoisted;
    Value* frame = evaluator_.arena.allocate<Value>(rule_.slot_count);
    std::ranges::copy(slots_, frame);
    evaluator_.active = {.binding = &binding_, .is_binding = true};
    evaluator_.depth = rule_.body->height;
    // A long list may be for contents that no run will want.
    evaluator_.is_frugal = true;
    for (std::size_t at = 0; at < hoisted.size(); ++at) {
      if (varies(*rule_.hoisted[at])) continue;
      evaluator_.has_skipped_list = false;
      const Value value = evaluate(*rule_.hoisted[at], evaluator_, frame);
      if (evaluator_.exhausted()) return;
      if (!evaluator_.has_skipped_list) hoisted[at] = value;
    }
  }

  Binding& binding_;
  const Rule& rule_;
  std::int64_t version_;
  Evaluator evaluator_;
  std::span<Value> slots_;
};

}  // namespace

const OpEntry* RegistryAccess::find(const Registry& registry, std::string_view name,
                                    std::optional<std::int64_t> version) {
  return registry.top_->find_op(name, version.value_or(kHighest));
}

bool RegistryAccess::ignores(const OpEntry& entry, std::string_view attribute) {
  const Result<const Rule*> rule = Layer::rule_of(entry);
  return rule && is_ignored(**rule, attribute) &&
         std::ranges::count((*rule)->attributes, attribute, &AttributeSlot::name) == 0;
}

Result<Op> RegistryAccess::bind(const Registry& registry, const OpEntry& entry,
                                const OpReference& reference,
                                std::vector<std::string>* unknown_attributes,
                                std::span<const ComputedAttribute> computed) {
  BindingTable& table = registry.top_->bindings();
  const BindingTable::Key key(entry, reference);
  if (const Binding* known = computed.empty() ? table.find(key) : nullptr) {
    return OpAccess::make({registry.top_, known});
  }
  const Result<const Rule*> rule = Layer::rule_of(entry);
  if (!rule) return rule.error();
  auto binding = std::make_shared<Binding>();
  binding->rule = *rule;
  binding->name = &entry.full_name;
  binding->divided_name = entry.op_name();
  binding->limits = &registry.limits();
  // Without a version, the rule sees one that is later than any.
  constexpr std::int64_t kNewest = 1'000'000'000;
  Binder binder(*binding, reference.version.value_or(std::max(kNewest, entry.version)));
  if (auto error = binder.bind(reference, unknown_attributes, computed)) return *std::move(error);
  const bool is_plain =
      computed.empty() && (unknown_attributes == nullptr || unknown_attributes->empty());
  if (is_plain && table.add(key, binding)) return OpAccess::make({registry.top_, binding.get()});
  binding->rules = registry.top_;
  return OpAccess::make(std::move(binding));
}

}  // namespace dimly::detail
