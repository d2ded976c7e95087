// Values that are sure to be floats, which no size can be.
#include <algorithm>
#include <array>

#include "tools/authoring/warnings/review.hpp"

namespace dimly::detail {
namespace {

/// Functions whose results are made of their arguments' numbers, unrounded.
constexpr auto kPassingFloatsOn = std::to_array<std::string_view>(
    {"abs", "attempt", "broadcast", "clamp", "either", "fold", "max", "merge", "min", "new",
     "product", "repeat", "replace", "reversed", "scoped", "sorted", "sum"});

}  // namespace

FloatCause FloatCauses::in_any(std::span<const SyntaxTree> expressions) const {
  for (const SyntaxTree& expression : expressions) {
    if (const FloatCause cause = in(expression); !cause.empty()) return cause;
  }
  return {};
}

FloatCause FloatCauses::in_call(const SyntaxTree& call) const {
  const std::string_view name = call[0].text;
  if (const auto own = of_function.find(name); own != of_function.end()) return own->second;
  if (std::ranges::count(kPassingFloatsOn, name) == 0) return {};
  return in_any(std::span(call.children).subspan(1));
}

FloatCause FloatCauses::in(const SyntaxTree& expression) const {
  switch (expression.kind) {
    case Syntax::Float:
      return expression.text;
    case Syntax::Mark:
      return expression.text == "/" ? expression.text : FloatCause();
    case Syntax::Name: {
      const auto reading = of_reading.find(expression.text.data());
      return reading != of_reading.end() ? reading->second : FloatCause();
    }
    case Syntax::Operation:
    case Syntax::List:
    case Syntax::Spread:
      return in_any(expression.children);
    case Syntax::Prefix:
      return expression[0].text == "-" ? in(expression[1]) : FloatCause();
    case Syntax::Comprehension:
      return in(expression[0]);
    case Syntax::Ternary:
      for (std::size_t at = 0; at < expression.children.size(); at += 2) {
        if (const FloatCause cause = in(expression[at]); !cause.empty()) return cause;
      }
      return {};
    case Syntax::Call:
      return in_call(expression);
    default:
      return {};
  }
}

FloatCause FloatCauses::in_shape(const SyntaxTree& expression) const {
  if (expression.kind == Syntax::Postfix) return in_any(expression.children.back().children);
  const bool is_tensor = expression.kind == Syntax::Call && expression[0].text == "tensor" &&
                         expression.children.size() > 2;
  return in(is_tensor ? expression[2] : expression);
}

}  // namespace dimly::detail
