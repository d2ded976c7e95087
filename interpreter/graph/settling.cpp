// A walk that rejects a node shows that no input of its description runs. So where all
// possibilities but one are rejected, that one holds of every run.
#include "interpreter/graph/settling.hpp"

#include <fmt/format.h>

#include "interpreter/symbolic/formula.hpp"
#include "interpreter/symbolic/short_forms.hpp"

namespace dimly::detail {
namespace {

/// Each question costs a few walks.
constexpr std::size_t kMostQuestions = 8;
constexpr std::size_t kHighestRankTried = 8;

/// A rejection may rest on an assumption, and the model may run where that is false. One that
/// holds with every size 1 is left alone: a broken model that runs when empty is still broken.
Conditions doubtful_assumptions(const Walker& rejected) {
  Conditions doubtful;
  for (const Condition* assumption : rejected.evaluator.facts.assumed()) {
    if (!rejected.rejects_unaided && holds_at(*assumption, 1) == false) {
      doubtful.push_back(assumption);
    }
  }
  return doubtful;
}

/// An assumption narrows no range, so a later node may require its opposite without a rejection.
/// What is said under it then holds of no run.
Conditions refuted_assumptions(Walker& walker) {
  Facts& facts = walker.evaluator.facts;
  const Facts::Mark start = facts.mark();
  Conditions refuted;
  for (const Condition* assumption : facts.assumed()) {
    if (!facts.learn(assumption)) refuted.push_back(assumption);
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
    if (walker->log.has_rejections()) {
      std::unique_ptr<Walker> other = deny_any(doubtful_assumptions(*walker));
      return other != nullptr ? std::move(other) : std::move(walker);
    }
    for (std::size_t at = 0; at < inputs_.types.size(); ++at) {
      if (lacks_rank(at) && may_ask() && settle_rank(at)) walker = walk(inputs_);
    }
    std::set<NodeId> asked;
    for (bool has_settled = true; has_settled;) {
      has_settled = std::ranges::any_of(walker->forks, [&](const Premise& fork) {
        return asked.insert(fork.node).second && may_ask() && settle_fork(fork);
      });
      if (has_settled) walker = walk(inputs_);
    }
    while (auto other = deny_any(refuted_assumptions(*walker))) walker = std::move(other);
    return walker;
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

  /// The walk under the opposite of the last of these assumptions without which the model may run,
  /// or null. That opposite stays among the premises, which a walker reads only while it runs.
  std::unique_ptr<Walker> deny_any(const Conditions& assumptions) {
    for (auto last = assumptions.rbegin(); last != assumptions.rend(); ++last) {
      const Condition* assumption = *last;
      if (assumption->expr == nullptr || assumption->summary.newest_invented != 0) continue;
      if (program_.main().nodes.empty() || !may_ask()) break;
      inputs_.premises.push_back({program_.main().nodes.front(), assumption->kind,
                                  DimAccess::from_expr(assumption->expr), true, true});
      std::unique_ptr<Walker> walker = try_walk(inputs_);
      if (walker != nullptr && !walker->log.has_rejections()) return walker;
      inputs_.premises.pop_back();
    }
    return nullptr;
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

  bool settle_fork(const Premise& fork) {
    std::array<Verdict, 2> verdicts = {};
    for (const bool is_denied : {false, true}) {
      Inputs trial = inputs_;
      trial.premises.push_back({fork.node, fork.relation, fork.size, is_denied});
      verdicts[is_denied ? 1 : 0] = verdict_on(trial);
    }
    if (std::ranges::count(verdicts, Verdict::MayRun) != 1) return false;
    const bool is_assumed = std::ranges::count(verdicts, Verdict::RejectedAsAssumed) != 0;
    inputs_.premises.push_back(
        {fork.node, fork.relation, fork.size, verdicts[1] == Verdict::MayRun, is_assumed});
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

}  // namespace dimly::detail
