// plans_agree PATH...: a rule's plan must answer exactly as its tree does, on the cases and models
// found there. Each case is also tried at other sizes, with symbols, and as a node of a graph.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <dimly/model.hpp>
#include <dimly/testing.hpp>

#include "interpreter/conformance/case.hpp"
#include "interpreter/platform/files.hpp"

namespace {

using dimly::Dim;
using dimly::FileKind;
using dimly::Registry;
using dimly::Type;
using Types = std::vector<Type>;

/// After this many runs on inputs of one form, an op has a plan for it.
constexpr int kRunsToPlan = 10;

/// Under a lowered limit nothing is planned.
dimly::Limits without_plans() {
  dimly::Limits limits;
  --limits.steps;
  return limits;
}

std::string text_of(const dimly::Inference& result) {
  if (!result) return result.error().to_string();
  return fmt::format("{} if {} assuming {}", dimly::to_string(result.outputs(), true),
                     result.facts(), result.assumptions());
}

std::string text_of(const dimly::GraphInference& result) {
  std::string text = fmt::format("if {} assuming {}\n", result.constraints(), result.assumptions());
  for (std::size_t at = 0; at < result.value_count(); ++at) {
    const dimly::ValueView value = result.value(at);
    text += fmt::format("{} {}\n", value.type->to_string(), static_cast<int>(value.status));
    if (value.status == dimly::ValueView::Status::Unresolved && value.scope.empty()) {
      if (const auto why = result.explain(value.name)) text += *why;
    }
  }
  for (const dimly::Problem& problem : result.problems()) text += problem.to_string();
  return text;
}

template <typename Inferred>
std::string text_of(const dimly::Result<Inferred>& result) {
  return result ? text_of(*result) : result.error().to_string();
}

using Change = std::function<Dim(std::int64_t size, std::size_t position)>;

Types with_sizes(Types inputs, const Change& change, bool in_contents = false) {
  std::size_t position = 0;
  const auto apply = [&](Dim* size) {
    if (size != nullptr && size->is_number()) *size = change(size->number(), position++);
  };
  for (Type& input : inputs) {
    if (!input.contents) {
      for (Dim& size : input.dims) apply(&size);
    } else if (in_contents) {
      for (dimly::Element& element : input.contents->elements) apply(std::get_if<Dim>(&element));
    }
  }
  return inputs;
}

Dim named_by_size(std::int64_t size, std::size_t /*position*/) {
  return size > 1 ? Dim::symbol(fmt::format("s{}", size)) : Dim(size);
}

Dim named_by_position(std::int64_t /*size*/, std::size_t position) {
  return Dim::symbol(fmt::format("p{}", position));
}

/// These differ from the inputs in their sizes alone, so they share one plan.
std::vector<Types> resized(const Types& inputs) {
  return {
      inputs,
      with_sizes(inputs, named_by_size),
      with_sizes(inputs, named_by_position),
      with_sizes(inputs, [](auto size, auto at) { return at % 2 == 0 ? Dim() : Dim(size); }),
      with_sizes(inputs, [](auto size, auto at) { return Dim(at % 3 == 1 ? 1 : size); }),
      with_sizes(inputs, [](auto size, auto at) { return Dim(at == 0 ? 0 : size); }),
      with_sizes(inputs, [](auto size, auto) { return Dim(size < 4096 ? 2 * size : size); }),
  };
}

dimly::Graph graph_of(const dimly::OpReference& op, const Types& inputs, std::size_t outputs) {
  dimly::Graph graph;
  dimly::Node& node = graph.nodes.emplace_back(dimly::Node{op});
  for (const Type& input : inputs) {
    const std::string name = fmt::format("x{}", node.inputs.size());
    const bool is_absent = input.kind == Type::Kind::Absent;
    node.inputs.push_back(is_absent ? "" : name);
    if (!is_absent) graph.inputs.push_back({name, input});
  }
  while (node.outputs.size() < outputs)
    node.outputs.push_back(fmt::format("y{}", node.outputs.size()));
  graph.outputs = node.outputs;
  return graph;
}

class Comparison {
 public:
  void check_file(const std::filesystem::path& file) {
    // Each file gets all the room that a registry has for plans.
    planning_ = Registry();
    const FileKind kind = dimly::kind_of_file(file);
    if (kind == FileKind::Model) return check_model(file);
    const std::string text = dimly::ReadFile(file).value();
    Registry plain = plain_;
    const bool has_own_rules = kind == FileKind::Rules && planning_.load({file}).empty();
    if (has_own_rules) static_cast<void>(plain.load({file}));
    const auto parse = kind == FileKind::Rules ? dimly::Suite::parse_examples : dimly::Suite::parse;
    const dimly::Suite planned = parse(text, file.string(), planning_).value();
    const dimly::Suite trees = parse(text, file.string(), plain).value();
    for (std::size_t at = 0; at < planned.cases.size(); ++at) {
      if (planned.cases[at].op() != nullptr)
        check_case(planned.cases[at], *trees.cases[at].op(), plain);
    }
  }

  std::size_t compared = 0;
  std::size_t differences = 0;

 private:
  void check_model(const std::filesystem::path& file) {
    const dimly::Result<dimly::Model> model = dimly::Model::open(file);
    if (!model) return;
    for (int run = 0; run < kRunsToPlan; ++run) static_cast<void>(model->infer(planning_));
    compare(file.string(), text_of(model->infer(planning_)), text_of(model->infer(plain_)));
  }

  void check_case(const dimly::Case& item, const dimly::Op& tree, const Registry& plain) {
    const Types given(item.inputs().begin(), item.inputs().end());
    std::vector<Types> forms = {given};
    if (Types named = with_sizes(given, named_by_size, true);
        named != with_sizes(given, named_by_size)) {
      forms.push_back(std::move(named));
    }
    if (!given.empty() && given[compared % given.size()].has_rank) {
      Type& hidden = forms.emplace_back(given)[compared % given.size()];
      hidden = {.dtype = hidden.dtype};
    }
    for (const Types& form : forms) {
      for (int run = 0; run < kRunsToPlan; ++run) item.op()->infer(form, result_);
      for (const Types& inputs : resized(form)) {
        item.op()->infer(inputs, result_);
        const std::string planned = text_of(result_);
        tree.infer(inputs, result_);
        compare(item.id() + " on " + dimly::to_string(inputs), planned, text_of(result_));
      }
    }
    tree.infer(given, result_);
    if (!result_) return;
    const dimly::OpReference& op = dimly::detail::CaseAccess::body(item).subject->reference;
    const dimly::Graph graph =
        graph_of(op, with_sizes(given, named_by_size), result_.outputs().size());
    for (int run = 0; run < kRunsToPlan; ++run) static_cast<void>(infer_graph(planning_, graph));
    compare(item.id() + " in a graph", text_of(infer_graph(planning_, graph)),
            text_of(infer_graph(plain, graph)));
  }

  void compare(const std::string& what, const std::string& planned, const std::string& tree) {
    ++compared;
    if (planned == tree) return;
    ++differences;
    const auto same = std::ranges::mismatch(planned, tree).in1 - planned.begin();
    const std::size_t from = planned.rfind('\n', static_cast<std::size_t>(same)) + 1;
    fmt::print("{}\n  plan: {:.300}\n  tree: {:.300}\n", what, planned.substr(from),
               tree.substr(std::min(from, tree.size())));
  }

  Registry planning_;
  Registry plain_{without_plans()};
  dimly::Inference result_;
};

}  // namespace

int main(int argc, char** argv) try {
  std::vector<dimly::Error> unread;
  Comparison comparison;
  for (const std::filesystem::path& file : dimly::find_files(
           {argv + 1, argv + argc}, {FileKind::Rules, FileKind::Cases, FileKind::Model}, unread)) {
    comparison.check_file(file);
  }
  for (const dimly::Error& error : unread) fmt::print("{}\n", error.to_string());
  fmt::print("{} answers compared, {} differ\n", comparison.compared, comparison.differences);
  return comparison.compared != 0 && comparison.differences == 0 && unread.empty() ? 0 : 1;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
