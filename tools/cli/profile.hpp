// Measures rules for `dimly test --profile`.
#pragma once

#include <dimly/conformance.hpp>

namespace dimly::cli {

struct Measurement {
  std::string op;
  std::string pack;
  /// From the first measurement of its file.
  double start_us = 0;
  /// One inference into a result that is reused.
  double time_us = 0;
  /// Allocated by one inference into a new result.
  std::int64_t bytes = 0;
};

/// Measures each case that can run.
std::vector<Measurement> measure(std::span<const Case> cases);

/// The tables, with a run for each file.
std::string profile_text(const std::vector<std::vector<Measurement>>& files);

}  // namespace dimly::cli
