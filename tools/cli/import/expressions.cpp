#include "expressions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>

#include "interpreter/platform/reals.hpp"
#include "interpreter/support/text.hpp"

namespace dimly::cli::cxx {
namespace {

using List = Attribute::List;

bool is_one_of(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::count(names, name) > 0;
}

bool is_shape(std::string_view type) {
  return is_one_of(type, {"TensorShape", "PartialTensorShape", "TensorShapeProto"});
}

bool is_list(std::string_view type) {
  return is_one_of(type, {"vector", "ArraySlice", "Span", "InlinedVector", "DataTypeVector",
                          "DataTypeSlice", "initializer_list", "NodeOut"});
}

/// Reads `DT_FLOAT`, `DT_INT32_REF`, `int64_t` and `tstring`.
std::optional<ScalarType> dtype_named(std::string_view written) {
  std::string name(written.starts_with("DT_") ? written.substr(3) : written);
  for (char& letter : name)
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  if (name.ends_with("_ref") || name.ends_with("_t")) name.erase(name.rfind('_'));
  std::erase(name, '_');
  static const std::map<std::string_view, std::string_view> kAliases = {{"float", "float32"},
                                                                        {"double", "float64"},
                                                                        {"half", "float16"},
                                                                        {"int", "int32"},
                                                                        {"tstring", "string"}};
  const auto alias = kAliases.find(name);
  return parse_scalar_type(alias == kAliases.end() ? name : alias->second);
}

/// About the bytes that a copy takes, where a list that is nested too deeply counts as endless.
std::size_t weight_of(const Attribute& value, std::size_t depth = 0) {
  if (depth > Limits().nesting) return Limits().text_bytes;
  std::size_t weight = sizeof(Attribute);
  if (const auto* text = std::get_if<std::string>(&value.value)) weight += text->size();
  if (const auto* type = std::get_if<Type>(&value.value); type != nullptr && type->contents) {
    weight += type->contents->elements.size() * sizeof(Element);
  }
  if (const auto* items = std::get_if<List>(&value.value)) {
    for (const Attribute& item : *items) weight += weight_of(item, depth + 1);
  }
  return weight;
}

}  // namespace

Attribute Expressions::value() {
  if (++depth_ > Limits().nesting) cursor_.give_up("an expression is nested too deeply");
  Attribute result = primary();
  --depth_;
  return result;
}

Attribute Expressions::primary() {
  if (cursor_.accept("{")) return values_until("}");
  if (cursor_.accept("-")) {
    const Attribute operand = value();
    if (const double* real = std::get_if<double>(&operand.value)) return -*real;
    return -as<std::int64_t>(operand);
  }
  if (cursor_.peek().kind == Token::Kind::Number) return number(std::string(cursor_.take().text));
  if (cursor_.peek().kind != Token::Kind::String) return named();
  std::string text;
  while (cursor_.peek().kind == Token::Kind::String) text += string_value(cursor_.take());
  return text;
}

Attribute Expressions::number(std::string text) const {
  std::erase(text, '\'');
  const bool is_hex = text.starts_with("0x") || text.starts_with("0X");
  text.erase(text.find_last_not_of(is_hex ? "uUlL" : "uUlLfF") + 1);
  if (!is_hex && text.find_first_of(".eE") != std::string::npos) {
    if (const std::optional<double> real = real_in(text)) return *real;
  } else {
    const int base = is_hex ? 16 : text[0] == '0' ? 8 : 10;
    const auto whole = number_in<std::int64_t>(text.substr(is_hex ? 2 : 0), base);
    if (whole && *whole >= 0) return *whole;
  }
  cursor_.give_up("a number cannot be read");
}

Attribute Expressions::named() {
  if (cursor_.peek().text == "[") cursor_.give_up("it has a lambda");
  if (variables.contains(std::string(cursor_.peek().text))) {
    const Attribute& held = *variable(cursor_.word());
    copied_ += weight_of(held);
    if (copied_ > Limits().text_bytes / 4) cursor_.give_up("its values are too large");
    return held;
  }
  const TypeName type = type_name();
  if (type.name == "true" || type.name == "false") return type.name == "true";
  if (type.name.starts_with("DT_")) return dtype_of(type.name);
  if (type.name == "kUnknownDim") return std::int64_t{-1};
  if (!is_one_of(cursor_.peek().text, {"(", "{"})) return *variable(type.name);
  return construct(type);
}

List Expressions::values_until(std::string_view closer) {
  List items;
  while (!cursor_.accept(closer)) {
    items.push_back(value());
    if (cursor_.peek().text != closer) cursor_.expect(",");
  }
  return items;
}

TypeName Expressions::type_name() {
  TypeName type;
  cursor_.accept("::");
  do {
    type.name = cursor_.word();
  } while (cursor_.accept("::"));
  if (!cursor_.accept("<")) return type;
  for (int open = 1; open > 0;) {
    const Token& token = cursor_.take();
    open += token.text == "<" ? 1 : token.text == ">" ? -1 : 0;
    if (token.kind == Token::Kind::Word) type.argument = token.text;
  }
  return type;
}

Attribute Expressions::construct(const TypeName& type) {
  if (!cursor_.accept("{")) return call(type, cursor_.accept("(") ? values_until(")") : List());
  const List items = values_until("}");
  const bool wraps_list = items.size() == 1 && std::holds_alternative<List>(items[0].value);
  const bool takes_items =
      is_list(type.name) || (is_shape(type.name) && !items.empty() && !wraps_list);
  return takes_items ? convert(type, items) : call(type, items);
}

Attribute Expressions::call(const TypeName& type, const List& arguments) const {
  const std::string& name = type.name;
  const std::size_t count = arguments.size();
  if (name == "PartialTensorShape" && count == 0) return Type();
  if (name == "Tensor" && count == 2) return tensor(as<ScalarType>(arguments[0]), arguments[1]);
  if (name == "Tensor" && count == 0) return tensor(ScalarType::Float, List{std::int64_t{0}});
  if (name == "NodeOut" || (count == 0 && (is_shape(name) || is_list(name))))
    return convert(type, arguments);
  if ((name == "AsScalar" && count == 1) || (name == "AsTensor" && (count == 1 || count == 2))) {
    const List elements = name == "AsScalar" ? arguments : as<List>(arguments[0]);
    const List flat = name == "AsScalar" ? List() : List{std::int64_t{std::ssize(elements)}};
    Type result = tensor(type.argument.empty() ? dtype_in(elements) : dtype_of(type.argument),
                         count == 2 ? arguments[1] : flat);
    fill(result, elements);
    return result;
  }
  if (name == "vector" && count == 2) {
    const auto copies = as<std::int64_t>(arguments[0]);
    const std::size_t weight = weight_of(arguments[1]) / sizeof(Attribute);
    if (copies < 0 || copies > kMostItems / static_cast<std::int64_t>(weight))
      cursor_.give_up("a list is too long");
    return convert(type, List(static_cast<std::size_t>(copies), arguments[1]));
  }
  if (count == 1 && name == "static_cast") return convert({type.argument, ""}, arguments[0]);
  if (count == 1 && (is_shape(name) || is_list(name) || dtype_named(name)))
    return convert(type, arguments[0]);
  cursor_.give_up(fmt::format("the meaning of '{}' is not known", name));
}

Attribute Expressions::convert(const TypeName& type, Attribute given) const {
  if (is_shape(type.name)) return shape(given);
  const auto* whole = std::get_if<std::int64_t>(&given.value);
  if (whole != nullptr && is_one_of(type.name, {"float", "double"}))
    return static_cast<double>(*whole);
  if (whole != nullptr && type.name == "bool") return *whole != 0;
  if (type.name.starts_with("int")) return as<std::int64_t>(given);
  if (!is_list(type.name)) return given;
  List items = as<List>(given);
  for (Attribute& item : items) item = convert({type.argument, ""}, std::move(item));
  return items;
}

Type Expressions::shape(const Attribute& given) const {
  if (const Type* ready = std::get_if<Type>(&given.value)) return *ready;
  const auto items = as<List>(given);
  if (items.size() == 1 && std::holds_alternative<List>(items[0].value)) return shape(items[0]);
  Type result = Type::tensor(ScalarType::Undefined, {});
  for (const Attribute& item : items) {
    const auto size = as<std::int64_t>(item);
    result.dims.push_back(size < 0 ? Dim() : Dim(size));
  }
  if (result.dims.size() > Limits().rank) cursor_.give_up("a shape has too many dimensions");
  return result;
}

Type Expressions::tensor(ScalarType dtype, const Attribute& sizes) const {
  Type result = shape(sizes);
  result.dtype = dtype;
  const std::optional<Shape> concrete = result.to_shape();
  Dim count = 1;
  for (const Dim& dim : result.dims) count = count * dim;
  if (!concrete || !count.is_number() || count.number() > kMostItems) {
    cursor_.give_up("a tensor has no small, known shape");
  }
  result.contents = {concrete->sizes(),
                     std::vector<Element>(static_cast<std::size_t>(count.number()))};
  return result;
}

void Expressions::fill(Type& tensor, const Attribute& elements) const {
  const List items = as<List>(elements);
  if (!tensor.contents || tensor.contents->elements.size() != items.size()) {
    cursor_.give_up("the elements do not fill their tensor");
  }
  for (std::size_t at = 0; at < items.size(); ++at) {
    tensor.contents->elements[at] = element(items[at], tensor.dtype);
  }
}

Element Expressions::element(const Attribute& given, ScalarType dtype) const {
  if (dtype == ScalarType::String) return as<std::string>(given);
  if (dtype == ScalarType::Bool) return as<bool>(convert({"bool", ""}, given));
  if (notation_name(dtype).find("int") != std::string_view::npos)
    return Dim(as<std::int64_t>(given));
  return as<double>(convert({"double", ""}, given));
}

ScalarType Expressions::dtype_of(std::string_view name) const {
  if (const std::optional<ScalarType> dtype = dtype_named(name)) return *dtype;
  cursor_.give_up(fmt::format("'{}' is no known element type", name));
}

ScalarType Expressions::dtype_in(const List& elements) const {
  const Attribute first = elements.empty() ? List() : elements[0];
  if (std::holds_alternative<std::int64_t>(first.value)) return ScalarType::Int;
  if (std::holds_alternative<double>(first.value)) return ScalarType::Float;
  if (std::holds_alternative<bool>(first.value)) return ScalarType::Bool;
  cursor_.give_up("a tensor's element type is not written out");
}

Variable Expressions::pointer() {
  if (cursor_.accept("nullptr")) return nullptr;
  cursor_.expect("&");
  return variable(cursor_.word());
}

Variable Expressions::variable(const std::string& name) const {
  const auto found = variables.find(name);
  if (found == variables.end())
    cursor_.give_up(fmt::format("the meaning of '{}' is not known", name));
  return found->second;
}

}  // namespace dimly::cli::cxx
