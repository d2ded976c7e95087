// `INFER_OK` and `INFER_ERROR` in C++ run as the same lines would in a conformance file.
#include <fmt/format.h>

#include <dimly/conformance.hpp>
#include <dimly/testing.hpp>

#include "interpreter/support/text.hpp"

namespace dimly {
namespace {

void set(Attributes& attributes, std::string name, Attribute value) {
  std::erase_if(attributes, [&](const auto& old) { return old.first == name; });
  attributes.emplace_back(std::move(name), std::move(value));
}

std::string check(const ShapeInferenceTestOp& op, std::string_view inputs,
                  std::string_view expectation) {
  if (!op.context.errors.empty()) return op.context.errors[0].to_string();
  Result<OpReference> reference = OpReference::parse(op.name);
  if (!reference) return reference.error().to_string();
  for (const auto& [name, value] : op.attributes) set(reference->attributes, name, value);
  const std::string text = fmt::format("use tf\nop {}\n{} -> {}", reference->to_string(),
                                       detail::quoted(inputs), expectation);
  const Result<Suite> suite = Suite::parse(text, "", op.context.registry);
  if (!suite) return suite.error().to_string();
  const Case& only = suite->cases.front();
  const Outcome outcome = only.run();
  if (outcome.passed) return {};
  if (outcome.got.empty() && outcome.error) return outcome.error->to_string();
  return fmt::format("{}\n  expected: {}\n  got: {}\n  {}", only.id(), only.expected(), outcome.got,
                     outcome.reason);
}

}  // namespace

ShapeInferenceTestOp::ShapeInferenceTestOp(std::string name)
    : name(std::move(name)), context(ContextAutoSet()) {}

ShapeInferenceTestOp::ShapeInferenceTestOp(std::string name, Registry registry)
    : name(std::move(name)), context{std::move(registry), {}, {}} {}

ShapeInferenceTestOp& ShapeInferenceTestOp::Attr(std::string attribute, Attribute value) {
  set(attributes, std::move(attribute), std::move(value));
  return *this;
}

std::string ShapeInferenceTestOp::CheckOutputs(std::string_view inputs,
                                               std::string_view outputs) const {
  return check(*this, inputs, detail::quoted(outputs));
}

std::string ShapeInferenceTestOp::CheckError(std::string_view message,
                                             std::string_view inputs) const {
  return check(*this, inputs, "error " + detail::quoted(message));
}

}  // namespace dimly
