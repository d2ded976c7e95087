// `dimly model --json`.
#include <array>

#include "json.hpp"
#include "model_report.hpp"
#include "model_review.hpp"

namespace dimly::cli {
namespace {

std::string type_json(const Type& type) {
  Members members;
  add_tensor(members, type);
  if (type.kind != Type::Kind::Tensor) members.add_text("type", type.to_string());
  return members.object();
}

std::string_view kind_name(Problem::Kind kind) {
  switch (kind) {
    case Problem::Kind::Failed:
      return "failed";
    case Problem::Kind::BrokenConstraint:
      return "broken_constraint";
    case Problem::Kind::NoRule:
      return "no_rule";
    case Problem::Kind::DeadBranch:
      return "dead_branch";
    case Problem::Kind::UnknownAttribute:
      return "unknown_attribute";
    case Problem::Kind::StaleAnnotation:
      return "stale_annotation";
    case Problem::Kind::MissingOpset:
      return "missing_opset";
    case Problem::Kind::NewerOpset:
      return "newer_opset";
    case Problem::Kind::IncompleteConstraints:
      return "incomplete_constraints";
    case Problem::Kind::OnlyEmpty:
      return "only_empty";
  }
  return "";
}

std::string input_json(const NamedType& input) {
  return Members().add_text("name", input.name).add_text("type", input.type.to_string()).object();
}

std::string problem_json(const Problem& problem) {
  Members members;
  members.add_text("severity", problem.is_error() ? "error" : "warning");
  members.add_text("kind", kind_name(problem.kind)).add_text("message", problem.error.message);
  if (!problem.op.empty()) {
    members.add_text("node", problem.node).add_text("op", problem.op);
    members.add("inputs", json_array(problem.inputs, input_json));
  }
  if (!problem.stub.empty()) members.add_text("stub", problem.stub);
  return members.object();
}

std::string measure_json(const Measure& measure) {
  Members members;
  members.add_text("size", measure.size).add_text("input", measure.input);
  return members.add("axis", measure.axis ? std::to_string(*measure.axis) : "null").object();
}

std::string sizes_json(const std::optional<Sizes>& sizes) {
  Members members;
  for (const auto& [name, size] : sizes.value_or(Sizes())) members.add_number(name, size);
  return sizes ? members.object() : "null";
}

/// An amount that lacks a part is null, and what could be counted of it stands apart.
void add_amounts(Members& members, const Amounts& amounts) {
  Members partial;
  const auto add = [&](std::string_view name, const Amount& amount) {
    members.add(name, dim_json(amount.total()));
    if (!amount.is_complete) partial.add(name, dim_json(amount.counted));
  };
  add("parameters", amounts.parameters);
  add("parameter_bytes", amounts.parameter_bytes);
  add("flops", amounts.flops);
  add("peak_bytes", amounts.peak_bytes);
  if (!partial.empty()) members.add("at_least", partial.object());
}

std::string gap_json(const Cost::Uncounted& gap) {
  constexpr std::array<std::string_view, 3> kAmounts = {"parameter_bytes", "flops", "peak_bytes"};
  Members members;
  members.add_text("amount", kAmounts.at(static_cast<std::size_t>(gap.kind)));
  return members.add_text("subject", gap.subject).add_text("reason", gap.reason).object();
}

std::string cost_json(const Cost& cost, const std::optional<ModelReview::Places>& worst_at,
                      Members members, Members ops) {
  add_amounts(members, cost);
  if (worst_at) {
    Members places;
    places.add("flops", sizes_json(worst_at->flops));
    members.add("worst_at", places.add("peak_bytes", sizes_json(worst_at->peak_bytes)).object());
  }
  for (const Cost::OfOp& op : cost.ops) {
    Members own;
    own.add("nodes", std::to_string(op.nodes));
    add_amounts(own, op);
    ops.add(op.op, own.object());
  }
  members.add("ops", ops.object());
  Members data_sizes;
  for (const auto& [name, node] : cost.data_sizes) data_sizes.add_text(name, node);
  members.add("data_sizes", data_sizes.object());
  members.add("uncounted", json_array(cost.uncounted, gap_json));
  return members.object();
}

std::string failure_json(const FailedCheck& failure) {
  Members members;
  members.add_text("check", failure.check);
  members.add_text("message", failure.message);
  if (!failure.tensor.empty()) members.add_text("tensor", failure.tensor);
  if (!failure.sizes.empty()) members.add("sizes", sizes_json(failure.sizes));
  return members.object();
}

}  // namespace

std::string model_json(const GraphInference& inference, const ModelReview& review,
                       std::string_view file, bool one_line) {
  const auto at_depth = [&](std::size_t depth) {
    return Members(one_line ? "" : '\n' + std::string(2 * depth, ' '));
  };
  TypeTexts types(type_json);
  Members tensors = at_depth(1);
  std::map<std::string_view, Members> scopes;
  Members keys = at_depth(1);
  std::vector<std::string_view> unresolved;
  for (std::size_t at = 0; at < inference.value_count(); ++at) {
    const ValueView value = inference.value(at);
    if (value.status == ValueView::Status::Unreached) continue;
    Members& members =
        value.scope.empty() ? tensors : scopes.try_emplace(value.scope, at_depth(2)).first->second;
    members.add(value.name, types(value.type));
    if (!value.key.empty()) keys.add_text(value.name, value.key);
    if (value.status == ValueView::Status::Unresolved && value.role == ValueView::Role::Computed)
      unresolved.push_back(value.name);
  }
  Members subgraphs = at_depth(1);
  for (const auto& [scope, members] : scopes) subgraphs.add(scope, members.object());

  const auto name_json = [&](std::uint32_t position) {
    return json_string(inference.value(position).name);
  };
  Members report = at_depth(0);
  report.add_text("file", file);
  report.add("inputs", json_array(inference.inputs(), name_json));
  report.add("outputs", json_array(inference.outputs(), name_json));
  if (const std::vector<Measure> measures = measures_of(inference); !measures.empty())
    report.add("symbols", json_array(measures, measure_json));
  if (!keys.empty()) report.add("keys", keys.object());
  report.add("tensors", tensors.object());
  report.add("subgraphs", subgraphs.object());
  report.add("unresolved", json_array(unresolved, json_string));
  report.add("constraints", json_array(inference.constraints(), json_string));
  report.add("assumptions", json_array(inference.assumptions(), json_string));
  report.add("problems", json_array(inference.problems(), problem_json));
  if (!review.failures.empty())
    report.add("failed_checks", json_array(review.failures, failure_json));
  if (review.cost)
    report.add("cost", cost_json(*review.cost, review.worst_at, at_depth(1), at_depth(2)));
  return report.object() + '\n';
}

}  // namespace dimly::cli
