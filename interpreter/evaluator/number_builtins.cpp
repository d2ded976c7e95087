// Built-in functions on numbers and element types.
#include <cmath>

#include "interpreter/evaluator/builtins.hpp"
#include "interpreter/support/text.hpp"
#include "interpreter/values/arithmetic.hpp"

namespace dimly::detail {
namespace {

template <Rounding rounding>
Value rounded(Evaluator& evaluator, Arguments arguments) {
  return to_integer(evaluator, arguments[0], rounding);
}

Value integer(Evaluator& evaluator, Arguments arguments) {
  if (!arguments[0].is(Value::Kind::String))
    return rounded<Rounding::TowardsZero>(evaluator, arguments);
  const std::string_view text = arguments[0].text();
  if (!evaluator.spend(text.size() / 16)) return Value::failed();
  if (const auto number = number_in<std::int64_t>(text)) return Value::number(*number);
  return evaluator.reject("'{}' is not an integer", text);
}

Value logarithm(Evaluator& /*evaluator*/, Arguments arguments) {
  if (!is_plain_number(arguments[0])) return Value::unknown();
  return Value::floating(std::log(to_real(arguments[0], ScalarType::Double)), ScalarType::Double);
}

Value convert(Evaluator& evaluator, Arguments arguments) {
  return arguments[1].is_unknown() ? Value() : cast(evaluator, arguments[0], arguments[1].dtype);
}

Value bits(Evaluator& /*evaluator*/, Arguments arguments) {
  return arguments[0].is_unknown() ? Value() : Value::number(bit_width(arguments[0].dtype));
}

constexpr auto kNumberBuiltins = table_of({
    {"floor", 1, 1, {kNumbers}, kIntegers, rounded<Rounding::Down>},
    {"ceil", 1, 1, {kNumbers}, kIntegers, rounded<Rounding::Up>},
    {"round", 1, 1, {kNumbers}, kIntegers, rounded<Rounding::HalfToEven>},
    {"int", 1, 1, {kNumbers | kStrings}, kIntegers, integer},
    {"log", 1, 1, {kNumbers}, kNumbers, logarithm},
    {"cast", 2, 2, {kNumbers | kStrings, kDTypes}, kNumbers | kStrings, convert},
    {"bits", 1, 1, {kDTypes}, kIntegers, bits},
});

}  // namespace

std::span<const Builtin> number_builtins() { return kNumberBuiltins; }

}  // namespace dimly::detail
