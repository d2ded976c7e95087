// The values that rules compute with. They are immutable, and live in an arena.
#pragma once

#include <dimly/type.hpp>
#include <span>
#include <string_view>

#include "interpreter/platform/hints.hpp"
#include "interpreter/symbolic/expr.hpp"

namespace dimly::detail {

struct Closure;
struct Tensor;

/// A float that depends on symbols: `top / bottom`.
struct Ratio {
  const Expr* top;
  const Expr* bottom;
  /// The machine holds exactly this value, and `bottom` is a power of two. Otherwise it holds the
  /// nearest float, which still rounds down or up to the same integer.
  bool exact;
};

/// Sixteen bytes, so that it travels in two registers.
struct Value {
  enum class Kind : std::uint8_t {
    Unknown,  ///< Of any kind: a size, a truth, a list of unknown length.
    Int,
    Symbolic,
    List,
    Tensor,
    None,
    Bool,
    Condition,
    Float,
    Ratio,
    String,
    DType,
    Function,  ///< The name of a subgraph.
    Closure,   ///< A function of the language, as an argument.
    Failed,    ///< No value: the cause is in `Context::failure`.
    Varying,   ///< Only while a plan is made: what a run will have in register `integer`.
  };
  /// The `size` of an unknown shape with an origin, to tell it from an unknown dimension.
  static constexpr std::uint32_t kWholeShape = 0xFFFFFFFF;
  /// The `size` of a list of unknown length that still tells something: see `alike`.
  static constexpr std::uint32_t kAlike = 0xFFFFFFFE;

  Kind kind = Kind::Unknown;
  /// A `DType` itself; the precision of a float, where `Undefined` adopts the other operand's.
  ScalarType dtype = ScalarType::Undefined;
  /// One more than the input that it was passed through from, or 0.
  std::uint16_t source = 0;
  /// The length of a list, string or function name; the axis that a dimension came from.
  std::uint32_t size = 0;
  union {
    std::int64_t integer = 0;
    double real;
    const Expr* expr;
    const Condition* condition;
    const Ratio* ratio;
    const char* characters;
    const Value* first;
    const Tensor* tensor;
    const Closure* closure;
  };

  DIMLY_ALWAYS_INLINE static Value of_kind(Kind kind) {
    Value value;
    value.kind = kind;
    return value;
  }
  DIMLY_ALWAYS_INLINE static Value unknown() { return {}; }
  DIMLY_ALWAYS_INLINE static Value none() { return of_kind(Kind::None); }
  DIMLY_ALWAYS_INLINE static Value failed() { return of_kind(Kind::Failed); }
  DIMLY_ALWAYS_INLINE static Value number(std::int64_t integer) {
    Value value = of_kind(Kind::Int);
    value.integer = integer;
    return value;
  }
  DIMLY_ALWAYS_INLINE static Value count(std::size_t count) {
    return number(static_cast<std::int64_t>(count));
  }
  DIMLY_ALWAYS_INLINE static Value boolean(bool truth) {
    Value value = of_kind(Kind::Bool);
    value.integer = truth ? 1 : 0;
    return value;
  }
  static Value floating(double real, ScalarType precision = ScalarType::Undefined) {
    Value value = of_kind(Kind::Float);
    value.dtype = precision;
    value.real = real;
    return value;
  }
  /// `Undefined` gives an unknown value.
  static Value of(ScalarType dtype) {
    Value value = of_kind(dtype == ScalarType::Undefined ? Kind::Unknown : Kind::DType);
    value.dtype = dtype;
    return value;
  }
  /// A number if the expression is constant, and unknown if it is null.
  static Value of(const Expr* expr) {
    if (expr == nullptr) return unknown();
    if (expr->is_constant()) return number(expr->constant);
    Value value = of_kind(Kind::Symbolic);
    value.expr = expr;
    return value;
  }
  DIMLY_ALWAYS_INLINE static Value of(const Tensor* tensor) {
    Value value = of_kind(Kind::Tensor);
    value.tensor = tensor;
    return value;
  }
  static Value of(const Closure* closure) {
    Value value = of_kind(Kind::Closure);
    value.closure = closure;
    return value;
  }
  DIMLY_ALWAYS_INLINE static Value list(std::span<const Value> items) {
    Value value = of_kind(Kind::List);
    value.size = static_cast<std::uint32_t>(items.size());
    value.first = items.data();
    return value;
  }
  /// A list whose length is no number, given as what holds of each item and then that length. It is
  /// an unknown value to all code that does not ask.
  static Value alike(const Value* item_and_length) {
    Value value;
    value.size = kAlike;
    value.first = item_and_length;
    return value;
  }
  static Value string(std::string_view text, Kind kind = Kind::String) {
    Value value = of_kind(kind);
    value.size = static_cast<std::uint32_t>(text.size());
    value.characters = text.data();
    return value;
  }

  bool is(Kind wanted) const { return kind == wanted; }
  bool is_unknown() const { return is(Kind::Unknown); }
  bool is_int() const { return is(Kind::Int); }
  bool is_int(std::int64_t wanted) const { return is_int() && integer == wanted; }
  bool is_list() const { return is(Kind::List); }
  bool is_alike() const { return is_unknown() && size == kAlike; }
  bool is_none() const { return is(Kind::None); }
  bool is_failed() const { return is(Kind::Failed); }
  /// A number, a symbolic integer or unknown.
  bool is_size() const { return kind <= Kind::Symbolic; }

  std::span<const Value> items() const { return {first, size}; }
  Value alike_item() const { return first[0]; }
  Value alike_length() const { return first[1]; }
  std::string_view text() const { return {characters, size}; }

  Value without_origin() const {
    Value value = *this;
    value.source = 0;
    if (is_size()) value.size = 0;
    return value;
  }
  bool same_origin(Value other) const {
    return source != 0 && source == other.source && size == other.size;
  }
};
static_assert(sizeof(Value) == 16);

/// A set of kinds, for checking rules both when they are loaded and when they run.
using Kinds = std::uint16_t;

template <typename... Kind>
constexpr Kinds kinds(Kind... members) {
  return static_cast<Kinds>(((1U << static_cast<unsigned>(members)) | ...));
}

constexpr Kinds kAnyKind = kinds(Value::Kind::Failed) - 1;
constexpr Kinds kIntegers = kinds(Value::Kind::Unknown, Value::Kind::Int, Value::Kind::Symbolic);
constexpr Kinds kTruths = kinds(Value::Kind::Unknown, Value::Kind::Bool, Value::Kind::Condition);
constexpr Kinds kNumbers = kIntegers | kTruths | kinds(Value::Kind::Float, Value::Kind::Ratio);
constexpr Kinds kLists = kinds(Value::Kind::Unknown, Value::Kind::List);
constexpr Kinds kStrings = kinds(Value::Kind::Unknown, Value::Kind::String);
constexpr Kinds kTensors = kinds(Value::Kind::Unknown, Value::Kind::Tensor);
constexpr Kinds kDTypes = kinds(Value::Kind::Unknown, Value::Kind::DType);
constexpr Kinds kClosures = kinds(Value::Kind::Closure);
constexpr Kinds kNone = kinds(Value::Kind::None);

inline bool is_one_of(Value value, Kinds allowed) { return (kinds(value.kind) & allowed) != 0; }

/// Such as "a list or a string".
std::string describe(Kinds allowed);

struct Elements {
  /// A list of numbers.
  Value shape;
  /// A flat list.
  Value flat;
};

/// What is known of whole elements that are too many to list. Each part is a size, or unknown.
struct Outline {
  /// Two of the elements, between which all the others lie. Either may be the larger.
  Value first;
  Value last;
  /// If this is known, the elements are `first + i * step` in row-major order.
  Value step;
  /// If this is a list, the elements in row-major order fill rows of its length, and it has such a
  /// pair of ends for each column.
  Value columns = {};
};

/// What a container holds, or a handle refers to.
struct Parts {
  /// A list of tensors: exactly one for a container.
  Value inner;
  /// Of a sequence or a list.
  Value length = {};
  /// Each of their tensors, or unknown. A gap in a list is `none`.
  Value items = {};
  /// A sequence as runs of like items: a tensor for each run, and how many items it has. Either is
  /// a list only if the other is one of the same length.
  Value runs = {};
  Value counts = {};
  /// How deep types nest within, and how many there are in all.
  std::uint32_t depth = 1;
  std::uint32_t weight = 1;
  /// Their `bulk_of`.
  std::size_t bulk = 0;
};

/// A tensor or a container; an absent input is `Value::none()` instead.
struct Tensor {
  Type::Kind form = Type::Kind::Tensor;
  /// The element type; a map's key type.
  ScalarType dtype = ScalarType::Undefined;
  /// A list of sizes, or unknown. A container has none.
  Value shape = {};
  const Elements* contents = nullptr;
  const Parts* parts = nullptr;
  /// Only in place of `contents`.
  const Outline* outline = nullptr;
  /// The elements that are not known follow from the graph's input sizes, and inference lost them.
  /// Otherwise they may depend on data.
  bool is_lost = false;

  bool is_container() const { return form != Type::Kind::Tensor; }
  const Tensor& element() const { return *parts->inner.first->tensor; }
  const Tensor& innermost() const { return is_container() ? element().innermost() : *this; }
  bool says_nothing() const {
    return !is_container() && dtype == ScalarType::Undefined && shape.is_unknown() &&
           contents == nullptr;
  }
};

}  // namespace dimly::detail
