#pragma once

#include <dimly/conformance.hpp>

namespace dimly {

/// A case that is known to fail, and why.
struct KnownFailure {
  /// As `Case::id` or `missing_facts_id` gives it.
  std::string id;
  std::string reason;
  std::string file;
  int line = 0;
};

/// The entry for all cases of an op in which blurring finds a missing fact and nothing else.
std::string missing_facts_id(std::string op);

/// Reads lines of `OP: INPUTS  # reason` and of `missing facts: OP, OP  # reason`. One without a
/// reason takes the comment that heads its paragraph.
Result<std::vector<KnownFailure>> parse_known_failures(std::string_view text,
                                                       const std::string& file,
                                                       const Limits& limits = {});

}  // namespace dimly
