#include "interpreter/graph/size_names.hpp"

#include <fmt/core.h>

namespace dimly::detail {
namespace {

/// The input's size that inference finds where the graph declares `name` for a computed value.
std::optional<std::string> symbol_behind(const std::string& name, const Findings& findings) {
  const Program& program = *findings.program;
  for (ValueId id = 0; id < findings.values.size(); ++id) {
    if (program.values[id].declared == kNoId) continue;
    const std::vector<Dim>& declared = program.types[program.values[id].declared].dims;
    const std::vector<Dim>& found = findings.type_of(id).dims;
    for (std::size_t axis = 0; axis < found.size() && found.size() == declared.size(); ++axis) {
      if (declared[axis] == Dim::symbol(name) && is_symbol(found[axis]) &&
          mentions_only(found[axis], findings.inputs.symbols)) {
        return found[axis].symbols().front();
      }
    }
  }
  return std::nullopt;
}

class NameResolver {
 public:
  NameResolver(const Program& program, GraphOptions& unbound, const InferWith& infer)
      : program_(program),
        options_(unbound),
        inputs_(prepare_inputs(program, unbound)),
        infer_(infer) {}

  /// A name that fits nothing stays, to be refused with the ones that would.
  std::string resolve(const std::string& name) {
    if (inputs_.symbols.contains(name)) return name;
    for (const std::string& symbol : inputs_.symbols) {
      if (Dim::symbol(symbol).to_string() == name) return symbol;
    }
    if (const InputExpression* expression = inputs_.find_expression(program_, name)) {
      options_.distinct.push_back(expression->text);
      return expression->text;
    }
    const auto is_it = [&](const auto& spelling) { return spelling.first == name; };
    if (std::ranges::none_of(program_.spellings, is_it)) return name;
    return symbol_behind(name, *infer_(options_)).value_or(name);
  }

 private:
  const Program& program_;
  GraphOptions& options_;
  const Inputs inputs_;
  const InferWith& infer_;
};

/// The declared sizes, as printed, that stand somewhere for another formula of the inputs.
SymbolNames misplaced_sizes(const Findings& findings) {
  SymbolNames misplaced;
  const Program& program = *findings.program;
  std::set<std::pair<GivenTypeId, std::uint32_t>> seen;
  for (ValueId id = 0; id < findings.values.size(); ++id) {
    const Program::Value& value = program.values[id];
    if (!findings.values[id].outdated || value.declared == kNoId || value.is_input) continue;
    if (!seen.emplace(value.declared, findings.values[id].entry).second) continue;
    const std::vector<Dim>& declared = program.types[value.declared].dims;
    const std::vector<Dim>& found = findings.type_of(id).dims;
    for (std::size_t axis = 0; axis < found.size() && found.size() == declared.size(); ++axis) {
      if (found[axis].is_symbolic() && found[axis] != declared[axis] &&
          mentions_only(found[axis], findings.inputs.symbols)) {
        misplaced.insert(declared[axis].to_string());
      }
    }
  }
  return misplaced;
}

}  // namespace

GraphOptions resolve_size_names(const Program& program, GraphOptions options,
                                const InferWith& infer) {
  if (options.sizes.empty()) return options;
  const Sizes given = std::exchange(options.sizes, {});
  NameResolver resolver(program, options, infer);
  Sizes resolved;
  for (const auto& [name, size] : given) {
    const auto entry = resolved.emplace(resolver.resolve(name), size).first;
    if (entry->second == size) continue;
    fail_graph(Error::Kind::Usage, fmt::format("the size '{}' is given as both {} and {}",
                                               entry->first, entry->second, size));
  }
  options.sizes = std::move(resolved);
  return options;
}

std::shared_ptr<Findings> infer_doubting_names(GraphOptions& options, const InferWith& infer) {
  std::shared_ptr<Findings> findings = infer(options);
  const Inputs& inputs = findings->inputs;
  if (inputs.overridden || inputs.expressions.empty() || findings->problems.empty())
    return findings;
  // Two formulas may agree, or differ, at the given sizes only.
  GraphOptions unbound = options;
  unbound.sizes.clear();
  const SymbolNames misplaced =
      misplaced_sizes(options.sizes.empty() ? *findings : *infer(unbound));
  const std::size_t known = options.distinct.size();
  for (const InputExpression& expression : inputs.expressions) {
    if (!misplaced.contains(expression.meaning.to_string())) continue;
    if (options.assume && !options.trust_annotations) {
      findings->assumptions.push_back(fmt::format(
          "'{}' on the input '{}' is arithmetic, and not just a name with a size of its own",
          expression.text, expression.input));
    } else {
      options.distinct.push_back(expression.text);
    }
  }
  return options.distinct.size() == known ? findings : infer(options);
}

void hint_at_expressions(Findings& findings) {
  auto error = std::ranges::find_if(findings.problems, &Problem::is_error);
  if (error == findings.problems.end()) {
    error = std::ranges::find(findings.problems, Problem::Kind::StaleAnnotation, &Problem::kind);
  }
  if (error == findings.problems.end()) return;
  constexpr std::size_t kMostHints = 3;
  std::size_t hints = 0;
  for (const auto& [text, meaning, input] : findings.inputs.expressions) {
    const Dim value = meaning.at(findings.inputs.sizes);
    if (value == meaning || ++hints > kMostHints) continue;
    error->error.message += fmt::format(
        "; '{0}' on the input '{1}' was read as arithmetic, which gives {2}. If it is only a name, "
        "give it a size of its own, as in --dim '{0}=SIZE'",
        text, input, value.to_string());
  }
}

}  // namespace dimly::detail
