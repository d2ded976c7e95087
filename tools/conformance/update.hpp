#pragma once

#include <dimly/conformance.hpp>

namespace dimly {

struct Update {
  /// The whole text of the file.
  std::string text;
  /// How many expectations changed.
  std::size_t count = 0;
};

/// Makes each of these cases that fails expect what its op gives. They must come from one suite, in
/// order. Comments and layout stay, and so does a case that cannot be run.
Update update_expectations(std::span<const Case> cases);

}  // namespace dimly
