// Tells how a value got its shape, by following its sizes back through the findings.
#include <fmt/core.h>

#include "interpreter/graph/losses.hpp"
#include "interpreter/graph/op_text.hpp"
#include "interpreter/ir/rule.hpp"
#include "interpreter/support/text.hpp"

namespace dimly::detail {
namespace {

using Status = ValueView::Status;

bool holds(const Type& type, const Dim& size) {
  const auto is_size = [&](const Element& element) { return element == Element(size); };
  return std::ranges::find(type.dims, size) != type.dims.end() || type.length == size ||
         (type.contents && std::ranges::any_of(type.contents->elements, is_size)) ||
         std::ranges::any_of(type.inner, [&](const Type& inner) { return holds(inner, size); });
}

class Explainer {
 public:
  explicit Explainer(const Findings& findings) : findings_(findings), program_(*findings.program) {}

  std::string explain(ValueId id) {
    line("{}: {}", name(id), type(id));
    const Status status = findings_.entry_of(id).status;
    if (status == Status::Unreached) {
      line("  lies in '{}', which never runs", findings_.scopes[program_.values[id].body]);
      return text_;
    }
    describe_source(id);
    if (status == Status::Unresolved) {
      describe_loss(id);
    } else if (producer(id) != kNoId) {
      describe_sizes(id);
    }
    if (status != Status::Resolved) describe_unread(id);
    return text_;
  }

 private:
  template <typename... Arguments>
  void line(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    text_ += printable(fmt::format(format, std::forward<Arguments>(arguments)...)) + '\n';
  }

  std::string_view name(ValueId id) const { return program_.values[id].name; }
  std::string type(ValueId id) const { return findings_.type_of(id).to_string(); }
  NodeId producer(ValueId id) const { return program_.values[id].producer; }

  std::string source(ValueId id) const { return describe_source_of(findings_, id); }

  void describe_source(ValueId id) {
    if (producer(id) == kNoId) return line("  is {}", source(id));
    const Program::Node& node = program_.nodes[producer(id)];
    line("  comes from node '{}', {}", program_.label(producer(id)),
         describe_op(program_.ops[node.op].reference));
    describe_inputs(node);
    if (const Node* head = findings_.rules[node.op]; head != nullptr && head->source != nullptr) {
      const Place rule = place_of(head->source->file, head->source->text, head->text.data());
      line("    rule at {}:{}", rule.file, rule.line);
    }
  }

  void describe_inputs(const Program::Node& node) {
    for (const ValueId input : program_.inputs_of(node)) {
      if (input != kNoId) line("    input {}: {}", name(input), type(input));
    }
  }

  void describe_sizes(ValueId id) {
    const std::vector<Dim>& dims = findings_.type_of(id).dims;
    for (std::size_t axis = 0; axis < dims.size(); ++axis) {
      const ValueId first = earliest(findings_, id, [&](ValueId input) {
        return holds(findings_.type_of(input), dims[axis]);
      });
      line("  size {}, {}, first appears at {}", axis, dims[axis].to_string(), source(first));
      if (first != id && producer(first) != kNoId) describe_inputs(program_.nodes[producer(first)]);
    }
  }

  void describe_loss(ValueId id) {
    const Loss loss = find_loss(findings_, id);
    line("  is not resolved; it was first lost at {}", source(loss.value));
    if (loss.value != id && producer(loss.value) != kNoId) {
      describe_inputs(program_.nodes[producer(loss.value)]);
      line("    output {}: {}", name(loss.value), type(loss.value));
    }
    line("  because {}", loss.cause);
  }

  /// Names the data files behind the values that leave this one open.
  void describe_unread(ValueId id) {
    std::set<std::string_view> causes;
    std::vector<bool> seen(findings_.values.size());
    for (std::vector<ValueId> waiting = {id}; !waiting.empty() && !program_.unread.empty();) {
      const ValueId next = waiting.back();
      waiting.pop_back();
      const auto unread = program_.unread.find(next);
      if (unread != program_.unread.end() && causes.insert(unread->second).second) {
        line("  '{}' has no contents, as {}", name(next), unread->second);
      }
      if (producer(next) == kNoId) continue;
      for (const ValueId input : program_.inputs_of(program_.nodes[producer(next)])) {
        if (input == kNoId || seen[input] || !may_leave_open(input)) continue;
        seen[input] = true;
        waiting.push_back(input);
      }
    }
  }

  bool may_leave_open(ValueId id) const {
    const Findings::Entry& entry = findings_.entry_of(id);
    return entry.status != Status::Resolved ||
           (entry.elements != Findings::Entry::Knowledge::All && entry.type.dims.size() <= 2);
  }

  const Findings& findings_;
  const Program& program_;
  std::string text_;
};

}  // namespace

std::string explain_value(const Findings& findings, ValueId value) {
  return Explainer(findings).explain(value);
}

}  // namespace dimly::detail
