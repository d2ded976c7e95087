// Tells how a value got its shape, by following its sizes back through the findings.
#include <fmt/core.h>

#include "interpreter/graph/findings.hpp"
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

/// Whether a tensor could be a list of sizes, axes or scales, and some of them are not known.
bool lacks_contents(const Type& type) {
  constexpr std::int64_t kLongestList = 16;
  if (type.contents) {
    return std::ranges::find(type.contents->elements, Element(Dim())) !=
           type.contents->elements.end();
  }
  const auto is_short = [](const Dim& dim) {
    return dim.is_number() && dim.number() <= kLongestList;
  };
  return type.has_rank && type.dims.size() <= 2 && std::ranges::all_of(type.dims, is_short);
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

  std::string source(ValueId id) const {
    const Program::Value& value = program_.values[id];
    if (value.producer != kNoId) {
      return fmt::format("node '{}' ({})", program_.label(value.producer),
                         program_.ops[program_.nodes[value.producer].op].reference.name);
    }
    if (!value.is_input) return fmt::format("the constant '{}'", value.name);
    if (value.body == kMainBody) return fmt::format("the input '{}'", value.name);
    return fmt::format("the input '{}' of '{}'", value.name, findings_.scopes[value.body]);
  }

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

  /// The first input of a value's node that passes a test, or `kNoId`.
  template <typename Test>
  ValueId input_that(ValueId id, Test test) const {
    if (producer(id) == kNoId) return kNoId;
    for (const ValueId input : program_.inputs_of(program_.nodes[producer(id)])) {
      if (input != kNoId && test(input)) return input;
    }
    return kNoId;
  }

  /// Goes back for as long as an input passes the test, but not through a node that failed.
  template <typename Test>
  ValueId earliest(ValueId id, Test test) const {
    while (!findings_.failures.contains(producer(id))) {
      const ValueId input = input_that(id, test);
      if (input == kNoId) break;
      id = input;
    }
    return id;
  }

  void describe_sizes(ValueId id) {
    const std::vector<Dim>& dims = findings_.type_of(id).dims;
    for (std::size_t axis = 0; axis < dims.size(); ++axis) {
      const ValueId first =
          earliest(id, [&](ValueId input) { return holds(findings_.type_of(input), dims[axis]); });
      line("  size {}, {}, first appears at {}", axis, dims[axis].to_string(), source(first));
      if (first != id && producer(first) != kNoId) describe_inputs(program_.nodes[producer(first)]);
    }
  }

  void describe_loss(ValueId id) {
    const ValueId first = earliest(
        id, [&](ValueId input) { return findings_.entry_of(input).status == Status::Unresolved; });
    line("  is not resolved; it was first lost at {}", source(first));
    if (first != id && producer(first) != kNoId) {
      describe_inputs(program_.nodes[producer(first)]);
      line("    output {}: {}", name(first), type(first));
    }
    line("  because {}", cause(first));
  }

  std::string cause(ValueId id) const {
    if (producer(id) == kNoId) {
      return program_.values[id].body == kMainBody
                 ? "its declared type is incomplete"
                 : "the subgraph is run on differing or unknown types";
    }
    if (const std::optional<std::string> why = failure(id)) return *why;
    const auto is_open = [&](ValueId input) { return lacks_contents(findings_.type_of(input)); };
    const ValueId open = input_that(id, is_open);
    if (open == kNoId) return "its rule cannot tell more from these inputs";
    const ValueId first = earliest(open, is_open);
    std::string text = fmt::format("the contents of '{}' are not known, starting at {}", name(open),
                                   source(first));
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
  std::string text_;
};

}  // namespace

std::string explain_value(const Findings& findings, ValueId value) {
  return Explainer(findings).explain(value);
}

}  // namespace dimly::detail
