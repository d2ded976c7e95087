#pragma once

#include <string>

#include "interpreter/symbolic/expr.hpp"

namespace dimly::detail {

/// As the notation and Python read it: `(h+1)//2`. The text does not depend on the order in which
/// symbols were made.
std::string to_text(const Expr& expr);

/// With spaces, and the symbols on the left: `past + seq <= 512`.
std::string to_text(const Condition& condition);

}  // namespace dimly::detail
