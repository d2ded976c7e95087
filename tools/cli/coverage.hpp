// The work of `dimly test --coverage`.
#pragma once

#include "rules.hpp"
#include "test_report.hpp"
#include "tools/tracing/tracing.hpp"

namespace dimly::cli {

/// What the cases reach in `rule_files` and in the rules that their own files load.
std::vector<FileCoverage> measure_coverage(Paths rule_files, std::span<const FileResult> results);

/// A line for each thing that was not reached, then the totals.
std::string coverage_text(std::span<const FileCoverage> files);

/// Ops are lcov's functions, and a line counts as often as the least reached thing on it.
std::string lcov_text(std::span<const FileCoverage> files);

}  // namespace dimly::cli
