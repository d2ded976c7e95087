#include "json.hpp"

namespace dimly::cli {

Members& Members::add(std::string_view name, std::string_view value) {
  if (!text_.empty()) text_ += newline_.empty() ? ", " : ",";
  if (!newline_.empty()) text_.append(newline_).append("  ");
  text_.append(json_string(name)).append(": ").append(value);
  return *this;
}

Members& Members::add_text(std::string_view name, std::string_view text) {
  return add(name, json_string(text));
}

Members& Members::add_number(std::string_view name, std::int64_t number) {
  return add(name, std::to_string(number));
}

std::string Members::object() const { return text_.empty() ? "{}" : '{' + text_ + newline_ + '}'; }

std::string dim_json(const Dim& dim) {
  if (dim.is_unknown()) return "null";
  return dim.is_number() ? dim.to_string() : json_string(dim.to_string());
}

void add_tensor(Members& members, const Type& type) {
  const bool is_tensor = type.kind == Type::Kind::Tensor;
  const bool has_dtype = is_tensor && type.dtype != ScalarType::Undefined;
  members.add("dtype", has_dtype ? json_string(notation_name(type.dtype)) : "null");
  members.add("shape", is_tensor && type.has_rank ? json_array(type.dims, dim_json) : "null");
}

std::string error_json(const Error& error) {
  constexpr std::string_view kKinds[] = {"rejected", "rule_fault", "limit",
                                         "usage",    "malformed",  "unreadable"};
  Members members;
  members.add_text("kind", kKinds[static_cast<int>(error.kind)]).add_text("message", error.message);
  if (error.input) members.add_number("input", *error.input);
  if (error.dimension) members.add_number("dimension", *error.dimension);
  if (!error.place.file.empty()) members.add_text("file", error.place.file);
  if (error.place.line > 0)
    members.add_number("line", error.place.line).add_number("column", error.place.column);
  return members.object();
}

}  // namespace dimly::cli
