#include <fmt/format.h>

#include <dimly/stats_calculator.hpp>
#include <vector>

#include "interpreter/support/text.hpp"

namespace dimly {
namespace {

using Detail = StatsCalculator::Detail;
using Details = std::map<std::string, Detail>;

/// The share of `whole` that each row and all rows so far have.
struct Shares {
  double whole = 0;
  double so_far = 0;

  std::string next(double part) {
    so_far += part;
    const double scale = whole > 0 ? 100 / whole : 0;
    return fmt::format("{:6.2f}% {:6.2f}%", part * scale, so_far * scale);
  }
};

double total_time(const Details& details) {
  double total = 0;
  for (const auto& [name, detail] : details) total += detail.rel_end_us.sum();
  return total;
}

/// The nodes with the lowest `rank` first.
std::string node_table(std::string_view title, const Details& details, int limit,
                       double (*rank)(const Detail&)) {
  std::vector<const Detail*> rows;
  for (const auto& [name, detail] : details) rows.push_back(&detail);
  std::ranges::stable_sort(rows, {}, [&](const Detail* row) { return rank(*row); });
  if (limit > 0 && limit < std::ssize(rows)) rows.resize(static_cast<std::size_t>(limit));
  std::string text = fmt::format("{}\n{:>12} {:>10} {:>10} {:>7} {:>7} {:>10} {:>8}  {:<24} {}\n",
                                 title, "start us", "first us", "avg us", "time", "cdf",
                                 "avg bytes", "calls", "type", "name");
  Shares shares{total_time(details)};
  for (const Detail* row : rows) {
    text += fmt::format("{:12.3f} {:10.3f} {:10.3f} {} {:10.0f} {:8}  {:<24} {}\n",
                        row->start_us.first(), row->rel_end_us.first(), row->rel_end_us.avg(),
                        shares.next(row->rel_end_us.sum()), row->mem_used.avg(), row->times_called,
                        printable(row->type), printable(row->name));
  }
  return text + '\n';
}

struct TypeTotal {
  std::string_view type;
  std::int64_t nodes = 0;
  std::int64_t calls = 0;
  std::int64_t bytes = 0;
  double time = 0;
};

std::vector<TypeTotal> totals_by_type(const Details& details) {
  std::map<std::string_view, TypeTotal> totals;
  for (const auto& [name, detail] : details) {
    TypeTotal& total = totals[detail.type];
    total = {detail.type, total.nodes + 1, total.calls + detail.times_called,
             total.bytes + detail.mem_used.sum(), total.time + detail.rel_end_us.sum()};
  }
  std::vector<TypeTotal> rows;
  rows.reserve(totals.size());
  for (const auto& [type, total] : totals) rows.push_back(total);
  std::ranges::stable_sort(rows, std::greater<>(), &TypeTotal::time);
  return rows;
}

}  // namespace

void StatsCalculator::AddNodeStats(const std::string& name, const std::string& type,
                                   std::int64_t run_order, double start_us, double rel_end_us,
                                   std::int64_t mem_used) {
  Detail& detail = details_[name];
  if (detail.times_called++ == 0) {
    detail.name = name;
    detail.type = type;
    detail.run_order = run_order;
  }
  detail.start_us.UpdateStat(start_us);
  detail.rel_end_us.UpdateStat(rel_end_us);
  detail.mem_used.UpdateStat(mem_used);
}

std::string StatsCalculator::GetOutputString() const {
  std::string text;
  if (options_.show_run_order) {
    text += node_table("Run Order", details_, options_.run_order_limit,
                       [](const Detail& node) { return static_cast<double>(node.run_order); });
  }
  if (options_.show_time) {
    text += node_table("Top by Computation Time", details_, options_.time_limit,
                       [](const Detail& node) { return -node.rel_end_us.sum(); });
  }
  if (options_.show_memory) {
    text += node_table("Top by Memory Use", details_, options_.memory_limit,
                       [](const Detail& node) { return -node.mem_used.avg(); });
  }
  if (options_.show_type) text += GetStatsByNodeType() + '\n';
  if (options_.show_summary) text += GetShortSummary();
  return text;
}

std::string StatsCalculator::GetStatsByNodeType() const {
  std::string text =
      fmt::format("Summary by node type\n{:>8} {:>12} {:>7} {:>7} {:>12} {:>8}  {}\n", "nodes",
                  "total us", "time", "cdf", "total bytes", "calls", "type");
  Shares shares{total_time(details_)};
  for (const TypeTotal& row : totals_by_type(details_)) {
    text += fmt::format("{:8} {:12.3f} {} {:12} {:8}  {}\n", row.nodes, row.time,
                        shares.next(row.time), row.bytes, row.calls, printable(row.type));
  }
  return text;
}

std::string StatsCalculator::GetShortSummary() const {
  const Stat<double>& runs = run_total_us_;
  return fmt::format(
      "Timings (microseconds): count={} first={:.3f} curr={:.3f} min={:.3f} max={:.3f} avg={:.3f} "
      "std={:.3f}\n{} nodes observed\n",
      runs.count(), runs.first(), runs.newest(), runs.min(), runs.max(), runs.avg(),
      runs.std_deviation(), details_.size());
}

}  // namespace dimly
