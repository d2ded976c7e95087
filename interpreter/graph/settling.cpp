// A walk that rejects a node shows that no input of its description runs. So where all
// possibilities but one are rejected, that one holds of every run.
#include "interpreter/graph/settling.hpp"

#include <fmt/format.h>

#include "interpreter/notation/expressions.hpp"
#include "interpreter/symbolic/constraints.hpp"
#include "interpreter/symbolic/printing.hpp"

namespace dimly::detail {
namespace {

/// Each question costs a few walks.
constexpr std::size_t kMostQuestions = 8;
constexpr std::size_t kHighestRankTried = 8;
/// More assumptions than this are held against the facts one by one, and not against each other.
constexpr std::size_t kMostLearned = 32;

/// A bound as far out as this only keeps a size within what a number type holds.
bool is_doubtful(const Condition& assumption) {
  constexpr std::int64_t kFarOut = std::int64_t{1} << 23;
  return assumption.kind != Condition::Kind::AtLeastZero || assumption.expr->constant < kFarOut;
}

/// The assumptions on which a walk's first rejection may rest, less the first `skipped` of all.
Conditions doubtful_assumptions(const Walker& rejected, std::size_t skipped) {
  const auto assumed = rejected.evaluator.facts.assumed();
  Conditions doubtful;
  for (std::size_t at = skipped; at < std::min(assumed.size(), rejected.assumed_at_rejection);
       ++at) {
    if (is_doubtful(*assumed[at])) doubtful.push_back(assumed[at]);
  }
  return doubtful;
}

/// A premise outlasts the algebra of its condition.
Premise premise_of(NodeId node, const Condition& condition, bool is_denied, bool is_assumed) {
  return {node, read_printed(to_text(condition), {}), is_denied, is_assumed};
}

std::string all_of_these(const Conditions& conditions) {
  std::string text;
  for (const Condition* condition : conditions) {
    const bool is_choice = condition->kind == Condition::Kind::Or && conditions.size() > 1;
    text += text.empty() ? "" : " and ";
    text += is_choice ? "(" + to_text(*condition) + ")" : to_text(*condition);
  }
  return text;
}

bool is_consistent(Walker& walker) {
  return !validity_of(walker.evaluator.facts, walker.evaluator.algebra).is_contradictory;
}

/// An assumption narrows no range, so a later node may require its opposite without a rejection.
/// What is said under it then holds of no run.
Conditions refuted_assumptions(Walker& walker) {
  Facts& facts = walker.evaluator.facts;
  const Facts::Mark start = facts.mark();
  Conditions refuted;
  for (const Condition* assumption : facts.assumed()) {
    const bool are_few = facts.assumed().size() <= kMostLearned;
    if (are_few ? !facts.learn(assumption) : facts.decide(assumption) == Truth::False)
      refuted.push_back(assumption);
  }
  facts.undo(start);
  return refuted;
}

class Settler {
 public:
  Settler(const Registry& registry, const Program& program, Inputs& inputs, bool profile)
      : registry_(registry), program_(program), inputs_(inputs), profile_(profile) {}

  std::unique_ptr<Walker> run() {
    std::unique_ptr<Walker> walker = walk(inputs_);
    if (walker->log.has_rejections()) return reviewed(std::move(walker));
    for (std::size_t at = 0; at < inputs_.types.size(); ++at) {
      if (lacks_rank(at) && may_ask() && settle_rank(at)) walker = walk(inputs_);
    }
    std::set<NodeId> asked;
    for (bool has_settled = true; has_settled;) {
      has_settled = std::ranges::any_of(walker->forks, [&](const auto& fork) {
        return asked.insert(fork.first).second && may_ask() &&
               settle_fork(fork.first, *fork.second);
      });
      if (has_settled) walker = walk(inputs_);
    }
    for (Conditions refuted; !(refuted = refuted_assumptions(*walker)).empty();) {
      walker = deny_any(refuted);
      if (walker == nullptr) return give_up_assuming();
    }
    return walker;
  }

  std::unique_ptr<Walker> reconcile(const Walker& contradictory) {
    const auto assumed = contradictory.evaluator.facts.assumed();
    std::unique_ptr<Walker> other = deny_any({assumed.begin(), assumed.end()});
    return other != nullptr ? std::move(other) : give_up_assuming();
  }

 private:
  enum class Verdict : std::uint8_t { MayRun, Rejected, RejectedAsAssumed };

  std::unique_ptr<Walker> walk(const Inputs& inputs) const {
    auto walker = std::make_unique<Walker>(registry_, program_, inputs, profile_);
    walker->run();
    return walker;
  }

  /// Null past a limit.
  std::unique_ptr<Walker> try_walk(const Inputs& trial) const {
    try {
      return walk(trial);
    } catch (const GraphFailure&) {
      return nullptr;
    }
  }

  Verdict verdict_on(const Inputs& trial) const {
    const std::unique_ptr<Walker> walker = try_walk(trial);
    if (walker == nullptr || !walker->log.has_rejections()) return Verdict::MayRun;
    return walker->rejects_unaided ? Verdict::Rejected : Verdict::RejectedAsAssumed;
  }

  bool may_ask() { return ++questions_ <= kMostQuestions; }

  /// From here on the walks assume the opposite, until the premise is taken off again.
  bool deny(const Condition& assumption) {
    if (assumption.summary.newest_invented != 0 || program_.main().nodes.empty() || !may_ask())
      return false;
    inputs_.premises.push_back(premise_of(program_.main().nodes.front(), assumption, true, true));
    return true;
  }

  /// The walk under the opposite of the last of these assumptions without which the model may run,
  /// or null. That opposite stays among the premises, which a walker reads only while it runs.
  std::unique_ptr<Walker> deny_any(const Conditions& assumptions) {
    for (auto last = assumptions.rbegin(); last != assumptions.rend(); ++last) {
      if (!deny(**last)) continue;
      // Judging a walk leaves symbols behind, so the one that is reported is made anew.
      const std::unique_ptr<Walker> walker = try_walk(inputs_);
      if (walker != nullptr && !walker->log.has_rejections() && is_consistent(*walker))
        return walk(inputs_);
      inputs_.premises.pop_back();
    }
    return nullptr;
  }

  /// Null past a limit.
  std::unique_ptr<Walker> walk_unaided() const {
    Inputs trial = inputs_;
    trial.assumes = false;
    return try_walk(trial);
  }

  std::unique_ptr<Walker> give_up_assuming() {
    inputs_.premises.clear();
    inputs_.assumes = false;
    return walk(inputs_);
  }

  /// A rejection that was found under assumptions stands only if it also does where they are false.
  std::unique_ptr<Walker> reviewed(std::unique_ptr<Walker> rejected) {
    Conditions doubtful = doubtful_assumptions(*rejected, 0);
    const std::unique_ptr<Walker> unaided = doubtful.empty() ? nullptr : walk_unaided();
    if (unaided == nullptr || unaided->log.has_rejections()) return rejected;
    // A model that is meant for small sizes is told as such. One that runs at most when it is
    // empty is more likely broken, and its user wants to hear of the node.
    Conditions of_small_sizes = doubtful;
    std::erase_if(of_small_sizes,
                  [](auto* assumption) { return holds_at(*assumption, 1) != false; });
    if (std::unique_ptr<Walker> other = deny_any(of_small_sizes)) return other;
    questions_ = 0;
    if (is_rejected_against(doubtful)) return rejected;
    Problem& warning = inputs_.warnings.emplace_back(rejected->log.first_rejection());
    warning.kind = Problem::Kind::IncompleteConstraints;
    warning.error.message += fmt::format(
        "; so the model cannot run where {}, and nothing is assumed", all_of_these(doubtful));
    return give_up_assuming();
  }

  /// Whether the model is rejected wherever one of these assumptions is false.
  bool is_rejected_against(const Conditions& assumptions) {
    return std::ranges::all_of(assumptions, [&](const Condition* assumption) {
      if (!deny(*assumption)) return false;
      const bool is_proved = is_rejected();
      inputs_.premises.pop_back();
      return is_proved;
    });
  }

  /// Whether it is rejected wherever the premises hold. They are a walk's first assumptions.
  bool is_rejected() {
    const std::unique_ptr<Walker> unaided = walk_unaided();
    if (unaided != nullptr && unaided->log.has_rejections()) return true;
    const std::unique_ptr<Walker> walker = try_walk(inputs_);
    return walker != nullptr && walker->log.has_rejections() &&
           is_rejected_against(doubtful_assumptions(*walker, inputs_.premises.size()));
  }

  bool lacks_rank(std::size_t input) const {
    const Type& type = inputs_.types[input];
    return inputs_.assumes && type.kind == Type::Kind::Tensor && !type.has_rank &&
           type.dtype != ScalarType::Undefined;
  }

  bool settle_rank(std::size_t input) {
    const std::string_view name = program_.short_name(program_.main().inputs[input]);
    std::optional<Inputs> only;
    for (std::size_t rank = 0; rank <= kHighestRankTried; ++rank) {
      Inputs trial = inputs_;
      trial.give_rank(input, name, rank);
      if (verdict_on(trial) != Verdict::MayRun) continue;
      if (only || rank == kHighestRankTried) return false;
      only = std::move(trial);
    }
    if (!only) return false;
    inputs_ = *std::move(only);
    inputs_.assumptions.push_back(
        fmt::format("the input '{}' has rank {}, as no other up to {} fits", name,
                    inputs_.types[input].dims.size(), kHighestRankTried));
    return true;
  }

  bool settle_fork(NodeId node, const Condition& fork) {
    std::array<Verdict, 2> verdicts = {};
    for (const bool is_denied : {false, true}) {
      Inputs trial = inputs_;
      trial.premises.push_back(premise_of(node, fork, is_denied, false));
      verdicts[is_denied ? 1 : 0] = verdict_on(trial);
    }
    if (std::ranges::count(verdicts, Verdict::MayRun) != 1) return false;
    const bool is_assumed = std::ranges::count(verdicts, Verdict::RejectedAsAssumed) != 0;
    inputs_.premises.push_back(premise_of(node, fork, verdicts[1] == Verdict::MayRun, is_assumed));
    return true;
  }

  const Registry& registry_;
  const Program& program_;
  Inputs& inputs_;
  bool profile_;
  std::size_t questions_ = 0;
};

}  // namespace

std::unique_ptr<Walker> settled_walk(const Registry& registry, const Program& program,
                                     Inputs& inputs, bool profile) {
  return Settler(registry, program, inputs, profile).run();
}

std::unique_ptr<Walker> reconciled_walk(const Registry& registry, const Program& program,
                                        Inputs& inputs, bool profile, const Walker& contradictory) {
  return Settler(registry, program, inputs, profile).reconcile(contradictory);
}

}  // namespace dimly::detail
