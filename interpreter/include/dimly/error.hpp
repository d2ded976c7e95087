#pragma once

#include <dimly/export.hpp>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <variant>

namespace dimly {

/// A place in a text. Lines and columns count from 1, columns in characters; 0 is nowhere.
struct Place {
  std::string file;
  int line = 0;
  int column = 0;
  /// The text of that line, for showing a caret under it.
  std::string source_line;
};

/// Why something could not be done. dimly returns errors; it prints nothing.
struct DIMLY_API Error {
  enum class Kind {
    Rejected,    ///< The op cannot run on these inputs or attribute values.
    RuleFault,   ///< A mistake in a rule, found when it was loaded or run.
    Limit,       ///< One of the `Limits` was passed; the message names it.
    Usage,       ///< An unknown op or attribute, or an attribute of the wrong kind.
    Malformed,   ///< Text or a model that cannot be parsed.
    Unreadable,  ///< A file that cannot be read or written.
  };

  Kind kind = Kind::Rejected;
  std::string message;
  /// The rule that rejected, or the text at fault.
  Place place = {};
  /// The input and its dimension that a rejection is about, where it is about one.
  std::optional<int> input = {};
  std::optional<int> dimension = {};

  /// The message with its input, place, source line and caret, safe to print on a terminal.
  std::string to_string() const;
};

/// Thrown only by `Result::value()` on a result that holds an error.
class DIMLY_API BadResult : public std::runtime_error {
 public:
  explicit BadResult(const Error& error) : std::runtime_error(error.to_string()) {}
};

/// A value, or the error that prevented it.
template <typename T>
class [[nodiscard]] Result {
 public:
  Result(T value) : state_(std::in_place_index<0>, std::move(value)) {}
  Result(Error error) : state_(std::in_place_index<1>, std::move(error)) {}

  bool ok() const { return state_.index() == 0; }
  explicit operator bool() const { return ok(); }
  const Error& error() const { return std::get<1>(state_); }

  T& value() & { return expect(), std::get<0>(state_); }
  const T& value() const& { return expect(), std::get<0>(state_); }
  T value() && { return expect(), std::get<0>(std::move(state_)); }
  T& operator*() & { return value(); }
  const T& operator*() const& { return value(); }
  T operator*() && { return std::move(*this).value(); }
  T* operator->() { return &value(); }
  const T* operator->() const { return &value(); }

 private:
  void expect() const {
    if (!ok()) throw BadResult(error());
  }

  std::variant<T, Error> state_;
};

}  // namespace dimly
