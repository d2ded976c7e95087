// Builds the program. A function becomes a subgraph of each node that calls it, so that its tensors
// are reported with the shapes of that call.
#include <fmt/core.h>

#include "interpreter/formats/tensorflow/control_flow.hpp"
#include "interpreter/formats/tensorflow/interface.hpp"
#include "interpreter/formats/tensorflow/values.hpp"
#include "interpreter/graph/builder.hpp"

namespace dimly::detail::tensorflow {
namespace {

class Linker {
 public:
  Linker(const GraphParts& parts, const Limits& limits, const Registry& registry, Program& program)
      : parts_(parts),
        limits_(limits),
        program_(program),
        builder_(program, limits),
        allowance_(limits, parts.nodes.size()),
        reader_(parts, registry, program, allowance_) {}

  void link() {
    program_.implied_suffix = ":0";
    Body graph = reader_.read_graph();
    const Interface interface = find_interface(parts_, limits_, graph);
    const Plan needed = plan_nodes(graph, interface.needed, allowance_);
    const Plan aside = plan_nodes(graph, interface.aside, allowance_);
    builder_.open_main();
    builder_.expect(graph.nodes.size(), graph.names.size());
    for (const Interface::Port& input : interface.inputs) add_input(graph, input);
    add_tasks(graph, needed);
    program_.first_aside = static_cast<ValueId>(program_.values.size());
    add_tasks(graph, aside);
    for (const Interface::Port& output : interface.outputs) {
      builder_.add_output(graph.name_of(output.tensor));
      add_key(program_.main().outputs.back(), output.key);
    }
    builder_.close_body();
    for (; !postponed_.empty(); postponed_.pop_front()) postponed_.front()();
  }

 private:
  struct Function {
    std::string_view name;
    Body body;
    Plan plan;
    bool is_open = false;
    /// What it is called once it is a function of the program.
    std::optional<FunctionName> apart = {};
  };

  void add_key(ValueId value, std::string_view key) {
    if (!key.empty()) program_.keys.emplace(value, key);
  }

  void add_input(const Body& graph, const Interface::Port& input) {
    const std::string_view name = graph.name_of(input.tensor);
    add_key(builder_.add_input(name, builder_.add_type(input.type)), input.key);
    if (input.fallback != kNoId)
      builder_.add_constant(name, constant_type(graph.nodes[input.fallback]));
  }

  void add_tasks(const Body& body, const Plan& plan) {
    for (const Task& task : plan) {
      allowance_.spend(1 + body.nodes[task.node].inputs.size() / 4 +
                       body.nodes[task.node].output_count / 4);
      if (task.kind == Task::Kind::Choice) {
        add_choice(body, task);
      } else if (task.kind == Task::Kind::Loop) {
        add_loop(body, task);
      } else {
        add_node(body, task);
      }
    }
  }

  // Nodes

  static Messages names_of(const Body& body, std::span<const Edge> edges) {
    Messages names;
    names.reserve(edges.size());
    for (const Edge edge : edges) names.push_back(body.name_of(edge));
    return names;
  }

  /// Messages that are alike give one type. A long one holds weights, and is not compared.
  template <typename Read>
  GivenTypeId shared_type(NameTable& known, std::string_view message, const Read& read) {
    if (message.size() > largest_small_message(limits_))
      return builder_.add_type(read(message, limits_));
    GivenTypeId& id = known[message];
    if (id == kNoId) id = builder_.add_type(read(message, limits_));
    return id;
  }

  GivenTypeId constant_type(const NodeDef& node) {
    const std::string_view tensor =
        find_bytes(value_of(node.attributes, "value"), attr_value::kTensor);
    if (tensor.data() == nullptr) {
      fail_graph(Error::Kind::Malformed, fmt::format("the constant '{}' has no value", node.name));
    }
    return shared_type(constants_, tensor, read_tensor);
  }

  /// TensorFlow declares some handles as pairs that are scalars, and no model depends on which.
  static bool gives_handle(const NodeDef& node) {
    const auto& signature = node.callee->signature;
    return dtype_of(find_integer(value_of(node.attributes, "T"), attr_value::kType)) ==
               ScalarType::Resource ||
           (signature && !signature->outputs.empty() &&
            std::ranges::count(signature->outputs[0].dtypes, ScalarType::Resource) != 0);
  }

  void annotate(const Body& body, Index node) {
    if (body.nodes[node].shapes.empty() || gives_handle(body.nodes[node])) return;
    Edge output{node};
    for_each_bytes(body.nodes[node].shapes, attr_value::kShape, [&](std::string_view shape) {
      if (output.output < body.nodes[node].output_count && !body.name_of(output).empty()) {
        builder_.annotate(body.name_of(output), shared_type(shapes_, shape, read_shape));
      }
      ++output.output;
    });
  }

  void add_node(const Body& body, const Task& task) {
    const NodeDef& node = body.nodes[task.node];
    if (node.role == Role::Argument) return;
    if (node.role == Role::Constant || node.role == Role::Unplaced) {
      builder_.add_constant(body.name_of({task.node}),
                            node.role == Role::Constant ? constant_type(node) : unknown_type_);
      return;
    }
    const auto first = body.names.begin() + node.first_output;
    Messages outputs(first, first + node.output_count);
    if (task.kind == Task::Kind::LoopSwitch) outputs.front() = {};
    const NodeId id = builder_.begin_node(node.name, names_of(body, node.inputs), outputs.size());
    builder_.finish_node(id, op_of(node, id), outputs);
    annotate(body, task.node);
  }

  /// All that the node's op depends on, until the next call; empty if that is too long.
  std::string_view key_of(const NodeDef& node) {
    key_.clear();
    const auto add = [&](std::string_view part) {
      if (key_.size() + part.size() > largest_small_message(limits_)) return false;
      key_.append(std::to_string(part.size())).append(":").append(part);
      return true;
    };
    // Variables that differ only in their names then share an op.
    const auto add_entry = [&](const Entry& entry) {
      return node.callee->ignores(entry.key) || (add(entry.key) && add(entry.value));
    };
    const bool fits = add(node.op) && add(std::to_string(node.output_count)) &&
                      std::ranges::all_of(node.attributes, add_entry);
    return fits ? key_ : std::string_view();
  }

  OpId op_of(const NodeDef& node, NodeId id) {
    if (const OpId known = ops_.find(key_of(node)); known != kNoId) return known;
    const std::size_t bodies = program_.bodies.size();
    const OpId op = add_op(node.callee->is_function ? "PartitionedCall" : name_of_op(node),
                           attributes_of(node, id), node.output_count);
    // A subgraph belongs to one node.
    const std::string_view key = program_.bodies.size() == bodies ? key_of(node) : "";
    if (!key.empty()) ops_[op_keys_.copy(key)] = op;
    return op;
  }

  /// Where the rule of these allows for other values, the plan has made sure that there are none:
  /// an `Enter` stands outside its loop, and a placeholder that is a node is never fed.
  static std::string_view name_of_op(const NodeDef& node) {
    return node.role == Role::Enter || node.role == Role::Defaulted ? "Identity" : node.op;
  }

  OpId add_op(std::string_view name, Attributes attributes, std::size_t outputs) {
    return builder_.add_op(
        {{"tf." + std::string(name), parts_.version, std::move(attributes), outputs}});
  }

  Attributes attributes_of(const NodeDef& node, NodeId id) {
    if (node.callee->is_function) {
      return {{"f", add_subgraph(id, "f", function_named(node.op, node.attributes))}};
    }
    Attributes attributes;
    if (name_of_op(node) != node.op) return attributes;
    for (const Entry& entry : node.attributes) {
      constexpr std::size_t kBytesPerStep = 64;
      if (node.callee->ignores(entry.key)) continue;
      const auto read_function = [&](std::string_view message, std::optional<std::size_t> item) {
        return function_attribute(node, id, entry.key, item, message);
      };
      if (!read_attributes_.insert(entry.value.data()).second)
        allowance_.spend(entry.value.size() / kBytesPerStep);
      attributes.emplace_back(entry.key, read_attribute(entry.value, limits_, read_function));
    }
    return attributes;
  }

  // Functions

  /// A name that the program lacks stands for a function of which nothing is known.
  FunctionName function_attribute(const NodeDef& node, NodeId id, std::string_view attribute,
                                  std::optional<std::size_t> item, std::string_view message) {
    const std::string_view name = find_bytes(message, name_attr_list::kName);
    const bool is_read =
        node.callee->signature && std::ranges::count(node.callee->signature->attributes, attribute,
                                                     &Signature::Parameter::name) != 0;
    if (!is_read) return {std::string(name)};
    Function* function = function_named(name, entries_of(message, name_attr_list::kAttributes));
    // The last test of a loop comes after a trip, so its tensors would not stand for all tests.
    if (function != nullptr && attribute == "cond") return add_function(*function);
    if (item) attribute = program_.strings.copy(fmt::format("{}.{}", attribute, *item));
    return add_subgraph(id, attribute, function);
  }

  /// Null, with a warning, if the library lacks it.
  Function* function_named(std::string_view name, const Entries& arguments) {
    const auto definition = parts_.functions.find(name);
    if (definition == parts_.functions.end()) {
      warn_once(name, "the graph has no function '{}'");
      return nullptr;
    }
    std::vector<std::string_view> key = {name};
    for (const Entry& entry : arguments) key.insert(key.end(), {entry.key, entry.value});
    const auto [entry, is_new] = functions_.try_emplace(std::move(key));
    if (is_new) entry->second = read_function(name, definition->second, arguments);
    return &entry->second;
  }

  /// Like TensorFlow, this runs only what the results and the effects need.
  Function read_function(std::string_view name, std::string_view message,
                         const Entries& arguments) {
    Body body = reader_.read_function(message, arguments);
    NodeSet needed(body.nodes.size());
    for (const Edge result : body.results) needed[result.node] = true;
    for (const Index effect : body.effects) needed[effect] = true;
    body.add_ancestors(needed);
    Plan plan = plan_nodes(body, needed, allowance_);
    return {name, std::move(body), std::move(plan)};
  }

  void warn_once(std::string_view name, fmt::format_string<std::string_view&> format) {
    if (!warned_.insert(name).second) return;
    program_.warnings.push_back(
        {Problem::Kind::NoRule, {Error::Kind::Usage, fmt::format(format, name)}});
  }

  FunctionName add_subgraph(NodeId owner, std::string_view attribute, Function* function) {
    if (function == nullptr) return {};
    if (function->is_open) {
      warn_once(function->name, "the function '{}' calls itself, and that call is not followed");
      return {};
    }
    FunctionName key = builder_.open_subgraph(owner, attribute);
    add_contents(*function);
    return key;
  }

  void add_contents(Function& function) {
    const Body& body = function.body;
    allowance_.spend(1 + body.results.size());
    for (Index node = 0; node < body.nodes.size() && body.nodes[node].role == Role::Argument;
         ++node) {
      allowance_.spend(1);
      builder_.add_input(body.name_of({node}), kNoId);
    }
    function.is_open = true;
    add_tasks(body, function.plan);
    function.is_open = false;
    for (const Edge result : body.results) builder_.add_output(body.name_of(result));
    builder_.close_body();
  }

  /// The program's functions come after its main graph. `fill` builds one and closes it.
  FunctionName postpone(std::string_view name, std::function<void()> fill) {
    constexpr std::size_t kLongestName = 256;
    FunctionName key{fmt::format("{}@{}", name.substr(0, kLongestName), postponed_count_++)};
    postponed_.emplace_back([this, key, fill = std::move(fill)] {
      builder_.open_function(key.name, {});
      fill();
    });
    return key;
  }

  FunctionName add_function(Function& function) {
    if (!function.apart) {
      function.apart = postpone(function.name, [this, &function] { add_contents(function); });
    }
    return *function.apart;
  }

  // Branches and loops of single nodes

  /// Which input a `Merge` has passed on.
  void add_merge_index(const Body& body, Index merge) {
    builder_.add_constant(body.name_of({merge, 1}), index_type_);
  }

  void add_choice(const Body& body, const Task& task) {
    const NodeDef& source = body.nodes[task.node];
    const Edge predicate = body.origin_of(source.inputs[1]);
    const std::string_view name =
        task.merges.empty() ? source.name : body.nodes[task.merges[0].first].name;
    const NodeId id =
        builder_.begin_node(name, names_of(body, {&predicate, 1}), task.merges.size());
    Attribute::List branches;
    for (std::size_t branch = 0; branch < task.parts.size(); ++branch) {
      allowance_.spend(1 + task.merges.size());
      branches.emplace_back(builder_.open_region(id));
      add_tasks(body, task.parts[branch]);
      for (const auto& [merge, inputs] : task.merges)
        builder_.add_output(body.name_of(inputs[branch]));
      builder_.close_body();
    }
    Messages outputs;
    for (const auto& [merge, inputs] : task.merges) outputs.push_back(body.name_of({merge}));
    const OpId op = source.role == Role::IndexSwitch
                        ? add_op("Case", {{"branches", std::move(branches)}}, outputs.size())
                        : add_op("If", {{"else_branch", branches[0]}, {"then_branch", branches[1]}},
                                 outputs.size());
    builder_.finish_node(id, op, outputs);
    for (const auto& [merge, inputs] : task.merges) {
      add_merge_index(body, merge);
      annotate(body, merge);
    }
  }

  void add_states(const Body& body, const Task& loop) {
    allowance_.spend(loop.states.size() + loop.invariants.size());
    for (const Task::State& state : loop.states) {
      builder_.add_input(body.name_of({state.merge}), kNoId);
      add_merge_index(body, state.merge);
    }
  }

  void add_test(const Body& body, const Task& loop) {
    add_states(body, loop);
    for (const Edge invariant : loop.invariants) builder_.add_input(body.name_of(invariant), kNoId);
    add_tasks(body, loop.parts[1]);
    builder_.add_output(body.name_of({loop.node}));
    builder_.close_body();
  }

  void add_loop(const Body& body, const Task& loop) {
    Messages inputs;
    Messages outputs;
    for (const Task::State& state : loop.states) {
      inputs.push_back(body.name_of(state.initial));
      outputs.push_back(state.exit != kNoId ? body.name_of({state.exit}) : "");
    }
    std::ranges::copy(names_of(body, loop.invariants), std::back_inserter(inputs));
    const std::string_view name = body.nodes[loop.node].name;
    const NodeId id = builder_.begin_node(name, inputs, outputs.size());
    FunctionName trip = builder_.open_region(id);
    add_states(body, loop);
    add_tasks(body, loop.parts[0]);
    for (const Task::State& state : loop.states) builder_.add_output(body.name_of(state.next));
    builder_.close_body();
    FunctionName test = postpone(name, [this, &body, &loop] { add_test(body, loop); });
    builder_.finish_node(
        id,
        add_op("_LoopFrame", {{"body", std::move(trip)}, {"cond", std::move(test)}},
               outputs.size()),
        outputs);
    for (const Index exit : loop.stray_exits)
      builder_.add_constant(body.name_of({exit}), unknown_type_);
  }

  const GraphParts& parts_;
  const Limits& limits_;
  Program& program_;
  ProgramBuilder builder_;
  Allowance allowance_;
  BodyReader reader_;
  const GivenTypeId unknown_type_ = builder_.add_type({});
  const GivenTypeId index_type_ = builder_.add_type(Type::tensor(ScalarType::Int, {}));
  /// By name, and the attributes that a call gives.
  std::map<std::vector<std::string_view>, Function> functions_;
  std::deque<std::function<void()>> postponed_;
  std::size_t postponed_count_ = 0;
  std::set<std::string_view> warned_;
  /// The file pays for reading each attribute once, but not for each call of its function.
  std::set<const char*> read_attributes_;
  // By the bytes that they were made from.
  NameTable constants_;
  NameTable shapes_;
  NameTable ops_;
  Arena op_keys_;
  std::string key_;
};

}  // namespace

void link_program(const GraphParts& parts, const Limits& limits, const Registry& registry,
                  Program& program) {
  Linker(parts, limits, registry, program).link();
}

}  // namespace dimly::detail::tensorflow
