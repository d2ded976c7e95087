#include "interpreter/graph/builder.hpp"

#include <fmt/core.h>

namespace dimly::detail {
namespace {

template <typename Items>
std::uint32_t next_id(const Items& items) {
  if (items.size() >= kNoId) fail_graph(Error::Kind::Malformed, "the graph has over 2^32 parts");
  return static_cast<std::uint32_t>(items.size());
}

template <typename Item>
void make_room(std::vector<Item>& items, std::size_t more) {
  const std::size_t needed = items.size() + more;
  if (needed > items.capacity()) items.reserve(std::max(needed, 2 * items.capacity()));
}

}  // namespace

BodyId ProgramBuilder::open(Program::Body body) {
  if (scopes_.size() > limits_.graph_nesting) {
    fail_limit("subgraphs inside one another", "graph_nesting", limits_.graph_nesting);
  }
  const BodyId id = next_id(program_.bodies);
  scopes_.push_back({id, &program_.bodies.emplace_back(std::move(body)), dangling_.size()});
  return current_body();
}

void ProgramBuilder::open_main() { open({}); }

void ProgramBuilder::open_function(std::string_view op_name, Attributes defaults) {
  const std::string_view name = program_.strings.copy(op_name);
  if (program_.callables.find(name) != kNoId) {
    fail_graph(Error::Kind::Malformed, fmt::format("the function '{}' is defined twice", name));
  }
  program_.callables[name] = open({.name = name, .defaults = std::move(defaults)});
}

FunctionName ProgramBuilder::open_subgraph(NodeId owner, std::string_view attribute) {
  constexpr std::size_t kLongestKeyName = 64;
  const BodyId id = open({.name = attribute, .owner = owner});
  FunctionName key{fmt::format("{}#{}", attribute.substr(0, kLongestKeyName), id)};
  program_.callables[program_.strings.copy(key.name)] = id;
  return key;
}

FunctionName ProgramBuilder::open_region(NodeId owner) {
  FunctionName key = open_subgraph(owner, {});
  scopes_.back().is_region = true;
  return key;
}

void ProgramBuilder::close_body() {
  resolve_dangling();
  if (scopes_.size() == 1 && !std::exchange(is_in_order_, true))
    sort_nodes(program_, current_body());
  if (const Scope& scope = scopes_.back(); scope.is_region) {
    std::ranges::copy(scope.hidden, std::back_inserter(scopes_[scopes_.size() - 2].hidden));
  } else {
    for (const auto& [name, outer] : scope.hidden) names_[name] = outer;
  }
  if (current_body() == kMainBody) {
    program_.own_values = program_.values.size();
    program_.own_nodes = program_.nodes.size();
    names_ = {};
  }
  scopes_.pop_back();
}

/// What this body does not define after all is left to the body around it.
void ProgramBuilder::resolve_dangling() {
  const auto resolve = [&](const Dangling& use) {
    ValueId id = find_local(use.name);
    if (id == kNoId && scopes_.size() > 1) return false;
    if (id == kNoId) id = stand_in(use);
    (use.node != kNoId ? program_.edges : program_.bodies[use.body].outputs)[use.position] = id;
    is_in_order_ = false;
    return true;
  };
  const auto first = dangling_.begin() + static_cast<std::ptrdiff_t>(scopes_.back().first_dangling);
  dangling_.erase(std::remove_if(first, dangling_.end(), resolve), dangling_.end());
}

/// A value for a name that nothing defines.
ValueId ProgramBuilder::stand_in(const Dangling& use) {
  if (is_partial_ && current_body() == kMainBody) {
    return add_input(use.name, orphan_types_.find(use.name));
  }
  if (is_partial_) return add_constant(use.name, add_type({}));
  const NodeId node = use.node != kNoId ? use.node : program_.bodies[use.body].owner;
  fail_graph(Error::Kind::Malformed,
             node == kNoId
                 ? fmt::format("nothing defines the output '{}'", use.name)
                 : fmt::format("node '{}' uses '{}', which no input, constant or node defines",
                               program_.label(node), use.name));
}

void ProgramBuilder::expect(std::size_t nodes, std::size_t values) {
  // Most nodes have one output and about two inputs.
  values += nodes + nodes / 16;
  body().nodes.reserve(nodes);
  make_room(program_.nodes, nodes);
  make_room(program_.edges, 3 * nodes);
  make_room(program_.values, values);
  if (current_body() == kMainBody) names_.reserve(program_.values.size() + values);
}

GivenTypeId ProgramBuilder::add_type(Type type) {
  const GivenTypeId id = next_id(program_.types);
  program_.types.push_back(std::move(type));
  return id;
}

OpId ProgramBuilder::add_op(Program::Op op) {
  const OpId id = next_id(program_.ops);
  program_.ops.push_back(std::move(op));
  return id;
}

ValueId ProgramBuilder::define(std::string_view name, NodeId producer) {
  ValueId& meaning = names_[name];
  if (meaning != kNoId && program_.values[meaning].body == current_body() && !name.empty() &&
      !is_partial_) {
    fail_graph(Error::Kind::Malformed, fmt::format("the value '{}' is defined twice", name));
  }
  // The main graph's names are dropped all at once.
  if (current_body() != kMainBody) scopes_.back().hidden.emplace_back(name, meaning);
  meaning = next_id(program_.values);
  program_.values.push_back({name, current_body(), producer});
  return meaning;
}

ValueId ProgramBuilder::find_local(std::string_view name) const {
  const ValueId id = names_.find(name);
  return id != kNoId && program_.values[id].body == current_body() ? id : kNoId;
}

ValueId ProgramBuilder::add_input(std::string_view name, GivenTypeId type) {
  const ValueId id = define(name, kNoId);
  program_.values[id].declared = type;
  program_.values[id].is_input = true;
  body().inputs.push_back(id);
  return id;
}

ValueId ProgramBuilder::add_constant(std::string_view name, GivenTypeId type) {
  ValueId id = find_local(name);
  if (id == kNoId) id = body().constants.emplace_back(define(name, kNoId));
  program_.values[id].constant = type;
  return id;
}

DIMLY_FLATTEN void ProgramBuilder::add_edges(NodeId node, std::span<const std::string_view> inputs,
                                             std::size_t output_count) {
  for (const std::string_view input : inputs) {
    const ValueId value = input.empty() ? kNoId : names_.find(input);
    if (value == kNoId && !input.empty())
      dangling_.push_back({input, node, kNoId, program_.edges.size()});
    program_.edges.push_back(value);
  }
  for (std::size_t at = 0; at < output_count; ++at) program_.edges.push_back(kNoId);
}

NodeId ProgramBuilder::begin_node(std::string_view name, std::span<const std::string_view> inputs,
                                  std::size_t output_count) {
  if (output_count > limits_.outputs) {
    fail_limit(fmt::format("outputs of node '{}'", name), "outputs", limits_.outputs);
  }
  const NodeId id = next_id(program_.nodes);
  program_.nodes.push_back({name, current_body(), kNoId, next_id(program_.edges),
                            static_cast<std::uint32_t>(inputs.size()),
                            static_cast<std::uint32_t>(output_count)});
  body().nodes.push_back(id);
  add_edges(id, inputs, output_count);
  return id;
}

void ProgramBuilder::finish_node(NodeId node, OpId op, std::span<const std::string_view> outputs) {
  program_.nodes[node].op = op;
  std::size_t edge = program_.nodes[node].first_edge + program_.nodes[node].input_count;
  for (const std::string_view output : outputs) {
    program_.edges[edge++] = output.empty() ? kNoId : define(output, node);
  }
}

void ProgramBuilder::add_output(std::string_view name) {
  const ValueId id = name.empty() ? kNoId : names_.find(name);
  if (id == kNoId) dangling_.push_back({name, kNoId, current_body(), body().outputs.size()});
  body().outputs.push_back(id);
}

ValueId ProgramBuilder::annotate(std::string_view name, GivenTypeId type) {
  const ValueId id = find_local(name);
  if (id == kNoId && is_partial_ && type != kNoId) orphan_types_[name] = type;
  if (id == kNoId || program_.values[id].producer == kNoId) return id;
  // Of two annotations the later counts, unless it says less.
  GivenTypeId& declared = program_.values[id].declared;
  if (declared == kNoId ||
      (type != kNoId && (program_.types[type].has_rank || !program_.types[declared].has_rank))) {
    declared = type;
  }
  return id;
}

}  // namespace dimly::detail
