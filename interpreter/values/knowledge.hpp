// Combining and inspecting what is known of values.
#pragma once

#include "interpreter/values/context.hpp"

namespace dimly::detail {

/// Requires two values to be equal, and gives the better known. `none` merges with anything.
Value merge(Context& context, Value a, Value b);

/// Two true descriptions of one value: the first, with what only the second knows.
Value sharpened(Context& context, Value a, Value b);

/// A new symbol between two sizes, either of which may be unknown.
Value invent_size(Context& context, Value low, Value high, Atom::Source source);

/// No `?` is in it, nor, with `numbers_only`, a symbol.
bool is_known(Context& context, Value value, bool numbers_only);

/// The descriptions are alike, whatever their origins; `?` is like `?`.
bool same(Context& context, Value a, Value b);

}  // namespace dimly::detail
