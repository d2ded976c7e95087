#include "interpreter/conformance/contradiction.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "interpreter/conformance/blurring.hpp"
#include "interpreter/conformance/expectation.hpp"
#include "interpreter/notation/elements.hpp"

namespace dimly::detail {
namespace {

/// The position of the first `sign` outside parentheses and backticks.
std::size_t find_outside(std::string_view text, std::string_view sign) {
  int open = 0;
  bool in_name = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    in_name = in_name != (text[at] == '`');
    if (in_name) continue;
    if (open == 0 && text.substr(at).starts_with(sign)) return at;
    open += text[at] == '(' ? 1 : text[at] == ')' ? -1 : 0;
  }
  return std::string_view::npos;
}

std::optional<std::pair<std::string_view, std::string_view>> cut(std::string_view text,
                                                                 std::string_view sign) {
  const std::size_t at = find_outside(text, sign);
  if (at == std::string_view::npos) return std::nullopt;
  return std::pair(text.substr(0, at), text.substr(at + sign.size()));
}

Dim value_at(std::string_view expression, const Sizes& sizes) {
  const Result<Type> scalar = Type::parse(fmt::format("int64[]={}", expression));
  const Dim* dim = scalar ? std::get_if<Dim>(&scalar->contents->elements.at(0)) : nullptr;
  return dim == nullptr ? Dim() : dim->at(sizes);
}

/// Whether a fact or an assumption, such as `k % 2 == 0 or n >= 1`, is surely false.
bool is_false(std::string_view claim, const Sizes& sizes) {
  if (const auto ways = cut(claim, " or ")) {
    return is_false(ways->first, sizes) && is_false(ways->second, sizes);
  }
  if (const auto parts = cut(claim, " and ")) {
    return is_false(parts->first, sizes) || is_false(parts->second, sizes);
  }
  for (const std::string_view sign : {" == ", " != ", " <= ", " >= ", " < ", " > "}) {
    const auto sides = cut(claim, sign);
    if (!sides) continue;
    const Dim left = value_at(sides->first, sizes);
    const Dim right = value_at(sides->second, sizes);
    if (!left.is_number() || !right.is_number()) return false;
    const char order = left.number() < right.number() ? '<' : left == right ? '=' : '>';
    return (sign.find(order) == std::string_view::npos) != (sign == " != ");
  }
  return claim.starts_with('(') && is_false(claim.substr(1, claim.size() - 2), sizes);
}

bool mentions_invented(const Dim& dim) { return std::ranges::any_of(dim.symbols(), is_invented); }

/// Each function gives the first clash in words, or nothing.
class Comparer {
 public:
  Comparer(Sizes sizes, double tolerance) : sizes_(std::move(sizes)), tolerance_(tolerance) {}

  const Sizes& sizes() const { return sizes_; }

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
      found = clash(*truth.contents, *claim.at(sizes_).contents, truth.dtype);
    }
    return found.empty() ? inner_clash(truth, claim) : found;
  }

 private:
  /// An invented symbol takes the value that it first meets, and must keep it.
  std::string clash(std::string_view what, const Dim& truth, const Dim& claim) {
    const Dim value = claim.at(sizes_);
    if (mentions_invented(truth)) return {};
    if (mentions_invented(value)) {
      const std::string text = value.to_string();
      if (is_invented(text) && truth.is_number()) sizes_[text] = truth.number();
      return {};
    }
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
    if (truth.inner.size() != claim.inner.size()) return "it holds another number of tensors";
    for (std::size_t at = 0; at < truth.inner.size(); ++at) {
      const std::string found = clash(truth.inner[at], claim.inner[at]);
      if (!found.empty()) return fmt::format("held type {}: {}", at, found);
    }
    return {};
  }

  Sizes sizes_;
  double tolerance_;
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

std::optional<Contradiction> contradiction(const Inference& original, const Inference& blurred,
                                           const Sizes& sizes, double tolerance) {
  if (!blurred && blurred.error().kind != Error::Kind::Rejected) {
    return {{"the rule could not be run"}};
  }
  if (!original) return std::nullopt;
  Comparer comparer(sizes, tolerance);
  const auto fails = [&](const std::string& claim) { return is_false(claim, comparer.sizes()); };
  std::optional<Contradiction> found =
      blurred ? in_outputs(original.outputs(), blurred.outputs(), comparer)
              : Contradiction{"valid inputs were rejected"};
  if (!found) {
    const auto fact = std::ranges::find_if(blurred.facts(), fails);
    if (fact == blurred.facts().end()) return std::nullopt;
    found = Contradiction{fmt::format("it requires {}, which valid inputs need not meet", *fact)};
  }
  return std::ranges::any_of(blurred.assumptions(), fails) ? std::nullopt : found;
}

}  // namespace dimly::detail
