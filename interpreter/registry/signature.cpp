// A rule's signature, in public types.
#include <dimly/signature.hpp>

#include "interpreter/evaluator/attributes.hpp"
#include "interpreter/registry/binding.hpp"
#include "interpreter/values/exchange.hpp"

namespace dimly {
namespace detail {
namespace {

class SignatureExporter {
 public:
  explicit SignatureExporter(const Binding& binding)
      : binding_(binding), rule_(*binding.rule), context_(*binding.limits) {}

  Signature signature() {
    Signature result{*binding_.name};
    for (const Port& input : rule_.inputs) result.inputs.push_back(port(input));
    for (const Port& output : rule_.outputs) result.outputs.push_back(port(output));
    const std::int64_t version = binding_.slots[rule_.version_slot()].integer;
    for (const AttributeSlot& slot : rule_.attributes) {
      if (slot.since <= version && !rule_.hides(slot.name) && !slot.is_of_other_head)
        result.attributes.push_back(parameter(slot));
    }
    for (const std::string_view name : rule_.ignored) {
      const bool is_read = std::ranges::count(rule_.attributes, name, &AttributeSlot::name) != 0;
      if (!is_read) result.ignored.emplace_back(name);
    }
    return result;
  }

 private:
  std::string name_in(std::uint32_t slot) const {
    return slot == kNoSlot ? "" : std::string(rule_.attributes[slot].name);
  }

  std::vector<ScalarType> dtypes(std::uint32_t constraint) const {
    std::vector<ScalarType> members;
    const TypeMask mask = constraint == kNoSlot ? 0 : binding_.allowed[constraint];
    for (unsigned bit = 1; bit < 64; ++bit) {
      const auto dtype = static_cast<ScalarType>(bit);
      if ((mask & mask_of(dtype)) != 0 && !notation_name(dtype).empty()) members.push_back(dtype);
    }
    return members;
  }

  Signature::Port port(const Port& port) const {
    const bool is_fixed = port.fixed_type != ScalarType::Undefined;
    return {.name = std::string(port.name),
            .is_optional = port.count == Port::Count::Optional,
            .is_variadic = port.is_list(),
            .is_list = port.is_packed,
            .allows_gaps = port.allows_gaps,
            .containers = port.containers,
            .type_variable = name_in(port.type_slot),
            .count_variable = name_in(port.count_slot),
            .dtypes = is_fixed ? std::vector{port.fixed_type} : dtypes(port.constraint)};
  }

  std::optional<Attribute> default_of(const AttributeSlot& slot) {
    if (slot.fallback.is_unknown() && slot.kinds[0].base == AttributeKind::Base::Shape) {
      return Attribute(Type());
    }
    return export_attribute(context_, slot.fallback);
  }

  Signature::Parameter parameter(const AttributeSlot& slot) {
    Signature::Parameter result{.name = std::string(slot.name),
                                .dtypes = dtypes(slot.constraint),
                                .default_value = default_of(slot),
                                .is_required = slot.fallback.is_failed() && !slot.from_inputs,
                                .is_inferred = slot.from_inputs};
    for (const AttributeKind& kind : slot.kinds) {
      result.kinds.push_back(to_text(std::span(&kind, 1)));
    }
    for (const std::string_view choice : slot.choices) result.choices.emplace_back(choice);
    return result;
  }

  const Binding& binding_;
  const Rule& rule_;
  Context context_;
};

}  // namespace
}  // namespace detail

Signature signature_of(const Op& op) {
  return detail::SignatureExporter(detail::OpAccess::binding(op)).signature();
}

}  // namespace dimly
