// Graphs, models and what is inferred of them.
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
    const py::gil_scoped_acquire gil;
    last_ = Clock::now();
    return PyErr_CheckSignals() != 0;
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point last_ = Clock::now();
};

/// `source` is a path or, if `is_path` is false, the model's bytes, which are not copied.
ModelInference infer_model(const Registry& registry, std::string_view source, bool is_path,
                           bool partial, GraphOptions options) {
  options.should_stop = SignalWatch();
  Result<ModelInference> inference = without_gil([&] {
    const Model model = take(is_path ? Model::open(source, registry.limits(), {partial})
                                     : Model::view(source, registry.limits(), {partial}));
    return model.infer(registry, options);
  });
  if (PyErr_Occurred() != nullptr) throw py::error_already_set();
  return take(std::move(inference));
}

GraphInference infer_host_graph(const Registry& registry, const Graph& graph,
                                GraphOptions options) {
  options.should_stop = SignalWatch();
  Result<GraphInference> inference =
      without_gil([&] { return infer_graph(registry, graph, options); });
  if (PyErr_Occurred() != nullptr) throw py::error_already_set();
  return take(std::move(inference));
}

std::vector<NamedType> to_named(const NamedTypes& types) {
  std::vector<NamedType> result;
  for (const auto& [name, type] : types) result.push_back({name, type});
  return result;
}

using Names = std::vector<std::string>;
using Computed = std::tuple<std::string, std::string, std::optional<std::size_t>>;

Node make_node(const Registry& registry, std::string_view op, const py::dict& attributes,
               Names inputs, Names outputs, std::string name, std::vector<Graph> subgraphs,
               std::vector<std::pair<std::string, std::string>> forwarded,
               const std::vector<Computed>& computed) {
  Node node{to_reference(op, attributes, registry.limits()),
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
                 std::vector<Graph> functions, const py::dict& defaults) {
  return {std::move(name),    to_named(inputs),      to_named(constants),  std::move(nodes),
          std::move(outputs), to_named(annotations), std::move(functions), to_attributes(defaults)};
}

GraphOptions make_options(const NamedTypes& inputs, Sizes sizes, bool use_defaults, bool assume,
                          bool assume_defaults, bool trust_annotations,
                          std::vector<std::string> distinct) {
  GraphOptions options{.sizes = std::move(sizes),
                       .use_defaults = use_defaults,
                       .assume = assume,
                       .assume_defaults = assume_defaults,
                       .trust_annotations = trust_annotations,
                       .distinct = std::move(distinct)};
  options.inputs = to_named(inputs);
  return options;
}

py::tuple from_problem(const Problem& problem) {
  return py::make_tuple(static_cast<int>(problem.kind), problem.is_error(),
                        from_error(problem.error), text(problem.node), text(problem.op),
                        text(problem.to_string()), problem.never_holds);
}

py::list values_of(const GraphInference& inference) {
  py::list values;
  std::map<const Type*, py::object> shared;
  for (std::size_t at = 0; at < inference.value_count(); ++at) {
    const ValueView value = inference.value(at);
    if (value.status == ValueView::Status::Unreached) continue;
    py::object& type = shared[value.type];
    if (!type) type = from_type(*value.type);
    const bool is_open =
        value.status == ValueView::Status::Unresolved && value.role == ValueView::Role::Computed;
    values.append(py::make_tuple(text(value.scope), text(value.name), type, is_open));
  }
  return values;
}

py::tuple names_of(const GraphInference& inference, std::span<const std::uint32_t> positions) {
  return tuple_of(positions, [&](std::uint32_t at) { return text(inference.value(at).name); });
}

py::tuple from_amounts(const Amounts& all) {
  const std::array amounts = {&all.parameters, &all.parameter_bytes, &all.flops, &all.peak_bytes};
  return tuple_of(amounts, [](const Amount* amount) {
    const Dim& size = amount->counted;
    return py::make_tuple(
        size.is_number() ? py::object(py::int_(size.number())) : text(size.to_string()),
        amount->is_complete);
  });
}

std::string_view label_of(const GraphInference& inference, const NodeView& node) {
  const auto first =
      std::ranges::find_if(node.outputs, [](auto at) { return at != NodeView::absent; });
  return node.name.empty() && first != node.outputs.end() ? inference.value(*first).name
                                                          : node.name;
}

py::tuple counted_cost(const GraphInference& inference) {
  const Cost cost = take(without_gil([&] { return cost_of(inference); }));
  const auto from_op = [](const Cost::OfOp& op) {
    return py::make_tuple(from_amounts(op), text(op.op), op.nodes);
  };
  const auto from_node = [&](const Cost::OfNode& own) {
    const NodeView node = inference.node(own.node);
    return py::make_tuple(from_amounts(own), text(label_of(inference, node)), text(node.op));
  };
  const auto from_gap = [](const Cost::Uncounted& gap) {
    return py::make_tuple(static_cast<int>(gap.kind), text(gap.subject), text(gap.reason));
  };
  const auto from_size = [](const Cost::DataSize& size) {
    return py::make_tuple(text(size.name), text(size.node));
  };
  return py::make_tuple(from_amounts(cost), tuple_of(cost.ops, from_op),
                        tuple_of(cost.nodes, from_node), tuple_of(cost.uncounted, from_gap),
                        tuple_of(cost.data_sizes, from_size));
}

void define_graph_inference(py::module_& module) {
  using Self = const GraphInference&;
  py::class_<GraphInference>(module, "GraphInference")
      .def(py::init(&infer_host_graph))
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

void define_model_inference(py::module_& module) {
  using Self = const ModelInference&;
  py::class_<ModelInference, GraphInference>(module, "ModelInference")
      .def(py::init(&infer_model), py::keep_alive<1, 3>())
      .def("annotated",
           [](Self self) { return py::bytes(take(without_gil([&] { return self.annotated(); }))); })
      .def("write", [](Self self, const std::string& path) {
        if (auto error = without_gil([&] { return self.write(path); })) throw Failure{{*error}};
      });
}

}  // namespace

void define_graphs(py::module_& module) {
  py::class_<Node>(module, "Node").def(py::init(&make_node));
  py::class_<Graph>(module, "Graph").def(py::init(&make_graph));
  py::class_<GraphOptions>(module, "GraphOptions").def(py::init(&make_options));
  define_graph_inference(module);
  define_model_inference(module);
}

}  // namespace dimly::python
