// A model runs wherever its constraints and assumptions hold, and nowhere outside its constraints.
// That leaves the sizes at which an assumption is false. Those are inferred again, as numbers.
#include <fmt/core.h>

#include "interpreter/cost/replay.hpp"
#include "interpreter/symbolic/printing.hpp"
#include "search.hpp"

namespace dimly::cli {
namespace {

using detail::Conditions;

/// Assumptions mostly fail at 0 or 1 alone, which takes a few inferences for each range.
constexpr std::size_t kMostInferences = 200;

/// What stays the same as one size after another is given a value.
struct Inquiry {
  const InferAt& infer_at;
  std::size_t inferences_left = kMostInferences;
};

RangeVerdict undecided(std::string reason) {
  return {RangeVerdict::Kind::Undecided, {}, std::move(reason)};
}

RangeVerdict verdict_on(const GraphInference& inference, const Box& box, const Sizes& fixed,
                        Inquiry& inquiry);

class RangeCheck {
 public:
  RangeCheck(const GraphInference& inference, Box box, Sizes fixed, Inquiry& inquiry)
      : replay_(detail::GraphAccess::findings(inference), false),
        box_(std::move(box)),
        fixed_(std::move(fixed)),
        inquiry_(inquiry) {
    for (const detail::Facts::Change& change : replay_.facts.trail()) {
      const detail::Condition* condition = change.condition;
      if (condition != nullptr && condition->summary.newest_invented == 0) {
        requirements_.push_back(condition);
        sites_.push_back(change.site);
      }
    }
    replay_.facts.undo(0);
    learn_other_sizes(inference);
  }

  RangeVerdict run() && {
    check(replay_.validity.constraints, box_, true);
    for (std::vector<Box> waiting = {box_}; !waiting.empty() && !has_failed();) {
      const Box box = std::move(waiting.back());
      waiting.pop_back();
      if (!cut_out_exception(box, waiting)) check_huge_sizes(box);
    }
    return std::move(verdict_);
  }

 private:
  bool has_failed() const { return verdict_.kind == RangeVerdict::Kind::Invalid; }

  bool is_ranged(const detail::Atom* symbol) const {
    return std::ranges::count(box_, symbol->name, &SizeRange::name) != 0;
  }
  std::size_t ranged_symbols_in(const detail::Condition& line) const {
    return std::ranges::count_if(symbols_of(line), [&](auto* one) { return is_ranged(one); });
  }
  bool has_other_sizes(const detail::Condition& line) const {
    return ranged_symbols_in(line) != symbols_of(line).size();
  }

  /// An empty batch meets many a constraint, and is not what anybody means by valid.
  void learn_other_sizes(const GraphInference& inference) {
    detail::Algebra& algebra = replay_.algebra;
    Conditions lines = replay_.validity.constraints;
    std::ranges::copy(replay_.validity.assumptions, std::back_inserter(lines));
    for (const std::string& name : replay_.findings.inputs.symbols) {
      const auto is_emptied = [&](std::uint32_t output) {
        return std::ranges::any_of(inference.value(output).type->dims, [&](const Dim& size) {
          return size.is_symbolic() && size.at({{name, 0}}) == 0;
        });
      };
      if (std::ranges::none_of(inference.outputs(), is_emptied)) continue;
      lines.push_back(algebra.condition(detail::Condition::Kind::AtLeastZero,
                                        algebra.shift(algebra.symbol(name), -1)));
    }
    std::erase_if(lines, [&](auto* line) { return ranged_symbols_in(*line) != 0; });
    replay_.learn(lines);
  }

  void check(const Conditions& lines, const Box& box, bool are_shown) {
    for (const detail::Condition* line : lines) {
      if (has_failed() || ranged_symbols_in(*line) == 0) continue;
      const BoxSearch::Outcome outcome = search_.search(*line, box);
      if (outcome.breach) {
        verdict_ = {RangeVerdict::Kind::Invalid, *outcome.breach, why_not(*line, *outcome.breach)};
        verdict_.at.insert(fixed_.begin(), fixed_.end());
      } else if (!outcome.is_proved && !has_other_sizes(*line)) {
        note(undecided(fmt::format("{} could be neither proved nor refuted", to_text(*line))));
      } else if (!outcome.is_proved && are_shown) {
        verdict_.provisos.push_back(to_text(*line));
      }
    }
  }

  /// Out there, the constraints may be simpler than the truth, so each node's own word counts.
  void check_huge_sizes(const Box& box) {
    const auto is_huge = [](const SizeRange& range) {
      return range.high >= detail::kOrdinarySizes;
    };
    if (std::ranges::any_of(box, is_huge)) check(requirements_, box, false);
  }

  std::string why_not(const detail::Condition& line, const Sizes& breach) {
    const detail::Program& program = replay_.program;
    std::string broken = fmt::format("the constraint {} does not hold", to_text(line));
    for (std::size_t at = 0; at < requirements_.size(); ++at) {
      const detail::Condition& required = *requirements_[at];
      if (sites_[at] == detail::kNoId || (required.summary.symbols & line.summary.symbols) == 0 ||
          !search_.is_false_at(required, breach)) {
        continue;
      }
      return fmt::format("{}, which node '{}' ({}) needs", broken, program.path(sites_[at]),
                         program.ops[program.nodes[sites_[at]].op].reference.name);
    }
    return broken;
  }

  /// False if no assumption is false in the box. Otherwise one size at which it is gets checked
  /// apart, and what lies on either side of that size is left waiting.
  bool cut_out_exception(const Box& box, std::vector<Box>& waiting) {
    for (const detail::Condition* line : replay_.validity.assumptions) {
      if (ranged_symbols_in(*line) == 0) continue;
      const BoxSearch::Outcome outcome = search_.search(*line, box);
      if (outcome.is_proved || (!outcome.breach && has_other_sizes(*line))) continue;
      if (!outcome.breach || inquiry_.inferences_left == 0) {
        note(undecided(
            fmt::format("the assumption {} may be false at many of them", to_text(*line))));
        return true;
      }
      const std::size_t place = shortest_range_in(*line, box);
      const auto& [name, low, high, step] = box[place];
      const std::int64_t size = outcome.breach->at(name);
      if (size != high) waiting.push_back(with_range(box, place, {name, size + step, high, step}));
      if (size != low) waiting.push_back(with_range(box, place, {name, low, size - step, step}));
      check_apart(box, place, size);
      return true;
    }
    return false;
  }

  static std::size_t shortest_range_in(const detail::Condition& line, const Box& box) {
    const std::vector<const detail::Atom*> symbols = symbols_of(line);
    const auto length = [&](const SizeRange& range) {
      const bool is_in = std::ranges::count(symbols, range.name, &detail::Atom::name) != 0;
      return is_in ? range.steps() : detail::kHighest;
    };
    return static_cast<std::size_t>(std::ranges::min_element(box, {}, length) - box.begin());
  }

  void check_apart(Box box, std::size_t place, std::int64_t size) {
    --inquiry_.inferences_left;
    Sizes fixed = fixed_;
    fixed[box[place].name] = size;
    box.erase(box.begin() + static_cast<std::ptrdiff_t>(place));
    const Result<GraphInference> inference = inquiry_.infer_at(fixed);
    note(inference ? verdict_on(*inference, box, fixed, inquiry_)
                   : undecided(inference.error().message));
  }

  /// A size that is not valid says more than a doubt does.
  void note(RangeVerdict other) {
    if (other.kind == RangeVerdict::Kind::Invalid ||
        (other.kind != RangeVerdict::Kind::Valid && verdict_.reason.empty())) {
      verdict_ = std::move(other);
    }
  }

  detail::Replay replay_;
  BoxSearch search_{replay_.algebra, replay_.facts};
  const Box box_;
  const Sizes fixed_;
  Inquiry& inquiry_;
  /// What the nodes required, and which node each was.
  Conditions requirements_;
  std::vector<detail::NodeId> sites_;
  RangeVerdict verdict_;
};

RangeVerdict verdict_on(const GraphInference& inference, const Box& box, const Sizes& fixed,
                        Inquiry& inquiry) {
  const std::vector<Problem>& problems = inference.problems();
  if (const auto error = std::ranges::find_if(problems, &Problem::is_error);
      error != problems.end()) {
    const std::string where = error->node.empty() ? "" : fmt::format("node '{}': ", error->node);
    const std::string reason =
        where + error->error.message.substr(0, error->error.message.find('\n'));
    if (error->error.kind != Error::Kind::Rejected) return undecided(reason);
    Sizes at = corner_of(box, &SizeRange::low);
    at.insert(fixed.begin(), fixed.end());
    return {RangeVerdict::Kind::Invalid, at, reason};
  }
  if (box.empty()) return {};
  const RangeVerdict verdict = RangeCheck(inference, box, fixed, inquiry).run();
  const bool is_partial =
      std::ranges::count(problems, Problem::Kind::IncompleteConstraints, &Problem::kind) != 0;
  return is_partial && verdict.kind == RangeVerdict::Kind::Valid
             ? undecided("the constraints are incomplete")
             : verdict;
}

}  // namespace

RangeVerdict check_ranges(const GraphInference& inference, const Box& box,
                          const InferAt& infer_at) {
  Inquiry inquiry{infer_at};
  return verdict_on(inference, box, {}, inquiry);
}

}  // namespace dimly::cli
