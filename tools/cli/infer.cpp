#include <fmt/format.h>

#include <dimly/cost.hpp>

#include "commands.hpp"
#include "json.hpp"
#include "trace.hpp"

namespace dimly::cli {
namespace {

std::string output_json(const Type& type, bool origins) {
  Members members;
  add_tensor(members.add_text("type", type.to_string(origins)), type);
  return members.object();
}

Members result_members(const Inference& result, bool origins) {
  Members members;
  if (!result) return members.add("error", error_json(result.error()));
  const auto output = [&](const Type& type) { return output_json(type, origins); };
  return members.add("outputs", json_array(result.outputs(), output))
      .add("facts", json_array(result.facts(), json_string))
      .add("assumptions", json_array(result.assumptions(), json_string));
}

/// Only the outputs go to standard output, so that they can be the inputs of another op.
void print_text(const Inference& result, bool origins) {
  if (!result) return static_cast<void>(report(result.error()));
  print_line(printable(to_string(result.outputs(), origins)));
  for (const std::string& fact : result.facts()) print_note("requires " + printable(fact));
  for (const std::string& claim : result.assumptions()) print_note("assumes " + printable(claim));
}

/// The work of a graph that has just this node.
Dim flops_of(const Registry& registry, std::string_view op, std::span<const Type> inputs,
             std::size_t outputs) {
  Graph graph{.nodes = {{*OpReference::parse(op, registry.limits())}}};
  Node& node = graph.nodes[0];
  for (const Type& type : inputs) {
    const bool is_given = type.kind != Type::Kind::Absent;
    node.inputs.push_back(is_given ? fmt::format("in{}", node.inputs.size()) : "");
    if (is_given) graph.inputs.push_back({node.inputs.back(), type});
  }
  while (node.outputs.size() < outputs)
    node.outputs.push_back(fmt::format("out{}", node.outputs.size()));
  const Result<GraphInference> inference = infer_graph(registry, graph);
  const Result<Cost> cost = inference ? cost_of(*inference) : inference.error();
  return cost ? cost->flops.total() : Dim();
}

Exit fail(const Error& error, const InferOptions& options) {
  if (!options.json) return report(error);
  print_line(Members().add("error", error_json(error)).object());
  return exit_for(error);
}

}  // namespace

Exit run(const InferOptions& options, const Context& context) {
  const Result<Op> op = context.registry.op(options.op);
  if (!op) return fail(op.error(), options);
  const Result<std::vector<Type>> inputs = parse_types(options.inputs);
  if (!inputs) return fail(inputs.error(), options);
  const Inference result = op->infer(*inputs);
  const bool has_cost = options.cost && result;
  const Dim flops =
      has_cost ? flops_of(context.registry, options.op, *inputs, result.outputs().size()) : Dim();
  if (options.json) {
    Members members = result_members(result, options.origins);
    if (has_cost) members.add("flops", dim_json(flops));
    if (options.trace) members.add("trace", trace_json(trace(*op, *inputs)));
    print_line(members.object());
  } else {
    if (options.trace) print_line(trace_text(trace(*op, *inputs)));
    print_text(result, options.origins);
    if (has_cost) print_note("flops " + printable(flops.to_string()));
  }
  return result ? Exit::Success : exit_for(result.error());
}

}  // namespace dimly::cli
