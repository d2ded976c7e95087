// For testing rules from C++. Include it after doctest or GoogleTest, and a failed check is
// reported through them; otherwise it throws `std::logic_error`.
#pragma once

#include <cmath>
#include <dimly/registry.hpp>
#include <iostream>
#include <limits>
#include <sstream>

namespace dimly {

/// The rules that a process works with.
struct Context {
  Registry registry;
  /// The rule files that were asked for on top of the shipped ones.
  std::vector<std::filesystem::path> rule_files;
  /// Their mistakes. If there is one, `registry` has the shipped rules only.
  std::vector<Error> errors;
};

/// Loads the files and folders in `DIMLY_PATH`, and `more_rules`, as one unit.
DIMLY_API Context ContextAutoSet(const std::vector<std::filesystem::path>& more_rules = {});

/// The bytes of a whole file, or why it cannot be read.
DIMLY_API Result<std::string> ReadFile(const std::filesystem::path& path);

/// True if two arrays agree.
struct Comparison {
  /// The position of the first mismatch.
  std::optional<std::size_t> index = {};
  /// Names that position and both values.
  std::string message = {};

  operator bool() const { return !index; }
  friend std::ostream& operator<<(std::ostream& out, const Comparison& result) {
    return out << (result ? "equal" : result.message);
  }
};

namespace detail {

DIMLY_API std::string shortest_text(double value, bool single_precision);

/// Writes `name: ` and at most 100 of `size` elements.
DIMLY_API void print_elements(std::ostream& out, std::string_view name, std::size_t size,
                              const std::function<std::string(std::size_t)>& element);

template <typename T>
std::string number_text(T number) {
  if constexpr (std::is_floating_point_v<T>) {
    return shortest_text(static_cast<double>(number), std::is_same_v<T, float>);
  } else {
    return std::to_string(+number);
  }
}

template <typename T>
bool within(T a, T b, double bound) {
  if constexpr (std::is_floating_point_v<T>) {
    if (std::isnan(a) || std::isnan(b)) return std::isnan(a) && std::isnan(b);
    if (std::isinf(a) || std::isinf(b)) return a == b;
    return std::abs(static_cast<long double>(a) - b) <= bound;
  } else {
    // The larger minus the smaller is exact in unsigned arithmetic, whatever the signs.
    const std::uintmax_t distance =
        static_cast<std::uintmax_t>(+std::max(a, b)) - static_cast<std::uintmax_t>(+std::min(a, b));
    return static_cast<long double>(distance) <= bound;
  }
}

}  // namespace detail

/// Checks that no two elements differ by more than `bound`. NaN equals only NaN.
template <typename T>
requires std::is_arithmetic_v<T> Comparison CompareOutputData(const T* actual, const T* expected,
                                                              std::size_t size,
                                                              double bound = 1e-4) {
  for (std::size_t at = 0; at < size; ++at) {
    if (detail::within(actual[at], expected[at], bound)) continue;
    return {at, "element " + std::to_string(at) + " is " + detail::number_text(actual[at]) +
                    ", but " + detail::number_text(expected[at]) + " was expected"};
  }
  return {};
}

/// Prints one line with at most 100 elements, 8-bit integers as numbers.
template <typename T>
requires std::is_arithmetic_v<T>
void PrintData(std::string_view name, const T* data, std::size_t size,
               std::ostream& out = std::cout) {
  detail::print_elements(out, name, size,
                         [&](std::size_t at) { return detail::number_text(data[at]); });
  out << '\n';
}

/// The op that `INFER_OK` and `INFER_ERROR` test.
struct DIMLY_API ShapeInferenceTestOp {
  /// `name` is any op reference: "Assign", "onnx.Split@13(axis=1) outputs 2". Without a pack it is
  /// TensorFlow's op, or else a packless one. The rules are those of `ContextAutoSet()`.
  explicit ShapeInferenceTestOp(std::string name);
  ShapeInferenceTestOp(std::string name, Registry registry);

  /// Sets an attribute, or replaces it.
  ShapeInferenceTestOp& Attr(std::string attribute, Attribute value);

  /// What the macros run: empty if the check holds, else what is wrong.
  std::string CheckOutputs(std::string_view inputs, std::string_view outputs) const;
  std::string CheckError(std::string_view message, std::string_view inputs) const;

  std::string name;
  Attributes attributes;
  Context context;
};

/// A fixture: `TEST_CASE_FIXTURE(dimly::Common, ...)`, or a second base of a `testing::Test`.
class Common {
 public:
  ShapeInferenceTestOp TestOp(std::string name) const {
    ShapeInferenceTestOp op(std::move(name), context.registry);
    op.context = context;
    return op;
  }
  template <typename T>
  static Comparison CompareOutputData(const T* actual, const T* expected, std::size_t size,
                                      double bound = 1e-4) {
    return dimly::CompareOutputData(actual, expected, size, bound);
  }
  template <typename T>
  static void PrintData(std::string_view name, const T* data, std::size_t size,
                        std::ostream& out = std::cout) {
    dimly::PrintData(name, data, size, out);
  }
  static Result<std::string> ReadFile(const std::filesystem::path& path) {
    return dimly::ReadFile(path);
  }
  static Context ContextAutoSet() { return dimly::ContextAutoSet(); }

  Context context = ContextAutoSet();
};

}  // namespace dimly

#if defined(DOCTEST_CHECK_MESSAGE)
#define DIMLY_REPORT(fault) DOCTEST_CHECK_MESSAGE((fault).empty(), fault)
#elif defined(GTEST_TEST)
#define DIMLY_REPORT(fault) EXPECT_TRUE((fault).empty()) << (fault)
#else
#define DIMLY_REPORT(fault) \
  if (!(fault).empty()) throw std::logic_error(fault)
#endif

#define DIMLY_CHECK(check)                   \
  do {                                       \
    const std::string dimly_fault = (check); \
    DIMLY_REPORT(dimly_fault);               \
  } while (false)

/// Compares by identity, as a conformance file does by default.
#define INFER_OK(op, inputs, outputs) DIMLY_CHECK((op).CheckOutputs(inputs, outputs))
#define INFER_ERROR(message, op, inputs) DIMLY_CHECK((op).CheckError(message, inputs))
