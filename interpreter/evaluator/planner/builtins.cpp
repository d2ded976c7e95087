// Planning calls of built-in functions, by how much of their arguments they look at.
#include "interpreter/evaluator/planner/planner.hpp"

namespace dimly::detail {
namespace {

bool is_among(const Builtin& builtin, std::initializer_list<std::string_view> names) {
  return std::ranges::count(names, builtin.name) != 0;
}

bool reads_contents(const Builtin& builtin) {
  return is_among(builtin, {"contents", "elements", "has_contents"});
}

}  // namespace

Value Planner::call(const Builtin& builtin, std::span<const Value> arguments) {
  for (std::size_t at = 0; at < arguments.size(); ++at) {
    if (is_varying(arguments[at]) || is_one_of(arguments[at], builtin.accepts(at))) continue;
    return folded(evaluator_.fault(""));
  }
  const Value first = arguments.empty() ? Value() : arguments[0];
  if (builtin.name == "given") return is_given(first);
  if (builtin.name == "merge") return merged(first, arguments[1]);
  if (can_fold(builtin, arguments)) {
    // Only a graph has a use for what a rule lacked.
    if (reads_contents(builtin) && stand_in_for(first) != nullptr && evaluator_.host != nullptr &&
        !evaluator_.is_frugal) {
      emit(Code::Lack, first);
    }
    return folded(builtin.run(evaluator_, arguments));
  }
  if (builtin.name == "surely") return emit(Code::Surely, first);
  if (is_among(builtin, {"known", "concrete"})) {
    const std::uint8_t numbers_only = builtin.name == "concrete" ? 1 : 0;
    return emit({.code = Code::Known, .count = numbers_only, .a = place(first)});
  }
  const Value result = emit_call(builtin, arguments);
  if (result.is_failed() || builtin.name != "new" || !first.is_list()) return result;
  return unpacked(place(result), first.size, std::ranges::all_of(first.items(), is_size));
}

/// Whether the call does the same in every run, but for the varying items that it only moves.
bool Planner::can_fold(const Builtin& builtin, std::span<const Value> arguments) {
  constexpr std::int64_t kLongestRepeat = 64;
  if (is_among(builtin, {"fresh", "iterate"})) return false;
  if (std::ranges::all_of(arguments, [&](Value argument) { return is_fixed(argument); }))
    return true;
  if (const StandIn* input = stand_in_for(arguments[0]);
      input != nullptr && arguments.size() == 1) {
    const InputForm form = input->form;
    if (builtin.name == "held") return !form.has(InputForm::HasParts);
    if (is_among(builtin, {"outline", "column_ends"})) return !form.has(InputForm::HasOutline);
    if (is_among(builtin, {"has_contents", "contents_shape"})) {
      return !form.has(InputForm::HidesContents);
    }
    // Without contents, the sizes decide how many unknown elements there are.
    if (reads_contents(builtin)) {
      return form.has(InputForm::ShowsContents) ||
             (!form.has(InputForm::HidesContents) && is_fixed(input->tensor->shape));
    }
    return is_among(builtin, {"shape", "dtype", "kind"});
  }
  if (builtin.name == "repeat")
    return arguments[1].is_int() && arguments[1].integer <= kLongestRepeat;
  if (builtin.name == "replace") return arguments[0].is_list() && arguments[1].is_int();
  if (builtin.name == "strided") {
    return arguments[0].is_list() &&
           std::ranges::all_of(arguments.subspan(1), [&](Value one) { return is_fixed(one); });
  }
  return is_among(builtin, {"len", "zip", "kind", "surely"}) &&
         std::ranges::none_of(arguments, is_varying);
}

Value Planner::emit_call(const Builtin& builtin, std::span<const Value> arguments) {
  if (arguments.size() > UINT8_MAX) return refuse();
  Instruction call{.code = Code::Call,
                   .count = static_cast<std::uint8_t>(arguments.size()),
                   .with = {.builtin = &builtin}};
  if (arguments.size() > 2) {
    call.a = call.b = new_registers(arguments.size());
    for (Register to = call.a; const Value argument : arguments) {
      const Register from = place(argument);
      code_.push_back({.code = Code::Copy, .to = to++, .a = from});
    }
  } else {
    call.a = place(arguments.empty() ? Value() : arguments[0]);
    call.b = arguments.size() == 2 ? place(arguments[1]) : call.a;
  }
  return emit(call, builtin.result == kIntegers);
}

Value Planner::is_given(Value value) {
  if (is_varying(value) && !is_size(value)) return emit(Code::NotEqual, value, Value::none());
  return Value::boolean(!value.is_none());
}

}  // namespace dimly::detail
