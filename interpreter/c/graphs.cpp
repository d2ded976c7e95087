// Graphs, models and what is inferred of them.
#include <dimly/cost.hpp>
#include <dimly/model.hpp>

#include "interpreter/c/boundary.hpp"
#include "interpreter/platform/files.hpp"

struct dimly_graph {
  dimly::Graph graph;
};

struct dimly_model {
  dimly::Model model;
};

struct dimly_graph_inference {
  dimly::GraphInference inference;
  std::optional<dimly::ModelInference> of_model;
  /// One for each problem.
  std::vector<dimly_error> errors;
};

struct dimly_cost {
  dimly::Cost cost;
  /// Has the names of the nodes.
  dimly::GraphInference inference;
};

namespace dimly::c {
namespace {

static_assert(DIMLY_ONLY_EMPTY == static_cast<int>(Problem::Kind::OnlyEmpty));

std::vector<std::string> to_names(const char* const* names, std::size_t count) {
  std::vector<std::string> result;
  for (const char* name : array(names, count)) result.emplace_back(text(name));
  return result;
}

Node to_node(const dimly_node& given) {
  Node node{to_reference(given.op, given.attributes, given.attribute_count, Limits())};
  node.inputs = to_names(given.inputs, given.input_count);
  node.outputs = to_names(given.outputs, given.output_count);
  if (given.name != nullptr) node.name = given.name;
  for (const dimly_graph* subgraph : array(given.subgraphs, given.subgraph_count)) {
    node.subgraphs.push_back(required(subgraph).graph);
  }
  return node;
}

GraphOptions to_options(const dimly_graph_options* given) {
  GraphOptions options;
  if (given == nullptr) return options;
  for (const auto& [name, type] : array(given->inputs, given->input_count)) {
    options.inputs.push_back({text(name), object(type)});
  }
  options.sizes = to_sizes(given->sizes, given->size_count);
  options.use_defaults = given->use_defaults;
  options.assume = !given->no_assume;
  options.trust_annotations = given->trust_annotations;
  options.distinct = to_names(given->distinct, given->distinct_count);
  return options;
}

ReadOptions to_options(const dimly_read_options* given) {
  if (given == nullptr) return {};
  return {given->partial, given->signature == nullptr ? "" : given->signature,
          to_names(given->tags, given->tag_count)};
}

dimly_graph_inference* give_inference(const GraphInference& inference,
                                      std::optional<ModelInference> of_model = {}) {
  std::vector<dimly_error> errors;
  for (const Problem& problem : inference.problems()) errors.push_back({problem.error});
  return new dimly_graph_inference{inference, std::move(of_model), std::move(errors)};
}

const ModelInference& of_model(const dimly_graph_inference* handle) {
  const std::optional<ModelInference>& inference = required(handle).of_model;
  if (!inference) misuse("only the inference of a model can be written");
  return *inference;
}

dimly_view to_view(std::string_view text) { return {std::to_address(text.begin()), text.size()}; }

dimly_cost_row to_row(const Amounts& all, std::string_view op, std::string_view node) {
  const auto lent = [](const Amount& one) {
    return dimly_amount{lend(&one.counted), one.is_complete};
  };
  return {to_view(op),     to_view(node),       lent(all.parameters), lent(all.parameter_bytes),
          lent(all.flops), lent(all.peak_bytes)};
}

}  // namespace
}  // namespace dimly::c

using namespace dimly;
using namespace dimly::c;

dimly_graph* dimly_graph_new(const char* name) {
  return guarded([&] { return new dimly_graph{Graph{name == nullptr ? "" : name}}; });
}

void dimly_graph_free(dimly_graph* graph) { delete graph; }

bool dimly_graph_add_input(dimly_graph* graph, const char* name, const dimly_type* type) {
  return succeeds([&] {
    required(graph).graph.inputs.push_back({text(name), type == nullptr ? Type() : object(type)});
  });
}

bool dimly_graph_add_constant(dimly_graph* graph, const char* name, const dimly_type* type) {
  return succeeds([&] { required(graph).graph.constants.push_back({text(name), object(type)}); });
}

bool dimly_graph_add_node(dimly_graph* graph, const dimly_node* node, dimly_error** error) {
  return succeeds(error, [&] { required(graph).graph.nodes.push_back(to_node(required(node))); });
}

bool dimly_graph_add_output(dimly_graph* graph, const char* name) {
  return succeeds([&] { required(graph).graph.outputs.emplace_back(text(name)); });
}

bool dimly_graph_annotate(dimly_graph* graph, const char* name, const dimly_type* type) {
  return succeeds([&] { required(graph).graph.annotations.push_back({text(name), object(type)}); });
}

bool dimly_graph_add_function(dimly_graph* graph, const dimly_graph* function,
                              const dimly_attribute* defaults, size_t count) {
  return succeeds([&] {
    Graph copy = required(function).graph;
    copy.defaults = to_attributes(defaults, count);
    required(graph).graph.functions.push_back(std::move(copy));
  });
}

bool dimly_graph_forward(dimly_graph* graph, const char* attribute, const char* source) {
  return graph != nullptr && !graph->graph.nodes.empty() && succeeds([&] {
           graph->graph.nodes.back().forwarded.emplace_back(text(attribute), text(source));
         });
}

bool dimly_graph_compute(dimly_graph* graph, const char* attribute, const char* value, int item) {
  return graph != nullptr && !graph->graph.nodes.empty() && item >= -1 && succeeds([&] {
           ComputedAttribute computed{text(attribute), text(value)};
           if (item != -1) computed.item = item;
           graph->graph.nodes.back().computed.push_back(std::move(computed));
         });
}

dimly_model* dimly_model_open(const dimly_registry* registry, const char* path,
                              dimly_error** error) {
  return dimly_model_open_with(registry, path, nullptr, error);
}

dimly_model* dimly_model_from_bytes(const dimly_registry* registry, const void* bytes, size_t size,
                                    dimly_error** error) {
  return dimly_model_from_bytes_with(registry, bytes, size, nullptr, error);
}

dimly_model* dimly_model_open_with(const dimly_registry* registry, const char* path,
                                   const dimly_read_options* options, dimly_error** error) {
  return guarded(error, [&] {
    const Limits& limits = required(registry).registry.limits();
    return new dimly_model{take(Model::open(path_named(text(path)), limits, to_options(options)))};
  });
}

dimly_model* dimly_model_from_bytes_with(const dimly_registry* registry, const void* bytes,
                                         size_t size, const dimly_read_options* options,
                                         dimly_error** error) {
  return guarded(error, [&] {
    const std::span<const char> given = array(static_cast<const char*>(bytes), size);
    const Limits& limits = required(registry).registry.limits();
    return new dimly_model{
        take(Model::from_bytes({given.begin(), given.end()}, limits, to_options(options)))};
  });
}

void dimly_model_free(dimly_model* model) { delete model; }

dimly_graph_inference* dimly_graph_infer(const dimly_registry* registry, const dimly_graph* graph,
                                         const dimly_graph_options* options, dimly_error** error) {
  return guarded(error, [&] {
    return give_inference(
        take(infer_graph(required(registry).registry, required(graph).graph, to_options(options))));
  });
}

dimly_graph_inference* dimly_model_infer(const dimly_registry* registry, const dimly_model* model,
                                         const dimly_graph_options* options, dimly_error** error) {
  return guarded(error, [&] {
    const ModelInference inference =
        take(required(model).model.infer(required(registry).registry, to_options(options)));
    return give_inference(inference, inference);
  });
}

void dimly_graph_inference_free(dimly_graph_inference* inference) { delete inference; }

bool dimly_graph_inference_ok(const dimly_graph_inference* inference) {
  return inference != nullptr && inference->inference.ok();
}

const dimly_type* dimly_graph_inference_find(const dimly_graph_inference* inference,
                                             const char* name) {
  return guarded([&] { return lend(required(inference).inference.find(text(name))); });
}

bool dimly_graph_inference_value(const dimly_graph_inference* inference, size_t position,
                                 dimly_graph_value* value) {
  if (inference == nullptr || position >= inference->inference.value_count()) return false;
  return succeeds([&] {
    const ValueView view = inference->inference.value(position);
    required(value) = {to_view(view.name), to_view(view.scope), lend(view.type), to_view(view.key)};
  });
}

bool dimly_graph_inference_problem(const dimly_graph_inference* inference, size_t position,
                                   dimly_problem* problem) {
  if (inference == nullptr || problem == nullptr || position >= inference->errors.size()) {
    return false;
  }
  const Problem& found = inference->inference.problems()[position];
  *problem = {static_cast<int>(found.kind), &inference->errors[position], found.node.c_str(),
              found.op.c_str()};
  return true;
}

const char* dimly_graph_inference_constraint(const dimly_graph_inference* inference,
                                             size_t position) {
  return guarded([&] { return text_at(required(inference).inference.constraints(), position); });
}

const char* dimly_graph_inference_assumption(const dimly_graph_inference* inference,
                                             size_t position) {
  return guarded([&] { return text_at(required(inference).inference.assumptions(), position); });
}

dimly_expression* dimly_graph_inference_constraint_tree(const dimly_graph_inference* inference) {
  return guarded([&] { return give_all(constraint_trees(required(inference).inference)); });
}

dimly_expression* dimly_graph_inference_assumption_tree(const dimly_graph_inference* inference) {
  return guarded([&] { return give_all(assumption_trees(required(inference).inference)); });
}

char* dimly_graph_inference_explain(const dimly_graph_inference* inference, const char* name,
                                    dimly_error** error) {
  return guarded(
      error, [&] { return give_text(take(required(inference).inference.explain(text(name)))); });
}

char* dimly_graph_inference_annotated(const dimly_graph_inference* inference, size_t* size,
                                      dimly_error** error) {
  return guarded(error, [&] {
    const std::string bytes = take(of_model(inference).annotated());
    required(size) = bytes.size();
    return give_text(bytes);
  });
}

bool dimly_graph_inference_write(const dimly_graph_inference* inference, const char* path,
                                 dimly_error** error) {
  return succeeds(error, [&] {
    if (std::optional<Error> failure = of_model(inference).write(path_named(text(path))))
      fail(*failure);
  });
}

dimly_cost* dimly_graph_inference_cost(const dimly_graph_inference* inference,
                                       dimly_error** error) {
  return guarded(error, [&] {
    const GraphInference& inferred = required(inference).inference;
    return new dimly_cost{take(cost_of(inferred)), inferred};
  });
}

void dimly_cost_free(dimly_cost* cost) { delete cost; }

bool dimly_cost_total(const dimly_cost* cost, dimly_cost_row* row) {
  return succeeds([&] { required(row) = to_row(required(cost).cost, "", ""); });
}

bool dimly_cost_op(const dimly_cost* cost, size_t position, dimly_cost_row* row) {
  return succeeds([&] {
    const Cost::OfOp& op = required(item_at(required(cost).cost.ops, position));
    required(row) = to_row(op, op.op, "");
  });
}

bool dimly_cost_node(const dimly_cost* cost, size_t position, dimly_cost_row* row) {
  return succeeds([&] {
    const Cost::OfNode& own = required(item_at(required(cost).cost.nodes, position));
    const NodeView node = cost->inference.node(own.node);
    required(row) = to_row(own, node.op, node.name);
  });
}

bool dimly_cost_uncounted(const dimly_cost* cost, size_t position, const char** subject,
                          const char** reason) {
  return succeeds([&] {
    const Cost::Uncounted& gap = required(item_at(required(cost).cost.uncounted, position));
    required(subject) = gap.subject.c_str();
    required(reason) = gap.reason.c_str();
  });
}
