#pragma once

#include <doctest/doctest.h>
#include <fmt/core.h>

#include <dimly/registry.hpp>

namespace dimly::testing {

/// "limit: NAME" for a refusal, "rejected", or the message of any other error.
inline std::string verdict(const Error& error) {
  const std::size_t at = error.message.rfind("(limit: ");
  if (error.kind == Error::Kind::Limit && at != std::string::npos) {
    return error.message.substr(at + 1, error.message.find(')', at) - at - 1);
  }
  return error.kind == Error::Kind::Rejected ? "rejected" : error.message.substr(0, 200);
}

template <typename T>
std::string verdict(const Result<T>& result) {
  return result ? "ok" : verdict(result.error());
}

inline std::string answer(const Registry& registry, std::string_view reference,
                          std::string_view inputs) {
  const Result<Op> op = registry.op(reference);
  if (!op) return verdict(op.error());
  const Inference result = op->infer(*parse_types(inputs, {.rank = 1000}));
  return result ? to_string(result.outputs()) : verdict(result.error());
}

/// Loads rules, and gives the outputs of their op F or the verdict.
inline std::string run(const std::string& rules, std::string_view inputs = "[n]",
                       const Limits& limits = {}) {
  Registry registry(limits);
  const std::vector<Error> mistakes = registry.load_text(rules);
  return mistakes.empty() ? answer(registry, "F", inputs) : verdict(mistakes[0]);
}

/// Copies of a text, with `{0}` as the number of each from 1 on, and `{1}` as the one before.
inline std::string times(std::size_t count, std::string_view text) {
  std::string all;
  for (std::size_t at = 1; at <= count; ++at) all += fmt::format(fmt::runtime(text), at, at - 1);
  return all;
}

inline std::string nest(std::size_t depth, std::string_view open, const std::string& core,
                        std::string_view close) {
  return times(depth, open) + core + times(depth, close);
}

}  // namespace dimly::testing
