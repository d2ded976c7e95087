#pragma once

#include "tokens.hpp"

namespace dimly::cli::cxx {

/// Follows the statements of a test's body, from after its `{` through its `}`, and gives its `op`
/// lines and checks. Throws `Unconvertible` unless it knows the meaning of every statement.
std::string convert_body(std::span<const Token> body);

}  // namespace dimly::cli::cxx
