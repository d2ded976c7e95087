// The results of `dimly test`, and their forms for people and for CI.
#pragma once

#include <dimly/conformance.hpp>

#include "tools/conformance/known_failures.hpp"

namespace dimly::cli {

enum class Verdict : std::uint8_t { Passed, Failed, Skipped };

struct CaseResult {
  Case item;
  Outcome outcome;
  /// Its entry among the known failures, and its op's among those that miss facts, if any.
  const KnownFailure* known = nullptr;
  const KnownFailure* known_gap = nullptr;
  double seconds = 0;

  /// The entry that covers what was found, if any.
  const KnownFailure* excuse() const {
    if (outcome.misses_fact && known_gap != nullptr) return known_gap;
    return outcome.passed ? nullptr : known;
  }

  Verdict verdict() const {
    if (outcome.passed) return Verdict::Passed;
    return excuse() == nullptr ? Verdict::Failed : Verdict::Skipped;
  }
};

struct FileResult {
  std::string file;
  /// Why it, or rules that it loads, could not be read.
  std::vector<Error> errors;
  std::vector<std::filesystem::path> loaded;
  std::vector<CaseResult> cases;
  /// Expectations that were rewritten.
  std::size_t updated = 0;
};

struct Tally {
  std::size_t passed = 0;
  std::size_t failed = 0;
  std::size_t skipped = 0;

  std::size_t total() const { return passed + failed + skipped; }
};

Tally tally(std::span<const FileResult> files);

/// `N passed, N failed`, and `, N skipped` if any are.
std::string summary_text(const Tally& counts);

/// The place, the case, what was expected and what came.
std::string failure_text(const CaseResult& result);

/// Names the ops of passing cases whose facts are incomplete because of a shipped rule or function,
/// unless they are listed. Empty if there are none.
std::string shipped_gaps_text(std::span<const FileResult> files);

std::string junit_text(std::span<const FileResult> files);

}  // namespace dimly::cli
