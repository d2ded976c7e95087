#include "targets.hpp"

#include <dimly/conformance.hpp>
#include <dimly/cost.hpp>
#include <dimly/model.hpp>

#include "calls.hpp"
#include "grammar/source.hpp"
#include "tools/authoring/authoring.hpp"
#include "tools/conformance/known_failures.hpp"
#include "tools/conformance/update.hpp"
#include "tools/tracing/tracing.hpp"

namespace dimly::fuzz {
namespace {

void expect(bool holds, std::string_view promise, std::string_view evidence) {
  if (!holds) throw std::logic_error(std::string(promise).append(": ").append(evidence));
}

void check_error(const Error& error) {
  const std::string text = error.to_string();
  expect(text.find('\x1b') == std::string::npos, "an error is safe to print", text);
  expect(error.kind != Error::Kind::Limit || error.message.find("(limit: ") != std::string::npos,
         "a refusal names its limit", text);
}

void check_shipped_error(const Error& error) {
  check_error(error);
  expect(error.kind != Error::Kind::RuleFault, "a shipped rule has no fault", error.to_string());
}

/// Printing may add brackets, and so pass the limit on nesting.
template <typename Value>
void check_reading(const Result<Value>& read, const std::string& printed) {
  if (read || read.error().kind == Error::Kind::Limit) return;
  expect(false, "what is printed can be read", printed + '\n' + read.error().to_string());
}

void notation(std::string_view input) {
  if (const auto types = parse_types(input)) {
    const std::string printed = to_string(*types);
    check_reading(parse_types(printed), printed);
    for (const Type& type : *types) type.at({{"n", 0}, {"b", INT64_MAX - 1}}).to_string();
  } else {
    check_error(types.error());
  }
  if (const auto reference = OpReference::parse(input)) {
    const std::string printed = reference->to_string();
    check_reading(OpReference::parse(printed), printed);
  } else {
    check_error(reference.error());
  }
}

void run_cases(const Result<Suite>& suite) {
  if (!suite) return check_error(suite.error());
  for (const Case& item : suite->cases) {
    item.id();
    if (const auto error = item.run().error) check_error(*error);
  }
}

/// Ops are planned only under the usual limits, and so not under these.
const Registry& without_plans() {
  static const Registry kShipped({.steps = Limits().steps - 1});
  return kShipped;
}

void check_plan(const Op& planned, const Op& tree, std::span<const Type> inputs) {
  constexpr int kRunsToPlan = 9;
  const auto text_of = [&](const Op& op) {
    const Inference result = op.infer(inputs);
    std::string text = result ? to_string(result.outputs(), true) : "no outputs";
    for (const std::string& fact : result.facts()) text += '\n' + fact;
    return text;
  };
  for (int run = 0; run < kRunsToPlan; ++run) planned.infer(inputs);
  expect(text_of(planned) == text_of(tree), "a plan answers as its rule does", text_of(planned));
}

/// Only for the examples that stay within the fuzzer's limits, since the others may take long.
void check_plans(std::string_view rules, const Suite& examples) {
  static const Registry kPlanning;
  const auto examples_in = [&](Registry loaded) {
    static_cast<void>(loaded.load_text(rules));
    return Suite::parse_examples(rules, "fuzz.shape", loaded).value().cases;
  };
  const std::vector<Case> planned = examples_in(kPlanning);
  const std::vector<Case> trees = examples_in(without_plans());
  for (std::size_t at = 0; at < std::min(examples.cases.size(), planned.size()); ++at) {
    const Case& item = examples.cases[at];
    if (item.op() == nullptr || !item.op()->infer(item.inputs())) continue;
    check_plan(*planned[at].op(), *trees[at].op(), item.inputs());
  }
}

void run_without_examples(const Op& op) {
  static const std::vector<Type> kInputs = *parse_types("[n,3,?];int64[2]=[1,n];?;seq([2],n)");
  for (std::size_t count = 0; count <= kInputs.size(); ++count) {
    const Inference result = op.infer(std::span(kInputs).first(count));
    if (!result) check_error(result.error());
    if (result && count == 1) trace(op, std::span(kInputs).first(count));
  }
}

/// What an editor asks while the text is being written.
void edit(const SourceFile& file) {
  static const Catalog kShipped;
  const Result<std::string> formatted = format_source(file, registry().limits());
  if (!formatted) check_error(formatted.error());
  // The rest is slow, and so is left to some of the inputs.
  if (file.text.size() % 16 != 0) return;
  Catalog catalog = kShipped;
  if (!file.has_cases()) catalog.add(file);
  catalog.definition_at(file, file.text.size() / 2);
  catalog.complete(file, file.text.size() / 2);
}

void rules(std::string_view input) {
  edit({"fuzz.shape", grammar::decode_text(std::string(input))});
  Registry loaded = registry();
  const std::vector<Error> mistakes = loaded.load_text(input);
  for (const Error& mistake : mistakes) check_error(mistake);
  if (!mistakes.empty()) return;
  const Result<Review> review = review_rules({"fuzz.shape", std::string(input)}, loaded);
  run_cases(review ? review->examples : Result<Suite>(review.error()));
  if (review && !review->examples.cases.empty()) check_plans(input, review->examples);
  for (const std::string& name : loaded.op_names("")) {
    if (const Result<Op> op = loaded.op(OpReference{name})) run_without_examples(*op);
  }
}

/// A `load` line would read the machine's files. Zeros are dropped to see it in UTF-16 too.
bool may_load(std::string text) {
  std::erase(text, '\0');
  return text.find("load") != std::string::npos;
}

void conformance(std::string_view input) {
  if (may_load(std::string(input))) return;
  edit({"fuzz.infer", grammar::decode_text(std::string(input))});
  const auto known = parse_known_failures(input, "fuzz.txt");
  if (!known) check_error(known.error());
  const Result<Suite> suite = Suite::parse(input, "fuzz.infer", registry());
  run_cases(suite);
  if (!suite || suite->cases.empty()) return;
  suite->cases.back().blur({.rounds = 1});
  const Update update = update_expectations(suite->cases);
  if (update.count == 0) return;
  const Result<Suite> updated = Suite::parse(update.text, "fuzz.infer", registry());
  expect(updated && updated->cases.size() == suite->cases.size(), "an update keeps every case",
         update.text);
}

void check_report(const GraphInference& inference) {
  for (const Problem& problem : inference.problems()) {
    problem.to_string();
    check_shipped_error(problem.error);
  }
  for (std::size_t at = 0; at < inference.value_count(); ++at)
    inference.value(at).type->to_string();
  for (std::size_t at = 0; at < inference.node_count(); ++at) inference.node(at);
  if (const Result<Cost> cost = cost_of(inference); !cost) check_error(cost.error());
  if (inference.value_count() == 0) return;
  (void)inference.explain(inference.value(inference.value_count() - 1).name);
}

void onnx(std::string_view input) {
  const Result<Model> model = Model::view(input, registry().limits());
  if (!model) return check_error(model.error());
  const Result<ModelInference> inference = model->infer(registry());
  if (!inference) return check_error(inference.error());
  check_report(*inference);
  const Result<std::string> written = inference->annotated();
  if (!written) return check_error(written.error());
  const Result<Model> again = Model::view(*written, registry().limits());
  if (again || again.error().kind == Error::Kind::Limit) return;
  expect(false, "a written model can be read", again.error().to_string());
}

/// For the formats that are not written.
void infer_model(std::string_view input) {
  const Result<Model> model = Model::view(input, registry().limits());
  if (!model) return check_error(model.error());
  const Result<ModelInference> inference = model->infer(registry());
  inference ? check_report(*inference) : check_error(inference.error());
}

/// One call a line.
void ops(std::string_view input) {
  for (std::size_t start = 0, end = 0; start < input.size(); start = end + 1) {
    end = std::min(input.find('\n', start), input.size());
    const std::string_view line = input.substr(start, end - start);
    const std::optional<Call> call = Call::parse(line);
    if (!call) continue;
    const Result<Op> op = registry().op(call->op);
    const Inference result = op ? op->infer(call->inputs) : Inference();
    if (result) {
      static const Registry kPlanning;
      check_plan(*kPlanning.op(call->op), *without_plans().op(call->op), call->inputs);
    } else {
      check_shipped_error(op ? result.error() : op.error());
    }
  }
}

}  // namespace

Target find_target(std::string_view name) {
  static const std::map<std::string_view, Target> kTargets = {{"notation", notation},
                                                              {"rules", rules},
                                                              {"conformance", conformance},
                                                              {"onnx", onnx},
                                                              {"tensorflow", infer_model},
                                                              {"pt2", infer_model},
                                                              {"ops", ops}};
  return kTargets.contains(name) ? kTargets.at(name) : nullptr;
}

const Registry& registry() {
  static const Registry kShipped(
      {.list_length = 4096, .outputs = 256, .steps = 50'000, .graph_steps = 5000});
  return kShipped;
}

}  // namespace dimly::fuzz
