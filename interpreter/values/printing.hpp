#pragma once

#include "interpreter/values/context.hpp"

namespace dimly::detail {

/// Appends a value as the notation writes it, but a string bare. Very long lists are cut short.
void append_text(Context& context, Value value, std::string& text);

inline std::string to_text(Context& context, Value value) {
  std::string text;
  append_text(context, value, text);
  return text;
}

}  // namespace dimly::detail
