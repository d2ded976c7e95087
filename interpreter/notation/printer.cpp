// Writes types and op references in the notation.
#include <fmt/format.h>

#include <algorithm>
#include <dimly/op.hpp>

#include "interpreter/notation/elements.hpp"
#include "interpreter/platform/wide.hpp"
#include "interpreter/support/separated.hpp"
#include "interpreter/support/text.hpp"

namespace dimly {
namespace {

/// Takes the elements that it prints off the front of `rest`.
void append_rows(std::string& text, std::span<const std::int64_t> shape,
                 std::span<const Element>& rest, ScalarType dtype) {
  if (shape.empty()) {
    text += detail::element_text(rest.front(), dtype);
    rest = rest.subspan(1);
    return;
  }
  text += '[';
  for (std::int64_t row = 0; row < shape[0]; ++row) {
    if (row > 0) text += ',';
    append_rows(text, shape.subspan(1), rest, dtype);
  }
  text += ']';
}

/// Whether the elements fill the shape, and its rows are few enough to write out.
bool can_nest(const Contents& contents) {
  constexpr std::size_t kMostEmptyRows = 1024;
  std::size_t count = 1;
  for (const std::int64_t size : contents.shape) {
    if (detail::multiply_overflows(count, size, count)) return false;
    if (count > std::max(contents.elements.size(), kMostEmptyRows)) return false;
  }
  return count == contents.elements.size();
}

std::string contents_text(const Type& type, const Contents& contents) {
  std::span<const Element> rest = contents.elements;
  const std::vector<std::int64_t> flat = {std::ssize(rest)};
  const bool implied = rest.empty() && contents.shape == detail::shape_of_empty_contents(type);
  std::string text;
  append_rows(text, !implied && can_nest(contents) ? contents.shape : flat, rest, type.dtype);
  return text;
}

std::string dim_text(const Dim& dim, bool origins) {
  const std::optional<Origin> origin = origins ? dim.origin() : std::nullopt;
  return origin ? fmt::format("d{}_{}", origin->input, origin->axis) : dim.to_string();
}

std::string type_text(const Type& type, bool origins);

std::string tensor_text(const Type& type, bool origins) {
  const auto dim = [&](const Dim& size) { return dim_text(size, origins); };
  const auto held = [](const Type& inner) { return type_text(inner, false); };
  std::string text(notation_name(type.dtype));
  text += type.has_rank ? '[' + separated(type.dims, ",", dim) + ']' : "?";
  if (origins && type.origin) text = fmt::format("in{}", *type.origin);
  return type.inner.empty() ? text : fmt::format("{}<{}>", text, separated(type.inner, ",", held));
}

std::string list_text(const Type& type) {
  if (type.is_itemized()) {
    return fmt::format(
        "list({})", separated(type.inner, ",", [](const Type& item) { return item.to_string(); }));
  }
  const std::string length = type.length.is_unknown() ? "" : ',' + type.length.to_string();
  return fmt::format("list({}...{})", type.inner[0].to_string(), length);
}

/// Without contents, which only a whole value has.
std::string type_text(const Type& type, bool origins) {
  if (type.kind == Type::Kind::Tensor) return tensor_text(type, origins);
  if (type.kind == Type::Kind::Absent) return "_";
  if (type.kind == Type::Kind::List) return list_text(type);
  if (origins && type.origin) return fmt::format("in{}", *type.origin);
  const std::string inner = type.inner.empty() ? "?" : type_text(type.inner[0], origins);
  if (type.kind == Type::Kind::Optional) return fmt::format("optional({})", inner);
  if (type.kind == Type::Kind::Sparse) return fmt::format("sparse({})", inner);
  if (type.kind == Type::Kind::Map) {
    const std::string_view key = notation_name(type.dtype);
    return fmt::format("map({},{})", key.empty() ? "?" : key, inner);
  }
  if (type.length.is_unknown()) return fmt::format("seq({})", inner);
  return fmt::format("seq({},{})", inner, type.length.to_string());
}

/// The name as it is if it has only letters, digits and `also`; else in quotes.
std::string name_text(std::string_view name, std::string_view also) {
  const auto plain = [&](char byte) {
    return (byte >= '0' && byte <= '9') || ((byte | ' ') >= 'a' && (byte | ' ') <= 'z') ||
           also.find(byte) != std::string_view::npos;
  };
  const bool bare = !name.empty() && name[0] > '9' && std::ranges::all_of(name, plain);
  return bare ? std::string(name) : detail::quoted(name);
}

/// A symbol whose bare name would read as another value stands in backticks.
std::string size_text(const Dim& size) {
  std::string text = size.to_string();
  const bool is_taken = parse_scalar_type(text) || text == "True" || text == "False";
  return is_taken ? '`' + text + '`' : text;
}

struct AttributeText {
  std::string operator()(const Attribute& attribute) const {
    const std::optional<Dim> size = attribute.size();
    return size ? size_text(*size) : std::visit(*this, attribute.value);
  }
  std::string operator()(std::int64_t number) const { return std::to_string(number); }
  std::string operator()(double number) const { return detail::float_text(number); }
  std::string operator()(bool truth) const { return truth ? "true" : "false"; }
  std::string operator()(const std::string& text) const { return detail::quoted(text); }
  std::string operator()(ScalarType dtype) const {
    return std::string(dtype == ScalarType::Undefined ? to_string(dtype) : notation_name(dtype));
  }
  std::string operator()(const FunctionName& function) const {
    return fmt::format("func({})", detail::quoted(function.name));
  }
  std::string operator()(const Attribute::List& items) const {
    return fmt::format("[{}]", separated(items, ",", *this));
  }
  std::string operator()(const Type& type) const {
    const bool is_shape = type.kind == Type::Kind::Tensor && type.dtype == ScalarType::Undefined;
    const std::string_view wrapper = type.contents ? "tensor" : is_shape ? "shape" : "type";
    return fmt::format("{}({})", wrapper, type.to_string());
  }
};

}  // namespace

std::string Type::to_string(bool origins) const {
  const std::string text = type_text(*this, origins);
  return contents && kind == Kind::Tensor ? text + '=' + contents_text(*this, *contents) : text;
}

std::string to_string(std::span<const Type> types, bool origins) {
  return separated(types, ";", [&](const Type& type) { return type.to_string(origins); });
}

std::string OpReference::to_string() const {
  const auto entry = [](const Attributes::value_type& attribute) {
    return name_text(attribute.first, "_") + '=' + AttributeText()(attribute.second);
  };
  std::string text = name_text(name, "_.-");
  if (version) text += fmt::format("@{}", *version);
  if (!attributes.empty()) text += fmt::format("({})", separated(attributes, ", ", entry));
  return outputs ? fmt::format("{} outputs {}", text, *outputs) : text;
}

}  // namespace dimly
