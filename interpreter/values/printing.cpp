#include "interpreter/values/printing.hpp"

#include <fmt/format.h>

#include "interpreter/support/text.hpp"
#include "interpreter/symbolic/printing.hpp"
#include "interpreter/values/exchange.hpp"
#include "interpreter/values/tensors.hpp"

namespace dimly::detail {
namespace {

void append_list(Context& context, Value list, std::string& text) {
  constexpr std::size_t kLongest = 4096;
  const Context::Descent descent(context, list.size);
  text += '[';
  for (std::size_t at = 0; at < list.size && descent; ++at) {
    if (at != 0) text += ',';
    if (text.size() > kLongest) {
      text += "...";
      break;
    }
    append_text(context, list.first[at], text);
  }
  text += ']';
}

}  // namespace

void append_text(Context& context, Value value, std::string& text) {
  const std::size_t before = text.size();
  switch (value.kind) {
    case Value::Kind::Int:
      text += fmt::format_int(value.integer).c_str();
      break;
    case Value::Kind::Symbolic:
      text += to_text(*value.expr);
      break;
    case Value::Kind::Condition:
      text += to_text(*value.condition);
      break;
    case Value::Kind::Bool:
      text += value.integer != 0 ? "true" : "false";
      break;
    case Value::Kind::Float:
      text += float_text(value.real, value.dtype == ScalarType::Float);
      break;
    case Value::Kind::Ratio:
      text += fmt::format("({})/({})", to_text(*value.ratio->top), to_text(*value.ratio->bottom));
      break;
    case Value::Kind::String:
    case Value::Kind::Function:
      text += value.text();
      break;
    case Value::Kind::DType:
      text += notation_name(value.dtype);
      break;
    case Value::Kind::List:
      append_list(context, value, text);
      break;
    case Value::Kind::Tensor:
      if (context.spend(bulk_of(context, value))) text += export_type(value).to_string();
      break;
    default:
      text += value.is_none() ? "none" : "?";
  }
  context.spend(value.is(Value::Kind::String) ? value.size / sizeof(Value) : text.size() - before);
}

}  // namespace dimly::detail
