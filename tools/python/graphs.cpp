// Graphs, models and what is inferred of them.
#include <algorithm>
#include <chrono>

#include "interpreter/platform/files.hpp"
#include "tools/python/native.hpp"

namespace dimly::python {
namespace {

using NamedTypes = std::vector<std::pair<std::string, Type>>;

/// Lets Ctrl-C through while the GIL is released. Taking that may mean a wait, so it is done
/// rarely.
class SignalWatch {
 public:
  bool operator()() {
    constexpr std::chrono::milliseconds kInterval(50);
    if (Clock::now() - last_ < kInterval) return false;
    const nb::gil_scoped_acquire gil;
    last_ = Clock::now();
    return PyErr_CheckSignals() != 0;
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point last_ = Clock::now();
};

/// `source` is a path or, if `is_path` is false, the model's bytes, which are not copied.
ModelInference infer_model(const Rules& rules, const nb::bytes& source, bool is_path,
                           const ReadOptions& reading, GraphOptions options) {
  const std::string_view bytes = bytes_of(source);
  const Limits& limits = rules.registry.limits();
  options.should_stop = SignalWatch();
  Result<ModelInference> inference = without_gil([&] {
    const Model model = take(is_path ? Model::open(path_named(bytes), limits, reading)
                                     : Model::view(bytes, limits, reading));
    return model.infer(rules.registry, options);
  });
  if (PyErr_Occurred() != nullptr) throw nb::python_error();
  return take(std::move(inference));
}

GraphInference infer_host_graph(const Rules& rules, const Graph& graph, GraphOptions options) {
  options.should_stop = SignalWatch();
  Result<GraphInference> inference =
      without_gil([&] { return infer_graph(rules.registry, graph, options); });
  if (PyErr_Occurred() != nullptr) throw nb::python_error();
  return take(std::move(inference));
}

std::vector<NamedType> to_named(const NamedTypes& types) {
  std::vector<NamedType> result;
  for (const auto& [name, type] : types) result.push_back({name, type});
  return result;
}

using Names = std::vector<std::string>;
using Computed = std::tuple<std::string, std::string, std::optional<std::size_t>>;

Node make_node(const Rules& rules, std::string_view op, const nb::dict& attributes, Names inputs,
               Names outputs, std::string name, std::vector<Graph> subgraphs,
               std::vector<std::pair<std::string, std::string>> forwarded,
               const std::vector<Computed>& computed) {
  Node node{to_reference(op, attributes, rules.registry.limits()),
            std::move(inputs),
            std::move(outputs),
            std::move(name),
            std::move(subgraphs),
            std::move(forwarded)};
  for (const auto& [attribute, value, item] : computed)
    node.computed.push_back({attribute, value, item});
  return node;
}

Graph make_graph(std::string name, const NamedTypes& inputs, const NamedTypes& constants,
                 std::vector<Node> nodes, Names outputs, const NamedTypes& annotations,
                 std::vector<Graph> functions, const nb::dict& defaults) {
  return {std::move(name),    to_named(inputs),      to_named(constants),  std::move(nodes),
          std::move(outputs), to_named(annotations), std::move(functions), to_attributes(defaults)};
}

GraphOptions make_options(const NamedTypes& inputs, Sizes sizes,
                          std::tuple<bool, bool, bool, bool> flags, Names distinct) {
  const auto [use_defaults, assume, assume_defaults, trust_annotations] = flags;
  GraphOptions options{.sizes = std::move(sizes),
                       .use_defaults = use_defaults,
                       .assume = assume,
                       .assume_defaults = assume_defaults,
                       .trust_annotations = trust_annotations,
                       .distinct = std::move(distinct)};
  options.inputs = to_named(inputs);
  return options;
}

ReadOptions make_read_options(bool partial, std::string signature, Names tags) {
  return {partial, std::move(signature), std::move(tags)};
}

nb::tuple from_problem(const Problem& problem) {
  return nb::make_tuple(static_cast<int>(problem.kind), problem.is_error(),
                        from_error(problem.error), text(problem.node), text(problem.op),
                        text(problem.to_string()), problem.never_holds);
}

nb::list values_of(const GraphInference& inference) {
  nb::list values;
  std::map<const Type*, nb::object> shared;
  for (std::size_t at = 0; at < inference.value_count(); ++at) {
    const ValueView value = inference.value(at);
    if (value.status == ValueView::Status::Unreached) continue;
    nb::object& type = shared[value.type];
    if (!type) type = from_type(*value.type);
    const bool is_open =
        value.status == ValueView::Status::Unresolved && value.role == ValueView::Role::Computed;
    values.append(nb::make_tuple(text(value.scope), text(value.name), type, is_open));
  }
  return values;
}

nb::tuple names_of(const GraphInference& inference, std::span<const std::uint32_t> positions) {
  return tuple_of(positions, [&](std::uint32_t at) { return text(inference.value(at).name); });
}

nb::tuple from_amounts(const Amounts& all) {
  const std::array amounts = {&all.parameters, &all.parameter_bytes, &all.flops, &all.peak_bytes};
  return tuple_of(amounts, [](const Amount* amount) {
    const Dim& size = amount->counted;
    return nb::make_tuple(
        size.is_number() ? nb::object(nb::int_(size.number())) : text(size.to_string()),
        amount->is_complete);
  });
}

std::string_view label_of(const GraphInference& inference, const NodeView& node) {
  const auto first =
      std::ranges::find_if(node.outputs, [](auto at) { return at != NodeView::absent; });
  return node.name.empty() && first != node.outputs.end() ? inference.value(*first).name
                                                          : node.name;
}

nb::tuple counted_cost(const GraphInference& inference) {
  const Cost cost = take(without_gil([&] { return cost_of(inference); }));
  const auto from_op = [](const Cost::OfOp& op) {
    return nb::make_tuple(from_amounts(op), text(op.op), op.nodes);
  };
  const auto from_node = [&](const Cost::OfNode& own) {
    const NodeView node = inference.node(own.node);
    return nb::make_tuple(from_amounts(own), text(label_of(inference, node)), text(node.op));
  };
  const auto from_gap = [](const Cost::Uncounted& gap) {
    return nb::make_tuple(static_cast<int>(gap.kind), text(gap.subject), text(gap.reason));
  };
  const auto from_size = [](const Cost::DataSize& size) {
    return nb::make_tuple(text(size.name), text(size.node));
  };
  return nb::make_tuple(from_amounts(cost), tuple_of(cost.ops, from_op),
                        tuple_of(cost.nodes, from_node), tuple_of(cost.uncounted, from_gap),
                        tuple_of(cost.data_sizes, from_size));
}

void define_graph_inference(nb::module_& module) {
  using Self = const GraphInference&;
  nb::class_<GraphInference>(module, "GraphInference")
      .def("values", &values_of)
      .def("cost", &counted_cost)
      .def("inputs", [](Self self) { return names_of(self, self.inputs()); })
      .def("outputs", [](Self self) { return names_of(self, self.outputs()); })
      .def("problems", [](Self self) { return tuple_of(self.problems(), from_problem); })
      .def("constraints",
           [](Self self) { return from_conditions(self.constraints(), constraint_trees(self)); })
      .def("assumptions",
           [](Self self) { return from_conditions(self.assumptions(), assumption_trees(self)); })
      .def("explain",
           [](Self self, std::string_view name) { return text(take(self.explain(name))); });
}

void define_model_inference(nb::module_& module) {
  using Self = const ModelInference&;
  nb::class_<ModelInference, GraphInference>(module, "ModelInference")
      .def("annotated",
           [](Self self) { return raw(take(without_gil([&] { return self.annotated(); }))); })
      .def("write", [](Self self, const nb::bytes& encoded) {
        const std::filesystem::path path = path_named(bytes_of(encoded));
        if (auto error = without_gil([&] { return self.write(path); })) throw Failure{{*error}};
      });
}

}  // namespace

void define_graphs(nb::module_& module) {
  nb::class_<Node>(module, "Node").def_static("make", &make_node);
  nb::class_<Graph>(module, "Graph").def_static("make", &make_graph);
  nb::class_<GraphOptions>(module, "GraphOptions").def_static("make", &make_options);
  nb::class_<ReadOptions>(module, "ReadOptions").def_static("make", &make_read_options);
  define_graph_inference(module);
  define_model_inference(module);
  module.def("infer_graph", &infer_host_graph);
  module.def("infer_model", &infer_model, nb::keep_alive<0, 2>());
}

}  // namespace dimly::python
