// The extension under the Python package. It only carries values across; dimly/*.py shapes them.
#pragma once

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <dimly/dimly.hpp>

namespace py = pybind11;

namespace dimly::python {

/// Becomes an exception of `dimly._errors`.
struct Failure {
  std::vector<Error> errors;
};

template <typename T>
T take(Result<T> result) {
  if (!result) throw Failure{{result.error()}};
  return *std::move(result);
}

inline void fail_on(std::vector<Error> errors) {
  if (!errors.empty()) throw Failure{std::move(errors)};
}

template <typename Work>
auto without_gil(Work work) {
  const py::gil_scoped_release released;
  return work();
}

/// Names and messages may hold any bytes.
inline py::str text(std::string_view bytes) {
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

py::object from_error(const Error& error);
py::object from_type(const Type& type);
Expression to_tree(py::handle tree);
/// Lines of facts or assumptions. Each carries the identities that its tree has.
py::tuple from_conditions(const std::vector<std::string>& lines,
                          const std::vector<Expression>& trees);
/// `dimly._types.to_attribute` has reduced the value to a few kinds.
Attribute to_attribute(py::handle value);
Attributes to_attributes(const py::dict& attributes);
py::object from_attribute(const Attribute& attribute);
OpReference to_reference(std::string_view text, const py::dict& attributes, const Limits& limits);

void define_values(py::module_& module);
void define_rules(py::module_& module);
void define_graphs(py::module_& module);

}  // namespace dimly::python
