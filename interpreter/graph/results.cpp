// The public views of `Findings`.
#include <fmt/core.h>

#include "interpreter/graph/builder.hpp"
#include "interpreter/graph/findings.hpp"
#include "interpreter/support/text.hpp"

namespace dimly {
namespace {

using detail::kNoId;
using detail::Program;
using detail::ValueId;

ValueId find_value(const detail::Findings& findings, std::string_view name) {
  const Program& program = *findings.program;
  std::call_once(findings.indexed, [&] {
    findings.index.reserve(program.values.size());
    for (ValueId id = 0; id < findings.values.size(); ++id) {
      ValueId& first = findings.index[program.values[id].name];
      if (first == kNoId || findings.scopes[program.values[id].body].empty()) first = id;
    }
  });
  if (const ValueId id = findings.index.find(name); id != kNoId) return id;
  for (const auto& [id, key] : program.keys) {
    if (key == name) return id;
  }
  return findings.index.find(std::string(name).append(program.implied_suffix));
}

}  // namespace

std::string Problem::to_string() const {
  std::string text = is_error() ? "error: " : "warning: ";
  if (!op.empty()) text += fmt::format("node '{}', {}: ", printable(node), printable(op));
  text += detail::printable_lines(error.message);
  for (int at = 0; const auto& [name, type] : inputs) {
    text += fmt::format("\n  input {}: {}", printable(name.empty() ? "(none)" : name),
                        printable(type.to_string()));
    if (error.input != at++) continue;
    text += error.dimension ? fmt::format("  <- dimension {}", *error.dimension) : "  <- this one";
  }
  if (error.place.line != 0) {
    text += fmt::format("\n  rule at {}:{}", printable(error.place.file), error.place.line);
  }
  if (!stub.empty()) text += "\n  a rule for it starts like this:";
  for (std::string_view rest = stub; !rest.empty();) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    text += line.empty() ? "\n" : "\n    " + printable(line);
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
  }
  return text;
}

bool GraphInference::ok() const { return std::ranges::none_of(problems(), &Problem::is_error); }
const std::vector<Problem>& GraphInference::problems() const { return findings_->problems; }
const std::vector<std::string>& GraphInference::constraints() const {
  return findings_->constraints;
}
const std::vector<std::string>& GraphInference::assumptions() const {
  return findings_->assumptions;
}

const Type* GraphInference::find(std::string_view name) const {
  const ValueId id = find_value(*findings_, name);
  return id == kNoId ? nullptr : &findings_->type_of(id);
}

Result<std::string> GraphInference::explain(std::string_view name) const {
  const ValueId id = find_value(*findings_, name);
  if (id != kNoId) return detail::explain_value(*findings_, id);
  std::vector<std::string_view> names;
  for (ValueId at = 0; at < value_count(); ++at) names.push_back(value(at).name);
  return Error{Error::Kind::Usage,
               fmt::format("there is no tensor '{}'{}", name, detail::suggestion(name, names))};
}

std::size_t GraphInference::value_count() const { return findings_->values.size(); }

ValueView GraphInference::value(std::size_t position) const {
  const detail::Findings::Entry& entry = findings_->entries[findings_->values.at(position).entry];
  const Program::Value& value = findings_->program->values[position];
  const ValueView::Role role = value.producer != kNoId ? ValueView::Role::Computed
                               : value.is_input        ? ValueView::Role::Input
                                                       : ValueView::Role::Constant;
  ValueView view{value.name, findings_->scopes[value.body], &entry.type, role, entry.status};
  const auto& keys = findings_->program->keys;
  if (const auto key = keys.find(static_cast<ValueId>(position)); key != keys.end()) {
    view.key = key->second;
  }
  return view;
}

std::size_t GraphInference::node_count() const { return findings_->program->own_nodes; }

NodeView GraphInference::node(std::size_t position) const {
  if (position >= node_count()) throw std::out_of_range("dimly::GraphInference::node");
  const Program& program = *findings_->program;
  const Program::Node& node = program.nodes[position];
  return {node.name,
          findings_->scopes[node.body],
          program.ops[node.op].reference.name,
          program.inputs_of(node),
          program.outputs_of(node),
          findings_->times.empty() ? std::chrono::nanoseconds() : findings_->times[position]};
}

std::span<const std::uint32_t> GraphInference::inputs() const {
  return findings_->program->main().inputs;
}
std::span<const std::uint32_t> GraphInference::outputs() const {
  return findings_->program->main().outputs;
}

Result<GraphInference> infer_graph(const Registry& registry, const Graph& graph,
                                   const GraphOptions& options) {
  auto program = std::make_shared<Program>();
  try {
    detail::build_program(graph, registry.limits(), *program);
  } catch (detail::GraphFailure& failure) {
    return std::move(failure.error);
  }
  return detail::infer_program(registry, program, options);
}

}  // namespace dimly
