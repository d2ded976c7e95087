// Searches for partial inputs on which a rule contradicts its own answer for a case.
#include <fmt/format.h>

#include <algorithm>
#include <random>

#include "interpreter/conformance/blurring.hpp"
#include "interpreter/conformance/case.hpp"
#include "interpreter/conformance/contradiction.hpp"

namespace dimly::detail {
namespace {

using Blurs = std::vector<Blur>;

/// Keeps the work for a case with large contents in bounds.
constexpr std::size_t kMostBlurs = 128;

/// Depends on the case, and not on its place or on the thread that runs it.
std::mt19937_64 generator_for(std::string_view id, std::uint64_t seed) {
  constexpr std::uint64_t kFnvPrime = 0x100000001B3;
  for (const char byte : id) seed = (seed ^ static_cast<unsigned char>(byte)) * kFnvPrime;
  return std::mt19937_64(seed);
}

/// Admits the true shape and every vaguer one.
std::string lenient_text(const Type& truth) {
  if (truth.kind != Type::Kind::Tensor || !truth.has_rank) return truth.to_string();
  std::vector<std::string> dims;
  dims.reserve(truth.dims.size());
  for (const Dim& dim : truth.dims) dims.push_back(dim.is_number() ? dim.to_string() + "|?" : "*");
  return fmt::format("[{}]|?", fmt::join(dims, ","));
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

class Search {
 public:
  Search(const Case& item, std::uint64_t seed)
      : body_(CaseAccess::body(item)),
        op_(*item.op()),
        original_(op_.infer(body_.inputs)),
        random_(generator_for(item.id(), seed)),
        possible_(possible_blurs(body_.inputs)) {
    while (possible_.size() > kMostBlurs) {
      std::swap(possible_[below(possible_.size())], possible_.back());
      possible_.pop_back();
    }
  }

  /// Each thing alone, then all things of each kind, then random mixtures.
  std::optional<Blurs> find(std::size_t rounds) {
    for (const Blur& blur : possible_) {
      if (fails({blur})) return Blurs{blur};
    }
    for (auto kind = 0; kind <= static_cast<int>(Blur::Kind::HideInner); ++kind) {
      Blurs blurs = possible_;
      std::erase_if(blurs, [&](const Blur& blur) { return static_cast<int>(blur.kind) != kind; });
      if (blurs.size() > 1 && fails(blurs)) return blurs;
    }
    for (std::size_t round = 0; round < rounds && !possible_.empty(); ++round) {
      if (Blurs blurs = mixture(); fails(blurs)) return blurs;
    }
    return std::nullopt;
  }

  /// Drops and simplifies blurs until each one is needed as it is.
  Blurs shrink(Blurs blurs) {
    for (std::size_t before = 0; std::exchange(before, blurs.size()) != blurs.size();) {
      for (auto at = std::ssize(blurs) - 1; at >= 0; --at) {
        Blurs fewer = blurs;
        fewer.erase(fewer.begin() + at);
        if (fails(fewer)) blurs = std::move(fewer);
      }
    }
    for (Blur& blur : blurs) simplify(blur, blurs);
    return blurs;
  }

  Outcome describe(const Blurs& blurs) {
    const Contradiction found = fails(blurs).value_or(Contradiction());
    std::vector<std::string> sizes;
    for (const auto& [symbol, size] : inputs_.sizes)
      sizes.push_back(fmt::format("{}={}", symbol, size));
    return {false, result_text(result_, false),
            sizes.empty() ? found.reason
                          : fmt::format("at {}, {}", fmt::join(sizes, ", "), found.reason),
            result_ ? std::nullopt : std::optional(result_.error()),
            fmt::format("compare values\nop {}\n{} -> {}", body_.subject->reference.to_string(),
                        to_string(inputs_.types), expectation(found))};
  }

 private:
  std::size_t below(std::size_t count) { return random_() % count; }

  std::optional<Contradiction> fails(const Blurs& blurs) {
    inputs_ = apply_blurs(body_.inputs, blurs);
    op_.infer(inputs_.types, result_);
    return contradiction(original_, result_, inputs_.sizes, body_.tolerance);
  }

  /// Each kind gets a likelihood of its own, or hidden ranks would drown everything else.
  Blurs mixture() {
    constexpr std::size_t kEighths[] = {0, 0, 1, 2, 4, 7};
    std::array<std::size_t, static_cast<std::size_t>(Blur::Kind::HideInner) + 1> eighths{};
    for (std::size_t& share : eighths) share = kEighths[below(std::size(kEighths))];
    eighths[static_cast<std::size_t>(Blur::Kind::NameDim)] += 2;
    const bool by_value = below(3) == 0;
    Blurs blurs;
    for (const Blur& blur : possible_) {
      if (below(8) >= eighths[static_cast<std::size_t>(blur.kind)]) continue;
      blurs.push_back(blur);
      if (by_value || below(3) == 0) {
        blurs.back().naming = static_cast<Blur::Naming>(by_value ? 1 : below(4));
      }
    }
    return blurs;
  }

  void simplify(Blur& blur, const Blurs& all) {
    if (blur.kind != Blur::Kind::NameDim && blur.kind != Blur::Kind::NameElement) return;
    const Blur before = blur;
    blur.kind = blur.kind == Blur::Kind::NameDim ? Blur::Kind::HideDim : Blur::Kind::HideElement;
    if (fails(all)) return;
    blur = {before.kind, before.path, before.index};
    if (!fails(all)) blur = before;
  }

  /// One that the present answer misses.
  std::string expectation(const Contradiction& found) const {
    if (!original_) return "error";
    std::vector<std::string> outputs(original_.outputs().size(), "*");
    if (const std::optional<std::size_t> at = found.output) {
      const Type& truth = original_.outputs()[*at];
      outputs[*at] = lenient_text(truth);
      if (meets(outputs[*at], result_.outputs()[*at])) outputs[*at] = truth.to_string();
    }
    return fmt::format("{}", fmt::join(outputs, ";"));
  }

  const CaseBody& body_;
  const Op& op_;
  const Inference original_;
  std::mt19937_64 random_;
  Blurs possible_;
  /// Of the last attempt.
  BlurredInputs inputs_;
  Inference result_;
};

}  // namespace
}  // namespace dimly::detail

dimly::Outcome dimly::Case::blur(const BlurOptions& options) const {
  Outcome plain = run();
  if (!plain.passed) return plain;
  detail::Search search(*this, options.seed);
  const std::optional<detail::Blurs> found = search.find(options.rounds);
  return found ? search.describe(search.shrink(*found)) : plain;
}
