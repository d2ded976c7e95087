// Changing every size within a value.
#pragma once

#include <functional>

#include "interpreter/values/context.hpp"

namespace dimly::detail {

/// Calls `visit` with each invented symbol in a number, a truth or a list of them, as often as it
/// occurs.
void for_each_invented(Value value, const std::function<void(const Atom&)>& visit);

/// The value as simple as the current facts make it.
Value simplified(Context& context, Value value);

/// The value with no origin at any depth.
Value without_origins(Context& context, Value value);

/// The value with `?` for whatever mentions an invented symbol with this id or a later one.
Value without_symbols_since(Context& context, Value value, std::uint32_t id);

/// The value with `?` for each size whose invented symbol no other size shares.
Value without_lone_symbols(Context& context, Value value);

/// The value with `replacement`, a size, for the symbol.
Value substituted(Context& context, Value value, const Atom& symbol, Value replacement);

}  // namespace dimly::detail
