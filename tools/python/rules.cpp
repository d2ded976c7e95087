// Registries, ops, their signatures, scopes and conformance files.
#include <dimly/conformance.hpp>

#include "interpreter/platform/files.hpp"
#include "interpreter/registry/saving.hpp"
#include "tools/python/native.hpp"

namespace dimly::python {
namespace {

/// Any thread may call or drop the result, with the GIL or without.
HostFunction to_host_function(nb::callable function) {
  const std::shared_ptr<nb::callable> shared(new nb::callable(std::move(function)),
                                             [](const nb::callable* dropped) {
                                               const nb::gil_scoped_acquire gil;
                                               delete dropped;
                                             });
  return [shared](std::span<const Attribute> arguments) -> Result<Attribute> {
    const nb::gil_scoped_acquire gil;
    try {
      return to_attribute((*shared)(tuple_of(arguments, from_attribute)));
    } catch (const nb::python_error& error) {
      std::string message(bytes_of(nb::str(error.value())));
      if (message.empty()) message = error.what();
      // A rule would take it for a rejection. This comes last, as any Python code would raise it.
      if (error.matches(PyExc_KeyboardInterrupt)) PyErr_SetInterrupt();
      return Error{Error::Kind::Rejected, std::move(message)};
    } catch (const Failure& failure) {
      return failure.errors.front();
    }
  };
}

nb::tuple from_port(const Signature::Port& port) {
  const auto position = [](Type::Kind kind) { return static_cast<int>(kind); };
  return nb::make_tuple(text(port.name), port.is_optional, port.is_variadic, port.is_list,
                        port.allows_gaps, tuple_of(port.containers, position),
                        text(port.type_variable), text(port.count_variable),
                        tuple_of(port.dtypes, notation_name));
}

nb::tuple from_parameter(const Signature::Parameter& given) {
  return nb::make_tuple(text(given.name), tuple_of(given.kinds, text),
                        tuple_of(given.choices, text), tuple_of(given.dtypes, notation_name),
                        given.default_value ? from_attribute(*given.default_value) : nb::none(),
                        given.is_required, given.is_inferred);
}

nb::tuple from_signature(const BoundOp& bound) {
  const Signature signature = signature_of(bound.op);
  return nb::make_tuple(
      tuple_of(signature.inputs, from_port), tuple_of(signature.outputs, from_port),
      tuple_of(signature.attributes, from_parameter), tuple_of(signature.ignored, text));
}

Paths to_paths(const nb::list& encoded) {
  Paths paths;
  for (const nb::handle path : encoded) paths.push_back(path_named(bytes_of(path)));
  return paths;
}

nb::tuple read_rules(const Rules& rules, const nb::list& encoded) {
  const Paths paths = to_paths(encoded);
  std::vector<Error> unread;
  const std::vector<detail::RuleText> texts =
      without_gil([&] { return detail::read_rules(paths, rules.registry.limits(), unread); });
  fail_on(unread);
  return tuple_of(texts, [](const detail::RuleText& file) {
    return nb::make_tuple(raw(file.first), raw(file.second));
  });
}

Rules with_rules(const Rules& rules, const nb::tuple& files) {
  std::vector<detail::RuleText> texts;
  for (const nb::handle file : files) texts.emplace_back(bytes_of(file[0]), bytes_of(file[1]));
  Registry more = rules.registry;
  fail_on(without_gil([&] { return detail::load_rules(more, std::move(texts)); }));
  return {more};
}

Rules with_text(const Rules& rules, nb::handle text, const std::string& name) {
  const std::string_view source = bytes_of(text);
  Registry more = rules.registry;
  fail_on(without_gil([&] { return more.load_text(source, name); }));
  return {more};
}

Rules with_function(const Rules& rules, std::string name, std::size_t count, nb::callable call) {
  Registry more = rules.registry;
  more.add_function(std::move(name), count, to_host_function(std::move(call)));
  return {more};
}

using Ran = std::pair<Case, Outcome>;

void run_file(const Registry& registry, const std::filesystem::path& file, std::vector<Ran>& ran) {
  const std::string source = take(read_text_file(file, registry.limits()));
  const auto parse = kind_of_file(file) == FileKind::Rules ? Suite::parse_examples : Suite::parse;
  const Suite suite = take(parse(source, path_text(file), registry));
  fail_on(suite.load_errors);
  for (const Case& item : suite.cases) ran.emplace_back(item, item.run());
}

/// Rule files among the paths are loaded first, and their examples are run.
std::vector<Ran> run_files(Registry registry, const Paths& paths) {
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

nb::tuple from_ran(const Ran& ran) {
  const auto& [item, outcome] = ran;
  const Place place = item.place();
  return nb::make_tuple(text(place.file), place.line, text(item.test()), text(item.id()),
                        text(item.expected()), outcome.passed, text(outcome.got),
                        text(outcome.reason));
}

void define_limits(nb::module_& module) {
  nb::class_<Limits>(module, "Limits")
      .def(nb::init<>())
      .def_rw("text_bytes", &Limits::text_bytes)
      .def_rw("model_bytes", &Limits::model_bytes)
      .def_rw("nesting", &Limits::nesting)
      .def_rw("graph_nesting", &Limits::graph_nesting)
      .def_rw("call_depth", &Limits::call_depth)
      .def_rw("rank", &Limits::rank)
      .def_rw("list_length", &Limits::list_length)
      .def_rw("contents", &Limits::contents)
      .def_rw("outputs", &Limits::outputs)
      .def_rw("expression_size", &Limits::expression_size)
      .def_rw("steps", &Limits::steps)
      .def_rw("graph_steps", &Limits::graph_steps)
      .def_rw("loads", &Limits::loads);
}

void define_registry(nb::module_& module) {
  using Self = const Rules&;
  using NoGil = nb::call_guard<nb::gil_scoped_release>;
  nb::class_<BoundOp>(module, "Op")
      .def("name", [](const BoundOp& bound) { return text(bound.op.name()); })
      .def("signature", &from_signature)
      .def("infer", &infer_op);
  nb::class_<Rules>(module, "Registry")
      .def("__init__",
           [](Rules* self, const Limits& limits) { new (self) Rules{Registry(limits)}; })
      .def("read_rules", &read_rules)
      .def("with_rules", &with_rules)
      .def("with_text", &with_text)
      .def("with_function", &with_function)
      .def("op", &python::bind)
      .def("infer", &infer_by_name)
      .def(
          "op_names",
          [](Self self, std::optional<std::string_view> pack) {
            return self.registry.op_names(pack);
          },
          NoGil())
      .def(
          "pack_names", [](Self self) { return self.registry.pack_names(); }, NoGil())
      .def("run_files", [](Self self, const nb::list& encoded) {
        const Paths paths = to_paths(encoded);
        return tuple_of(without_gil([&] { return run_files(self.registry, paths); }), from_ran);
      });
}

/// `dimly.Scope` lets one thread in at a time.
void define_scope(nb::module_& module) {
  nb::class_<Scope>(module, "Scope")
      .def(nb::init<>())
      .def_static("restore", &detail::restore_scope)
      .def("save", &detail::save_scope)
      .def("infer", &infer_in_scope)
      .def("require",
           [](Scope& scope, nb::handle tree) {
             if (auto error = scope.require(to_tree(tree))) throw Failure{{*error}};
           })
      .def("simplified", [](const Scope& scope,
                            const Type& type) { return from_type(take(scope.simplified(type))); })
      .def("facts",
           [](const Scope& scope) { return from_conditions(scope.facts(), fact_trees(scope)); })
      .def("assumptions", [](const Scope& scope) {
        return from_conditions(scope.assumptions(), assumption_trees(scope));
      });
}

}  // namespace

void define_rules(nb::module_& module) {
  define_limits(module);
  define_registry(module);
  define_scope(module);
}

}  // namespace dimly::python
