#include <fmt/format.h>
#include <fmt/ranges.h>

#include <dimly/cost.hpp>

#include "commands.hpp"
#include "trace.hpp"

namespace dimly::cli {
namespace {

std::string size_json(const Dim& dim) {
  if (dim.is_unknown()) return "null";
  return dim.is_number() ? dim.to_string() : json_string(dim.to_string());
}

std::string output_json(const Type& type, bool origins) {
  const bool is_tensor = type.kind == Type::Kind::Tensor;
  std::vector<std::string> dims;
  dims.reserve(type.dims.size());
  for (const Dim& dim : type.dims) dims.push_back(size_json(dim));
  return fmt::format(
      R"({{"type": {}, "dtype": {}, "shape": {}}})", json_string(type.to_string(origins)),
      is_tensor && type.dtype != ScalarType::Undefined ? json_string(notation_name(type.dtype))
                                                       : "null",
      is_tensor && type.has_rank ? fmt::format("[{}]", fmt::join(dims, ", ")) : "null");
}

std::string fields_json(const Inference& result, bool origins) {
  if (!result) return R"("error": )" + json_of(result.error());
  std::vector<std::string> outputs;
  for (const Type& type : result.outputs()) outputs.push_back(output_json(type, origins));
  return fmt::format(R"("outputs": [{}], "facts": {}, "assumptions": {})", fmt::join(outputs, ", "),
                     json_of(result.facts()), json_of(result.assumptions()));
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
  print_line(fmt::format(R"({{"error": {}}})", json_of(error)));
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
    const std::string cost = has_cost ? R"(, "flops": )" + size_json(flops) : "";
    const std::string steps =
        options.trace ? R"(, "trace": )" + trace_json(trace(*op, *inputs)) : "";
    print_line(fmt::format("{{{}{}{}}}", fields_json(result, options.origins), cost, steps));
  } else {
    if (options.trace) print_line(trace_text(trace(*op, *inputs)));
    print_text(result, options.origins);
    if (has_cost) print_note("flops " + printable(flops.to_string()));
  }
  return result ? Exit::Success : exit_for(result.error());
}

}  // namespace dimly::cli
