#include "interpreter/conformance/trial.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "interpreter/registry/binding.hpp"
#include "interpreter/registry/shipped.hpp"
#include "interpreter/support/separated.hpp"

namespace dimly::detail {
namespace {

bool is_shipped(const Node* check) {
  return check != nullptr && std::ranges::any_of(shipped_files(), [&](const ShippedFile& file) {
           return file.text.data() == check->source->text.data();
         });
}

bool passes_rank_limit(const Answer& answer) {
  return answer.error && answer.error->kind == Error::Kind::Limit &&
         answer.error->message.ends_with("(limit: rank)");
}

/// Formulas are over the integers, so no fact says that a product fits 64 bits. Nor is it wrong to
/// reject for this where the true outputs are too large to exist.
bool overflows(const Error& rejection) {
  return rejection.message.find("Integer overflow") != std::string::npos;
}

void hide(Type& type, const Disguises& disguises) {
  const auto is_hidden = [&](const std::string& symbol) {
    const auto found = disguises.find(symbol);
    return found != disguises.end() && found->second == Disguise::Unknown;
  };
  for_each_dim(type, [&](Dim& dim) {
    if (std::ranges::any_of(dim.symbols(), is_hidden)) dim = {};
  });
}

class Shrinker {
 public:
  Shrinker(Examiner& examiner, Trial trial, Finding::Kind kind)
      : examiner_(examiner), trial_(std::move(trial)), kind_(kind) {}

  Trial finish() && {
    adopt([](Trial& trial) { trial.filling = Filling::None; });
    // A change that was needed may no longer be, once another is undone.
    for (bool again = true; again;) {
      again = drop_blurs();
      for (const auto& [symbol, home] : trial_.family->home) again |= restore(symbol, home);
    }
    for (std::size_t at = 0; at < trial_.blurs.size(); ++at) simplify_blur(at);
    for (const auto& entry : Disguises(trial_.disguises)) {
      adopt([&](Trial& trial) { trial.disguises[entry.first] = Disguise::Unknown; });
    }
    return std::move(trial_);
  }

 private:
  /// Keeps the change if the finding remains.
  template <typename Change>
  bool adopt(Change change) {
    Trial changed = trial_;
    change(changed);
    const std::optional<Finding> found = examiner_.examine(changed);
    if (!found || found->kind != kind_) return false;
    trial_ = std::move(changed);
    return true;
  }

  bool drop_blurs() {
    bool dropped = false;
    for (auto at = std::ssize(trial_.blurs) - 1; at >= 0; --at) {
      dropped |= adopt([&](Trial& trial) { trial.blurs.erase(trial.blurs.begin() + at); });
    }
    return dropped;
  }

  bool restore(const std::string& symbol, std::int64_t home) {
    const bool shown = trial_.disguises.contains(symbol) &&
                       adopt([&](Trial& trial) { trial.disguises.erase(symbol); });
    const bool returned =
        trial_.sizes.at(symbol) != home && adopt([&](Trial& trial) { trial.sizes[symbol] = home; });
    return shown || returned;
  }

  void simplify_blur(std::size_t at) {
    const Blur::Kind kind = trial_.blurs[at].kind;
    if (kind != Blur::Kind::NameDim && kind != Blur::Kind::NameElement) return;
    const auto hiding = kind == Blur::Kind::NameDim ? Blur::Kind::HideDim : Blur::Kind::HideElement;
    if (adopt([&](Trial& trial) { trial.blurs[at].kind = hiding; })) return;
    adopt([&](Trial& trial) { trial.blurs[at].naming = Blur::Naming::Own; });
  }

  Examiner& examiner_;
  Trial trial_;
  Finding::Kind kind_;
};

std::string sizes_text(const Sizes& sizes) {
  std::vector<std::string> parts;
  for (const auto& [symbol, size] : sizes) {
    parts.push_back(fmt::format("{}={}", Dim::symbol(symbol).to_string(), size));
  }
  return fmt::format("at {}", separated(parts, ", "));
}

/// Admits the true shape and every vaguer one.
std::string lenient_text(const Type& truth) {
  if (truth.kind != Type::Kind::Tensor || !truth.has_rank) return truth.to_string();
  std::vector<std::string> dims;
  dims.reserve(truth.dims.size());
  for (const Dim& dim : truth.dims) dims.push_back(dim.is_number() ? dim.to_string() + "|?" : "*");
  return fmt::format("[{}]|?", separated(dims, ","));
}

bool meets(std::string_view expectation, const Type& output) {
  try {
    const Limits limits;
    const auto trees = parse_trees(grammar::NotationEntry::Values, expectation, limits);
    return mismatch(read_expectation(trees[0], {}, false, limits), {&output, 1}, 0).empty();
  } catch (const grammar::Diagnostic&) {
    return false;
  }
}

/// One that `claim` misses, and that says nothing of the other outputs.
std::string plain_expectation(const Answer& truth, const Answer& claim,
                              std::optional<std::size_t> wrong) {
  if (!truth.ok()) return "error";
  std::vector<std::string> outputs(truth.outputs.size(), "*");
  if (wrong) {
    outputs[*wrong] = lenient_text(truth.outputs[*wrong]);
    if (meets(outputs[*wrong], claim.outputs[*wrong])) {
      outputs[*wrong] = truth.outputs[*wrong].to_string();
    }
  }
  return separated(outputs, ";");
}

/// The same where the inputs have symbols, all of which have sizes.
std::string expectation_at(const Answer& truth, const Sizes& sizes,
                           std::optional<std::size_t> wrong) {
  std::vector<Type> outputs(truth.outputs.size());
  if (wrong) outputs[*wrong] = truth.outputs[*wrong];
  return fmt::format("{} {}", truth.ok() ? to_string(outputs) : "error", sizes_text(sizes));
}

}  // namespace

std::vector<Type> Examiner::exact_inputs(const Trial& trial) {
  std::vector<Type> inputs = resized(trial.family->inputs, trial.sizes, valuer);
  fill(inputs, trial.filling);
  return inputs;
}

BlurredInputs Examiner::description(const Trial& trial) {
  Sizes shown = trial.sizes;
  std::erase_if(shown, [&](const auto& entry) { return trial.disguises.contains(entry.first); });
  std::vector<Type> inputs = resized(trial.family->inputs, shown, valuer);
  if (trial.disguises.empty()) return apply_blurs(std::move(inputs), trial.blurs);
  for (Type& type : inputs) hide(type, trial.disguises);
  BlurredInputs blurred = apply_blurs(std::move(inputs), trial.blurs);
  for (const std::string& symbol : symbols_in(blurred.types)) {
    if (!blurred.sizes.contains(symbol)) blurred.sizes[symbol] = trial.sizes.at(symbol);
  }
  return blurred;
}

Answer Examiner::claim_for(std::span<const Type> inputs) {
  op_.infer(inputs, result_);
  return Answer::of(result_);
}

GroundTruth Examiner::truth_for(std::span<const Type> inputs) {
  GroundTruth verdict{claim_for(inputs)};
  verdict.is_rejected_by_shipped =
      verdict.is_rejection() && is_shipped(OpAccess::evaluator(result_, limits()).failure.origin);
  return verdict;
}

/// Where a size is a number of dimensions, as is the length of a shape to reshape to, it is the
/// true answer that is past the limits. The longest sizes may meet another limit first.
bool Examiner::grows_in_rank(Trial trial) {
  const auto too_many =
      static_cast<std::int64_t>(std::min<std::size_t>(limits().rank, INT32_MAX)) + 1;
  for (auto& [symbol, size] : trial.sizes) size = std::min(size, too_many);
  return passes_rank_limit(claim_for(exact_inputs(trial)));
}

std::optional<Finding> Examiner::breakdown(const Trial& trial, const GroundTruth& truth) {
  if (!truth.is_breakdown() || passes_rank_limit(truth)) return std::nullopt;
  if (truth.error->kind == Error::Kind::Limit && grows_in_rank(trial)) return std::nullopt;
  return {{Finding::Kind::Breakdown, {"the rule could not be run"}}};
}

std::optional<Finding> Examiner::compare(const GroundTruth& truth, const Answer& claim,
                                         const Sizes& sizes, bool is_full) {
  if (truth.is_breakdown()) return std::nullopt;
  if (claim.is_breakdown()) return {{Finding::Kind::Wrong, {"the rule could not be run"}}};
  if (truth.ok()) {
    if (claim.error && overflows(*claim.error) && !can_exist(truth.outputs)) return std::nullopt;
    auto found = contradiction(truth.outputs, claim, sizes, body_.tolerance, valuer);
    return found ? std::optional(Finding{Finding::Kind::Wrong, *std::move(found)}) : std::nullopt;
  }
  if (!is_full || !admits(claim, sizes) || overflows(*truth.error)) return std::nullopt;
  return {{truth.is_rejected_by_shipped ? Finding::Kind::ShippedGap : Finding::Kind::Gap,
           {"a fact is missing: none rules out these sizes, which the rule rejects: " +
            truth.error->message}}};
}

std::optional<Finding> Examiner::examine(const Trial& trial, const GroundTruth& truth) {
  if (truth.is_breakdown()) return breakdown(trial, truth);
  const BlurredInputs vague = description(trial);
  const bool is_full = !truth.ok() && trial.filling == Filling::None && trial.blurs.empty() &&
                       is_spelled_out(vague.types);
  return compare(truth, claim_for(vague.types), vague.sizes, is_full);
}

std::optional<Finding> Examiner::examine(const Trial& trial) {
  const std::vector<Type> inputs = exact_inputs(trial);
  if (!trial.sizes.empty() && !can_exist(inputs)) return std::nullopt;
  return examine(trial, truth_for(inputs));
}

Trial Examiner::shrunk(Trial trial, Finding::Kind kind) {
  return Shrinker(*this, std::move(trial), kind).finish();
}

Outcome Examiner::report(const Trial& trial) {
  const std::vector<Type> exact = exact_inputs(trial);
  const GroundTruth truth = truth_for(exact);
  const Finding found = examine(trial, truth).value_or(Finding());
  const bool broke = found.kind == Finding::Kind::Breakdown;
  const BlurredInputs vague = broke ? BlurredInputs{exact, {}} : description(trial);
  const Answer claim = claim_for(vague.types);

  const bool is_valued = !vague.sizes.empty() && symbols_in(exact).empty() && !claim.is_breakdown();
  const std::string expectation =
      is_valued ? expectation_at(truth, vague.sizes, found.what.output)
                : plain_expectation(broke ? claim_for(body_.inputs) : Answer(truth), claim,
                                    found.what.output);
  // Say what the description stands for, as far as neither the case nor the expectation does.
  std::string reason = found.what.reason;
  if (!is_valued && !vague.sizes.empty()) reason.insert(0, sizes_text(vague.sizes) + ", ");
  if (exact != body_.inputs && exact != resized(vague.types, vague.sizes, valuer)) {
    reason.insert(0, fmt::format("for {}, ", to_string(exact)));
  }
  return {found.kind == Finding::Kind::ShippedGap,
          claim.text(),
          std::move(reason),
          found.is_gap() ? truth.error : claim.error,
          fmt::format("compare values\nop {}\n{} -> {}", body_.subject->reference.to_string(),
                      to_string(vague.types), expectation),
          found.is_gap()};
}

std::size_t Examiner::steps() { return OpAccess::evaluator(result_, limits()).steps; }

const Limits& Examiner::limits() const { return *OpAccess::binding(op_).limits; }

}  // namespace dimly::detail
