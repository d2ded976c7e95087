// Op names as a registry divides them.
#pragma once

#include <dimly/registry.hpp>

#include "interpreter/support/op_name.hpp"

namespace dimly::detail {

/// The parts of a full name: as its rule has them, else by the longest pack that exists.
OpName divide(const Registry& registry, std::string_view full_name);

OpName name_of(const Op& op);

/// Every named set of types, by pack. The names live as long as the registry.
std::vector<OpName> type_set_names(const Registry& registry);

/// The full name that a case means by `written` under `use pack`.
std::string full_name_in(const Registry& registry, std::string_view pack, std::string_view written);

}  // namespace dimly::detail
