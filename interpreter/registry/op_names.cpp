#include "interpreter/registry/op_names.hpp"

#include "interpreter/registry/binding.hpp"
#include "interpreter/registry/layer.hpp"

namespace dimly::detail {

OpName divide(const Registry& registry, std::string_view full_name) {
  return RegistryAccess::top(registry).divide(full_name);
}

OpName name_of(const Op& op) { return OpAccess::binding(op).divided_name; }

std::vector<OpName> type_set_names(const Registry& registry) {
  std::vector<OpName> names;
  RegistryAccess::top(registry).list_type_sets(names);
  std::ranges::sort(names, {}, [](OpName set) { return std::pair(set.pack, set.name); });
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return names;
}

/// A name with dots is first taken for a full one, and a name without for one of the pack.
std::string full_name_in(const Registry& registry, std::string_view pack,
                         std::string_view written) {
  const Layer& top = RegistryAccess::top(registry);
  const std::string packed = OpName(pack, written).full();
  const bool has_dots = written.find('.') != std::string_view::npos;
  const OpEntry* entry = top.find_op(has_dots ? written : packed, kHighest);
  if (entry == nullptr) entry = top.find_op(has_dots ? packed : written, kHighest);
  if (entry != nullptr) return entry->op_name().full();
  const bool starts_with_pack = has_dots && top.has_pack(top.divide(written).pack);
  return starts_with_pack ? std::string(written) : packed;
}

}  // namespace dimly::detail
