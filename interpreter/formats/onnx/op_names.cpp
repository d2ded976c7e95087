#include "interpreter/formats/onnx/op_names.hpp"

#include <fmt/core.h>

#include "interpreter/formats/onnx/schema.hpp"
#include "interpreter/support/text.hpp"

namespace dimly::detail::onnx {
namespace {

/// The last opsets that the shipped rules were written for.
constexpr std::pair<std::string_view, std::int64_t> kNewestOpsets[] = {
    {"onnx", 29},           {"onnx.ml", 5}, {"onnx.training", 1},
    {"ai.onnx.preview", 1}, {"ort", 1},     {"com.microsoft.nchwc", 1},
};

std::string joined_name(std::string_view pack, std::string_view type, std::string_view overload) {
  std::string name(pack);
  name.append(".").append(type);
  if (!overload.empty()) name.append(":").append(overload);
  return name;
}

std::string plain_name(const Callee& callee) {
  return joined_name(pack_of(callee.domain), callee.type, callee.overload);
}

std::string quoted_name(const Callee& callee) {
  return joined_name(quoted(callee.domain == "ai.onnx" ? "" : callee.domain), quoted(callee.type),
                     callee.overload);
}

std::optional<std::string> opset_doubt(std::string_view domain,
                                       std::optional<std::int64_t> version) {
  const auto named = [&] {
    return pack_of(domain) == "onnx" ? "the default domain"
                                     : fmt::format("the domain '{}'", domain);
  };
  if (!version) {
    return fmt::format("no opset of {} is imported, so its newest rules are used", named());
  }
  for (const auto& [pack, newest] : kNewestOpsets) {
    if (pack != pack_of(domain) || *version <= newest) continue;
    return fmt::format(
        "opset {} of {} is newer than the shipped rules, which end at {}; its ops may have changed",
        *version, named(), newest);
  }
  return std::nullopt;
}

}  // namespace

Callee callee_of_function(std::string_view message) {
  using namespace function_proto;
  return {find_bytes(message, kDomain), find_bytes(message, kName), find_bytes(message, kOverload)};
}

OpNames::OpNames(const Messages& functions) {
  for (const std::string_view function : functions) {
    const Callee callee = callee_of_function(function);
    quoted_by_plain_.emplace(plain_name(callee), quoted_name(callee));
  }
}

std::string OpNames::of(const Callee& callee) const {
  std::string plain = plain_name(callee);
  const auto function = quoted_by_plain_.find(plain);
  if (function == quoted_by_plain_.end() || function->second == quoted_name(callee)) return plain;
  return quoted_name(callee);
}

std::optional<std::int64_t> OpsetCheck::version_of(std::string_view domain, const Opsets& opsets) {
  const auto opset = opsets.find(pack_of(domain));
  const auto version = opset == opsets.end() ? std::nullopt : std::optional(opset->second);
  std::optional<std::string> doubt = opset_doubt(domain, version);
  if (doubt && reported_.insert(pack_of(domain)).second) {
    program_.warnings.push_back({version ? Problem::Kind::NewerOpset : Problem::Kind::MissingOpset,
                                 {Error::Kind::Usage, *std::move(doubt)}});
  }
  return version;
}

}  // namespace dimly::detail::onnx
