// The JSON that the commands print. It is written as text, since a model's may have millions of
// members, whose order and layout are part of the output.
#pragma once

#include <dimly/type.hpp>

#include "interpreter/support/separated.hpp"
#include "interpreter/support/text.hpp"

namespace dimly::cli {

/// The members of an object, each on a line of its own unless `newline` is empty.
class Members {
 public:
  explicit Members(std::string newline = "") : newline_(std::move(newline)) {}

  /// `value` is JSON already.
  Members& add(std::string_view name, std::string_view value);
  Members& add_text(std::string_view name, std::string_view text);
  Members& add_number(std::string_view name, std::int64_t number);

  bool empty() const { return text_.empty(); }
  std::string object() const;

 private:
  std::string newline_;
  std::string text_;
};

template <typename Items, typename Print>
std::string json_array(const Items& items, Print print) {
  return '[' + separated(items, ", ", print) + ']';
}

/// A number, a string or null.
std::string dim_json(const Dim& dim);
/// `dtype` and `shape`. Each is null if it is unknown, or if the type is no tensor.
void add_tensor(Members& members, const Type& type);
/// With the place and the input, if there are any.
std::string error_json(const Error& error);

}  // namespace dimly::cli
