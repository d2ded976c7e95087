#include "interpreter/formats/pt2/json.hpp"

namespace dimly::detail::pt2 {

void fail_malformed(const std::string& cause) { fail_graph(Error::Kind::Malformed, cause); }

std::optional<Json> optional_field(Json object, std::string_view name) {
  Json value;
  const bool is_there = JsonObject(object).at_key(name).get(value) == simdjson::SUCCESS;
  return is_there && !value.is_null() ? std::optional(value) : std::nullopt;
}

Json field(Json object, std::string_view name) {
  const std::optional<Json> value = optional_field(object, name);
  if (!value) fail_malformed("the field '" + std::string(name) + "' is missing");
  return *value;
}

Choice choice_of(Json object) {
  const JsonObject fields = object;
  if (fields.size() == 1) return {fields.begin().key(), fields.begin().value()};
  // So PyTorch wrote a union at first.
  return {std::string_view(field(object, "$type")), fields.at_key("$value").value()};
}

std::string with_quoted_constants(std::string_view text) {
  std::string result;
  bool is_in_string = false;
  while (!text.empty()) {
    std::size_t length = is_in_string && text[0] == '\\' ? 2 : 1;
    is_in_string ^= text[0] == '"';
    bool is_constant = false;
    for (const std::string_view constant : {"-Infinity", "Infinity", "NaN"}) {
      if (is_in_string || !text.starts_with(constant)) continue;
      length = constant.size();
      is_constant = true;
    }
    const std::string_view token = text.substr(0, length);
    is_constant ? result.append("\"").append(token).append("\"") : result.append(token);
    text.remove_prefix(token.size());
  }
  return result;
}

}  // namespace dimly::detail::pt2
