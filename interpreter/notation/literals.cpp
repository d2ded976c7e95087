// Numbers, strings, names and elements.
#include <fmt/format.h>

#include <cmath>

#include "interpreter/notation/elements.hpp"
#include "interpreter/notation/reader.hpp"
#include "interpreter/platform/reals.hpp"

namespace dimly::detail {
namespace {

std::string dtype_advice(std::string_view name) {
  if (name == "None") return "; write ? for an unknown shape, or _ for an input that is left out";
  if (name == "float" || name == "int") return fmt::format("; did you mean '{}32'?", name);
  if (name == "double") return "; did you mean 'float64'?";
  if (name == "half") return "; did you mean 'float16'?";
  std::vector<std::string_view> names;
  for (const ScalarType dtype : all_dtypes()) names.push_back(notation_name(dtype));
  return suggestion(name, names);
}

bool fits(std::int64_t number, ScalarType dtype) {
  const int bits = bit_width(dtype);
  if (bits == 0) return true;
  if (is_unsigned(dtype)) return number >= 0 && (bits == 64 || number >> bits == 0);
  return number >> (bits - 1) == 0 || number >> (bits - 1) == -1;
}

/// `true`, `-inf`, `1.5` or a string: what is no integer expression.
std::optional<Element> literal(const NotationTree& tree) {
  if (tree.kind == Notation::Float) return read_float(tree);
  if (tree.kind == Notation::String) return read_string(tree);
  if (tree.text == "true" || tree.text == "false") return tree.text == "true";
  if (tree.text == "inf" || tree.text == "nan") return read_float(tree);
  if (tree.kind == Notation::Negation && tree[0].text == "inf") return -read_float(tree[0]);
  return std::nullopt;
}

/// The element as a tensor of `dtype` holds it, if it can.
std::optional<Element> converted(Element element, ScalarType dtype) {
  const Dim* dim = std::get_if<Dim>(&element);
  if (dtype == ScalarType::Undefined || (dim != nullptr && dim->is_unknown())) return element;
  const bool is_number = dim != nullptr && dim->is_number();
  if (dtype == ScalarType::String) {
    if (std::holds_alternative<std::string>(element)) return element;
  } else if (dtype == ScalarType::Bool) {
    if (is_number && (dim->number() == 0 || dim->number() == 1)) return dim->number() == 1;
    if (std::holds_alternative<bool>(element)) return element;
  } else if (is_floating(dtype)) {
    if (is_number) return stored_as(static_cast<double>(dim->number()), dtype);
    if (const double* number = std::get_if<double>(&element)) return stored_as(*number, dtype);
    if (dim != nullptr) return element;
  } else if (dim != nullptr && (!is_number || fits(dim->number(), dtype))) {
    return element;
  }
  return std::nullopt;
}

}  // namespace

std::optional<Origin> origin_named(std::string_view name) {
  const std::size_t bar = name.find('_');
  if (!name.starts_with('d') || bar == std::string_view::npos) return std::nullopt;
  const std::optional<int> input = number_in<int>(name.substr(1, bar - 1));
  const std::optional<int> axis = number_in<int>(name.substr(bar + 1));
  if (!input || !axis || *input < 0 || *axis < 0) return std::nullopt;
  return Origin{*input, *axis};
}

std::int64_t read_integer(const NotationTree& tree) {
  if (const auto number = number_in<std::int64_t>(tree.text)) return *number;
  reject(tree, "this number does not fit in 64 bits");
}

double read_float(const NotationTree& tree) {
  if (const auto number = real_in(tree.text)) return *number;
  reject(tree, "this number is out of the range of float64");
}

std::string read_string(const NotationTree& tree) {
  if (tree.kind == Notation::Text) {
    std::string joined;
    for (const NotationTree& part : tree.children) joined += read_string(part);
    return joined;
  }
  Result<std::string> text = unescape(tree.text.substr(1, tree.text.size() - 2));
  if (!text) reject(tree, text.error().message);
  return *std::move(text);
}

std::string read_op_name(const NotationTree& tree) {
  std::string escaped;
  for (std::size_t at = 0; at < tree.text.size(); ++at) {
    if (tree.text[at] == '\\')
      escaped += tree.text[at++];
    else if (tree.text[at] == '"')
      continue;
    escaped += tree.text[at];
  }
  Result<std::string> name = unescape(escaped);
  if (!name) reject(tree, name.error().message);
  return *std::move(name);
}

ScalarType read_dtype(const NotationTree& tree) {
  if (tree.kind == Notation::Unknown) return ScalarType::Undefined;
  if (const std::optional<ScalarType> dtype = parse_scalar_type(tree.text)) return *dtype;
  reject(tree, fmt::format("'{}' is no element type{}", tree.text, dtype_advice(tree.text)));
}

Element NotationReader::element(const NotationTree& tree, ScalarType dtype) const {
  std::optional<Element> given = literal(tree);
  if (tree.kind == Notation::Integer && !number_in<std::int64_t>(tree.text)) {
    if (is_floating(dtype)) given = read_float(tree);
    if (dtype == ScalarType::UInt64 && number_in<std::uint64_t>(tree.text)) given = Dim();
  }
  if (!given) given = expression(tree);
  if (std::optional<Element> held = converted(*std::move(given), dtype)) return *std::move(held);
  reject(tree, fmt::format("a tensor of {} cannot hold {}", notation_name(dtype), tree.text));
}

}  // namespace dimly::detail
