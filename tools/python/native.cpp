// The module, its text and its errors.
#include "tools/python/native.hpp"

#include "interpreter/platform/process.hpp"

namespace dimly::python {

nb::str text(std::string_view bytes) {
  PyObject* decoded =
      PyUnicode_DecodeUTF8(bytes.data(), static_cast<Py_ssize_t>(bytes.size()), "backslashreplace");
  if (decoded == nullptr) throw nb::python_error();
  return nb::steal<nb::str>(decoded);
}

std::string_view bytes_of(nb::handle text) {
  if (!nb::isinstance<nb::str>(text)) {
    if (!nb::isinstance<nb::bytes>(text))
      nb::raise_type_error("expected text, not %s", nb::inst_name(text).c_str());
    const auto bytes = nb::borrow<nb::bytes>(text);
    return {bytes.c_str(), bytes.size()};
  }
  Py_ssize_t size = 0;
  const char* data = PyUnicode_AsUTF8AndSize(text.ptr(), &size);
  if (data == nullptr) throw nb::python_error();
  return {data, static_cast<std::size_t>(size)};
}

nb::object from_error(const Error& error) {
  static Imported make_error("dimly._errors", "make_error");
  return make_error.get()(static_cast<int>(error.kind), text(error.to_string()),
                          text(error.message), text(error.place.file), error.place.line,
                          error.place.column, error.input, error.dimension);
}

namespace {

/// Python code makes the exception, so Ctrl-C may take its place.
void raise_failure(const Failure& failure) try {
  static Imported combine("dimly._errors", "combine");
  const nb::object error = combine.get()(tuple_of(failure.errors, from_error));
  PyErr_SetObject(error.type().ptr(), error.ptr());
} catch (nb::python_error& error) {
  error.restore();
}

void translate(const std::exception_ptr& exception, void* /*payload*/) {
  try {
    std::rethrow_exception(exception);
  } catch (const Failure& failure) {
    raise_failure(failure);
  }
}

/// `os.environ` takes as long to find a variable missing as an op takes to run.
nb::bytes search_path() { return raw(environment_variable("DIMLY_PATH")); }

}  // namespace
}  // namespace dimly::python

NB_MODULE(_native, module) {
  using namespace dimly::python;
  // What a program still holds when it ends is not for a library to complain of.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(&translate);
  module.attr("version") = text(dimly::version());
  module.def("search_path", &search_path);
  define_values(module);
  define_rules(module);
  define_graphs(module);
}
