#include "model_review.hpp"

#include <fmt/format.h>

#include "interpreter/cost/replay.hpp"
#include "interpreter/support/separated.hpp"
#include "interpreter/support/text.hpp"
#include "interpreter/symbolic/formula.hpp"
#include "model_report.hpp"
#include "terminal.hpp"

namespace dimly::cli {
namespace {

// --static

bool is_static(const Type& type) {
  if (type.kind == Type::Kind::Tensor) {
    return type.has_rank && std::ranges::all_of(type.dims, &Dim::is_number);
  }
  const bool has_length = type.kind == Type::Kind::Sequence || type.kind == Type::Kind::List;
  if (has_length && type.length == 0) return true;
  return (!has_length || type.length.is_number()) && std::ranges::all_of(type.inner, is_static);
}

std::string_view why_not_static(const ValueView& value) {
  if (value.status == ValueView::Status::Unresolved) return "; --explain tells why";
  if (value.status == ValueView::Status::DataDependent) return ", as it depends on data";
  return value.role == ValueView::Role::Input ? "; --dim gives a size a value" : "";
}

/// Later tensors mostly have their sizes from the first.
void check_static(const GraphInference& inference, std::vector<FailedCheck>& failures) {
  std::vector<ValueView> open;
  for (std::size_t at = 0; at < inference.value_count(); ++at) {
    const ValueView value = inference.value(at);
    if (value.status != ValueView::Status::Unreached && !is_static(*value.type)) {
      open.push_back(value);
    }
  }
  if (open.empty()) return;
  const std::string others =
      open.size() == 1 ? "" : fmt::format(" (the first of {} tensors)", open.size());
  failures.push_back({"static",
                      fmt::format("'{}' is {}, which is not static{}{}", open[0].name,
                                  shape_text(*open[0].type), others, why_not_static(open[0])),
                      std::string(open[0].name)});
}

// --expect

/// What an expected type leaves open may be anything. All else must be proved, for the valid sizes.
class TypeMatcher {
 public:
  explicit TypeMatcher(const detail::Findings& findings) : findings_(findings) {}

  /// Empty if it fits.
  std::string difference(const Type& found, const Type& wanted) {
    if (wanted == Type()) return "";
    if (found.kind != wanted.kind) return "it is another kind of value";
    if (wanted.dtype != ScalarType::Undefined && found.dtype != wanted.dtype) {
      return "the element type differs";
    }
    if (wanted.has_rank && (!found.has_rank || found.dims.size() != wanted.dims.size())) {
      return found.has_rank ? "the rank differs" : "its rank is not resolved";
    }
    for (std::size_t axis = 0; axis < wanted.dims.size(); ++axis) {
      if (fits(found.dims[axis], wanted.dims[axis])) continue;
      return fmt::format("size {} is {}, not {}", axis, found.dims[axis].to_string(),
                         wanted.dims[axis].to_string());
    }
    if (!fits(found.length, wanted.length)) return "the length differs";
    if (wanted.contents && !fits(found.contents, *wanted.contents)) return "the contents differ";
    return inner_difference(found, wanted);
  }

 private:
  std::string inner_difference(const Type& found, const Type& wanted) {
    const bool is_shared = wanted.inner.size() == 1 && !found.inner.empty();
    if (wanted.inner.empty()) return "";
    if (!is_shared && found.inner.size() != wanted.inner.size()) return "its items differ";
    for (std::size_t at = 0; at < found.inner.size(); ++at) {
      std::string own = difference(found.inner[at], wanted.inner[is_shared ? 0 : at]);
      if (!own.empty()) return own;
    }
    return "";
  }

  bool fits(const std::optional<Contents>& found, const Contents& wanted) {
    const auto is_like = [&](const Element& mine, const Element& other) {
      const Dim* size = std::get_if<Dim>(&other);
      if (size == nullptr || !std::holds_alternative<Dim>(mine)) return mine == other;
      return fits(std::get<Dim>(mine), *size);
    };
    return found && std::ranges::equal(found->elements, wanted.elements, is_like);
  }

  bool fits(const Dim& found, const Dim& stated) {
    const Dim wanted = findings_.inputs.meant(stated);
    if (stated.is_unknown() || (!found.is_unknown() && found == wanted)) return true;
    if (!replay_) replay_.emplace(findings_, false);
    const auto simplest = [&](const Dim& size) {
      return replay_->simplest(detail::DimAccess::to_expr(size, replay_->algebra));
    };
    const detail::Expr* mine = simplest(found);
    const detail::Expr* other = simplest(wanted);
    return mine != nullptr && other != nullptr && replay_->facts.equal(mine, other);
  }

  const detail::Findings& findings_;
  std::optional<detail::Replay> replay_;
};

void check_types(const GraphInference& inference, const std::vector<NamedType>& expected,
                 std::vector<FailedCheck>& failures) {
  TypeMatcher matcher(detail::GraphAccess::findings(inference));
  for (const auto& [name, wanted] : expected) {
    const Type* found = inference.find(name);
    if (found == nullptr) {
      failures.push_back({"expect", inference.explain(name).error().message, name});
    } else if (const std::string fault = matcher.difference(*found, wanted); !fault.empty()) {
      const std::string shown = wanted.contents ? found->to_string() : shape_text(*found);
      failures.push_back({"expect",
                          fmt::format("'{}' is {}, but {} is expected: {}", name, shown,
                                      wanted.to_string(), fault),
                          name});
    }
  }
}

// Ranges

std::string ranges_text(const Box& box) {
  std::vector<std::string> parts;
  for (const auto& [name, low, high, step] : box) {
    parts.push_back(fmt::format("{}={}..{}", name, low, high));
    if (step != 1) parts.back() += fmt::format(":{}", step);
  }
  return separated(parts, ", ");
}

std::string validity_text(const GraphInference& inference, const Box& box,
                          const RangeVerdict& verdict) {
  std::string text = fmt::format("every size in {} is valid", ranges_text(box));
  for (const std::string& line : verdict.provisos) {
    text += fmt::format("{} {}", &line == verdict.provisos.data() ? ", provided that" : " and that",
                        line);
  }
  return is_fully_inferred(inference) ? text
                                      : text + ", as far as the model has rules and is resolved";
}

void check_validity(const GraphInference& inference, const Box& box, const InferAt& infer_at,
                    ModelReview& review) {
  const RangeVerdict verdict = check_ranges(inference, box, infer_at);
  if (verdict.kind == RangeVerdict::Kind::Valid) {
    review.verdict = validity_text(inference, box, verdict);
  } else if (verdict.kind == RangeVerdict::Kind::Invalid) {
    const std::string message =
        fmt::format("{} is not valid: {}", sizes_text(verdict.at), verdict.reason);
    review.failures.push_back({"range", message, {}, verdict.at});
  } else {
    review.failures.push_back(
        {"range", fmt::format("cannot tell whether every size in {} is valid: {}", ranges_text(box),
                              verdict.reason)});
  }
}

/// Puts the worst in the place of one of the totals, and gives where that is.
std::optional<Sizes> worsen(Cost& cost, Amount Amounts::*which, const Box& box) {
  const auto set = [](Amount& amount, const Dim& size) {
    amount = size.is_unknown() ? Amount{0, false} : Amount{size, amount.is_complete};
  };
  const Worst worst = worst_of((cost.*which).counted, box);
  set(cost.*which, worst.amount);
  if (worst.amount.is_unknown()) {
    using enum Cost::Uncounted::Kind;
    cost.uncounted.push_back({which == &Amounts::flops ? Flops : PeakBytes,
                              "the worst in the ranges",
                              "it is too large, or needs a range for every size"});
  }
  const Sizes at = worst.at.value_or(corner_of(box, &SizeRange::high));
  for (Cost::OfOp& op : cost.ops) set(op.*which, amount_at((op.*which).counted, at));
  return worst.at;
}

ModelReview checked(const GraphInference& inference, const Questions& questions, const Box& box,
                    const InferAt& infer_at) {
  ModelReview review;
  if (questions.wants_static) check_static(inference, review.failures);
  check_types(inference, questions.expected, review.failures);
  if (!box.empty()) check_validity(inference, box, infer_at, review);
  return review;
}

}  // namespace

bool is_range(std::string_view text) {
  const std::size_t sign = text.rfind('=');
  return sign != std::string_view::npos && text.find("..", sign) != std::string_view::npos;
}

Result<SizeRange> parse_range(std::string_view text) {
  const std::size_t sign = text.rfind('=');
  const std::size_t dots = text.find("..", sign);
  const std::size_t colon = std::min(text.find(':', dots), text.size());
  const auto number = [&](std::size_t start, std::size_t end) {
    return number_in<std::int64_t>(text.substr(start, end - start)).value_or(-1);
  };
  SizeRange range = {std::string(text.substr(0, sign)), number(sign + 1, dots),
                     number(dots + 2, colon),
                     colon == text.size() ? 1 : number(colon + 1, text.size())};
  if (range.low < 0 || range.high < range.low || range.high > detail::kLargestSize ||
      range.step < 1) {
    return Error{
        Error::Kind::Usage,
        fmt::format("a range runs upwards, as in seq=1..4096 or h=32..1024:32, not '{}'", text)};
  }
  range.high = range.low + range.steps() * range.step;
  return range;
}

Result<Box> named_ranges(const GraphInference& inference, Box ranges) {
  const detail::Inputs& inputs = detail::GraphAccess::findings(inference).inputs;
  const std::vector<std::string_view> names(inputs.symbols.begin(), inputs.symbols.end());
  std::set<std::string> seen;
  for (SizeRange& range : ranges) {
    for (const std::string& name : inputs.symbols) {
      if (Dim::symbol(name).to_string() == range.name) range.name = name;
    }
    if (!inputs.symbols.contains(range.name)) {
      return Error{Error::Kind::Usage,
                   fmt::format("the graph's inputs have no size '{}'{}", range.name,
                               detail::suggestion(range.name, names))};
    }
    if (inputs.sizes.contains(range.name) || !seen.insert(range.name).second) {
      return Error{Error::Kind::Usage, fmt::format("the size '{}' is given twice", range.name)};
    }
  }
  return ranges;
}

Result<ModelReview> review_model(const GraphInference& inference, const Questions& questions,
                                 const InferAt& infer_at) try {
  const Result<Box> box = named_ranges(inference, questions.ranges);
  if (!box) return box.error();
  ModelReview review = checked(inference, questions, *box, infer_at);
  const bool has_valid_ranges = !review.verdict.empty();
  if (!questions.wants_cost && !has_valid_ranges) return review;
  Result<Cost> cost = cost_of(inference);
  if (!cost) return cost.error();
  review.cost = *std::move(cost);
  review.cost->nodes.clear();
  if (has_valid_ranges) {
    review.worst_at = {worsen(*review.cost, &Amounts::flops, *box),
                       worsen(*review.cost, &Amounts::peak_bytes, *box)};
  }
  return review;
} catch (detail::GraphFailure& failure) {
  return std::move(failure.error);
}

bool is_fully_inferred(const GraphInference& inference) {
  const auto is_gap = [](const Problem& problem) {
    return problem.kind == Problem::Kind::NoRule ||
           problem.kind == Problem::Kind::IncompleteConstraints;
  };
  const TensorCounts counts = count_tensors(inference);
  return counts.resolved == counts.total && std::ranges::none_of(inference.problems(), is_gap);
}

std::string sizes_text(const Sizes& sizes) {
  std::string text;
  for (const auto& [name, size] : sizes) {
    text += fmt::format("{}{}={}", text.empty() ? "" : ", ", name, size);
  }
  return text;
}

}  // namespace dimly::cli
