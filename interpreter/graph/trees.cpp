// A graph's constraints and assumptions as trees.
#include "interpreter/graph/findings.hpp"
#include "interpreter/notation/expressions.hpp"

namespace dimly {
namespace {

/// Within one graph no two sizes have the same name, so its types tell what each stands for.
std::vector<Expression> trees_of(const GraphInference& inference,
                                 const std::vector<std::string>& lines) {
  detail::Identities identities;
  for (const detail::Findings::Entry& entry : detail::GraphAccess::findings(inference).entries) {
    detail::add_identities(entry.type, identities);
  }
  return detail::read_printed(lines, identities);
}

}  // namespace

std::vector<Expression> constraint_trees(const GraphInference& inference) {
  return trees_of(inference, inference.constraints());
}

std::vector<Expression> assumption_trees(const GraphInference& inference) {
  return trees_of(inference, inference.assumptions());
}

}  // namespace dimly
