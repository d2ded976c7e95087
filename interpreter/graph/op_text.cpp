#include "interpreter/graph/op_text.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "interpreter/support/separated.hpp"
#include "interpreter/support/text.hpp"

namespace dimly::detail {
namespace {

constexpr std::size_t kLongestShownAttribute = 60;
constexpr std::size_t kMostShownAttributes = 32;

std::string_view kind_of(const Attribute& attribute) {
  if (std::holds_alternative<std::int64_t>(attribute.value)) return "int";
  if (std::holds_alternative<double>(attribute.value)) return "float";
  if (std::holds_alternative<bool>(attribute.value)) return "bool";
  if (std::holds_alternative<std::string>(attribute.value)) return "string";
  if (std::holds_alternative<ScalarType>(attribute.value)) return "dtype";
  return std::holds_alternative<FunctionName>(attribute.value) ? "func" : "any";
}

std::string declared_kind(const Attribute& attribute) {
  const auto* list = std::get_if<Attribute::List>(&attribute.value);
  if (list == nullptr || list->empty()) return std::string(kind_of(attribute));
  return fmt::format("[{}]", kind_of(list->front()));
}

bool is_plain_pack(std::string_view pack) {
  char before = '.';
  for (const char c : pack) {
    const bool is_letter = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
    if (!is_letter && (before == '.' || (c != '.' && (c < '0' || c > '9')))) return false;
    before = c;
  }
  return before != '.';
}

std::vector<std::string> stub_inputs(const Program::Op& form, std::span<const NamedType> inputs) {
  std::vector<std::string> parameters;
  const auto numbered = [&] { return 'x' + std::to_string(parameters.size()); };
  if (form.grouping) {
    for (const auto& [name, length] : form.grouping->arguments)
      parameters.push_back((name.empty() ? numbered() : name) + (length ? ": list(any)" : ""));
    return parameters;
  }
  for (const NamedType& input : inputs.first(inputs.size() - form.computed.size()))
    parameters.push_back(numbered() + (input.name.empty() ? "?" : ""));
  return parameters;
}

}  // namespace

std::string describe_op(const OpReference& reference) {
  std::vector<std::string> attributes;
  for (const auto& [name, attribute] : reference.attributes) {
    if (attributes.size() == kMostShownAttributes) {
      attributes.emplace_back("...");
      break;
    }
    const std::string text = OpReference{"x", {}, {{name, attribute}}}.to_string();
    const bool is_shown = text.size() <= kLongestShownAttribute + name.size() &&
                          !std::holds_alternative<FunctionName>(attribute.value);
    attributes.push_back(is_shown ? text.substr(2, text.size() - 3) : name + "=...");
  }
  std::string text = reference.name;
  if (reference.version) text += fmt::format("@{}", *reference.version);
  if (!attributes.empty()) text += fmt::format("({})", separated(attributes, ", "));
  return text;
}

std::string rule_stub(OpName op, const OpReference& reference, const Program::Op& form,
                      std::span<const NamedType> inputs) {
  std::string stub;
  if (!op.pack.empty()) {
    stub = fmt::format("pack {}\n\n",
                       is_plain_pack(op.pack) ? std::string(op.pack) : detail::quoted(op.pack));
  }
  const std::vector<std::string> parameters = stub_inputs(form, inputs);
  std::vector<std::string> patterns;
  for (std::size_t at = 0; at < parameters.size(); ++at)
    patterns.push_back(fmt::format("s{}{}", at, parameters[at].ends_with(')') ? "..." : ""));
  const std::size_t outputs = reference.outputs.value_or(1);
  std::vector<std::string_view> results(outputs, "any");
  for (std::size_t at = 0; form.grouping && at < outputs; ++at) {
    if (form.grouping->results.at(at).length) results[at] = "list(any)";
  }
  stub += fmt::format("op {}({}){}{} {{\n", op.name, separated(parameters, ", "),
                      outputs == 0 ? "" : " -> ", separated(results, ", "));
  for (const auto& [name, attribute] : reference.attributes) {
    stub += fmt::format("  attr {}?: {}\n", name, declared_kind(attribute));
  }
  for (const ComputedAttribute& attribute : form.computed) {
    if (!attribute.item) stub += "  attr " + attribute.name + "?: any\n";
  }
  return fmt::format("{}  {}{}-> {}\n}}\n", stub, separated(patterns, "; "),
                     patterns.empty() ? "" : " ",
                     separated(std::vector<std::string_view>(outputs, "?"), "; "));
}

}  // namespace dimly::detail
