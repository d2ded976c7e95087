#include "interpreter/conformance/case.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "interpreter/conformance/contradiction.hpp"
#include "interpreter/registry/binding.hpp"
#include "interpreter/registry/op_names.hpp"

namespace dimly {
namespace detail {

Subject bind_subject(const Registry& registry, OpReference reference, std::string_view pack,
                     bool suggest_names) {
  const auto exists = [&](std::string_view name) {
    return RegistryAccess::find(registry, name, std::nullopt) != nullptr;
  };
  reference.name = full_name_in(registry, pack, reference.name);
  Result<Op> op = suggest_names || exists(reference.name)
                      ? registry.op(reference)
                      : Error{Error::Kind::Usage, fmt::format("unknown op '{}'", reference.name)};
  return {std::move(reference), std::move(op)};
}

std::string case_id(OpReference reference, std::span<const Type> inputs) {
  reference.name.resize(OpName::plain_spelling(reference.name).size());
  std::ranges::sort(reference.attributes, {}, &Attributes::value_type::first);
  return reference.to_string() + (inputs.empty() ? ":" : ": ") + to_string(inputs);
}

std::string result_text(const Inference& result, bool origins) {
  if (result) return to_string(result.outputs(), origins);
  if (result.error().kind != Error::Kind::Rejected) return {};
  return "error " + detail::quoted(result.error().message);
}

}  // namespace detail

namespace {

/// For a case that ends in `at n=4`, where the result need only be true at those sizes.
std::string judge_at(const detail::Valuation& truth, const detail::CaseBody& body,
                     const Inference& result) {
  const auto claim = detail::Answer::of(result);
  if (body.rejection) {
    return detail::admits(claim, truth.sizes) ? "no fact rules these sizes out" : "";
  }
  detail::Valuer valuer;
  const auto found =
      detail::contradiction(truth.outputs, claim, truth.sizes, body.tolerance, valuer);
  return found ? found->reason : "";
}

/// Why the result is not what `body` expects; empty if it is.
std::string judge(const detail::CaseBody& body, const Inference& result) {
  if (result && body.valuation) return judge_at(*body.valuation, body, result);
  if (result && body.rejection) return "the inputs were accepted";
  if (result) return detail::mismatch(body.outputs, result.outputs(), body.tolerance);
  if (result.error().kind != Error::Kind::Rejected) return "the rule could not be run";
  if (!body.rejection) return "the inputs were rejected";
  const bool found = result.error().message.find(*body.rejection) != std::string::npos;
  return found ? "" : "the message does not contain the expected text";
}

}  // namespace

Place Case::place() const {
  const detail::CaseLayout& layout = body_->layout;
  const std::string_view text = body_->source->text;
  Place place = detail::place_of(body_->source->file, text.substr(layout.line_start),
                                 text.data() + layout.statement.begin);
  place.line = layout.line;
  return place;
}

const std::string& Case::test() const { return *body_->test; }

std::string Case::id() const {
  if (body_->subject) return detail::case_id(body_->subject->reference, body_->inputs);
  const auto [begin, end] = body_->layout.statement;
  const std::string text = body_->source->text.substr(begin, end - begin);
  return text.substr(0, text.find('\n'));
}

const std::string& Case::expected() const { return body_->expected; }

std::optional<Error> Case::mistake() const {
  if (body_->mistake || op() != nullptr) return body_->mistake;
  Error error = body_->subject->op.error();
  if (error.place.file.empty()) error.place = place();
  return error;
}

const Op* Case::op() const {
  return body_->subject && body_->subject->op ? &*body_->subject->op : nullptr;
}

std::span<const Type> Case::inputs() const { return body_->inputs; }

Outcome Case::run() const {
  if (auto error = mistake()) return {.reason = error->message, .error = std::move(error)};
  const Inference result = op()->infer(body_->inputs);
  std::string reason = judge(*body_, result);
  if (reason.empty()) return {.passed = true};
  return {false, detail::result_text(result, body_->identity), std::move(reason),
          result ? std::nullopt : std::optional(result.error())};
}

}  // namespace dimly
