// Rewrites expectations in the text that they came from.
#include "tools/conformance/update.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "interpreter/conformance/blurring.hpp"
#include "interpreter/conformance/case.hpp"

namespace dimly::detail {
namespace {

struct Edit {
  Extent extent;
  std::string text;
};

/// An invented symbol's name is an accident of the rule, so `?` is expected in its place.
std::string outputs_text(const Inference& result, bool origins) {
  std::vector<Type> outputs(result.outputs().begin(), result.outputs().end());
  for (Type& type : outputs) {
    for_each_dim(type, [&](Dim& dim) {
      const bool keeps_origin = origins && dim.origin();
      if (!keeps_origin && std::ranges::any_of(dim.symbols(), is_invented)) dim = {};
    });
  }
  return to_string(outputs, origins);
}

std::vector<Edit> arrow_edits(const CaseBody& body, const Inference& result) {
  const CaseLayout& layout = body.layout;
  const std::string& code = body.source->code;
  const bool is_new = !layout.has_arrow || layout.expectation.begin == layout.expectation.end;
  const bool in_quotes =
      code[(is_new || body.rejection ? layout.inputs : layout.expectation).begin] == '"';
  std::string text = result ? outputs_text(result, body.identity) : result_text(result, false);
  if (result && in_quotes) text = detail::quoted(text);
  if (!is_new) return {{layout.expectation, text}};
  const std::size_t end = layout.statement.end;
  return {{{end, end},
           fmt::format("{}{}{}", layout.has_arrow ? "" : " ->", text.empty() ? "" : " ", text)}};
}

std::vector<Edit> macro_edits(const CaseBody& body, const Inference& result) {
  const CaseLayout& layout = body.layout;
  const std::string text =
      detail::quoted(result ? outputs_text(result, body.identity) : result.error().message);
  if (result.ok() == (layout.form == Notation::InferOk)) return {{layout.expectation, text}};
  const std::string& code = body.source->code;
  const std::size_t before_op =
      result ? code.find(',', layout.expectation.end) : code.find('(', layout.statement.begin);
  const Extent head = {layout.statement.begin, code.find_first_not_of(" \t\n", before_op + 1)};
  if (result) return {{head, "INFER_OK("}, {{layout.inputs.end, layout.inputs.end}, ", " + text}};
  return {{head, fmt::format("INFER_ERROR({}, ", text)},
          {{layout.inputs.end, layout.expectation.end}, ""}};
}

/// Comments inside what is replaced move to lines of their own above the statement.
Edit rescue_comments(const CaseBody& body, const std::vector<Edit>& edits) {
  const auto& [file, text, code] = *body.source;
  const std::size_t start = body.layout.line_start;
  const std::string indent = text.substr(start, text.find_first_not_of(" \t", start) - start);
  std::string lines;
  for (const Edit& edit : edits) {
    for (std::size_t at = edit.extent.begin; at < edit.extent.end; ++at) {
      if (text[at] == code[at]) continue;
      const std::size_t end = std::min(text.find('\n', at), text.size());
      lines.append(indent).append(text, at, end - at) += '\n';
      at = end;
    }
  }
  return {{start, start}, lines};
}

/// In the order of the text. There are none if the op neither gives outputs nor rejects, nor for a
/// case with `at`, which states what is true and not what the rule says.
std::vector<Edit> edits_for(const Case& item) {
  if (item.op() == nullptr || CaseAccess::body(item).valuation) return {};
  const Inference result = item.op()->infer(item.inputs());
  if (!result && result.error().kind != Error::Kind::Rejected) return {};
  const CaseBody& body = CaseAccess::body(item);
  std::vector<Edit> edits =
      (body.layout.form == Notation::Arrow ? arrow_edits : macro_edits)(body, result);
  edits.insert(edits.begin(), rescue_comments(body, edits));
  return edits;
}

}  // namespace
}  // namespace dimly::detail

dimly::Update dimly::update_expectations(std::span<const Case> cases) {
  Update update;
  if (cases.empty()) return update;
  const auto& source = detail::CaseAccess::body(cases[0]).source;
  std::size_t done = 0;
  for (const Case& item : cases) {
    const detail::CaseBody& body = detail::CaseAccess::body(item);
    if (body.source != source || body.layout.statement.begin < done || item.run().passed) continue;
    const std::vector<detail::Edit> edits = detail::edits_for(item);
    update.count += edits.empty() ? 0 : 1;
    for (const auto& [extent, text] : edits) {
      update.text.append(source->text, done, std::max(done, extent.begin) - done) += text;
      done = std::max(done, extent.end);
    }
  }
  update.text.append(source->text, done);
  return update;
}
