// The module, and its errors.
#include "tools/python/native.hpp"

namespace dimly::python {

py::object from_error(const Error& error) {
  return py::module_::import("dimly._errors")
      .attr("make_error")(static_cast<int>(error.kind), text(error.to_string()),
                          text(error.message), text(error.place.file), error.place.line,
                          error.place.column, error.input, error.dimension);
}

namespace {

void translate(std::exception_ptr exception) {
  try {
    std::rethrow_exception(std::move(exception));
  } catch (const Failure& failure) {
    const py::object error =
        py::module_::import("dimly._errors").attr("combine")(tuple_of(failure.errors, from_error));
    PyErr_SetObject(py::type::handle_of(error).ptr(), error.ptr());
  }
}

}  // namespace
}  // namespace dimly::python

PYBIND11_MODULE(_native, module) {
  using namespace dimly::python;
  py::register_local_exception_translator(&translate);
  module.attr("version") = dimly::version();
  define_values(module);
  define_rules(module);
  define_graphs(module);
}
