// Every function here gives the first mismatch in words, or nothing.
#include <fmt/format.h>

#include <algorithm>
#include <dimly/testing.hpp>

#include "interpreter/conformance/expectation.hpp"
#include "interpreter/notation/elements.hpp"
#include "interpreter/support/separated.hpp"

namespace dimly::detail {
namespace {

bool holds(const ExpectedDim& expected, const Dim& dim, bool identity) {
  const bool is_new = !identity || !dim.origin();
  switch (expected.form) {
    case ExpectedDim::Form::Anything:
      return true;
    case ExpectedDim::Form::NoNumber:
      return is_new && !dim.is_number();
    case ExpectedDim::Form::Value:
      return is_new && dim == expected.value;
    case ExpectedDim::Form::Origin:
      return dim.origin() == expected.origin;
    default:
      return false;
  }
}

std::string dim_mismatch(const DimChoice& expected, const Dim& dim, bool identity) {
  const auto fits = [&](const ExpectedDim& one) { return holds(one, dim, identity); };
  if (std::ranges::any_of(expected.alternatives, fits)) return {};
  const std::optional<Origin> origin = dim.origin();
  const std::string source = !identity ? ""
                             : origin  ? fmt::format(" (d{}_{})", origin->input, origin->axis)
                                       : " (new)";
  return fmt::format("is {}{}, not {}", dim.to_string(), source, expected.text);
}

std::string dims_mismatch(const Expected& expected, const Type& type) {
  const std::size_t rank = expected.dims.size();
  if (!type.has_rank) return fmt::format("the rank is unknown, not {}", rank);
  if (type.dims.size() != rank)
    return fmt::format("the rank is {}, not {}", type.dims.size(), rank);
  for (std::size_t axis = 0; axis < rank; ++axis) {
    const std::string fault = dim_mismatch(expected.dims[axis], type.dims[axis], expected.identity);
    if (!fault.empty()) return fmt::format("dimension {} {}", axis, fault);
  }
  return {};
}

std::string shape_mismatch(const Expected& expected, const Type& type) {
  if (expected.form == Expected::Form::AnyShape) return {};
  if (expected.form == Expected::Form::Nothing) return "the expectation names no input";
  if (expected.form == Expected::Form::Input) {
    if (type.origin == expected.input) return {};
    if (!type.origin) return fmt::format("the shape is new, not in{}", expected.input);
    return fmt::format("the shape is in{}, not in{}", *type.origin, expected.input);
  }
  if (expected.identity && type.origin) {
    return fmt::format("the shape is in{} passed through, not a new one", *type.origin);
  }
  if (expected.form == Expected::Form::Dims) return dims_mismatch(expected, type);
  return type.has_rank ? fmt::format("the rank is {}, not unknown", type.dims.size()) : "";
}

std::optional<double> number_of(const Element& element) {
  if (const double* number = std::get_if<double>(&element)) return *number;
  const Dim* dim = std::get_if<Dim>(&element);
  return dim != nullptr && dim->is_number() ? std::optional<double>(dim->number()) : std::nullopt;
}

std::string element_mismatch(std::size_t at, const Element& expected, const Type& type,
                             const std::vector<Element>& elements) {
  const auto text = [&](std::size_t index) { return element_text(elements[index], type.dtype); };
  std::ostringstream out;
  out << fmt::format("element {} is {}, not {}; ", at, text(at),
                     element_text(expected, type.dtype));
  print_elements(out, "the contents are", elements.size(), text);
  return out.str();
}

std::string contents_mismatch(const ExpectedContents& expected, const Type& type,
                              double tolerance) {
  if (!type.contents) {
    const auto says_nothing = [](const auto& element) { return !element || is_unknown(*element); };
    const std::optional<Shape> shape = type.to_shape();
    const bool is_empty = shape && std::ranges::count(shape->sizes(), 0) > 0;
    const bool met =
        expected.elements.empty() ? is_empty : std::ranges::all_of(expected.elements, says_nothing);
    return met ? "" : "the contents are unknown";
  }
  const auto& [shape, elements] = *type.contents;
  if (expected.shape.empty() && !expected.elements[0]) return {};
  if (expected.shape == std::vector<std::int64_t>{0} && elements.empty()) return {};
  if (expected.shape != shape || expected.elements.size() != elements.size()) {
    return fmt::format("the contents have the shape [{}], not [{}]", separated(shape, ","),
                       separated(expected.shape, ","));
  }
  for (std::size_t at = 0; at < elements.size(); ++at) {
    const std::optional<Element>& wanted = expected.elements[at];
    if (wanted && !element_holds(*wanted, elements[at], type.dtype, tolerance)) {
      return element_mismatch(at, *wanted, type, elements);
    }
  }
  return {};
}

std::string_view kind_text(Type::Kind kind) {
  constexpr std::string_view kNames[] = {"a tensor",        "left out", "a sequence", "an optional",
                                         "a sparse tensor", "a map",    "a list"};
  return kNames[static_cast<std::size_t>(kind)];
}

std::string list_mismatch(const std::vector<Choice>& expected, std::span<const Type> types,
                          double tolerance, std::string_view noun);

std::string inner_mismatch(const std::vector<Choice>& expected, const Type& type,
                           double tolerance) {
  if (type.kind == Type::Kind::List) return list_mismatch(expected, type.inner, tolerance, "item");
  const Type unknown;
  const bool untold = type.kind != Type::Kind::Tensor && type.inner.empty();
  return list_mismatch(expected, untold ? std::span(&unknown, 1) : type.inner, tolerance,
                       "held type");
}

std::string type_mismatch(const Expected& expected, const Type& type, double tolerance) {
  if (expected.kind && expected.kind != type.kind) {
    return fmt::format("it is {}, not {}", kind_text(type.kind), kind_text(*expected.kind));
  }
  if (expected.dtype != ScalarType::Undefined && expected.dtype != type.dtype) {
    const std::string_view name = notation_name(type.dtype);
    return fmt::format("the element type is {}, not {}", name.empty() ? "unknown" : name,
                       notation_name(expected.dtype));
  }
  std::string fault = shape_mismatch(expected, type);
  if (fault.empty() && expected.inner) fault = inner_mismatch(*expected.inner, type, tolerance);
  if (fault.empty() && expected.contents)
    fault = contents_mismatch(*expected.contents, type, tolerance);
  if (!fault.empty() || !expected.length) return fault;
  fault = dim_mismatch(*expected.length, type.length, false);
  return fault.empty() ? fault : "the length " + fault;
}

std::string choice_mismatch(const Choice& choice, const Type& type, double tolerance) {
  std::string first;
  for (const Expected& expected : choice) {
    std::string fault = type_mismatch(expected, type, tolerance);
    if (fault.empty()) return {};
    if (first.empty()) first = std::move(fault);
  }
  return choice.size() > 1 ? first + ", and no other alternative holds" : first;
}

std::string list_mismatch(const std::vector<Choice>& expected, std::span<const Type> types,
                          double tolerance, std::string_view noun) {
  if (types.size() != expected.size()) {
    return fmt::format("the number of {}s is {}, not {}", noun, types.size(), expected.size());
  }
  for (std::size_t at = 0; at < types.size(); ++at) {
    const std::string fault = choice_mismatch(expected[at], types[at], tolerance);
    if (!fault.empty()) return fmt::format("{} {}: {}", noun, at, fault);
  }
  return {};
}

}  // namespace

bool element_holds(const Element& expected, const Element& got, ScalarType dtype,
                   double tolerance) {
  const Dim* dim = std::get_if<Dim>(&got);
  if (is_unknown(expected)) return dim != nullptr && !dim->is_number();
  const std::optional<double> wanted = number_of(expected);
  const std::optional<double> actual = number_of(got);
  const bool are_integers = dim != nullptr && std::holds_alternative<Dim>(expected);
  if (!wanted || !actual || are_integers) return expected == got;
  const double rounded[] = {stored_as(*actual, dtype), stored_as(*wanted, dtype)};
  return CompareOutputData(&rounded[0], &rounded[1], 1, tolerance);
}

std::string mismatch(const std::vector<Choice>& expected, std::span<const Type> outputs,
                     double tolerance) {
  return list_mismatch(expected, outputs, tolerance, "output");
}

}  // namespace dimly::detail
