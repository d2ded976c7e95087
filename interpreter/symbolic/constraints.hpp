// What was required and assumed, as a user should read it.
#pragma once

#include "interpreter/symbolic/facts.hpp"
#include "interpreter/symbolic/short_forms.hpp"

namespace dimly::detail {

/// Every run meets the constraints. Where they and the assumptions hold, so does each requirement
/// on named symbols.
struct Validity {
  Conditions constraints;
  Conditions assumptions;
  /// What the constraints alone say of single symbols, and what they and the assumptions do.
  SizeSets sure_sizes;
  SizeSets assumed_sizes;
  /// The assumptions were found to exclude all sizes that meet the constraints.
  bool is_contradictory = false;
};

Validity validity_of(Facts& facts, Algebra& algebra);

std::vector<std::string> texts_of(const Conditions& conditions);

}  // namespace dimly::detail
