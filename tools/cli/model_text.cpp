// The reports of `dimly model` that people read.
#include <fmt/core.h>

#include <algorithm>
#include <dimly/stats_calculator.hpp>
#include <numeric>

#include "interpreter/graph/findings.hpp"
#include "interpreter/graph/preconditions.hpp"
#include "interpreter/support/text.hpp"
#include "model_report.hpp"

namespace dimly::cli {
namespace {

using Role = ValueView::Role;
using Status = ValueView::Status;

/// Longer entries push their own line out of the columns, and not every other too.
constexpr std::size_t kWidestColumn = 48;
constexpr std::size_t kMostProblemsOfAKind = 10;

std::string full_name(std::string_view scope, std::string_view name) {
  return printable(scope.empty() ? std::string(name) : fmt::format("{}/{}", scope, name));
}

std::string printable_shape(const Type& type) { return printable(shape_text(type)); }

std::string bytes_text(const Type& type) {
  const Dim bytes = byte_count(type);
  if (bytes.is_unknown()) return {};
  return printable(bytes.to_string()) + (bytes == 1 ? " byte" : " bytes");
}

std::string table(const GraphInference& inference, std::string_view title,
                  std::span<const std::uint32_t> positions, bool with_bytes) {
  if (positions.empty()) return {};
  TypeTexts shapes(printable_shape);
  TypeTexts sizes(bytes_text);
  std::vector<std::string> names;
  std::size_t name_width = 0;
  std::size_t shape_width = 0;
  for (const std::uint32_t position : positions) {
    const ValueView value = inference.value(position);
    names.push_back(full_name(value.scope, value.name));
    if (!value.key.empty()) names.back() += " (" + printable(value.key) + ')';
    name_width = std::max(name_width, std::min(names.back().size(), kWidestColumn));
    shape_width = std::max(shape_width, std::min(shapes(value.type).size(), kWidestColumn));
  }
  std::string text = fmt::format("{}\n", title);
  for (std::size_t row = 0; row < positions.size(); ++row) {
    const ValueView value = inference.value(positions[row]);
    const std::string_view note = value.status == Status::Unreached ? "never computed"
                                  : with_bytes ? std::string_view(sizes(value.type))
                                               : "";
    text += fmt::format("  {:{}}  ", names[row], name_width);
    text += note.empty() ? shapes(value.type)
                         : fmt::format("{:{}}  {}", shapes(value.type), shape_width, note);
    text += '\n';
  }
  return text;
}

std::string list(std::string_view title, const std::vector<std::string>& lines) {
  std::string text = lines.empty() ? "" : fmt::format("{}\n", title);
  for (const std::string& line : lines) text += fmt::format("  {}\n", printable(line));
  return text;
}

std::string legend(const GraphInference& inference) {
  std::vector<std::string> lines;
  for (const auto& [size, input, axis] : measures_of(inference)) {
    lines.push_back(size + " = " + std::string(input) +
                    (axis ? ".size(" + std::to_string(*axis) + ')' : ""));
  }
  return list("symbols", lines);
}

std::string count_line(const GraphInference& inference) {
  const TensorCounts counts = count_tensors(inference);
  std::string text = fmt::format("{} of {} tensors resolved", counts.resolved, counts.total);
  if (counts.data_dependent != 0)
    text += fmt::format(", {} of them with sizes that depend on data", counts.data_dependent);
  for (std::size_t at = 0; counts.resolved != counts.total && at < inference.value_count(); ++at) {
    const ValueView value = inference.value(at);
    if (value.role != Role::Computed || value.status != Status::Unresolved) continue;
    return fmt::format("{}; the first that is not is '{}', and --explain tells why\n", text,
                       printable(value.name));
  }
  return text + '\n';
}

std::string indented(std::string_view text, std::string_view indent) {
  std::string result(indent);
  for (std::size_t at = 0; at < text.size(); ++at) {
    result += text[at];
    if (text[at] == '\n' && at + 1 < text.size() && text[at + 1] != '\n') result += indent;
  }
  return result + '\n';
}

/// A broken constraint says what to do, so it comes first, and takes in the rejection of its node.
/// A node that fits only empty inputs comes next, as later rejections tend to follow from it.
std::vector<Problem> in_reading_order(std::vector<Problem> problems) {
  std::stable_partition(problems.begin(), problems.end(), [](const Problem& problem) {
    return problem.kind == Problem::Kind::OnlyEmpty;
  });
  const auto rest = std::stable_partition(
      problems.begin(), problems.end(),
      [](const Problem& problem) { return problem.kind == Problem::Kind::BrokenConstraint; });
  const auto count = static_cast<std::size_t>(rest - problems.begin());
  for (Problem& broken : std::span(problems).first(count)) {
    const auto failed = std::ranges::find_if(problems, [&](const Problem& problem) {
      return problem.kind == Problem::Kind::Failed && problem.node == broken.node;
    });
    if (failed == problems.end() || broken.node.empty()) continue;
    failed->kind = broken.kind;
    failed->error.message = broken.error.message + "\n  " + failed->error.message;
    broken = std::move(*failed);
    problems.erase(failed);
  }
  return problems;
}

}  // namespace

TensorCounts count_tensors(const GraphInference& inference) {
  TensorCounts counts;
  for (std::size_t at = 0; at < inference.value_count(); ++at) {
    const ValueView value = inference.value(at);
    if (value.role != Role::Computed || value.status == Status::Unreached) continue;
    ++counts.total;
    if (value.status != Status::Unresolved) ++counts.resolved;
    if (value.status == Status::DataDependent) ++counts.data_dependent;
  }
  return counts;
}

std::vector<Measure> measures_of(const GraphInference& inference) {
  const detail::Findings& findings = detail::GraphAccess::findings(inference);
  if (!findings.program->has_numbered_symbols) return {};
  std::vector<Measure> measures;
  std::set<std::string> seen;
  for (std::size_t at = 0; at < findings.inputs.types.size(); ++at) {
    const Type& type = findings.inputs.types[at];
    const std::vector<Dim> sizes = detail::sizes_in(type);
    for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
      if (!sizes[axis].is_symbolic() || !seen.insert(sizes[axis].to_string()).second) continue;
      measures.push_back({sizes[axis].to_string(), inference.value(inference.inputs()[at]).name,
                          axis < type.dims.size() ? std::optional(axis) : std::nullopt});
    }
  }
  return measures;
}

std::string shape_text(const Type& type) {
  if (!type.contents) return type.to_string();
  return Type{type.kind, type.dtype, type.has_rank, type.dims, {}, type.inner}.to_string();
}

Dim byte_count(const Type& type) {
  const int bits = bit_width(type.dtype);
  if (type.kind != Type::Kind::Tensor || !type.has_rank || bits == 0) return {};
  Dim count = 1;
  for (const Dim& dim : type.dims) count = count * dim;
  return bits % 8 == 0 ? count * (bits / 8) : floor_div(count * bits + 7, 8);
}

std::string model_problems(const GraphInference& inference, std::string_view indent, bool all) {
  std::string text;
  std::map<Problem::Kind, std::size_t> counts;
  std::size_t hidden = 0;
  for (const Problem& problem : in_reading_order(inference.problems())) {
    if (++counts[problem.kind] > kMostProblemsOfAKind && !all) {
      ++hidden;
    } else {
      text += indented(problem.to_string(), indent);
    }
  }
  if (hidden != 0) text += fmt::format("{}and {} more, which --all shows\n", indent, hidden);
  return text;
}

std::string model_summary(const GraphInference& inference, bool all) {
  std::string text = table(inference, "inputs", inference.inputs(), false) +
                     table(inference, "outputs", inference.outputs(), false) + legend(inference);
  std::vector<std::uint32_t> every(all ? inference.value_count() : 0);
  std::iota(every.begin(), every.end(), 0);
  text += table(inference, "tensors", every, true);
  text += count_line(inference);
  text +=
      list("constraints", inference.constraints()) + list("assumptions", inference.assumptions());
  if (!inference.problems().empty()) text += "problems\n" + model_problems(inference, "  ", all);
  return text;
}

std::string model_profile(const GraphInference& inference) {
  constexpr int kRows = 10;
  StatsCalculator stats({.run_order_limit = kRows, .time_limit = kRows, .memory_limit = kRows});
  std::unordered_map<const Type*, Dim> sizes;
  double clock = 0;
  for (std::size_t at = 0; at < inference.node_count(); ++at) {
    const NodeView node = inference.node(at);
    // A subgraph's time is in that of its node.
    if (!node.scope.empty()) continue;
    Dim bytes = 0;
    for (const std::uint32_t output : node.outputs) {
      if (output == NodeView::absent) continue;
      const auto [size, is_new] = sizes.try_emplace(inference.value(output).type);
      if (is_new) size->second = byte_count(*size->first);
      if (size->second.is_number()) bytes = bytes + size->second;
    }
    std::string name = printable(node.name);
    if (name.empty() || stats.GetDetails().contains(name)) name += fmt::format("#{}", at);
    const double time = std::chrono::duration<double, std::micro>(node.time).count();
    stats.AddNodeStats(name, printable(node.op), static_cast<std::int64_t>(at), clock, time,
                       bytes.number());
    clock += time;
  }
  stats.UpdateRunTotalUs(clock);
  return "These are the times that dimly took to infer each node, not those of running the "
         "model.\n" +
         stats.GetOutputString();
}

}  // namespace dimly::cli
