#include "interpreter/notation/reader.hpp"

#include <fmt/format.h>

#include <set>

#include "interpreter/notation/elements.hpp"

namespace dimly::detail {
namespace {

void collect(const NotationTree& tree, std::span<const std::int64_t> shape,
             std::vector<const NotationTree*>& elements) {
  const bool is_list = tree.kind == Notation::List;
  if (is_list == shape.empty() || (is_list && std::ssize(tree.children) != shape[0])) {
    reject(tree, "the rows of contents must be equally long");
  }
  if (!is_list) return elements.push_back(&tree);
  for (const NotationTree& row : tree.children) collect(row, shape.subspan(1), elements);
}

/// Nothing for a word that can only be a symbol.
std::optional<Attribute> word_attribute(const NotationTree& tree) {
  const std::string_view word = tree.text;
  if (word == "true" || word == "True") return true;
  if (word == "false" || word == "False") return false;
  if (word == "inf" || word == "-inf" || word == "nan") return read_float(tree);
  if (const std::optional<ScalarType> dtype = parse_scalar_type(word)) return *dtype;
  if (word == "None") reject(tree, "'None' is no value; leave the attribute out");
  return std::nullopt;
}

/// Parses `text` and reads its one tree.
template <typename Value>
Result<Value> read_text(grammar::NotationEntry entry, std::string_view text, const Limits& limits,
                        Value (*read)(const NotationReader&, const NotationTree&)) {
  try {
    return read(NotationReader(limits), parse_trees(entry, text, limits)[0]);
  } catch (const grammar::Diagnostic& mistake) {
    return error_of(mistake, "", text);
  }
}

}  // namespace

void reject_expectation_form(const NotationTree& tree) {
  reject(tree, fmt::format("'{}' can only stand in an expected result; write ? for what is unknown",
                           tree.kind == Notation::Choice ? "|" : tree.text));
}

void reject(const NotationTree& tree, std::string message) {
  throw grammar::Diagnostic{tree.text.data(), std::move(message)};
}

void check_limit(const NotationTree& tree, std::size_t count, std::size_t limit,
                 std::string_view what, std::string_view name) {
  if (count <= limit) return;
  throw grammar::Diagnostic{tree.text.data(),
                            fmt::format("more than {} {} (limit: {})", limit, what, name), true};
}

std::vector<NotationTree> parse_trees(grammar::NotationEntry entry, std::string_view text,
                                      const Limits& limits) {
  check_limit({{}, text, {}}, text.size(), limits.text_bytes, "bytes", "text_bytes");
  grammar::Parsed<Notation> parsed = grammar::parse_notation(entry, text, text, limits.nesting);
  if (parsed.mistake) throw grammar::Diagnostic(*std::move(parsed.mistake));
  return std::move(parsed.trees);
}

const Dim* dim_at(std::span<const Type> inputs, Origin origin) {
  if (origin.input >= std::ssize(inputs)) return nullptr;
  const Type& input = inputs[static_cast<std::size_t>(origin.input)];
  if (origin.axis >= std::ssize(input.dims)) return nullptr;
  return &input.dims[static_cast<std::size_t>(origin.axis)];
}

Type::Kind read_container_kind(const NotationTree& tree) {
  const std::string_view word = tree[0].text;
  if (word == "seq") return Type::Kind::Sequence;
  if (word == "map") return Type::Kind::Map;
  return word == "optional" ? Type::Kind::Optional : Type::Kind::Sparse;
}

std::vector<Type> NotationReader::values(const NotationTree& tree) const {
  check_limit(tree, tree.children.size(), limits_.list_length, "values", "list_length");
  std::vector<Type> types;
  types.reserve(tree.children.size());
  for (const NotationTree& child : tree.children) types.push_back(value(child));
  return types;
}

Type NotationReader::value(const NotationTree& tree) const {
  if (tree.kind == Notation::Absent) return {.kind = Type::Kind::Absent};
  if (tree.kind == Notation::Choice) reject_expectation_form(tree);
  if (tree.kind == Notation::Items) return list(tree);
  return tree.kind == Notation::Container ? container(tree) : tensor(tree);
}

Type NotationReader::tensor(const NotationTree& tree) const {
  Type type;
  for (const NotationTree& part : tree.children) {
    if (part.kind == Notation::Name) {
      type.dtype = read_dtype(part);
    } else if (part.kind == Notation::List) {
      type.has_rank = true;
      type.dims = dims(part);
    } else if (part.kind == Notation::Held) {
      type.inner = values(part);
    } else if (part.kind == Notation::Data) {
      type.contents = contents(part[0], type);
    } else if (part.kind != Notation::Unknown) {
      reject_expectation_form(part);
    }
  }
  require_shape(tree);
  return type;
}

void require_shape(const NotationTree& tensor) {
  if (tensor[0].kind != Notation::Name) return;
  if (tensor.children.size() == 1 || tensor[1].kind == Notation::Held ||
      tensor[1].kind == Notation::Data) {
    reject(tensor,
           fmt::format("'{0}' needs a shape; write {0}[] for a scalar, or {0}? for any rank",
                       tensor[0].text));
  }
}

Type NotationReader::container(const NotationTree& tree) const {
  Type type{.kind = read_container_kind(tree)};
  const bool is_map = type.kind == Type::Kind::Map;
  if (is_map) type.dtype = read_dtype(tree[1]);
  const NotationTree& inner = tree[is_map ? 2 : 1];
  if (inner.kind == Notation::Absent) reject(inner, "a container cannot hold '_'; write ?");
  type.inner.push_back(value(inner));
  if (!is_map && tree.children.size() > 2) type.length = size(tree[2]);
  return type;
}

Type NotationReader::list(const NotationTree& tree) const {
  if (tree.find(Notation::Ellipsis) == nullptr) return Type::list(values(tree));
  if (tree[0].kind == Notation::Absent) reject(tree[0], "only a single item can be a gap; write ?");
  const Dim length = tree.children.size() > 2 ? size(tree[2]) : Dim();
  // Each item would be spelt out, and lists within lists would multiply.
  if (length.is_number()) reject(tree[2], "write out the items of a list whose length is a number");
  return Type::list(value(tree[0]), length);
}

std::vector<Dim> NotationReader::dims(const NotationTree& tree) const {
  check_limit(tree, tree.children.size(), limits_.rank, "dimensions", "rank");
  std::vector<Dim> sizes;
  sizes.reserve(tree.children.size());
  for (const NotationTree& child : tree.children) sizes.push_back(size(child));
  return sizes;
}

std::optional<Contents> NotationReader::contents(const NotationTree& tree,
                                                 const Type& declared) const {
  if (tree.kind == Notation::Unknown && !declared.dims.empty()) return std::nullopt;
  Contents result;
  for (const NotationTree* leaf : flatten(tree, result.shape)) {
    result.elements.push_back(element(*leaf, declared.dtype));
  }
  if (result.shape == std::vector<std::int64_t>{0})
    result.shape = shape_of_empty_contents(declared);
  return result;
}

std::vector<const NotationTree*> NotationReader::flatten(const NotationTree& tree,
                                                         std::vector<std::int64_t>& shape) const {
  for (const NotationTree* row = &tree; row->kind == Notation::List; row = row->children.data()) {
    shape.push_back(std::ssize(row->children));
    if (row->children.empty()) break;
  }
  std::vector<const NotationTree*> elements;
  collect(tree, shape, elements);
  check_limit(tree, elements.size(), limits_.list_length, "elements", "list_length");
  return elements;
}

Dim NotationReader::size(const NotationTree& tree) const {
  Dim dim = expression(tree);
  if (dim.is_number() && dim.number() < 0) {
    reject(tree, "a size cannot be negative; write ? for one that is unknown");
  }
  return dim;
}

OpReference NotationReader::reference(const NotationTree& tree) const {
  OpReference op;
  std::set<std::string> names;
  for (const NotationTree& part : tree.children) {
    if (part.kind == Notation::OpName) op.name = read_op_name(part);
    if (part.kind == Notation::Version) op.version = read_integer(part);
    if (part.kind == Notation::OutputCount) op.outputs = read_integer(part[0]);
    if (part.kind != Notation::Attribute) continue;
    std::string name =
        part[0].kind == Notation::Name ? std::string(part[0].text) : read_string(part[0]);
    if (!names.insert(name).second) reject(part, fmt::format("'{}' is given twice", name));
    op.attributes.emplace_back(std::move(name), attribute(part[1]));
  }
  return op;
}

Attribute NotationReader::attribute(const NotationTree& tree) const {
  if (tree.kind == Notation::Integer) return read_integer(tree);
  if (tree.kind == Notation::Float) return read_float(tree);
  if (tree.kind == Notation::String) return read_string(tree);
  if (tree.kind == Notation::Call && tree[0].text == "func")
    return FunctionName{read_string(tree[1])};
  const auto wrappers = {"shape", "tensor", "type"};
  if (tree.kind == Notation::Call && std::ranges::count(wrappers, tree[0].text) != 0)
    return value(tree[1]);
  if (tree.kind != Notation::List) {
    std::optional<Attribute> word = word_attribute(tree);
    return word ? *std::move(word) : Attribute(expression(tree));
  }
  check_limit(tree, tree.children.size(), limits_.list_length, "items", "list_length");
  Attribute::List items;
  for (const NotationTree& item : tree.children) items.push_back(attribute(item));
  return items;
}

}  // namespace dimly::detail

namespace dimly {

using detail::NotationReader;
using detail::NotationTree;
using grammar::NotationEntry;

Result<Type> Type::parse(std::string_view text, const Limits& limits) {
  const auto read = [](const NotationReader& reader, const NotationTree& tree) {
    if (tree.children.size() != 1) detail::reject(tree, "expected one type, such as float32[2,3]");
    return reader.value(tree[0]);
  };
  return detail::read_text<Type>(NotationEntry::Values, text, limits, read);
}

Result<std::vector<Type>> parse_types(std::string_view text, const Limits& limits) {
  return detail::read_text<std::vector<Type>>(
      NotationEntry::Values, text, limits,
      [](const NotationReader& reader, const NotationTree& tree) { return reader.values(tree); });
}

Result<OpReference> OpReference::parse(std::string_view text, const Limits& limits) {
  return detail::read_text<OpReference>(NotationEntry::Reference, text, limits,
                                        [](const NotationReader& reader, const NotationTree& tree) {
                                          return reader.reference(tree);
                                        });
}

}  // namespace dimly
