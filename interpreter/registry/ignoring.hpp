#pragma once

#include "interpreter/ir/rule.hpp"

namespace dimly::detail {

/// Whether an `ignore` line lets a node give this attribute where the rule does not read it.
///
/// `ignore *` stands for every name that cannot be a slip for something that matters: one that is
/// not an input's, and neither is nor resembles an attribute's.
bool is_ignored(const Rule& rule, std::string_view attribute);

}  // namespace dimly::detail
