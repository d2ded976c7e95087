// What every function of the C interface shares: handles, and turning exceptions into errors.
#pragma once

#include <dimly/dimly.h>

#include <dimly/expression.hpp>
#include <dimly/registry.hpp>

struct dimly_error {
  dimly::Error error;
  /// Not owned by this one: the errors of a load are one array.
  const dimly_error* next = nullptr;
};

struct dimly_registry {
  dimly::Registry registry;
};

struct dimly_op {
  dimly::Op op;
};

namespace dimly::c {

/// Ends a call of the C interface. It never leaves `guarded`.
struct Failure {
  std::vector<Error> errors;
};

[[noreturn]] void fail(Error error);
[[noreturn]] void misuse(std::string message);

/// Gives the exception that is being handled to the caller.
void report_exception(dimly_error** error) noexcept;

/// Runs `work`, or gives null or false and the reason.
template <typename Work>
auto guarded(dimly_error** error, Work work) noexcept -> decltype(work()) {
  if (error != nullptr) *error = nullptr;
  try {
    return work();
  } catch (...) {
    report_exception(error);
    return {};
  }
}

template <typename Work>
auto guarded(Work work) noexcept {
  return guarded(nullptr, work);
}

/// The same for work without a result.
template <typename Work>
bool succeeds(dimly_error** error, Work work) noexcept {
  return guarded(error, [&] { return work(), true; });
}

template <typename Work>
bool succeeds(Work work) noexcept {
  return succeeds(nullptr, work);
}

template <typename T>
T take(Result<T> result) {
  if (!result) fail(result.error());
  return *std::move(result);
}

template <typename T>
T& required(T* pointer) {
  if (pointer == nullptr) misuse("an argument is NULL");
  return *pointer;
}

inline const char* text(const char* pointer) { return &required(pointer); }

template <typename T>
std::span<const T> array(const T* items, std::size_t count) {
  return count == 0 ? std::span<const T>() : std::span(&required(items), count);
}

/// Sizes, trees, types and values are lent from inside other objects, so their handles are the C++
/// objects themselves under another name.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types.
#define DIMLY_ALIAS(Handle, Class)                                                            \
  inline auto unwrap(Handle* handle) { return reinterpret_cast<Class*>(handle); }             \
  inline auto unwrap(const Handle* handle) { return reinterpret_cast<const Class*>(handle); } \
  inline auto lend(const Class* object) { return reinterpret_cast<const Handle*>(object); }   \
  inline auto give(Class object) { return reinterpret_cast<Handle*>(new Class(std::move(object))); }
// NOLINTEND(bugprone-macro-parentheses)
DIMLY_ALIAS(dimly_dim, Dim)
DIMLY_ALIAS(dimly_expression, Expression)
DIMLY_ALIAS(dimly_type, Type)
DIMLY_ALIAS(dimly_value, Attribute)
#undef DIMLY_ALIAS

template <typename Handle>
auto& object(Handle* handle) {
  return required(unwrap(handle));
}

/// Null past the end.
template <typename Items>
auto item_at(const Items& items, std::size_t position) {
  return position < items.size() ? &items[position] : nullptr;
}

inline const char* text_at(const std::vector<std::string>& texts, std::size_t position) {
  return position < texts.size() ? texts[position].c_str() : nullptr;
}

inline dimly_expression* give_all(std::vector<Expression> conditions) {
  return give(Expression{Expression::Kind::And, std::move(conditions)});
}

/// A copy for `dimly_string_free`.
char* give_text(std::string_view bytes);

ScalarType to_dtype(dimly_dtype dtype);
Sizes to_sizes(const dimly_named_number* sizes, std::size_t count);
Attributes to_attributes(const dimly_attribute* attributes, std::size_t count);
OpReference to_reference(const char* reference, const dimly_attribute* attributes,
                         std::size_t count, const Limits& limits);

}  // namespace dimly::c
