// `dimly model --json`.
#include <fmt/format.h>

#include "interpreter/support/text.hpp"
#include "model_report.hpp"
#include "model_review.hpp"

namespace dimly::cli {
namespace {

template <typename Items, typename Print>
std::string array(const Items& items, Print print) {
  std::string text;
  for (const auto& item : items) text += (text.empty() ? "" : ", ") + print(item);
  return '[' + text + ']';
}

std::string dim_json(const Dim& dim) {
  return dim.is_unknown()  ? "null"
         : dim.is_number() ? dim.to_string()
                           : json_string(dim.to_string());
}

std::string type_json(const Type& type) {
  if (type.kind != Type::Kind::Tensor) {
    return fmt::format(R"({{"dtype": null, "shape": null, "type": {}}})",
                       json_string(type.to_string()));
  }
  return fmt::format(
      R"({{"dtype": {}, "shape": {}}})",
      type.dtype == ScalarType::Undefined ? "null" : json_string(notation_name(type.dtype)),
      type.has_rank ? array(type.dims, dim_json) : "null");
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
  }
  return "";
}

std::string problem_json(const Problem& problem) {
  std::string text = fmt::format(R"({{"severity": "{}", "kind": "{}", "message": {})",
                                 problem.is_error() ? "error" : "warning", kind_name(problem.kind),
                                 json_string(problem.error.message));
  const auto input_json = [](const NamedType& input) {
    return fmt::format(R"({{"name": {}, "type": {}}})", json_string(input.name),
                       json_string(input.type.to_string()));
  };
  if (!problem.op.empty()) {
    text += fmt::format(R"(, "node": {}, "op": {}, "inputs": {})", json_string(problem.node),
                        json_string(problem.op), array(problem.inputs, input_json));
  }
  if (!problem.stub.empty()) text += R"(, "stub": )" + json_string(problem.stub);
  return text + '}';
}

std::string measure_json(const Measure& measure) {
  return R"({"size": )" + json_string(measure.size) + R"(, "input": )" +
         json_string(measure.input) + R"(, "axis": )" +
         (measure.axis ? std::to_string(*measure.axis) : "null") + '}';
}

/// The members of an object, each on a line of its own unless `newline` is empty.
class Members {
 public:
  explicit Members(std::string newline) : newline_(std::move(newline)) {}

  void add(std::string_view name, std::string_view value) {
    if (!text_.empty()) text_ += newline_.empty() ? ", " : ",";
    if (!newline_.empty()) text_.append(newline_).append("  ");
    text_.append(json_string(name)).append(": ").append(value);
  }
  bool empty() const { return text_.empty(); }
  std::string object() const { return text_.empty() ? "{}" : '{' + text_ + newline_ + '}'; }

 private:
  std::string newline_;
  std::string text_;
};

std::string sizes_json(const std::optional<Sizes>& sizes) {
  Members members("");
  for (const auto& [name, size] : sizes.value_or(Sizes())) members.add(name, std::to_string(size));
  return sizes ? members.object() : "null";
}

/// An amount that lacks a part is null, and what could be counted of it stands apart.
void add_amounts(Members& members, const Amounts& amounts) {
  Members partial("");
  const auto add = [&](std::string_view name, const Amount& amount) {
    members.add(name, dim_json(amount.total()));
    if (!amount.is_complete) partial.add(name, dim_json(amount.counted));
  };
  add("parameters", amounts.parameters);
  add("parameter_bytes", amounts.parameter_bytes);
  add("flops", amounts.flops);
  add("peak_bytes", amounts.peak_bytes);
  if (const std::string text = partial.object(); text != "{}") members.add("at_least", text);
}

std::string gap_json(const Cost::Uncounted& gap) {
  constexpr std::array<std::string_view, 3> kAmounts = {"parameter_bytes", "flops", "peak_bytes"};
  return fmt::format(R"({{"amount": "{}", "subject": {}, "reason": {}}})",
                     kAmounts.at(static_cast<std::size_t>(gap.kind)), json_string(gap.subject),
                     json_string(gap.reason));
}

std::string cost_json(const Cost& cost, const std::optional<Review::Places>& worst_at,
                      Members members, Members ops) {
  add_amounts(members, cost);
  if (worst_at) {
    members.add("worst_at",
                fmt::format(R"({{"flops": {}, "peak_bytes": {}}})", sizes_json(worst_at->flops),
                            sizes_json(worst_at->peak_bytes)));
  }
  for (const Cost::OfOp& op : cost.ops) {
    Members own("");
    own.add("nodes", std::to_string(op.nodes));
    add_amounts(own, op);
    ops.add(op.op, own.object());
  }
  members.add("ops", ops.object());
  Members data_sizes("");
  for (const auto& [name, node] : cost.data_sizes) data_sizes.add(name, json_string(node));
  members.add("data_sizes", data_sizes.object());
  members.add("uncounted", array(cost.uncounted, gap_json));
  return members.object();
}

std::string failure_json(const FailedCheck& failure) {
  Members members("");
  members.add("check", json_string(failure.check));
  members.add("message", json_string(failure.message));
  if (!failure.tensor.empty()) members.add("tensor", json_string(failure.tensor));
  if (!failure.sizes.empty()) members.add("sizes", sizes_json(failure.sizes));
  return members.object();
}

}  // namespace

std::string model_json(const GraphInference& inference, const Review& review, std::string_view file,
                       bool one_line) {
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
    if (!value.key.empty()) keys.add(value.name, json_string(value.key));
    if (value.status == ValueView::Status::Unresolved && value.role == ValueView::Role::Computed)
      unresolved.push_back(value.name);
  }
  Members subgraphs = at_depth(1);
  for (const auto& [scope, members] : scopes) subgraphs.add(scope, members.object());

  const auto name_json = [&](std::uint32_t position) {
    return json_string(inference.value(position).name);
  };
  Members report = at_depth(0);
  report.add("file", json_string(file));
  report.add("inputs", array(inference.inputs(), name_json));
  report.add("outputs", array(inference.outputs(), name_json));
  if (const std::vector<Measure> measures = measures_of(inference); !measures.empty())
    report.add("symbols", array(measures, measure_json));
  if (!keys.empty()) report.add("keys", keys.object());
  report.add("tensors", tensors.object());
  report.add("subgraphs", subgraphs.object());
  report.add("unresolved", array(unresolved, json_string));
  report.add("constraints", array(inference.constraints(), json_string));
  report.add("assumptions", array(inference.assumptions(), json_string));
  report.add("problems", array(inference.problems(), problem_json));
  if (!review.failures.empty()) report.add("failed_checks", array(review.failures, failure_json));
  if (review.cost)
    report.add("cost", cost_json(*review.cost, review.worst_at, at_depth(1), at_depth(2)));
  return report.object() + '\n';
}

}  // namespace dimly::cli
