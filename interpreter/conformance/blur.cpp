// Searches for inputs on which a rule contradicts itself: first those of a case, known in part, and
// then the same at other sizes.
#include <algorithm>

#include "interpreter/conformance/moves.hpp"
#include "interpreter/conformance/trial.hpp"
#include "interpreter/registry/binding.hpp"

namespace dimly::detail {
namespace {

using Blurs = std::vector<Blur>;

constexpr std::size_t kBlurKinds = static_cast<std::size_t>(Blur::Kind::HideInner) + 1;

/// Keeps the work for a case with large contents in bounds.
constexpr std::size_t kMostBlurs = 128;
/// The moves of one family: these, and more for each round.
constexpr std::size_t kLeastMoves = 64;
constexpr std::size_t kMovesPerRound = 12;
/// A rule whose work grows with its sizes gets no new ones after this many times `Limits::steps`.
constexpr std::size_t kMostFullRuns = 4;

/// Each kind gets a likelihood of its own, or hidden ranks would drown everything else.
Blurs mixture(const Blurs& possible, Dice& dice) {
  constexpr std::size_t kEighths[] = {0, 0, 1, 2, 4, 7};
  std::array<std::size_t, kBlurKinds> eighths{};
  for (std::size_t& share : eighths) share = kEighths[dice.below(std::size(kEighths))];
  eighths[static_cast<std::size_t>(Blur::Kind::NameDim)] += 2;
  const bool by_value = dice.below(3) == 0;
  Blurs blurs;
  for (const Blur& blur : possible) {
    if (dice.below(8) >= eighths[static_cast<std::size_t>(blur.kind)]) continue;
    blurs.push_back(blur);
    if (by_value || dice.below(3) == 0) {
      blurs.back().naming = static_cast<Blur::Naming>(by_value ? 1 : dice.below(4));
    }
  }
  return blurs;
}

Blurs of_kind(Blurs blurs, Blur::Kind kind) {
  std::erase_if(blurs, [&](const Blur& blur) { return blur.kind != kind; });
  return blurs;
}

/// What the parts of one case's search share.
struct Search {
  Search(const Case& item, const BlurOptions& options)
      : examiner(CaseAccess::body(item)), dice(item.id(), options.seed), rounds(options.rounds) {}

  /// Keeps the gravest finding. True if it ends the search, which a missing fact does not: it must
  /// not hide a wrong answer.
  bool note(const Trial& trial, const std::optional<Finding>& finding) {
    if (!finding || (worst && *worst >= finding->kind)) return false;
    worst = finding->kind;
    evidence = trial;
    return !finding->is_gap();
  }

  bool is_spent() { return examiner.steps() / kMostFullRuns > examiner.limits().steps; }

  Examiner examiner;
  Dice dice;
  std::size_t rounds;
  /// Plain numbers that the rule accepts have been blurred thoroughly.
  bool has_blurred_valid = false;
  std::optional<Finding::Kind> worst;
  Trial evidence;
};

/// In the trial's exact inputs, hides each thing alone, then all things of each kind, then random
/// mixtures.
bool blur_thoroughly(Search& search, Trial trial) {
  const std::vector<Type> inputs = search.examiner.exact_inputs(trial);
  const GroundTruth truth = search.examiner.truth_for(inputs);
  search.has_blurred_valid = truth.ok() && symbols_in(inputs).empty() && is_spelled_out(inputs);
  Blurs possible = possible_blurs(inputs);
  search.dice.thin(possible, kMostBlurs);
  const auto fails = [&](Blurs blurs) {
    trial.blurs = std::move(blurs);
    return !trial.blurs.empty() && search.note(trial, search.examiner.examine(trial, truth));
  };
  if (std::ranges::any_of(possible, [&](const Blur& blur) { return fails({blur}); })) return true;
  for (std::size_t kind = 0; kind < kBlurKinds; ++kind) {
    Blurs blurs = of_kind(possible, static_cast<Blur::Kind>(kind));
    if (blurs.size() > 1 && fails(std::move(blurs))) return true;
  }
  for (std::size_t round = 0; round < search.rounds && !possible.empty(); ++round) {
    if (fails(mixture(possible, search.dice))) return true;
  }
  return false;
}

/// Tries one family at many sizes. Each function gives true once the search is over.
class Sweep {
 public:
  Sweep(Search& search, Family& family, const Landmarks& landmarks)
      : search_(search),
        examiner_(search.examiner),
        family_(family),
        landmarks_(landmarks),
        whole_(examiner_.claim_for(family.inputs)),
        is_full_(is_spelled_out(family.inputs)) {
    for (const std::string& symbol : symbols_in(family.inputs)) all_[symbol] = Disguise::Symbol;
  }

  bool run() {
    settle_home();
    if (try_sizes(family_.home)) return true;
    // Inputs of the wrong rank or type are rejected at any size, and few moves show that.
    const bool is_hopeless = !whole_.ok() && accepted_.empty();
    const std::size_t most =
        is_hopeless ? kLeastMoves / 4 : kLeastMoves + kMovesPerRound * search_.rounds;
    for (const Sizes& move : moves_for(family_, landmarks_, most, search_.dice)) {
      if (search_.is_spent()) return false;
      // Sizes that break a fact are tried too, since the fact may be wrong.
      const Sizes sizes = moved(family_.home, move);
      if (try_sizes(sizes)) return true;
      if (!whole_.facts.empty() && try_sizes(mend(sizes, move))) return true;
    }
    return blur_accepted();
  }

 private:
  Sizes mend(const Sizes& sizes, const Sizes& move) { return mended(sizes, move, whole_.facts); }

  /// Finds sizes for the symbols that have none; if it can, such that the rule accepts them.
  void settle_home() {
    if (family_.home.size() == all_.size()) return;
    // These have many divisors, or broadcast.
    std::vector<std::int64_t> guesses = {12, 96, 1};
    for (const auto& [symbol, size] : family_.home) guesses.push_back(size);
    guesses.resize(std::min<std::size_t>(guesses.size(), kLeastMoves / 8));
    const auto usable = std::ranges::find_if(guesses, [&](std::int64_t guess) {
      const auto inputs = examiner_.exact_inputs({&family_, home_with(guess)});
      return can_exist(inputs) && examiner_.claim_for(inputs).ok();
    });
    family_.home = home_with(usable == guesses.end() ? guesses[0] : *usable);
  }

  Sizes home_with(std::int64_t guess) {
    Sizes sizes = family_.home;
    for (const auto& [symbol, disguise] : all_) sizes.try_emplace(symbol, guess);
    return mend(sizes, family_.home);
  }

  bool try_sizes(const Sizes& sizes) {
    if (!tried_.insert(sizes).second) return false;
    Trial trial{&family_, sizes};
    const std::vector<Type> inputs = examiner_.exact_inputs(trial);
    if (!can_exist(inputs)) return false;
    const GroundTruth truth = examiner_.truth_for(inputs);
    if (truth.is_breakdown()) return search_.note(trial, examiner_.breakdown(trial, truth));
    if (const auto found = examiner_.compare(truth, whole_, sizes, is_full_)) {
      trial.disguises = all_;
      if (search_.note(trial, found)) return true;
    }
    if (try_disguised(trial, truth, Disguise::Symbol)) return true;
    if (!truth.ok()) return false;
    accepted_.push_back(sizes);
    return try_disguised(trial, truth, Disguise::Unknown) || try_fillings(sizes, inputs, truth);
  }

  /// Disguises what has moved. The rest is at home, so one answer serves many sizes.
  bool try_disguised(Trial& trial, const GroundTruth& truth, Disguise disguise) {
    trial.disguises.clear();
    for (const auto& [symbol, home] : family_.home) {
      if (trial.sizes.at(symbol) != home) trial.disguises[symbol] = disguise;
    }
    if (trial.disguises.empty()) return false;
    const auto [entry, is_new] = claims_.try_emplace(trial.disguises);
    if (is_new) entry->second = examiner_.claim_for(examiner_.description(trial).types);
    const bool is_full = is_full_ && disguise == Disguise::Symbol;
    return search_.note(trial, examiner_.compare(truth, entry->second, trial.sizes, is_full));
  }

  /// Here the answer without contents is the claim. The first sizes, which have the extremes among
  /// them, get every filling, and the others one.
  bool try_fillings(const Sizes& sizes, const std::vector<Type>& inputs, const Answer& bare) {
    constexpr std::array kFillings = {Filling::Ones, Filling::Zeros, Filling::Rising};
    const bool takes_all = accepted_.size() <= kLeastMoves / 4;
    for (const Filling filling : kFillings) {
      if (!takes_all && filling != kFillings[accepted_.size() % kFillings.size()]) continue;
      std::vector<Type> filled = inputs;
      if (!fill(filled, filling)) return false;
      const Trial trial{&family_, sizes, filling};
      const GroundTruth truth = examiner_.truth_for(filled);
      if (search_.note(trial, truth.is_breakdown() ? examiner_.breakdown(trial, truth)
                                                   : examiner_.compare(truth, bare, {}, false))) {
        return true;
      }
    }
    return false;
  }

  /// At sizes that the rule accepted, hides the contents, single things and mixtures.
  bool blur_accepted() {
    if (all_.empty()) return false;
    if (!search_.has_blurred_valid && !accepted_.empty()) {
      if (blur_thoroughly(search_, {&family_, accepted_[0]})) return true;
      search_.has_blurred_valid = true;
    }
    search_.dice.thin(accepted_, search_.rounds);
    return std::ranges::any_of(accepted_, [&](const Sizes& sizes) {
      if (search_.is_spent()) return false;
      Trial trial{&family_, sizes};
      const std::vector<Type> inputs = examiner_.exact_inputs(trial);
      const GroundTruth truth = examiner_.truth_for(inputs);
      const Blurs possible = possible_blurs(inputs);
      const auto fails = [&](Blurs blurs) {
        trial.blurs = std::move(blurs);
        return !trial.blurs.empty() && search_.note(trial, examiner_.examine(trial, truth));
      };
      return fails(of_kind(possible, Blur::Kind::HideContents)) ||
             (!possible.empty() && fails({search_.dice.pick(possible)})) ||
             fails(mixture(possible, search_.dice));
    });
  }

  Search& search_;
  Examiner& examiner_;
  Family& family_;
  const Landmarks& landmarks_;
  /// The answer with every symbol in its place.
  const Answer whole_;
  const bool is_full_;
  Disguises all_;
  std::map<Disguises, Answer> claims_;
  std::set<Sizes> tried_;
  std::vector<Sizes> accepted_;
};

}  // namespace
}  // namespace dimly::detail

dimly::Outcome dimly::Case::blur(const BlurOptions& options) const {
  Outcome plain = run();
  if (!plain.passed) return plain;
  detail::Search search(*this, options);
  const detail::Family itself{body_->inputs, {}};
  // A symbol in an attribute is bound with the op, and cannot take other sizes.
  const bool is_resizable = detail::OpAccess::binding(*op()).symbolic.empty();
  std::vector<detail::Family> families;
  if (!detail::blur_thoroughly(search, {&itself}) && is_resizable) {
    families = detail::families_of(body_->inputs);
    const detail::Landmarks landmarks = detail::landmarks_of(*op(), body_->inputs);
    for (detail::Family& family : families) {
      if (detail::Sweep(search, family, landmarks).run()) break;
    }
  }
  if (!search.worst) return plain;
  return search.examiner.report(search.examiner.shrunk(search.evidence, *search.worst));
}
