#include "interpreter/formats/tensorflow/body.hpp"

#include <fmt/core.h>

#include "interpreter/formats/tensorflow/values.hpp"
#include "interpreter/registry/binding.hpp"
#include "interpreter/support/text.hpp"

namespace dimly::detail::tensorflow {
namespace {

Role role_of(std::string_view op) {
  using enum Role;
  static constexpr std::pair<std::string_view, Role> kRoles[] = {
      {"Const", Constant},
      {"HostConst", Constant},
      {"Placeholder", Placeholder},
      {"PlaceholderV2", Placeholder},
      {"PlaceholderWithDefault", Defaulted},
      {"Identity", Identity},
      {"Switch", Switch},
      {"_SwitchN", IndexSwitch},
      {"Merge", Merge},
      {"Enter", Enter},
      {"Exit", Exit},
      {"NextIteration", NextIteration},
      {"LoopCond", LoopCond},
      {"Save", Checkpoint},
      {"SaveSlices", Checkpoint},
      {"SaveV2", Checkpoint},
      {"Restore", Checkpoint},
      {"RestoreSlice", Checkpoint},
      {"RestoreV2", Checkpoint},
      {"Assign", Upkeep},
      {"IsVariableInitialized", Upkeep},
      {"VarIsInitializedOp", Upkeep},
      {"ReadVariableOp", Upkeep},
  };
  // `RefSwitch` and its kin differ only in passing references.
  if (op.starts_with("Ref")) op.remove_prefix(3);
  const auto found = std::ranges::find(kRoles, op, &std::pair<std::string_view, Role>::first);
  return found != std::end(kRoles) ? found->second : Plain;
}

/// A node with other inputs than its role needs is left to its rule, which rejects it.
bool fits_role(const NodeDef& node) {
  switch (node.role) {
    case Role::Constant:
    case Role::Placeholder:
      return node.inputs.empty() && node.output_count == 1;
    case Role::Switch:
      return node.inputs.size() == 2 && node.output_count == 2;
    case Role::IndexSwitch:
      return node.inputs.size() == 2;
    case Role::Merge:
      return !node.inputs.empty() && node.output_count == 2;
    case Role::Defaulted:
    case Role::Identity:
    case Role::Enter:
    case Role::Exit:
    case Role::NextIteration:
    case Role::LoopCond:
      return node.inputs.size() == 1 && node.output_count == 1;
    default:
      return true;
  }
}

Signature signature_of_function(std::string_view function) {
  Signature signature;
  const auto add = [&](std::string_view output) {
    const auto text = [&](std::uint32_t field) { return std::string(find_bytes(output, field)); };
    Signature::Port port{.name = text(arg_def::kName),
                         .type_variable = text(arg_def::kTypeListAttribute),
                         .count_variable = text(arg_def::kNumberAttribute)};
    port.is_variadic = !port.type_variable.empty() || !port.count_variable.empty();
    signature.outputs.push_back(std::move(port));
  };
  for_each_bytes(find_bytes(function, function_def::kSignature), op_def::kOutputs, add);
  return signature;
}

/// The number that an attribute is, or its number of items.
std::size_t count_in(const Attribute& attribute) {
  if (const auto* list = std::get_if<Attribute::List>(&attribute.value)) return list->size();
  const auto* number = std::get_if<std::int64_t>(&attribute.value);
  return number != nullptr ? static_cast<std::size_t>(std::clamp<std::int64_t>(*number, 0, kNoId))
                           : 0;
}

/// Nothing for a list whose length no attribute tells.
std::optional<std::size_t> length_of(const Signature::Port& port, const NodeDef& node,
                                     const Limits& limits) {
  if (!port.is_variadic) return 1;
  const std::string& name = port.count_variable.empty() ? port.type_variable : port.count_variable;
  const auto& parameters = node.callee->signature->attributes;
  const auto parameter = std::ranges::find(parameters, name, &Signature::Parameter::name);
  const bool is_one_type = port.count_variable.empty() && parameter != parameters.end() &&
                           !parameter->kinds.empty() && parameter->kinds.front() == "dtype";
  if (name.empty() || is_one_type) return std::nullopt;
  if (const Entry* given = find_entry(node.attributes, name)) {
    return count_in(
        read_attribute(given->value, limits, [](auto, auto) { return FunctionName(); }));
  }
  const bool has_default = parameter != parameters.end() && parameter->default_value;
  return has_default ? count_in(*parameter->default_value) : 0;
}

/// Where the outputs of one name lie among a node's.
struct Stretch {
  std::size_t start = 0;
  std::optional<std::size_t> length = {};
};

std::size_t annotated_count(const NodeDef& node) {
  std::size_t count = 0;
  for_each_bytes(node.shapes, attr_value::kShape, [&](std::string_view) { ++count; });
  return count;
}

/// Of an op with no rule, only the annotations tell.
void count_outputs(NodeDef& node, const Limits& limits) {
  if (!node.callee->signature) return node.lengths.push_back(annotated_count(node));
  const std::vector<Signature::Port>& ports = node.callee->signature->outputs;
  if (std::ranges::none_of(ports, &Signature::Port::is_variadic)) return;
  for (const Signature::Port& port : ports) node.lengths.push_back(length_of(port, node, limits));
}

/// The only output of an op needs no name.
std::optional<Stretch> stretch_of(const NodeDef& node, std::string_view name) {
  if (node.callee == nullptr) return std::nullopt;
  if (!node.callee->signature) {
    return node.lengths.front() == 1 ? std::optional(Stretch{0, 1}) : std::nullopt;
  }
  const std::vector<Signature::Port>& ports = node.callee->signature->outputs;
  Stretch stretch;
  for (std::size_t at = 0; at < ports.size(); ++at) {
    stretch.length = node.lengths.empty() ? 1 : node.lengths[at];
    if (ports.size() == 1 || ports[at].name == name) return stretch;
    if (!stretch.length) break;
    stretch.start += *stretch.length;
  }
  return std::nullopt;
}

std::size_t declared_count(const NodeDef& node) {
  if (node.lengths.empty() && node.callee->signature) return node.callee->signature->outputs.size();
  std::size_t count = 0;
  for (const std::optional<std::size_t>& length : node.lengths) {
    if (!length) return std::max(count, annotated_count(node));
    count += *length;
  }
  return count;
}

std::size_t ports_of(const NodeDef& node) {
  return node.callee != nullptr && node.callee->signature ? node.callee->signature->outputs.size()
                                                          : 0;
}

/// A node has at least the outputs that are used. If its rule gives fewer, that rejects it.
void extend_outputs(NodeDef& node, std::size_t count, const Limits& limits) {
  if (count > limits.outputs) {
    fail_limit(fmt::format("outputs of node '{}'", node.name), "outputs", limits.outputs);
  }
  node.output_count = std::max(node.output_count, static_cast<std::uint32_t>(count));
}

[[noreturn]] void fail_undefined(std::string_view user, std::string_view reference) {
  fail_graph(Error::Kind::Malformed,
             fmt::format("'{}' uses '{}', which no node defines", user, reference));
}

Index node_named(const Body& body, std::string_view name, std::string_view user) {
  const Index node = body.by_name.find(name);
  if (node == kNoId) fail_undefined(user, name);
  return node;
}

/// What lies there depends on the device.
bool is_scratch(const NodeDef& node, std::size_t output) {
  if (node.callee == nullptr || !node.callee->signature) return false;
  return ports_of(node) == node.output_count &&
         node.callee->signature->outputs[output].name.starts_with("reserve_space");
}

template <typename Visit>
void for_each_need(const NodeDef& node, Visit visit) {
  for (const Edge input : node.inputs) visit(input.node);
  for (const Index control : node.controls) visit(control);
}

/// Adds all that can be reached from the set by the neighbours that `for_each_next` gives.
template <typename Neighbours>
void spread(NodeSet& set, const Neighbours& for_each_next) {
  std::vector<Index> open;
  for (Index node = 0; node < set.size(); ++node) {
    if (set[node]) open.push_back(node);
  }
  while (!open.empty()) {
    const Index node = open.back();
    open.pop_back();
    for_each_next(node, [&](Index next) {
      if (!set[next]) open.push_back(next);
      set[next] = true;
    });
  }
}

}  // namespace

bool Callee::ignores(std::string_view attribute) const {
  if (rule == nullptr) return false;
  const auto [entry, is_new] = ignored.try_emplace(attribute);
  if (is_new) entry->second = RegistryAccess::ignores(*rule, attribute);
  return entry->second;
}

Edge Body::origin_of(Edge edge) const {
  // Far more than inlining leaves in a row. A longer chain only hides that two tensors are one.
  constexpr std::size_t kLongestChain = 256;
  for (std::size_t step = 0; step < kLongestChain && nodes[edge.node].role == Role::Identity;
       ++step)
    edge = nodes[edge.node].inputs[0];
  return edge;
}

void Body::add_ancestors(NodeSet& set) const {
  spread(set, [&](Index node, const auto& visit) { for_each_need(nodes[node], visit); });
}

void Body::add_descendants(NodeSet& set) const {
  std::vector<std::vector<Index>> users(nodes.size());
  for (Index node = 0; node < nodes.size(); ++node) {
    for_each_need(nodes[node], [&](Index needed) { users[needed].push_back(node); });
  }
  spread(set, [&](Index node, const auto& visit) { std::ranges::for_each(users[node], visit); });
}

Edge find_tensor(const Body& body, std::string_view name) {
  const std::size_t colon = name.rfind(':');
  const auto output = colon == std::string_view::npos
                          ? std::nullopt
                          : number_in<std::uint32_t>(name.substr(colon + 1));
  return {body.by_name.find(output ? name.substr(0, colon) : name), output.value_or(0)};
}

// A node of the main graph is read, planned and built, and the file has paid for that.
Allowance::Allowance(const Limits& limits, std::size_t main_nodes)
    : limits(limits), left_(std::min(limits.graph_steps, SIZE_MAX / 2) + 16 * main_nodes) {}

void Allowance::spend(std::size_t parts) {
  if (parts > left_) fail_limit("steps for one graph", "graph_steps", limits.graph_steps);
  left_ -= parts;
}

const Callee& BodyReader::callee_of(std::string_view op) {
  const auto [entry, is_new] = callees_.try_emplace(op);
  Callee& callee = entry->second;
  if (!is_new) return callee;
  if (const auto function = parts_.functions.find(op); function != parts_.functions.end()) {
    return callee = {signature_of_function(function->second), true};
  }
  callee.role = role_of(op);
  const OpReference reference{"tf." + std::string(op), parts_.version};
  callee.rule = RegistryAccess::find(registry_, reference.name, reference.version);
  if (callee.rule != nullptr) {
    const Result<Op> bound = RegistryAccess::bind(registry_, *callee.rule, reference);
    if (bound) callee.signature = signature_of(*bound);
  }
  return callee;
}

Index BodyReader::add_node(NodeDef node, Body& body) {
  Index& index = body.by_name[node.name];
  if (node.name.empty()) fail_graph(Error::Kind::Malformed, "a node has no name");
  if (index != kNoId) {
    fail_graph(Error::Kind::Malformed, fmt::format("the node '{}' is defined twice", node.name));
  }
  index = static_cast<Index>(body.nodes.size());
  body.nodes.push_back(std::move(node));
  return index;
}

Messages BodyReader::read_node(std::string_view message, const Entries& arguments, Body& body) {
  NodeDef node;
  Messages references;
  for (Fields fields(message); fields.next();) {
    switch (fields.field()) {
      case node_def::kName:
        node.name = fields.bytes();
        break;
      case node_def::kOp:
        node.op = fields.bytes();
        break;
      case node_def::kInputs:
        references.push_back(fields.bytes());
        break;
      case node_def::kAttributes:
        node.attributes.push_back(entry_of(fields.bytes()));
        break;
      default:
        fields.skip();
    }
  }
  settle(node.attributes);
  node.shapes = find_bytes(value_of(node.attributes, "_output_shapes"), attr_value::kList);
  std::erase_if(node.attributes, [](const Entry& entry) { return entry.key.starts_with('_'); });
  for (Entry& attribute : node.attributes) {
    const std::string_view name = find_bytes(attribute.value, attr_value::kPlaceholder);
    if (name.empty()) continue;
    if (find_entry(arguments, name) == nullptr) {
      fail_graph(Error::Kind::Malformed,
                 fmt::format("node '{}' takes the attribute '{}', which its caller does not give",
                             node.name, name));
    }
    attribute.value = value_of(arguments, name);
  }
  node.callee = &callee_of(node.op);
  node.role = node.callee->role;
  count_outputs(node, allowance_.limits);
  extend_outputs(node, declared_count(node), allowance_.limits);
  add_node(std::move(node), body);
  return references;
}

Edge BodyReader::numbered_output(std::string_view reference, std::string_view user,
                                 Body& body) const {
  const Edge edge = find_tensor(body, reference);
  if (edge.node == kNoId) fail_undefined(user, reference);
  extend_outputs(body.nodes[edge.node], std::size_t{edge.output} + 1, allowance_.limits);
  return edge;
}

Edge BodyReader::unplaced_output(std::string_view reference, Index producer, Body& body) {
  if (const Index known = body.by_name.find(reference); known != kNoId) return {known};
  if (const NodeDef& node = body.nodes[producer];
      node.callee != nullptr && node.callee->signature) {
    std::string message =
        fmt::format("a function uses '{}', but the rule for tf.{} has no output of that name",
                    reference, node.op);
    program_.warnings.push_back({Problem::Kind::NoRule, {Error::Kind::Usage, std::move(message)}});
  }
  return {add_node(
      {.name = reference, .role = Role::Unplaced, .controls = {producer}, .output_count = 1},
      body)};
}

/// An argument is `name`, an output `node:output:index`, and a whole list `node:output`.
void BodyReader::add_named_outputs(std::string_view reference, std::string_view user, Body& body,
                                   std::vector<Edge>& edges) {
  const std::size_t first = reference.find(':');
  if (first == std::string_view::npos)
    return edges.push_back(numbered_output(reference, user, body));
  const Index node = node_named(body, reference.substr(0, first), user);
  const std::string_view rest = reference.substr(first + 1);
  const std::size_t second = rest.find(':');
  allowance_.spend(ports_of(body.nodes[node]) / 64);
  const std::optional<Stretch> stretch = stretch_of(body.nodes[node], rest.substr(0, second));
  if (!stretch) return edges.push_back(unplaced_output(reference, node, body));
  std::size_t start = stretch->start;
  std::size_t count = stretch->length.value_or(1);
  if (second != std::string_view::npos) {
    const std::optional<std::uint32_t> index = number_in<std::uint32_t>(rest.substr(second + 1));
    if (!index || *index >= stretch->length.value_or(kNoId)) fail_undefined(user, reference);
    start += *index;
    count = 1;
  }
  extend_outputs(body.nodes[node], start + count, allowance_.limits);
  allowance_.spend(count - std::min<std::size_t>(count, 1));
  for (std::size_t at = start; at < start + count; ++at) {
    edges.push_back({node, static_cast<std::uint32_t>(at)});
  }
}

void BodyReader::connect(const References& references, bool is_function, Body& body) {
  for (Index node = 0; node < references.size(); ++node) {
    const std::string_view user = body.nodes[node].name;
    std::vector<Edge> inputs;
    for (const std::string_view reference : references[node]) {
      if (reference.starts_with('^')) {
        body.nodes[node].controls.push_back(node_named(body, reference.substr(1), user));
      } else if (is_function) {
        add_named_outputs(reference, user, body, inputs);
      } else {
        inputs.push_back(numbered_output(reference, user, body));
      }
    }
    body.nodes[node].inputs = std::move(inputs);
  }
}

void BodyReader::name_outputs(Body& body) {
  constexpr std::size_t kBytesPerStep = 256;
  std::size_t total = 0;
  for (NodeDef& node : body.nodes) {
    if (!fits_role(node)) node.role = Role::Plain;
    allowance_.spend(node.output_count * (1 + node.name.size() / kBytesPerStep));
    node.first_output = static_cast<std::uint32_t>(std::exchange(total, total + node.output_count));
  }
  std::vector<bool> is_read(total);
  const auto read = [&](Edge edge) {
    is_read[body.nodes[edge.node].first_output + edge.output] = true;
  };
  for (const NodeDef& node : body.nodes) std::ranges::for_each(node.inputs, read);
  std::ranges::for_each(body.results, read);
  std::string name;
  for (const NodeDef& node : body.nodes) {
    for (std::size_t output = 0; output < node.output_count; ++output) {
      name = node.name;
      if (node.callee != nullptr) name.append(":").append(std::to_string(output));
      if (!is_read[body.names.size()] && is_scratch(node, output)) name.clear();
      body.names.push_back(program_.strings.copy(std::string_view(name)));
    }
  }
}

Body BodyReader::read_graph() {
  Body body;
  References references;
  body.nodes.reserve(parts_.nodes.size());
  for (const std::string_view node : parts_.nodes) references.push_back(read_node(node, {}, body));
  connect(references, false, body);
  for (const Endpoint& input : parts_.inputs) numbered_output(input.tensor, input.key, body);
  for (const Endpoint& output : parts_.outputs) {
    body.results.push_back(numbered_output(output.tensor, output.key, body));
  }
  name_outputs(body);
  return body;
}

Body BodyReader::read_function(std::string_view function, const Entries& arguments) {
  const std::string_view signature = find_bytes(function, function_def::kSignature);
  const std::string_view name = find_bytes(signature, op_def::kName);
  Body body;
  for_each_bytes(signature, op_def::kInputs, [&](std::string_view input) {
    add_node({.name = find_bytes(input, arg_def::kName), .role = Role::Argument, .output_count = 1},
             body);
  });
  References references(body.nodes.size());
  for_each_bytes(function, function_def::kNodes, [&](std::string_view node) {
    references.push_back(read_node(node, arguments, body));
    allowance_.spend(1 + references.back().size() / 4);
  });
  connect(references, true, body);
  const Entries returns = entries_of(function, function_def::kReturns);
  for_each_bytes(signature, op_def::kOutputs, [&](std::string_view output) {
    const std::string_view key = find_bytes(output, arg_def::kName);
    if (find_entry(returns, key) == nullptr) fail_undefined(name, key);
    add_named_outputs(value_of(returns, key), name, body, body.results);
  });
  for (const Entry& effect : entries_of(function, function_def::kControlReturns)) {
    body.effects.push_back(node_named(body, effect.value, name));
  }
  name_outputs(body);
  return body;
}

}  // namespace dimly::detail::tensorflow
