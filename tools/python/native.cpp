// The extension under the Python package. It only carries values across; dimly/*.py shapes them.
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <dimly/conformance.hpp>
#include <dimly/dimly.hpp>
#include <dimly/version.hpp>

#include "interpreter/platform/files.hpp"

namespace py = pybind11;

namespace dimly::python {
namespace {

/// Becomes an exception of `dimly._errors`.
struct Failure {
  std::vector<Error> errors;
};

template <typename T>
T take(Result<T> result) {
  if (!result) throw Failure{{result.error()}};
  return *std::move(result);
}

void fail_on(std::vector<Error> errors) {
  if (!errors.empty()) throw Failure{std::move(errors)};
}

template <typename Work>
auto without_gil(Work work) {
  const py::gil_scoped_release released;
  return work();
}

/// Names and messages may hold any bytes.
py::str text(std::string_view bytes) {
  PyObject* decoded =
      PyUnicode_DecodeUTF8(bytes.data(), static_cast<Py_ssize_t>(bytes.size()), "backslashreplace");
  if (decoded == nullptr) throw py::error_already_set();
  return py::reinterpret_steal<py::str>(decoded);
}

template <typename Items, typename Convert>
py::tuple tuple_of(const Items& items, Convert convert) {
  py::tuple result(items.size());
  for (std::size_t at = 0; at < items.size(); ++at) result[at] = convert(items[at]);
  return result;
}

py::object from_error(const Error& error) {
  return py::module_::import("dimly._errors")
      .attr("make_error")(static_cast<int>(error.kind), text(error.to_string()),
                          text(error.message), text(error.place.file), error.place.line,
                          error.place.column, error.input, error.dimension);
}

void translate(std::exception_ptr exception) {
  try {
    std::rethrow_exception(std::move(exception));
  } catch (const Failure& failure) {
    const py::object error =
        py::module_::import("dimly._errors").attr("combine")(tuple_of(failure.errors, from_error));
    PyErr_SetObject(py::type::handle_of(error).ptr(), error.ptr());
  }
}

std::int64_t to_int(py::handle number) {
  const std::int64_t result = PyLong_AsLongLong(number.ptr());
  if (result == -1 && PyErr_Occurred() != nullptr) throw py::error_already_set();
  return result;
}

/// Text is an expression of the notation if it reads as one, and otherwise a name.
Dim to_dim(py::handle size) {
  if (size.is_none()) return {};
  if (!py::isinstance<py::str>(size)) return to_int(size);
  const std::string name = py::reinterpret_borrow<py::str>(size);
  const Result<Type> parsed = Type::parse('[' + name + ']');
  return parsed && parsed->dims.size() == 1 ? parsed->dims[0] : Dim::symbol(name);
}

py::object from_dim(const Dim& dim) {
  if (dim.is_number()) return py::int_(dim.number());
  return dim.is_unknown() ? py::object(py::none()) : text(dim.to_string());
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

/// `dimly._types.to_attribute` has reduced the value to these kinds.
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

void define_types(py::module_& module) {
  py::class_<Type>(module, "Type")
      .def(py::init(&make_tensor))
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
  module.def("parse_type", [](std::string_view text) { return take(Type::parse(text)); });
  module.def("parse_types", [](std::string_view text) { return take(parse_types(text)); });
  module.def("is_dtype", [](std::string_view name) {
    return notation_name(parse_scalar_type(name).value_or(ScalarType::Undefined)) == name &&
           !name.empty();
  });
}

/// Any thread may call or drop the result, with the GIL or without.
HostFunction to_host_function(py::function function) {
  const std::shared_ptr<py::function> shared(new py::function(std::move(function)),
                                             [](const py::function* dropped) {
                                               const py::gil_scoped_acquire gil;
                                               delete dropped;
                                             });
  return [shared](std::span<const Attribute> arguments) -> Result<Attribute> {
    const py::gil_scoped_acquire gil;
    try {
      return to_attribute((*shared)(tuple_of(arguments, from_attribute)));
    } catch (const py::error_already_set& error) {
      const std::string message = py::str(error.value());
      return Error{Error::Kind::Rejected, message.empty() ? error.what() : message};
    } catch (const Failure& failure) {
      return failure.errors.front();
    }
  };
}

Op bind(const Registry& registry, std::string_view text, const py::dict& attributes) {
  OpReference reference = take(OpReference::parse(text, registry.limits()));
  for (const auto& [name, value] : attributes) {
    reference.attributes.emplace_back(name.cast<std::string>(), to_attribute(value));
  }
  return take(without_gil([&] { return registry.op(reference); }));
}

py::tuple infer(const Op& op, const std::vector<Type>& inputs) {
  const Inference result = without_gil([&] { return op.infer(inputs); });
  if (!result) throw Failure{{result.error()}};
  return py::make_tuple(tuple_of(result.outputs(), from_type), tuple_of(result.facts(), text),
                        tuple_of(result.assumptions(), text));
}

using Ran = std::pair<Case, Outcome>;

void run_file(const Registry& registry, const std::filesystem::path& file, std::vector<Ran>& ran) {
  const std::string source = take(read_text_file(file, registry.limits()));
  const auto parse = kind_of_file(file) == FileKind::Rules ? Suite::parse_examples : Suite::parse;
  const Suite suite = take(parse(source, file.string(), registry));
  fail_on(suite.load_errors);
  for (const Case& item : suite.cases) ran.emplace_back(item, item.run());
}

/// Rule files among the paths are loaded first, and their examples are run.
std::vector<Ran> run_files(Registry registry, const std::vector<std::string>& names) {
  const Paths paths(names.begin(), names.end());
  std::vector<Error> errors;
  const Paths files = find_files(paths, {FileKind::Rules, FileKind::Cases}, errors);
  fail_on(errors);
  Paths rule_files = files;
  std::erase_if(rule_files, [](const auto& file) { return kind_of_file(file) != FileKind::Rules; });
  fail_on(registry.load(rule_files));
  std::vector<Ran> ran;
  for (const std::filesystem::path& file : files) run_file(registry, file, ran);
  return ran;
}

py::tuple from_ran(const Ran& ran) {
  const auto& [item, outcome] = ran;
  const Place place = item.place();
  return py::make_tuple(text(place.file), place.line, text(item.test()), text(item.id()),
                        text(item.expected()), outcome.passed, text(outcome.got),
                        text(outcome.reason));
}

void define_limits(py::module_& module) {
  py::class_<Limits>(module, "Limits")
      .def(py::init())
      .def_readwrite("text_bytes", &Limits::text_bytes)
      .def_readwrite("model_bytes", &Limits::model_bytes)
      .def_readwrite("nesting", &Limits::nesting)
      .def_readwrite("graph_nesting", &Limits::graph_nesting)
      .def_readwrite("call_depth", &Limits::call_depth)
      .def_readwrite("rank", &Limits::rank)
      .def_readwrite("list_length", &Limits::list_length)
      .def_readwrite("contents", &Limits::contents)
      .def_readwrite("outputs", &Limits::outputs)
      .def_readwrite("expression_size", &Limits::expression_size)
      .def_readwrite("steps", &Limits::steps)
      .def_readwrite("graph_steps", &Limits::graph_steps)
      .def_readwrite("loads", &Limits::loads);
}

/// A registry is never changed here, so that threads may go on using it without the GIL.
void define_rules(py::module_& module) {
  using NoGil = py::call_guard<py::gil_scoped_release>;
  py::class_<Op>(module, "Op")
      .def("name", [](const Op& op) { return text(op.name()); })
      .def("infer", &infer);
  py::class_<Registry>(module, "Registry")
      .def(py::init<const Limits&>())
      .def(
          "with_files",
          [](Registry registry, const std::vector<std::string>& paths) {
            fail_on(registry.load({paths.begin(), paths.end()}));
            return registry;
          },
          NoGil())
      .def(
          "with_text",
          [](Registry registry, const std::string& text, std::string name) {
            fail_on(registry.load_text(text, std::move(name)));
            return registry;
          },
          NoGil())
      .def("with_function",
           [](Registry registry, std::string name, std::size_t count, py::function function) {
             registry.add_function(std::move(name), count, to_host_function(std::move(function)));
             return registry;
           })
      .def("op", &bind)
      .def("op_names", &Registry::op_names, NoGil())
      .def("pack_names", &Registry::pack_names, NoGil())
      .def("run_files", [](const Registry& registry, const std::vector<std::string>& paths) {
        return tuple_of(without_gil([&] { return run_files(registry, paths); }), from_ran);
      });
}

using NamedTypes = std::vector<std::pair<std::string, Type>>;

/// Lets Ctrl-C through while the GIL is released. Taking that may mean a wait, so it is done
/// rarely.
class SignalWatch {
 public:
  bool operator()() {
    constexpr std::chrono::milliseconds kInterval(50);
    if (Clock::now() - last_ < kInterval) return false;
    const py::gil_scoped_acquire gil;
    last_ = Clock::now();
    return PyErr_CheckSignals() != 0;
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point last_ = Clock::now();
};

/// `source` is a path or, if `is_path` is false, the model's bytes, which are not copied.
ModelInference infer_model(const Registry& registry, std::string_view source, bool is_path,
                           bool partial, GraphOptions options) {
  options.should_stop = SignalWatch();
  Result<ModelInference> inference = without_gil([&] {
    const Model model = take(is_path ? Model::open(source, registry.limits(), {partial})
                                     : Model::view(source, registry.limits(), {partial}));
    return model.infer(registry, options);
  });
  if (PyErr_Occurred() != nullptr) throw py::error_already_set();
  return take(std::move(inference));
}

GraphOptions make_options(const NamedTypes& inputs, Sizes sizes, bool use_defaults, bool assume,
                          bool assume_defaults, bool trust_annotations,
                          std::vector<std::string> distinct) {
  GraphOptions options{.sizes = std::move(sizes),
                       .use_defaults = use_defaults,
                       .assume = assume,
                       .assume_defaults = assume_defaults,
                       .trust_annotations = trust_annotations,
                       .distinct = std::move(distinct)};
  for (const auto& [name, type] : inputs) options.inputs.push_back({name, type});
  return options;
}

py::tuple from_problem(const Problem& problem) {
  return py::make_tuple(static_cast<int>(problem.kind), problem.is_error(),
                        from_error(problem.error), text(problem.node), text(problem.op),
                        text(problem.to_string()), problem.never_holds);
}

py::list values_of(const ModelInference& inference) {
  py::list values;
  std::map<const Type*, py::object> shared;
  for (std::size_t at = 0; at < inference.value_count(); ++at) {
    const ValueView value = inference.value(at);
    if (value.status == ValueView::Status::Unreached) continue;
    py::object& type = shared[value.type];
    if (!type) type = from_type(*value.type);
    const bool is_open =
        value.status == ValueView::Status::Unresolved && value.role == ValueView::Role::Computed;
    values.append(py::make_tuple(text(value.scope), text(value.name), type, is_open));
  }
  return values;
}

py::tuple names_of(const ModelInference& inference, std::span<const std::uint32_t> positions) {
  return tuple_of(positions, [&](std::uint32_t at) { return text(inference.value(at).name); });
}

void define_models(py::module_& module) {
  using Self = const ModelInference&;
  py::class_<GraphOptions>(module, "GraphOptions").def(py::init(&make_options));
  py::class_<ModelInference>(module, "ModelInference")
      .def(py::init(&infer_model), py::keep_alive<1, 3>())
      .def("values", &values_of)
      .def("inputs", [](Self self) { return names_of(self, self.inputs()); })
      .def("outputs", [](Self self) { return names_of(self, self.outputs()); })
      .def("problems", [](Self self) { return tuple_of(self.problems(), from_problem); })
      .def("constraints", [](Self self) { return tuple_of(self.constraints(), text); })
      .def("assumptions", [](Self self) { return tuple_of(self.assumptions(), text); })
      .def("explain",
           [](Self self, std::string_view name) { return text(take(self.explain(name))); })
      .def("annotated",
           [](Self self) { return py::bytes(take(without_gil([&] { return self.annotated(); }))); })
      .def("write", [](Self self, const std::string& path) {
        if (auto error = without_gil([&] { return self.write(path); })) throw Failure{{*error}};
      });
}

}  // namespace
}  // namespace dimly::python

PYBIND11_MODULE(_native, module) {
  using namespace dimly::python;
  py::register_local_exception_translator(&translate);
  module.attr("version") = dimly::version();
  define_types(module);
  define_limits(module);
  define_rules(module);
  define_models(module);
}
