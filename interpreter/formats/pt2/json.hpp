// The few ways in which PyTorch's schema uses JSON. A value of another kind than the schema's
// throws a `simdjson::simdjson_error`, and a missing field a `GraphFailure`.
#pragma once

#include <simdjson.h>

#include "interpreter/formats/format.hpp"

namespace dimly::detail::pt2 {

using Json = simdjson::dom::element;
using JsonArray = simdjson::dom::array;
using JsonObject = simdjson::dom::object;

/// A field that may be missing or null.
std::optional<Json> optional_field(Json object, std::string_view name);
Json field(Json object, std::string_view name);

/// One alternative of a union, such as `as_int` with 3.
struct Choice {
  std::string_view kind;
  Json value;
};
Choice choice_of(Json object);

/// Python writes `Infinity` and `NaN` bare, and older programs have them so. This puts them in
/// quotes, as newer ones do.
std::string with_quoted_constants(std::string_view text);

[[noreturn]] void fail_malformed(const std::string& cause);

}  // namespace dimly::detail::pt2
