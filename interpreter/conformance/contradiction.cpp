#include "interpreter/conformance/contradiction.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "interpreter/conformance/blurring.hpp"
#include "interpreter/conformance/expectation.hpp"
#include "interpreter/notation/elements.hpp"

namespace dimly::detail {
namespace {

/// The assumptions in words are that sizes stay exact in a float or fit 32 bits, and do not say
/// which. Below this bound they hold with room for a factor of 16; past it they may not.
constexpr std::int64_t kSurelyExact = std::int64_t{1} << 20;

bool is_modest(std::span<const Type> outputs, const Sizes& sizes) {
  bool modest = std::ranges::all_of(sizes, [](auto& size) { return size.second < kSurelyExact; });
  for (Type type : outputs) {
    for_each_dim(type, [&](const Dim& dim) {
      modest &= !dim.is_number() || (dim.number() < kSurelyExact && dim.number() > -kSurelyExact);
    });
  }
  return modest;
}

bool mentions_invented(const Dim& dim) { return std::ranges::any_of(dim.symbols(), is_invented); }

/// Each function gives the first clash in words, or nothing.
class Comparer {
 public:
  Comparer(const Sizes& sizes, double tolerance, Valuer& valuer)
      : given_(sizes), tolerance_(tolerance), valuer_(valuer) {}

  const Sizes& sizes() const { return with_invented_ ? *with_invented_ : given_; }

  std::string clash(const Type& truth, const Type& claim) {
    if (truth.kind == Type::Kind::Absent || truth == Type() || claim == Type()) return {};
    if (truth.kind != claim.kind) return "it is another kind of value";
    if (truth.dtype != claim.dtype && std::min(truth.dtype, claim.dtype) != ScalarType::Undefined) {
      return fmt::format("the element type is {}, not {}", notation_name(claim.dtype),
                         notation_name(truth.dtype));
    }
    std::string found = clash("the length", truth.length, claim.length);
    if (found.empty() && truth.has_rank && claim.has_rank) found = clash(truth.dims, claim.dims);
    if (found.empty() && truth.contents && claim.contents) {
      found = clash(*truth.contents, *claim.at(sizes()).contents, truth.dtype);
    }
    return found.empty() ? inner_clash(truth, claim) : found;
  }

 private:
  void learn(const std::string& invented, std::int64_t size) {
    if (!with_invented_) with_invented_ = given_;
    (*with_invented_)[invented] = size;
  }

  /// An invented symbol takes the value that it first meets, and must keep it.
  std::string clash(std::string_view what, const Dim& truth, const Dim& claim) {
    const Dim value = valuer_.at(claim, sizes());
    if (mentions_invented(truth)) return {};
    if (mentions_invented(value)) {
      const std::string text = value.to_string();
      if (is_invented(text) && truth.is_number()) learn(text, truth.number());
      return {};
    }
    if (value.is_unknown() || truth.is_unknown()) return {};
    const bool differ = value.is_number() && truth.is_number()
                            ? value != truth
                            : (value - truth).is_number() && value != truth;
    if (!differ) return {};
    const std::string detail = value == claim ? "" : " = " + value.to_string();
    return fmt::format("{} is {}{}, not {}", what, claim.to_string(), detail, truth.to_string());
  }

  std::string clash(const std::vector<Dim>& truth, const std::vector<Dim>& claim) {
    if (truth.size() != claim.size()) {
      return fmt::format("the rank is {}, not {}", claim.size(), truth.size());
    }
    for (std::size_t axis = 0; axis < truth.size(); ++axis) {
      std::string found = clash("", truth[axis], claim[axis]);
      if (!found.empty()) return fmt::format("dimension {}{}", axis, found);
    }
    return {};
  }

  std::string clash(const Contents& truth, const Contents& claim, ScalarType dtype) const {
    const auto is_plain = [](const Element& element) {
      return !std::holds_alternative<Dim>(element) || std::get<Dim>(element).is_number();
    };
    if (truth.elements.size() != claim.elements.size()) return "the contents have another size";
    for (std::size_t at = 0; at < truth.elements.size(); ++at) {
      const Element& wanted = truth.elements[at];
      const Element& got = claim.elements[at];
      if (!is_plain(wanted) || !is_plain(got) || element_holds(wanted, got, dtype, tolerance_))
        continue;
      return fmt::format("element {} is {}, not {}", at, element_text(got, dtype),
                         element_text(wanted, dtype));
    }
    return {};
  }

  std::string inner_clash(const Type& truth, const Type& claim) {
    // Any description is true of the elements of an empty sequence.
    if (truth.inner.empty() || claim.inner.empty() || truth.length == Dim(0)) return {};
    // A list of unknown length has one type for all its items.
    const bool is_shared =
        truth.kind == Type::Kind::List && !(truth.is_itemized() && claim.is_itemized());
    if (!is_shared && truth.inner.size() != claim.inner.size())
      return "it holds another number of tensors";
    for (std::size_t at = 0; at < std::max(truth.inner.size(), claim.inner.size()); ++at) {
      const std::string found = clash(truth.inner[std::min(at, truth.inner.size() - 1)],
                                      claim.inner[std::min(at, claim.inner.size() - 1)]);
      if (!found.empty()) return fmt::format("held type {}: {}", at, found);
    }
    return {};
  }

  const Sizes& given_;
  std::optional<Sizes> with_invented_;
  double tolerance_;
  Valuer& valuer_;
};

std::optional<Contradiction> in_outputs(std::span<const Type> truth, std::span<const Type> claim,
                                        Comparer& comparer) {
  if (truth.size() != claim.size()) {
    return {{fmt::format("the number of outputs is {}, not {}", claim.size(), truth.size())}};
  }
  for (std::size_t at = 0; at < truth.size(); ++at) {
    const std::string found = comparer.clash(truth[at], claim[at]);
    if (!found.empty()) return {{fmt::format("output {}: {}", at, found), at}};
  }
  return std::nullopt;
}

}  // namespace

std::optional<Contradiction> contradiction(std::span<const Type> truth, const Answer& claim,
                                           const Sizes& sizes, double tolerance, Valuer& valuer) {
  Comparer comparer(sizes, tolerance, valuer);
  const auto fails = [&](const Expression& condition) {
    if (condition.kind == Expression::Kind::Words) return !is_modest(truth, sizes);
    return condition.evaluate(comparer.sizes()) == 0;
  };
  std::optional<Contradiction> found = claim.ok() ? in_outputs(truth, claim.outputs, comparer)
                                                  : Contradiction{"valid inputs were rejected"};
  if (!found) {
    const auto fact = std::ranges::find_if(claim.facts, fails);
    if (fact == claim.facts.end()) return std::nullopt;
    found = {fmt::format("it requires {}, which valid inputs need not meet", fact->to_string())};
  }
  return std::ranges::any_of(claim.assumptions, fails) ? std::nullopt : found;
}

bool admits(const Answer& claim, const Sizes& sizes) {
  const auto holds = [&](const Expression& condition) {
    if (condition.kind == Expression::Kind::Words) return is_modest({}, sizes);
    return condition.evaluate(sizes) == 1;
  };
  return claim.ok() && std::ranges::all_of(claim.facts, holds) &&
         std::ranges::all_of(claim.assumptions, holds);
}

}  // namespace dimly::detail
