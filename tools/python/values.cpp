// Sizes, trees, types and attributes.
#include "interpreter/notation/expressions.hpp"
#include "tools/python/native.hpp"

namespace dimly::python {
namespace {

Imported type_class("dimly._types", "Type");

/// As text, which is a `dimly._expressions.Identified` if there are invented sizes in the subject.
template <typename Subject>
nb::object identified(std::string_view printed, const Subject& subject) {
  static Imported identified_class("dimly._expressions", "Identified");
  detail::Identities identities;
  detail::add_identities(subject, identities);
  if (identities.empty()) return text(printed);
  return identified_class.get()(text(printed), identities);
}

/// Text is an expression of the notation if it reads as one, and otherwise a name.
Dim text_dim(std::string_view name) {
  const Result<Type> parsed = Type::parse('[' + std::string(name) + ']');
  return parsed && parsed->dims.size() == 1 ? parsed->dims[0] : Dim::symbol(name);
}

Dim to_dim(nb::handle given) {
  static Imported kept_symbolic("dimly._types", "kept_symbolic");
  if (PyLong_CheckExact(given.ptr())) return to_int(given);
  if (given.is_none()) return {};
  if (PyUnicode_CheckExact(given.ptr())) return text_dim(bytes_of(given));
  const nb::object size = kept_symbolic.get()(given);
  if (nb::hasattr(size, "_tree_state")) return to_tree(size.attr("_tree_state")()).to_dim();
  return nb::isinstance<nb::str>(size) ? text_dim(bytes_of(size)) : Dim(to_int(size));
}

nb::object from_dim(const Dim& dim) {
  if (dim.is_number()) return nb::int_(dim.number());
  return dim.is_unknown() ? nb::none() : identified(dim.to_string(), dim);
}

nb::tuple from_tree(const Expression& tree) {
  return nb::make_tuple(static_cast<int>(tree.kind), tuple_of(tree.operands, from_tree),
                        tree.number, text(tree.name), tree.identity);
}

Element to_element(nb::handle element) {
  if (nb::isinstance<nb::bool_>(element)) return nb::cast<bool>(element);
  if (nb::isinstance<nb::float_>(element)) return nb::cast<double>(element);
  if (nb::isinstance<nb::bytes>(element)) return std::string(bytes_of(element));
  return to_dim(element);
}

nb::object from_element(const Element& element) {
  if (const auto* dim = std::get_if<Dim>(&element)) return from_dim(*dim);
  if (const auto* real = std::get_if<double>(&element)) return nb::float_(*real);
  if (const auto* truth = std::get_if<bool>(&element)) return nb::bool_(*truth);
  return text(std::get<std::string>(element));
}

ScalarType to_dtype(nb::handle dtype) {
  const std::string_view name = bytes_of(dtype);
  if (const std::optional<ScalarType> known = parse_scalar_type(name)) return *known;
  throw Failure{{{Error::Kind::Usage, "unknown element type '" + std::string(name) + "'"}}};
}

nb::object dtype_of(const Type& type) {
  if (type.dtype == ScalarType::Undefined) return nb::none();
  return text(notation_name(type.dtype));
}

nb::object shape_of(const Type& type) {
  if (!type.has_rank) return nb::none();
  return tuple_of(type.dims, from_dim);
}

/// Makes it a tensor of which only the shape is known. The sizes reuse the memory of the old ones.
void set_shape(Type& type, const nb::tuple& sizes) {
  std::vector<Dim> dims = std::move(type.dims);
  dims.clear();
  dims.reserve(sizes.size());
  for (const nb::handle size : sizes) dims.push_back(to_dim(size));
  type = {.has_rank = true, .dims = std::move(dims)};
}

/// `contents` is None, or their shape and their elements.
Type make_tensor(nb::handle dtype, nb::handle sizes, nb::handle contents) {
  Type type;
  if (!sizes.is_none()) set_shape(type, nb::tuple(sizes));
  if (!dtype.is_none()) type.dtype = to_dtype(dtype);
  if (contents.is_none()) return type;
  const auto [shape, elements] =
      nb::cast<std::pair<std::vector<std::int64_t>, nb::object>>(contents);
  type.contents = Contents{shape, {}};
  for (const nb::handle element : elements) type.contents->elements.push_back(to_element(element));
  return type;
}

nb::object contents_of(const Type& type, nb::object (*convert)(const Element&)) {
  if (!type.contents) return nb::none();
  return nb::make_tuple(type.contents->shape, tuple_of(type.contents->elements, convert));
}

/// Unlike the notation, this keeps the identities of sizes. `from_parts` puts it together again.
nb::tuple parts_of(const Type& type) {
  const auto from_stored = [](const Element& element) -> nb::object {
    const auto* bytes = std::get_if<std::string>(&element);
    return bytes != nullptr ? raw(*bytes) : from_element(element);
  };
  return nb::make_tuple(static_cast<int>(type.kind), dtype_of(type), shape_of(type),
                        contents_of(type, from_stored), tuple_of(type.inner, from_type),
                        from_dim(type.length));
}

nb::object from_parts(std::uint8_t kind, nb::handle dtype, nb::handle sizes, nb::handle contents,
                      std::vector<Type> inner, nb::handle length) {
  if (kind > static_cast<int>(Type::Kind::List)) throw nb::value_error("no such kind of type");
  Type type = make_tensor(dtype, sizes, contents);
  type.kind = static_cast<Type::Kind>(kind);
  type.inner = std::move(inner);
  type.length = to_dim(length);
  return from_type(type);
}

nb::object repeated(const Type& item, nb::handle length) {
  const Dim count = to_dim(length);
  if (count.number() < 0) throw nb::value_error("a length cannot be negative");
  return from_type(Type::list(item, count));
}

nb::object to_type(nb::handle input) {
  if (as_type(input) != nullptr) return nb::borrow(input);
  Type type;
  read_type(input, type);
  return from_type(type);
}

bool is_dtype(std::string_view name) {
  return !name.empty() &&
         notation_name(parse_scalar_type(name).value_or(ScalarType::Undefined)) == name;
}

/// An argument that may be None.
constexpr auto kAny = nb::arg().none();

/// Python sees no instance of this class but those of `dimly.Type`, which derives from it.
void define_types(nb::module_& module) {
  using Self = const Type&;
  nb::class_<Type>(module, "TypeBase")
      .def(
          "__init__",
          [](Type* self, nb::handle dtype, nb::handle sizes, nb::handle contents) {
            new (self) Type(make_tensor(dtype, sizes, contents));
          },
          kAny, kAny, kAny)
      .def_prop_ro("dtype", &dtype_of,
                   "A tensor's element type such as \"float32\", or a map's key type.")
      .def_prop_ro("shape", &shape_of,
                   "None if the rank is unknown. An invented size stays itself when passed on.")
      .def("_parts", &parts_of)
      .def("_kind", [](Self type) { return static_cast<int>(type.kind); })
      .def("_contents", [](Self type) { return contents_of(type, from_element); })
      .def("_inner", [](Self type) { return tuple_of(type.inner, from_type); })
      .def("_length", [](Self type) { return from_dim(type.length); })
      .def("_at", [](Self type, const Sizes& sizes) { return from_type(type.at(sizes)); })
      .def("_equals", &Type::operator==)
      .def("__str__", [](Self type) { return text(type.to_string()); });
  module.def("from_parts", &from_parts, nb::arg(), kAny, kAny, kAny, nb::arg(), kAny);
  module.def("to_type", &to_type, kAny);
  module.def("list_of",
             [](std::vector<Type> all) { return from_type(Type::list(std::move(all))); });
  module.def("repeated", &repeated, nb::arg(), kAny);
  module.def("parse_type",
             [](nb::handle text) { return from_type(take(Type::parse(bytes_of(text)))); });
  module.def("is_dtype", &is_dtype);
}

void define_trees(nb::module_& module) {
  module.def("parse_tree",
             [](std::string_view text) { return from_tree(take(Expression::parse(text))); });
  module.def("read_tree", [](std::string_view text, const detail::Identities& identities) {
    return from_tree(detail::read_printed(text, identities));
  });
  module.def("tree_text", [](nb::handle tree) { return text(to_tree(tree).to_string()); });
  module.def("evaluate",
             [](nb::handle tree, const Sizes& sizes) { return to_tree(tree).evaluate(sizes); });
  module.def(
      "canonical_size", [](nb::handle size) { return from_dim(to_dim(size)); }, kAny);
  module.def("same_size", [](nb::handle a, nb::handle b) { return to_dim(a) == to_dim(b); });
}

}  // namespace

std::int64_t to_int(nb::handle number) {
  const std::int64_t result = PyLong_AsLongLong(number.ptr());
  if (result == -1 && PyErr_Occurred() != nullptr) throw nb::python_error();
  return result;
}

const Type* as_type(nb::handle value) {
  const bool is_type =
      PyObject_TypeCheck(value.ptr(), reinterpret_cast<PyTypeObject*>(type_class.get().ptr())) != 0;
  return is_type && nb::inst_ready(value) ? nb::inst_ptr<Type>(value) : nullptr;
}

void read_type(nb::handle input, Type& type) {
  static Imported foreign_type("dimly._types", "foreign_type");
  if (is_tuple_or_list(input)) {
    set_shape(type, nb::tuple(input));
  } else if (const Type* given = as_type(input)) {
    type = *given;
  } else if (input.is_none()) {
    type = {Type::Kind::Absent};
  } else if (nb::isinstance<nb::str>(input)) {
    type = take(Type::parse(bytes_of(input)));
  } else {
    type = nb::cast<const Type&>(foreign_type.get()(input));
  }
}

nb::object from_type(const Type& type) {
  nb::object result = nb::inst_alloc(type_class.get());
  new (nb::inst_ptr<Type>(result)) Type(type);
  nb::inst_mark_ready(result);
  return result;
}

Expression to_tree(nb::handle tree) {
  const nb::tuple state(tree);
  Expression result{.kind = static_cast<Expression::Kind>(to_int(state[0])),
                    .number = to_int(state[2]),
                    .name = std::string(bytes_of(state[3])),
                    .identity = nb::cast<std::uint64_t>(state[4])};
  const nb::object operands = state[1];
  for (const nb::handle operand : operands) result.operands.push_back(to_tree(operand));
  return result;
}

nb::tuple from_conditions(const std::vector<std::string>& lines,
                          const std::vector<Expression>& trees) {
  auto tree = trees.begin();
  return tuple_of(lines, [&](const std::string& line) { return identified(line, *tree++); });
}

Attribute to_attribute(nb::handle value) {
  if (nb::isinstance<nb::bool_>(value)) return nb::cast<bool>(value);
  if (nb::isinstance<nb::int_>(value)) return to_int(value);
  if (nb::isinstance<nb::float_>(value)) return nb::cast<double>(value);
  if (nb::isinstance<nb::bytes>(value)) return std::string(bytes_of(value));
  if (nb::isinstance<nb::str>(value)) return to_dtype(value);
  if (const Type* type = as_type(value)) return *type;
  const nb::tuple given(value);
  Attribute::List items;
  items.reserve(given.size());
  for (const nb::handle item : given) items.push_back(to_attribute(item));
  return items;
}

nb::object from_attribute(const Attribute& attribute) {
  const Attribute::Value& value = attribute.value;
  if (const auto* number = std::get_if<std::int64_t>(&value)) return nb::int_(*number);
  if (const auto* real = std::get_if<double>(&value)) return nb::float_(*real);
  if (const auto* truth = std::get_if<bool>(&value)) return nb::bool_(*truth);
  if (const auto* bytes = std::get_if<std::string>(&value)) return raw(*bytes);
  if (const auto* dtype = std::get_if<ScalarType>(&value)) return text(notation_name(*dtype));
  if (const auto* type = std::get_if<Type>(&value)) return from_type(*type);
  if (const auto* function = std::get_if<FunctionName>(&value)) return raw(function->name);
  return tuple_of(std::get<Attribute::List>(value), from_attribute);
}

Attributes to_attributes(const nb::dict& attributes) {
  Attributes result;
  for (const auto [name, value] : attributes) {
    if (!value.is_none()) result.emplace_back(bytes_of(name), to_attribute(value));
  }
  return result;
}

OpReference to_reference(std::string_view text, const nb::dict& attributes, const Limits& limits) {
  OpReference reference = take(OpReference::parse(text, limits));
  for (auto& attribute : to_attributes(attributes))
    reference.attributes.push_back(std::move(attribute));
  return reference;
}

void define_values(nb::module_& module) {
  define_types(module);
  define_trees(module);
}

}  // namespace dimly::python
