// Items as one text. `fmt::join` would compile all of fmt's formatters into each unit that used it.
#pragma once

#include <string>
#include <string_view>
#include <utility>

namespace dimly {

/// What `print` makes of each item, with the separator between.
template <typename Items, typename Print>
std::string separated(const Items& items, std::string_view separator, Print print) {
  std::string text;
  std::string_view before;
  for (const auto& item : items) text.append(std::exchange(before, separator)) += print(item);
  return text;
}

/// The same for items that are text or integers.
template <typename Items>
std::string separated(const Items& items, std::string_view separator) {
  return separated(items, separator, []<typename Item>(const Item& item) {
    if constexpr (std::is_integral_v<Item>) {
      return std::to_string(item);
    } else {
      return std::string_view(item);
    }
  });
}

}  // namespace dimly
