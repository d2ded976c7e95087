// `for` clauses, comprehensions and folds.
#include "interpreter/checker/resolver.hpp"

namespace dimly::detail {

const Node* Resolver::for_clause(const SyntaxTree& tree) {
  const SyntaxTree& targets = tree[0];
  const SyntaxTree& source = tree[1];
  // `for a, b in zip(xs, ys)` walks the lists together, and makes no pairs.
  const bool is_zip = targets.kind == Syntax::Tuple && source.kind == Syntax::Call &&
                      source[0].text == "zip" && scope_.function("zip", file_) == nullptr &&
                      source.children.size() == targets.children.size() + 1;
  Nodes lists;
  for (const SyntaxTree& list : is_zip ? Trees(source.children).subspan(1) : Trees(&source, 1)) {
    lists.push_back(expression(list, kLists | kStrings, "what is walked"));
  }
  Node* clause = make(Step::For, tree.text, lists);
  clause->slot = new_slots(lists.size());
  const Pattern names = pattern(targets, Naming::BindsAnew);
  clause->pattern = keep(is_zip ? names : group({names}));
  return clause;
}

const Node* Resolver::comprehension(const SyntaxTree& tree, bool is_fold) {
  const SyntaxTree* from = tree.find(Syntax::From);
  if (is_fold != (from != nullptr)) {
    return mistake(tree.text, is_fold ? "a fold needs a start, as in: from total = 0"
                                      : "only fold(...) has a 'from'");
  }
  const std::size_t mark = scope_mark();
  const std::uint32_t first_node = node_count;
  Nodes parts;
  if (is_fold) parts.push_back(expression((*from)[1]));
  for (const SyntaxTree& clause : Trees(tree.children).subspan(1)) {
    if (&clause == from) break;
    parts.push_back(clause.kind == Syntax::For ? for_clause(clause) : expression(clause));
  }
  const Pattern* carried = is_fold ? keep(pattern((*from)[0], Naming::BindsAnew)) : nullptr;
  parts.push_back(expression(tree[0]));
  close_scope(mark);
  Node* node = make(is_fold ? Step::Fold : Step::Comprehension, tree.text, parts,
                    is_fold ? kAnyKind : kLists);
  node->pattern = carried;
  node->count = cost_since(first_node);
  return node;
}

}  // namespace dimly::detail
