// Registries, ops, their signatures, scopes and conformance files.
#include <dimly/conformance.hpp>

#include "interpreter/platform/files.hpp"
#include "interpreter/registry/saving.hpp"
#include "tools/python/native.hpp"

namespace dimly::python {
namespace {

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
  const OpReference reference = to_reference(text, attributes, registry.limits());
  return take(without_gil([&] { return registry.op(reference); }));
}

py::tuple from_inference(const Inference& result) {
  if (!result) throw Failure{{result.error()}};
  return py::make_tuple(tuple_of(result.outputs(), from_type),
                        from_conditions(result.facts(), fact_trees(result)),
                        from_conditions(result.assumptions(), assumption_trees(result)));
}

py::tuple from_port(const Signature::Port& port) {
  const auto position = [](Type::Kind kind) { return static_cast<int>(kind); };
  return py::make_tuple(text(port.name), port.is_optional, port.is_variadic, port.is_list,
                        port.allows_gaps, tuple_of(port.containers, position),
                        text(port.type_variable), text(port.count_variable),
                        tuple_of(port.dtypes, notation_name));
}

py::tuple from_parameter(const Signature::Parameter& given) {
  return py::make_tuple(text(given.name), tuple_of(given.kinds, text),
                        tuple_of(given.choices, text), tuple_of(given.dtypes, notation_name),
                        given.default_value ? from_attribute(*given.default_value) : py::none(),
                        given.is_required, given.is_inferred);
}

py::tuple from_signature(const Op& op) {
  const Signature signature = signature_of(op);
  return py::make_tuple(
      tuple_of(signature.inputs, from_port), tuple_of(signature.outputs, from_port),
      tuple_of(signature.attributes, from_parameter), tuple_of(signature.ignored, text));
}

/// The positions of the inputs that are `list(T)`, as far as no variadic input has shifted them.
std::vector<std::size_t> list_inputs(const Op& op) {
  const std::vector<Signature::Port> inputs = signature_of(op).inputs;
  std::vector<std::size_t> positions;
  for (std::size_t at = 0; at < inputs.size() && !inputs[at].is_variadic; ++at) {
    if (inputs[at].is_list) positions.push_back(at);
  }
  return positions;
}

py::tuple read_rules(const Registry& registry, const std::vector<std::string>& paths) {
  std::vector<Error> unread;
  const std::vector<detail::RuleText> texts = without_gil([&] {
    return detail::read_rules({paths.begin(), paths.end()}, registry.limits(), unread);
  });
  fail_on(unread);
  return tuple_of(texts, [](const detail::RuleText& file) {
    return py::make_tuple(py::bytes(file.first), py::bytes(file.second));
  });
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
void define_registry(py::module_& module) {
  using NoGil = py::call_guard<py::gil_scoped_release>;
  py::class_<Op>(module, "Op")
      .def("name", [](const Op& op) { return text(op.name()); })
      .def("signature", &from_signature)
      .def("list_inputs", &list_inputs)
      .def("infer", [](const Op& op, const std::vector<Type>& inputs) {
        return from_inference(without_gil([&] { return op.infer(inputs); }));
      });
  py::class_<Registry>(module, "Registry")
      .def(py::init<const Limits&>())
      .def("read_rules", &read_rules)
      .def(
          "with_rules",
          [](Registry registry, std::vector<detail::RuleText> texts) {
            fail_on(detail::load_rules(registry, std::move(texts)));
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

/// `dimly.Scope` lets one thread in at a time.
void define_scope(py::module_& module) {
  py::class_<Scope>(module, "Scope")
      .def(py::init())
      .def(py::init(&detail::restore_scope))
      .def("save", &detail::save_scope)
      .def("infer",
           [](Scope& scope, const Op& op, const std::vector<Type>& inputs) {
             return from_inference(without_gil([&] { return scope.infer(op, inputs); }));
           })
      .def("require",
           [](Scope& scope, py::handle tree) {
             if (auto error = scope.require(to_tree(tree))) throw Failure{{*error}};
           })
      .def("simplified",
           [](const Scope& scope, const Type& type) { return take(scope.simplified(type)); })
      .def("facts",
           [](const Scope& scope) { return from_conditions(scope.facts(), fact_trees(scope)); })
      .def("assumptions", [](const Scope& scope) {
        return from_conditions(scope.assumptions(), assumption_trees(scope));
      });
}

}  // namespace

void define_rules(py::module_& module) {
  define_limits(module);
  define_registry(module);
  define_scope(module);
}

}  // namespace dimly::python
