// What the inference of a whole graph found, in public types.
#pragma once

#include <mutex>

#include "interpreter/graph/inputs.hpp"

namespace dimly::detail {

struct Node;

struct Findings {
  /// One of the distinct types.
  struct Entry {
    Type type;
    ValueView::Status status = ValueView::Status::Unresolved;
    /// Its symbols that stand for sizes which inference lost.
    std::vector<std::string> lost_symbols = {};
    /// The node that lost the first of those.
    NodeId lost_at = kNoId;
    /// What is known of its elements; `type` cannot show formulas of truths and floats.
    enum class Knowledge : std::uint8_t { All, Lost, Data } elements = Knowledge::Data;

    /// Whether one of its sizes is unknown or mentions such a symbol.
    bool is_lost(const Dim& dim) const;
  };

  struct Value {
    /// A position in `entries`; the first is that of unreached values.
    std::uint32_t entry = 0;
    /// Its declaration contradicts the type, or an option replaced it.
    bool outdated = false;
  };

  const Entry& entry_of(ValueId id) const { return entries[values[id].entry]; }
  const Type& type_of(ValueId id) const { return entry_of(id).type; }

  std::shared_ptr<const Program> program;
  Inputs inputs;
  std::vector<Entry> entries;
  std::vector<Value> values;
  /// By body.
  std::vector<std::string> scopes;
  /// By op: the head of its rule, or null. The registry keeps them alive.
  std::vector<const Node*> rules;
  std::optional<Registry> registry;
  /// By node: the input whose contents its rule asked for in vain, or `kNoId`.
  std::vector<ValueId> lacked;
  /// By node, if the options asked for them.
  std::vector<std::chrono::nanoseconds> times;
  /// The nodes that gave no outputs, each with its position in `problems`.
  std::map<NodeId, std::size_t> failures;
  std::vector<Problem> problems;
  std::vector<std::string> constraints;
  std::vector<std::string> assumptions;

  /// Values by name, made when first needed.
  mutable NameTable index;
  mutable std::once_flag indexed;
};

struct GraphAccess {
  static GraphInference make(std::shared_ptr<const Findings> findings) {
    return GraphInference(std::move(findings));
  }
  static const Findings& findings(const GraphInference& inference) { return *inference.findings_; }
};

Result<GraphInference> infer_program(const Registry& registry,
                                     const std::shared_ptr<const Program>& program,
                                     const GraphOptions& options);

/// The type to write in the place of a value's declaration. What inference does not refute stays,
/// and so do the graph's own names.
Type revised_declaration(const Findings& findings, ValueId value);

std::string explain_value(const Findings& findings, ValueId value);

}  // namespace dimly::detail
