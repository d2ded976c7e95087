// A call of one op: from the user's arguments to a bound op and its inputs, and back.
#include <algorithm>
#include <array>
#include <cstring>

#include "tools/python/native.hpp"

namespace dimly::python {
namespace {

/// The memory of a call, which the next one reuses.
struct Workspace {
  std::string key;
  std::vector<Type> inputs;
  std::size_t input_count = 0;
  Inference result;

  Type& add_input() {
    if (input_count == inputs.size()) inputs.emplace_back();
    return inputs[input_count++];
  }
};

/// Calls overlap, on threads and through host functions, so each borrows a workspace of its own.
class Loan {
 public:
  Loan() {
    if (idle().empty()) idle().push_back(std::make_unique<Workspace>());
    workspace_ = std::move(idle().back());
    idle().pop_back();
    workspace_->input_count = 0;
  }
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;
  ~Loan() { idle().push_back(std::move(workspace_)); }

  Workspace& operator*() const { return *workspace_; }

 private:
  /// The GIL guards them.
  static std::vector<std::unique_ptr<Workspace>>& idle() {
    static std::vector<std::unique_ptr<Workspace>> workspaces;
    return workspaces;
  }

  std::unique_ptr<Workspace> workspace_;
};

/// A position after a variadic input is no fixed one, and so takes no list.
bool takes_list(BoundOp& bound, std::size_t position) {
  if (!bound.lists) {
    const std::vector<Signature::Port> inputs = signature_of(bound.op).inputs;
    bound.lists.emplace();
    for (std::size_t at = 0; at < inputs.size() && !inputs[at].is_variadic; ++at) {
      if (inputs[at].is_list) bound.lists->push_back(at);
    }
  }
  return std::ranges::count(*bound.lists, position) != 0;
}

/// A list of tensors has no sizes and no lists.
bool may_be_tensor(nb::handle item) {
  if (nb::isinstance<nb::int_>(item)) return false;
  const Type* type = as_type(item);
  return type == nullptr || type->kind != Type::Kind::List;
}

/// Whether an item of a list can only be an input, and not a size.
bool is_input(nb::handle item) {
  if (PyLong_CheckExact(item.ptr()) || item.is_none()) return false;
  if (nb::isinstance<nb::str>(item)) {
    const std::string_view notation = bytes_of(item);
    return notation.find('[') != std::string_view::npos && !notation.starts_with('`');
  }
  return is_tuple_or_list(item) || as_type(item) != nullptr ||
         static_cast<bool>(nb::bool_(nb::getattr(item, "ndim", nb::none())));
}

/// It is a shape or several inputs. Only where the op takes a `list(T)` are those that one value.
void add_sequence(BoundOp& bound, const nb::tuple& items, Workspace& work) {
  if (std::all_of(items.begin(), items.end(), may_be_tensor) &&
      takes_list(bound, work.input_count)) {
    std::vector<Type> types;
    types.reserve(items.size());
    for (const nb::handle item : items) read_type(item, types.emplace_back());
    work.add_input() = Type::list(std::move(types));
  } else if (std::any_of(items.begin(), items.end(), is_input)) {
    for (const nb::handle item : items) read_type(item, work.add_input());
  } else {
    read_type(items, work.add_input());
  }
}

std::span<const Type> read_inputs(BoundOp& bound, const nb::tuple& inputs, Workspace& work) {
  for (const nb::handle input : inputs) {
    if (is_tuple_or_list(input)) {
      add_sequence(bound, nb::tuple(input), work);
    } else if (nb::isinstance<nb::str>(input)) {
      for (Type& type : take(parse_types(bytes_of(input)))) work.add_input() = std::move(type);
    } else {
      read_type(input, work.add_input());
    }
  }
  return {work.inputs.data(), work.input_count};
}

nb::object from_inference(const Inference& result) {
  static Imported inference_class("dimly._registry", "Inference");
  if (!result) throw Failure{{result.error()}};
  nb::object outputs = inference_class.get()(tuple_of(result.outputs(), from_type));
  if (!result.facts().empty())
    outputs.attr("facts") = from_conditions(result.facts(), fact_trees(result));
  if (!result.assumptions().empty())
    outputs.attr("assumptions") = from_conditions(result.assumptions(), assumption_trees(result));
  return outputs;
}

/// An op's reference and attributes as bytes. Equal keys mean the same op, for as long as the
/// `others` live and do not change. Python's own equality would not do: to it, 1 is 1.0 and True.
class OpKey {
 public:
  OpKey(nb::handle reference, const nb::dict& attributes, std::string& bytes) : bytes_(bytes) {
    bytes_.clear();
    add_text(reference);
    for (const auto [name, value] : attributes) {
      if (value.is_none()) continue;
      add_text(name);
      add(value, 0);
    }
  }

  /// Whether the values mean the same to attributes of any kind.
  bool has_only_numbers = true;
  /// The values that stand in the key by their addresses.
  std::vector<nb::object> others;

 private:
  template <typename Plain>
  void add_plain(char tag, Plain value) {
    std::array<char, 1 + sizeof value> bytes = {tag};
    std::memcpy(&bytes[1], &value, sizeof value);
    bytes_.append(bytes.data(), bytes.size());
  }

  void add_text(nb::handle value) {
    const std::string_view text = bytes_of(value);
    add_plain('s', text.size());
    bytes_ += text;
  }

  void add(nb::handle value, int depth) {
    // It ends the walk of a list that holds itself.
    constexpr int kDeepest = 2;
    PyObject* object = value.ptr();
    if (PyLong_CheckExact(object)) return add_plain('i', to_int(value));
    if (PyBool_Check(object)) return add_plain('b', object == Py_True);
    if (PyFloat_CheckExact(object)) return add_plain('f', PyFloat_AsDouble(object));
    if (is_tuple_or_list(value) && depth < kDeepest) return add_items(nb::tuple(value), depth);
    has_only_numbers = false;
    if (PyUnicode_CheckExact(object)) return add_text(value);
    add_plain('o', reinterpret_cast<std::uintptr_t>(object));
    others.push_back(nb::borrow(value));
  }

  void add_items(const nb::tuple& items, int depth) {
    add_plain('l', items.size());
    for (const nb::handle item : items) add(item, depth + 1);
  }

  std::string& bytes_;
};

void keep(Rules& rules, const std::string& key, const std::shared_ptr<BoundOp>& bound) {
  // A large model has a few hundred distinct ops, and each takes a few kilobytes here.
  constexpr std::size_t kMostOps = 4096;
  constexpr std::size_t kLongestKey = 1024;
  static Imported is_constant("dimly._types", "is_constant");
  if (key.size() > kLongestKey) return;
  for (const nb::object& value : bound->constants) {
    if (!nb::cast<bool>(is_constant.get()(value))) return;
  }
  // Dropping an op may run any Python code, which must find the table whole.
  const auto dropped =
      rules.bound.size() < kMostOps ? decltype(rules.bound)() : std::exchange(rules.bound, {});
  rules.bound.emplace(key, bound);
}

std::shared_ptr<BoundOp> find_or_bind(Rules& rules, nb::handle reference,
                                      const nb::dict& attributes, nb::handle convert,
                                      std::string& bytes) {
  OpKey key(reference, attributes, bytes);
  if (const auto found = rules.bound.find(bytes); found != rules.bound.end()) return found->second;
  const auto bound = std::make_shared<BoundOp>(python::bind(
      rules, reference,
      key.has_only_numbers ? attributes : nb::cast<nb::dict>(convert(reference, attributes))));
  bound->constants = std::move(key.others);
  keep(rules, bytes, bound);
  return bound;
}

nb::object infer_with(BoundOp& bound, const nb::tuple& inputs, Workspace& work) {
  const std::span<const Type> types = read_inputs(bound, inputs, work);
  without_gil([&] { bound.op.infer(types, work.result); });
  return from_inference(work.result);
}

}  // namespace

BoundOp bind(const Rules& rules, nb::handle reference, const nb::dict& attributes) {
  const OpReference whole = to_reference(bytes_of(reference), attributes, rules.registry.limits());
  return {take(without_gil([&] { return rules.registry.op(whole); }))};
}

nb::object infer_op(BoundOp& bound, const nb::tuple& inputs) {
  return infer_with(bound, inputs, *Loan());
}

nb::object infer_in_scope(Scope& scope, BoundOp& bound, const nb::tuple& inputs) {
  const Loan loan;
  const std::span<const Type> types = read_inputs(bound, inputs, *loan);
  return from_inference(without_gil([&] { return scope.infer(bound.op, types); }));
}

nb::object infer_by_name(Rules& rules, nb::handle reference, const nb::tuple& inputs,
                         const nb::dict& attributes, nb::handle convert) {
  const Loan loan;
  Workspace& work = *loan;
  return infer_with(*find_or_bind(rules, reference, attributes, convert, work.key), inputs, work);
}

}  // namespace dimly::python
