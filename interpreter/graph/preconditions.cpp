#include "interpreter/graph/preconditions.hpp"

namespace dimly::detail {
namespace {

using Meanings = std::map<std::string, Expression, std::less<>>;

/// If a size is declared as `a*s + b`, the one that stands in its place tells `s`.
void solve_for_symbol(const Dim& declared, const Dim& actual, Meanings& meanings) {
  const std::vector<std::string> names = declared.symbols();
  if (names.size() != 1 || meanings.contains(names[0])) return;
  const Dim offset = declared.at({{names[0], 0}});
  const Dim factor = declared.at({{names[0], 1}}) - offset;
  if (declared != factor * Dim::symbol(names[0]) + offset) return;
  meanings[names[0]] = Expression::of(floor_div(actual - offset, factor));
}

void put_in(Expression& tree, const Meanings& meanings) {
  for (Expression& operand : tree.operands) put_in(operand, meanings);
  if (tree.kind != Expression::Kind::Symbol) return;
  const auto meaning = meanings.find(tree.name);
  tree = meaning == meanings.end() ? Expression() : meaning->second;
}

}  // namespace

std::vector<Dim> sizes_in(const Type& type) {
  std::vector<Dim> sizes = type.dims;
  const bool is_scalar = type.dims.empty() && type.contents && type.contents->elements.size() == 1;
  const Dim* held = is_scalar ? std::get_if<Dim>(type.contents->elements.data()) : nullptr;
  if (held != nullptr) sizes.push_back(*held);
  return sizes;
}

std::vector<Expression> preconditions_on(const Program& program, const Inputs& inputs) {
  std::vector<Expression> conditions = program.preconditions;
  const bool is_changed = std::ranges::count(inputs.changed, true) != 0 || !inputs.labels.empty();
  if (conditions.empty() || !is_changed) return conditions;
  Meanings meanings;
  for (std::size_t at = 0; at < inputs.types.size(); ++at) {
    const GivenTypeId type = program.values[program.main().inputs[at]].declared;
    if (type == kNoId) continue;
    const std::vector<Dim> declared = sizes_in(program.types[type]);
    const std::vector<Dim> actual = sizes_in(inputs.types[at]);
    for (std::size_t axis = 0; axis < actual.size() && actual.size() == declared.size(); ++axis)
      solve_for_symbol(declared[axis], actual[axis], meanings);
  }
  for (Expression& condition : conditions) put_in(condition, meanings);
  return conditions;
}

}  // namespace dimly::detail
