// Sizes, trees, types and attributes.
#include "interpreter/notation/expressions.hpp"
#include "tools/python/native.hpp"

namespace dimly::python {
namespace {

std::int64_t to_int(py::handle number) {
  const std::int64_t result = PyLong_AsLongLong(number.ptr());
  if (result == -1 && PyErr_Occurred() != nullptr) throw py::error_already_set();
  return result;
}

/// As text, which is a `dimly._expressions.Identified` if there are invented sizes in the subject.
template <typename Subject>
py::object identified(std::string_view printed, const Subject& subject) {
  detail::Identities identities;
  detail::add_identities(subject, identities);
  if (identities.empty()) return text(printed);
  return py::module_::import("dimly._expressions").attr("Identified")(text(printed), identities);
}

/// Text is an expression of the notation if it reads as one, and otherwise a name.
Dim to_dim(py::handle size) {
  if (size.is_none()) return {};
  if (PyLong_CheckExact(size.ptr())) return to_int(size);
  if (!PyUnicode_CheckExact(size.ptr()) && py::hasattr(size, "_tree_state"))
    return to_tree(size.attr("_tree_state")()).to_dim();
  if (!py::isinstance<py::str>(size)) return to_int(size);
  const std::string name = py::reinterpret_borrow<py::str>(size);
  const Result<Type> parsed = Type::parse('[' + name + ']');
  return parsed && parsed->dims.size() == 1 ? parsed->dims[0] : Dim::symbol(name);
}

py::object from_dim(const Dim& dim) {
  if (dim.is_number()) return py::int_(dim.number());
  return dim.is_unknown() ? py::none() : identified(dim.to_string(), dim);
}

py::tuple from_tree(const Expression& tree) {
  return py::make_tuple(static_cast<int>(tree.kind), tuple_of(tree.operands, from_tree),
                        tree.number, text(tree.name), tree.identity);
}

Element to_element(py::handle element) {
  if (py::isinstance<py::bool_>(element)) return element.cast<bool>();
  if (py::isinstance<py::float_>(element)) return element.cast<double>();
  if (py::isinstance<py::bytes>(element)) return element.cast<std::string>();
  return to_dim(element);
}

py::object from_element(const Element& element) {
  if (const auto* dim = std::get_if<Dim>(&element)) return from_dim(*dim);
  if (const auto* real = std::get_if<double>(&element)) return py::float_(*real);
  if (const auto* truth = std::get_if<bool>(&element)) return py::bool_(*truth);
  return text(std::get<std::string>(element));
}

ScalarType to_dtype(const std::string& name) {
  const std::optional<ScalarType> dtype = parse_scalar_type(name);
  if (!dtype) throw Failure{{{Error::Kind::Usage, "unknown element type '" + name + "'"}}};
  return *dtype;
}

Type make_tensor(const std::optional<std::string>& dtype, const py::object& sizes,
                 std::vector<std::int64_t> contents_shape, const py::object& elements) {
  Type type{Type::Kind::Tensor, dtype ? to_dtype(*dtype) : ScalarType::Undefined, !sizes.is_none()};
  if (type.has_rank) {
    for (const py::handle size : sizes) type.dims.push_back(to_dim(size));
  }
  if (!elements.is_none()) {
    Contents& contents = type.contents.emplace(Contents{std::move(contents_shape), {}});
    for (const py::handle element : elements) contents.elements.push_back(to_element(element));
  }
  return type;
}

/// Unlike the notation, this keeps the identities of sizes. `with_parts` puts it together again.
py::tuple parts_of(const Type& type) {
  const auto from_stored = [](const Element& element) {
    const auto* bytes = std::get_if<std::string>(&element);
    return bytes != nullptr ? py::bytes(*bytes) : from_element(element);
  };
  const py::object none = py::none();
  return py::make_tuple(static_cast<int>(type.kind), notation_name(type.dtype),
                        type.has_rank ? tuple_of(type.dims, from_dim) : none,
                        type.contents ? type.contents->shape : std::vector<std::int64_t>(),
                        type.contents ? tuple_of(type.contents->elements, from_stored) : none,
                        tuple_of(type.inner, from_type), from_dim(type.length));
}

Type with_parts(std::uint8_t kind, const std::string& dtype, const py::object& sizes,
                std::vector<std::int64_t> contents_shape, const py::object& elements,
                std::vector<Type> inner, py::handle length) {
  if (kind > static_cast<int>(Type::Kind::List)) throw py::value_error("no such kind of type");
  Type type = make_tensor(dtype.empty() ? std::nullopt : std::optional(dtype), sizes,
                          std::move(contents_shape), elements);
  type.kind = static_cast<Type::Kind>(kind);
  type.inner = std::move(inner);
  type.length = to_dim(length);
  return type;
}

Type repeated(Type item, py::handle length) {
  const Dim count = to_dim(length);
  if (count.number() < 0) throw py::value_error("a length cannot be negative");
  return Type::list(std::move(item), count);
}

void define_types(py::module_& module) {
  py::class_<Type>(module, "Type")
      .def(py::init(&make_tensor))
      .def(py::init(&with_parts))
      .def("parts", &parts_of)
      .def("__reduce__",
           [](const Type& type) { return py::make_tuple(py::type::of<Type>(), parts_of(type)); })
      .def("kind", [](const Type& type) { return static_cast<int>(type.kind); })
      .def("dtype", [](const Type& type) { return notation_name(type.dtype); })
      .def("shape",
           [](const Type& type) -> py::object {
             return type.has_rank ? py::object(tuple_of(type.dims, from_dim)) : py::none();
           })
      .def("contents",
           [](const Type& type) -> py::object {
             if (!type.contents) return py::none();
             return py::make_tuple(type.contents->shape,
                                   tuple_of(type.contents->elements, from_element));
           })
      .def("inner", [](const Type& type) { return tuple_of(type.inner, from_type); })
      .def("length", [](const Type& type) { return from_dim(type.length); })
      .def("at", &Type::at)
      .def("equals", &Type::operator==)
      .def("to_string", [](const Type& type) { return text(type.to_string()); });
  module.def("list_of", [](std::vector<Type> items) { return Type::list(std::move(items)); });
  module.def("repeated", &repeated);
  module.def("parse_type", [](std::string_view text) { return take(Type::parse(text)); });
  module.def("parse_types", [](std::string_view text) { return take(parse_types(text)); });
  module.def("is_dtype", [](std::string_view name) {
    return notation_name(parse_scalar_type(name).value_or(ScalarType::Undefined)) == name &&
           !name.empty();
  });
}

void define_trees(py::module_& module) {
  module.def("parse_tree",
             [](std::string_view text) { return from_tree(take(Expression::parse(text))); });
  module.def("read_tree", [](std::string_view text, const detail::Identities& identities) {
    return from_tree(detail::read_printed(text, identities));
  });
  module.def("tree_text", [](py::handle tree) { return text(to_tree(tree).to_string()); });
  module.def("evaluate",
             [](py::handle tree, const Sizes& sizes) { return to_tree(tree).evaluate(sizes); });
  module.def("canonical_size", [](py::handle size) { return from_dim(to_dim(size)); });
  module.def("same_size", [](py::handle a, py::handle b) { return to_dim(a) == to_dim(b); });
}

}  // namespace

Expression to_tree(py::handle tree) {
  const auto state = tree.cast<py::tuple>();
  Expression result{.kind = static_cast<Expression::Kind>(state[0].cast<std::uint8_t>()),
                    .number = to_int(state[2]),
                    .name = state[3].cast<std::string>(),
                    .identity = state[4].cast<std::uint64_t>()};
  for (const py::handle operand : state[1]) result.operands.push_back(to_tree(operand));
  return result;
}

py::tuple from_conditions(const std::vector<std::string>& lines,
                          const std::vector<Expression>& trees) {
  py::tuple result(lines.size());
  for (std::size_t at = 0; at < lines.size(); ++at) result[at] = identified(lines[at], trees[at]);
  return result;
}

Attribute to_attribute(py::handle value) {
  if (py::isinstance<py::bool_>(value)) return value.cast<bool>();
  if (py::isinstance<py::int_>(value)) return to_int(value);
  if (py::isinstance<py::float_>(value)) return value.cast<double>();
  if (py::isinstance<py::bytes>(value)) return value.cast<std::string>();
  if (py::isinstance<py::str>(value)) return to_dtype(value.cast<std::string>());
  if (py::isinstance<Type>(value)) return value.cast<Type>();
  Attribute::List items;
  for (const py::handle item : value) items.push_back(to_attribute(item));
  return items;
}

py::object from_attribute(const Attribute& attribute) {
  const Attribute::Value& value = attribute.value;
  if (const auto* number = std::get_if<std::int64_t>(&value)) return py::int_(*number);
  if (const auto* real = std::get_if<double>(&value)) return py::float_(*real);
  if (const auto* truth = std::get_if<bool>(&value)) return py::bool_(*truth);
  if (const auto* bytes = std::get_if<std::string>(&value)) return py::bytes(*bytes);
  if (const auto* dtype = std::get_if<ScalarType>(&value)) return text(notation_name(*dtype));
  if (const auto* type = std::get_if<Type>(&value)) return py::cast(*type);
  if (const auto* function = std::get_if<FunctionName>(&value)) return py::bytes(function->name);
  return tuple_of(std::get<Attribute::List>(value), from_attribute);
}

py::object from_type(const Type& type) { return py::cast(type); }

Attributes to_attributes(const py::dict& attributes) {
  Attributes result;
  for (const auto& [name, value] : attributes)
    result.emplace_back(name.cast<std::string>(), to_attribute(value));
  return result;
}

OpReference to_reference(std::string_view text, const py::dict& attributes, const Limits& limits) {
  OpReference reference = take(OpReference::parse(text, limits));
  for (auto& attribute : to_attributes(attributes))
    reference.attributes.push_back(std::move(attribute));
  return reference;
}

void define_values(py::module_& module) {
  define_types(module);
  define_trees(module);
}

}  // namespace dimly::python
