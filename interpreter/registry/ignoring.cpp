#include "interpreter/registry/ignoring.hpp"

#include <algorithm>

#include "interpreter/support/text.hpp"

namespace dimly::detail {

bool is_ignored(const Rule& rule, std::string_view attribute) {
  if (std::ranges::count(rule.ignored, attribute) != 0) return true;
  if (std::ranges::count(rule.ignored, "*") == 0) return false;
  const auto is_meant = [&](const AttributeSlot& read) {
    return read.name == attribute || is_near(attribute, read.name);
  };
  return std::ranges::none_of(rule.attributes, is_meant) &&
         std::ranges::count(rule.inputs, attribute, &Port::name) == 0;
}

}  // namespace dimly::detail
