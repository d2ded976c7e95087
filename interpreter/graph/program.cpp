#include "interpreter/graph/program.hpp"

#include <fmt/core.h>

namespace dimly::detail {

void fail_graph(Error::Kind kind, std::string message) {
  throw GraphFailure{{kind, std::move(message)}};
}

void fail_limit(std::string_view what, std::string_view limit, std::size_t value) {
  fail_graph(Error::Kind::Limit, fmt::format("more than {} {} (limit: {})", value, what, limit));
}

std::string_view Program::label(NodeId node) const {
  if (!nodes[node].name.empty()) return nodes[node].name;
  for (const ValueId output : outputs_of(nodes[node])) {
    if (output != kNoId) return values[output].name;
  }
  return "(unnamed)";
}

std::string_view Program::short_name(ValueId value) const {
  const std::string_view name = values[value].name;
  return name.substr(0, name.size() - (name.ends_with(implied_suffix) ? implied_suffix.size() : 0));
}

bool Program::is_also_called(ValueId value, std::string_view name) const {
  const auto key = keys.find(value);
  return short_name(value) == name || (key != keys.end() && key->second == name);
}

std::string Program::scope(BodyId body) const {
  if (body == kMainBody) return {};
  const Body& inner = bodies[body];
  if (inner.owner == kNoId) return std::string(inner.name);
  std::string outer = scope(nodes[inner.owner].body);
  if (inner.name.empty()) return outer;
  return fmt::format("{}{}{}/{}", outer, outer.empty() ? "" : "/", label(inner.owner), inner.name);
}

}  // namespace dimly::detail
