// `dimly model --cost`, for people to read.
#include <fmt/format.h>

#include "interpreter/support/text.hpp"
#include "model_report.hpp"
#include "model_review.hpp"

namespace dimly::cli {
namespace {

struct Units {
  double base;
  std::array<std::string_view, 7> names;
};
constexpr Units kPlain = {1000, {"", " k", " M", " G", " T", " P", " E"}};
constexpr Units kFlops = {1000,
                          {" FLOP", " kFLOP", " MFLOP", " GFLOP", " TFLOP", " PFLOP", " EFLOP"}};
constexpr Units kBytes = {1024, {" B", " KiB", " MiB", " GiB", " TiB", " PiB", " EiB"}};

/// Three digits and a unit.
std::string rounded(std::int64_t number, const Units& units) {
  auto scaled = static_cast<double>(number);
  std::size_t unit = 0;
  for (; scaled >= units.base - 0.5; ++unit) scaled /= units.base;
  const int decimals = unit == 0 || scaled >= 99.95 ? 0 : scaled >= 9.995 ? 1 : 2;
  return fmt::format("{:.{}f}{}", scaled, decimals, units.names.at(unit));
}

std::string grouped(std::int64_t number) {
  std::string digits = std::to_string(number);
  for (std::size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, ",");
  return digits;
}

std::string amount_text(const Amount& amount, const Units& units) {
  const Dim& size = amount.counted;
  if (!amount.is_complete && size == 0) return "not counted";
  return (amount.is_complete ? "" : "at least ") +
         (size.is_number() ? rounded(size.number(), units) : printable(size.to_string()));
}

/// `worst_at` is null without ranges.
std::string total_line(std::string_view label, const Amount& amount, const Units& units,
                       const std::optional<Sizes>* worst_at = nullptr) {
  const Dim& size = amount.counted;
  const bool is_bound = worst_at != nullptr && !*worst_at;
  if (is_bound && !amount.is_complete) return fmt::format("  {:17}not counted\n", label);
  std::string text =
      fmt::format("  {:17}{}{}", label, is_bound ? "at most " : "", amount_text(amount, units));
  if (size.is_number() && static_cast<double>(size.number()) >= units.base) {
    text += fmt::format(" ({})", grouped(size.number()));
  }
  if (worst_at != nullptr && *worst_at) text += " at " + printable(sizes_text(**worst_at));
  return text + '\n';
}

/// Only for putting formulas in an order.
std::int64_t typical(const Amount& amount) {
  constexpr std::int64_t kTypicalSize = 256;
  Sizes sizes;
  for (const std::string& name : amount.counted.symbols()) sizes[name] = kTypicalSize;
  return amount.counted.at(sizes).number();
}

using Cells = std::vector<std::string>;

/// The first column is set left, and so is the last if it holds formulas.
std::string aligned(const std::vector<Cells>& rows, bool ends_in_formulas) {
  std::vector<std::size_t> widths(rows[0].size());
  for (const Cells& row : rows) {
    for (std::size_t at = 0; at < row.size(); ++at)
      widths[at] = std::max(widths[at], row[at].size());
  }
  if (ends_in_formulas) widths.back() = 0;
  std::string text;
  for (const Cells& row : rows) {
    text += fmt::format("  {:{}}", row[0], widths[0]);
    for (std::size_t at = 1; at < row.size(); ++at)
      text += fmt::format("  {:>{}}", row[at], widths[at]);
    text += '\n';
  }
  return text;
}

/// A line has room for one formula, so the peaks are shown only as numbers.
std::string ops_table(std::vector<Cost::OfOp> ops, bool all) {
  const auto has_numbers = [&](Amount Amounts::*which) {
    return std::ranges::all_of(ops, [&](auto& op) { return (op.*which).counted.is_number(); });
  };
  const bool shows_peaks = has_numbers(&Amounts::peak_bytes);
  std::erase_if(
      ops, [&](auto& op) { return !all && op.flops.total() == 0 && op.parameters.total() == 0; });
  if (ops.empty()) return "";
  std::multimap<std::pair<std::int64_t, std::int64_t>, Cells, std::greater<>> by_weight;
  for (const Cost::OfOp& op : ops) {
    by_weight.emplace(
        std::pair(typical(op.flops), typical(op.parameter_bytes)),
        Cells{printable(op.op), std::to_string(op.nodes), amount_text(op.parameters, kPlain),
              amount_text(op.parameter_bytes, kBytes), amount_text(op.peak_bytes, kBytes),
              amount_text(op.flops, kPlain)});
  }
  std::vector<Cells> rows = {{"op", "nodes", "parameters", "bytes", "peak", "FLOPs"}};
  for (auto& [weight, row] : by_weight) rows.push_back(std::move(row));
  for (Cells& row : rows) {
    if (!shows_peaks) row.erase(row.end() - 2);
  }
  return "cost by op\n" + aligned(rows, !has_numbers(&Amounts::flops));
}

std::string gaps_text(const Cost& cost, bool all) {
  constexpr std::size_t kMostOfAKind = 5;
  std::map<Cost::Uncounted::Kind, std::size_t> counts;
  std::size_t hidden = 0;
  std::string text = cost.uncounted.empty() ? "" : "not counted\n";
  for (const Cost::Uncounted& gap : cost.uncounted) {
    if (++counts[gap.kind] > kMostOfAKind && !all) {
      ++hidden;
    } else {
      text += "  " + printable(gap_text(gap)) + '\n';
    }
  }
  return hidden == 0 ? text : text + fmt::format("  and {} more, which --all shows\n", hidden);
}

std::string data_sizes_text(const Cost& cost, bool all) {
  constexpr std::size_t kMostShown = 10;
  std::string text = cost.data_sizes.empty() ? "" : "sizes that depend on data\n";
  const std::size_t shown =
      all ? cost.data_sizes.size() : std::min(cost.data_sizes.size(), kMostShown);
  for (const auto& [name, node] : std::span(cost.data_sizes).first(shown)) {
    text += fmt::format("  {}, from node '{}'\n", printable(name), printable(node));
  }
  const std::size_t hidden = cost.data_sizes.size() - shown;
  return hidden == 0 ? text : text + fmt::format("  and {} more, which --all shows\n", hidden);
}

}  // namespace

std::string gap_text(const Cost::Uncounted& gap) {
  constexpr std::array<std::string_view, 3> kAmounts = {"stored bytes", "FLOPs", "bytes"};
  return fmt::format("the {} of {}: {}", kAmounts.at(static_cast<std::size_t>(gap.kind)),
                     gap.subject, gap.reason);
}

std::string review_text(const ModelReview& review, bool all) {
  std::string text = review.verdict.empty() ? "" : printable(review.verdict) + '\n';
  if (!review.cost) return text;
  const Cost& cost = *review.cost;
  const std::optional<ModelReview::Places>& worst = review.worst_at;
  text += worst ? "cost at its worst\n" : "cost\n";
  text += total_line("parameters", cost.parameters, kPlain);
  text += total_line("parameter bytes", cost.parameter_bytes, kBytes);
  text += total_line("FLOPs", cost.flops, kFlops, worst ? &worst->flops : nullptr);
  text += total_line("peak bytes", cost.peak_bytes, kBytes, worst ? &worst->peak_bytes : nullptr);
  return text + ops_table(cost.ops, all) + data_sizes_text(cost, all) + gaps_text(cost, all);
}

}  // namespace dimly::cli
