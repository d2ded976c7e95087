// One comparison of a rule with itself: its answer for exact inputs, and its answer for a vaguer
// description of them.
#pragma once

#include "interpreter/conformance/blurring.hpp"
#include "interpreter/conformance/case.hpp"
#include "interpreter/conformance/contradiction.hpp"
#include "interpreter/conformance/resizing.hpp"

namespace dimly::detail {

/// What the description has for a symbol, if not its number.
enum class Disguise : std::uint8_t { Symbol, Unknown };
using Disguises = std::map<std::string, Disguise>;

struct Trial {
  /// The exact inputs are the family's, at these sizes and with this filling. The case itself is a
  /// family with no sizes.
  const Family* family = nullptr;
  Sizes sizes = {};
  Filling filling = Filling::None;
  /// The description is the family's inputs at the same sizes, disguised and then blurred.
  Disguises disguises = {};
  std::vector<Blur> blurs = {};
};

struct Finding {
  enum class Kind : std::uint8_t {
    /// The description's facts allow sizes that a check in a shipped file rejects.
    ShippedGap,
    /// The same for any other check.
    Gap,
    /// The description's answer contradicts the exact one, or cannot be worked out.
    Wrong,
    /// The exact inputs run into a limit or a fault.
    Breakdown,
  };
  Kind kind = Kind::Wrong;
  Contradiction what = {};

  bool is_gap() const { return kind <= Kind::Gap; }
};

/// The answer for exact inputs.
struct GroundTruth : Answer {
  bool is_rejected_by_shipped = false;
};

/// Runs and judges the trials of one case.
class Examiner {
 public:
  explicit Examiner(const CaseBody& body) : body_(body), op_(*body.subject->op) {}

  std::vector<Type> exact_inputs(const Trial& trial);
  /// With the sizes of its symbols.
  BlurredInputs description(const Trial& trial);

  Answer claim_for(std::span<const Type> inputs);
  GroundTruth truth_for(std::span<const Type> inputs);

  /// A limit or a fault in the answer for the trial's exact inputs.
  std::optional<Finding> breakdown(const Trial& trial, const GroundTruth& truth);
  /// Facts are only expected to be complete where the description `is_full`.
  std::optional<Finding> compare(const GroundTruth& truth, const Answer& claim, const Sizes& sizes,
                                 bool is_full);
  /// Both, for a trial whose exact inputs have been run.
  std::optional<Finding> examine(const Trial& trial, const GroundTruth& truth);
  std::optional<Finding> examine(const Trial& trial);

  /// Undoes one change to the case after another, as long as a finding of this kind remains.
  Trial shrunk(Trial trial, Finding::Kind kind);
  /// For a trial that has a finding.
  Outcome report(const Trial& trial);

  /// All that the rule has taken so far, and what one run may take.
  std::size_t steps();
  const Limits& limits() const;

  Valuer valuer;

 private:
  bool grows_in_rank(Trial trial);

  const CaseBody& body_;
  const Op& op_;
  Inference result_;
};

}  // namespace dimly::detail
