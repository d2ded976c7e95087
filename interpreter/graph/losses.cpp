#include "interpreter/graph/losses.hpp"

#include <fmt/core.h>

namespace dimly::detail {
namespace {

using Knowledge = Findings::Entry::Knowledge;
using Status = ValueView::Status;

template <typename Test>
ValueId first_that(std::span<const ValueId> ids, const Test& test) {
  const auto found = std::ranges::find_if(ids, [&](ValueId id) { return id != kNoId && test(id); });
  return found != ids.end() ? *found : kNoId;
}

class LossFinder {
 public:
  explicit LossFinder(const Findings& findings)
      : findings_(findings), program_(*findings.program) {}

  /// Each step leads to a value that was computed earlier, or within the same node.
  Loss find(ValueId id) const {
    for (std::size_t left = findings_.values.size(); left > 0; --left) {
      const ValueId before = earlier_loss(id);
      if (before == kNoId) break;
      id = before;
    }
    return {id, cause(id)};
  }

 private:
  NodeId producer(ValueId id) const { return program_.values[id].producer; }
  std::string type(ValueId id) const { return findings_.type_of(id).to_string(); }
  bool is_unresolved(ValueId id) const {
    return findings_.entry_of(id).status == Status::Unresolved;
  }

  ValueId earlier_loss(ValueId id) const {
    const NodeId node = producer(id);
    const NodeId inventor = findings_.entry_of(id).lost_at;
    if (findings_.failures.contains(node)) return kNoId;
    const auto unresolved = [&](ValueId other) { return is_unresolved(other); };
    // A lost size may have come through the contents of tensors that are themselves resolved.
    if (inventor != kNoId && inventor != node) {
      const ValueId output = first_that(program_.outputs_of(program_.nodes[inventor]), unresolved);
      if (output != kNoId && !lies_within(id, inventor)) return output;
    }
    if (node == kNoId || lost_contents(node) != kNoId) return kNoId;
    const ValueId input = first_that(program_.inputs_of(program_.nodes[node]), unresolved);
    if (input != kNoId) return input;
    return first_that(subgraph_results(id), [&](ValueId result) {
      const Findings::Entry& entry = findings_.entry_of(result);
      const bool is_own_loss =
          entry.lost_symbols.empty() ? !has_open_input(result) : entry.lost_at != node;
      return is_unresolved(result) && is_own_loss;
    });
  }

  bool lies_within(ValueId id, NodeId node) const {
    NodeId owner = program_.bodies[program_.values[id].body].owner;
    while (owner != kNoId && owner != node)
      owner = program_.bodies[program_.nodes[owner].body].owner;
    return owner == node;
  }

  /// Whether the value's subgraph was given something that is not resolved.
  bool has_open_input(ValueId id) const {
    const Program::Body& body = program_.bodies[program_.values[id].body];
    return first_that(body.inputs, [&](ValueId input) { return is_unresolved(input); }) != kNoId;
  }

  /// The subgraphs of a node that ran.
  std::vector<const Program::Body*> subgraphs(NodeId node) const {
    std::vector<const Program::Body*> bodies;
    const auto ran = [&](ValueId id) { return findings_.entry_of(id).status != Status::Unreached; };
    for (const Program::Body& body : program_.bodies) {
      if (body.owner == node && std::ranges::all_of(body.outputs, ran)) bodies.push_back(&body);
    }
    return bodies;
  }

  /// What the subgraphs give in the place of a node's output. Their last outputs are the node's.
  std::vector<ValueId> subgraph_results(ValueId id) const {
    const std::span<const ValueId> outputs = program_.outputs_of(program_.nodes[producer(id)]);
    const auto from_end = static_cast<std::size_t>(outputs.end() - std::ranges::find(outputs, id));
    std::vector<ValueId> results;
    for (const Program::Body* body : subgraphs(producer(id))) {
      if (from_end <= body->outputs.size()) {
        results.push_back(body->outputs[body->outputs.size() - from_end]);
      }
    }
    return results;
  }

  /// A value whose contents a node needed, and which follow from sizes: one of its inputs, or a
  /// truth that its subgraph gives.
  ValueId lost_contents(NodeId node) const {
    const auto is_lost = [&](ValueId id) {
      return findings_.entry_of(id).elements == Knowledge::Lost;
    };
    if (const ValueId input = first_that({&findings_.lacked[node], 1}, is_lost); input != kNoId) {
      return input;
    }
    for (const Program::Body* body : subgraphs(node)) {
      const ValueId truth = first_that(body->outputs, [&](ValueId id) {
        return findings_.type_of(id).dtype == ScalarType::Bool && is_lost(id);
      });
      if (truth != kNoId) return truth;
    }
    return kNoId;
  }

  std::string cause(ValueId id) const {
    const NodeId node = producer(id);
    if (node == kNoId) {
      return program_.values[id].body == kMainBody
                 ? "its declared type is incomplete"
                 : "the subgraph is run on differing or unknown types";
    }
    if (const std::optional<std::string> why = failure(id)) return *why;
    const std::vector<ValueId> results = subgraph_results(id);
    const bool has_branches = results.size() > 1;
    if (has_branches && !findings_.type_of(id).has_rank) return differing(results, "rank");
    if (const ValueId lost = lost_contents(node); lost != kNoId) return unknown_contents(lost);
    if (has_branches) return differing(results, "a way that no formula covers");
    if (!results.empty()) {
      return fmt::format(
          "no formula was found for what the runs of its subgraph make of it; one run gives {}",
          type(results[0]));
    }
    const ValueId lacked = findings_.lacked[node];
    return lacked != kNoId ? unknown_contents(lacked)
                           : "its rule cannot tell more from these inputs";
  }

  std::string differing(std::span<const ValueId> results, std::string_view how) const {
    const auto branch = [&](ValueId id) {
      return fmt::format("'{}' is {}", program_.values[id].name, type(id));
    };
    return fmt::format("its branches differ in {}: {}, and {}", how, branch(results[0]),
                       branch(results[1]));
  }

  /// Data is followed back only through tensors that could be lists of sizes, axes or scales.
  bool lacks_contents(ValueId id) const {
    constexpr std::int64_t kLongestList = 16;
    const auto is_short = [](const Dim& dim) {
      return dim.is_number() && dim.number() <= kLongestList;
    };
    const auto& entry = findings_.entry_of(id);
    if (entry.elements != Knowledge::Data) return entry.elements == Knowledge::Lost;
    return entry.type.has_rank && entry.type.dims.size() <= 2 &&
           std::ranges::all_of(entry.type.dims, is_short);
  }

  std::string unknown_contents(ValueId id) const {
    const ValueId first =
        earliest(findings_, id, [&](ValueId input) { return lacks_contents(input); });
    std::string text = fmt::format("the contents of '{}' are not known, starting at {}",
                                   program_.values[id].name, describe_source_of(findings_, first));
    if (const std::optional<std::string> why = failure(first)) text += ": " + *why;
    const Program::Value& origin = program_.values[first];
    if (origin.is_input && origin.constant != kNoId)
      text += ", whose default a caller may override";
    return text;
  }

  std::optional<std::string> failure(ValueId id) const {
    const auto found = findings_.failures.find(producer(id));
    if (found == findings_.failures.end()) return std::nullopt;
    const Problem& problem = findings_.problems[found->second];
    if (problem.kind == Problem::Kind::NoRule) return problem.error.message;
    return fmt::format("node '{}' failed: {}", problem.node, problem.error.message);
  }

  const Findings& findings_;
  const Program& program_;
};

}  // namespace

Loss find_loss(const Findings& findings, ValueId id) { return LossFinder(findings).find(id); }

ValueId earliest(const Findings& findings, ValueId id, const std::function<bool(ValueId)>& test) {
  const Program& program = *findings.program;
  for (;;) {
    const NodeId node = program.values[id].producer;
    if (node == kNoId || findings.failures.contains(node)) return id;
    const ValueId input = first_that(program.inputs_of(program.nodes[node]), test);
    if (input == kNoId) return id;
    id = input;
  }
}

std::string describe_source_of(const Findings& findings, ValueId id) {
  const Program& program = *findings.program;
  const Program::Value& value = program.values[id];
  if (value.producer != kNoId) {
    return fmt::format("node '{}' ({})", program.label(value.producer),
                       program.ops[program.nodes[value.producer].op].reference.name);
  }
  if (!value.is_input) return fmt::format("the constant '{}'", value.name);
  if (value.body == kMainBody) return fmt::format("the input '{}'", value.name);
  return fmt::format("the input '{}' of '{}'", value.name, findings.scopes[value.body]);
}

}  // namespace dimly::detail
