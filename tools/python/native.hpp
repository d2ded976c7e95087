// The extension under the Python package. It carries values across, and dimly/*.py shapes them. A
// call of one op takes less time than a few lines of Python, so its plain arguments are read here.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <dimly/dimly.hpp>
#include <unordered_map>

namespace nb = nanobind;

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
  const nb::gil_scoped_release released;
  return work();
}

/// A class or function of the package's Python half. That imports the extension, so it is looked up
/// on first use, and then kept for good.
class Imported {
 public:
  constexpr Imported(const char* module, const char* name) : module_(module), name_(name) {}

  nb::handle get() {
    if (found_ == nullptr)
      found_ = nb::getattr(nb::module_::import_(module_), name_).release().ptr();
    return found_;
  }

 private:
  const char* module_;
  const char* name_;
  PyObject* found_ = nullptr;
};

/// Names and messages may hold any bytes.
nb::str text(std::string_view bytes);
inline nb::bytes raw(std::string_view bytes) { return nb::bytes(bytes.data(), bytes.size()); }
/// Of a `str` or a `bytes`, which must outlive the view.
std::string_view bytes_of(nb::handle text);

template <typename Items, typename Convert>
nb::tuple tuple_of(const Items& items, Convert convert) {
  nb::tuple_builder result(items.size());
  for (const auto& item : items) result.put(convert(item));
  return result.commit();
}

inline bool is_tuple_or_list(nb::handle value) {
  return nb::isinstance<nb::tuple>(value) || nb::isinstance<nb::list>(value);
}

nb::object from_error(const Error& error);

std::int64_t to_int(nb::handle number);
/// Null unless the value is a `dimly.Type`.
const Type* as_type(nb::handle value);
/// One input, in any of the forms of `dimly._types.Input`. `type` keeps its memory.
void read_type(nb::handle input, Type& type);
nb::object from_type(const Type& type);
Expression to_tree(nb::handle tree);
/// Lines of facts or assumptions. Each carries the identities that its tree has.
nb::tuple from_conditions(const std::vector<std::string>& lines,
                          const std::vector<Expression>& trees);
/// `dimly._types.to_attribute` has reduced the value to a few kinds.
Attribute to_attribute(nb::handle value);
/// One that is None is left out.
Attributes to_attributes(const nb::dict& attributes);
nb::object from_attribute(const Attribute& attribute);
OpReference to_reference(std::string_view text, const nb::dict& attributes, const Limits& limits);

/// An op as Python holds it. Only a thread that has the GIL may change it.
struct BoundOp {
  Op op;
  /// The positions of its inputs that are `list(T)`, once a call has needed them.
  std::optional<std::vector<std::size_t>> lists = {};
  /// The objects whose addresses are part of its key in `Rules::bound`.
  std::vector<nb::object> constants = {};
};

/// The registry never changes, so that threads may go on using it without the GIL.
struct Rules {
  Registry registry;
  /// The ops of earlier calls, by their references and attributes. The GIL guards them.
  std::unordered_map<std::string, std::shared_ptr<BoundOp>> bound = {};
};

BoundOp bind(const Rules& rules, nb::handle reference, const nb::dict& attributes);
/// These give a `dimly.Inference`, and take the arguments as the user wrote them.
nb::object infer_op(BoundOp& bound, const nb::tuple& inputs);
nb::object infer_in_scope(Scope& scope, BoundOp& bound, const nb::tuple& inputs);
/// `convert(reference, attributes)` reduces the attributes to the kinds that `bind` takes.
nb::object infer_by_name(Rules& rules, nb::handle reference, const nb::tuple& inputs,
                         const nb::dict& attributes, nb::handle convert);

void define_values(nb::module_& module);
void define_rules(nb::module_& module);
void define_graphs(nb::module_& module);

}  // namespace dimly::python
