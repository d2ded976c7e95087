// Checks syntax trees, and resolves them into the form that the evaluator runs.
#pragma once

#include "interpreter/checker/scope.hpp"

namespace dimly::detail {

using grammar::Syntax;
using grammar::SyntaxTree;

/// Fills in the name and parameters, which is all that callers need.
void declare_function(const SyntaxTree& tree, const RuleFile& file, Scope& scope,
                      Function& function);
void check_function(const SyntaxTree& tree, const RuleFile& file, Scope& scope, Function& function);

/// The rule of head number `head` of an op.
Rule check_op(const SyntaxTree& tree, std::size_t head, const RuleFile& file, Scope& scope);

TypeSet check_type_set(const SyntaxTree& members, const RuleFile& file, Scope& scope);

/// The value of a number, a string, a truth, `none`, `?`, an element type or a list of those.
std::optional<Value> literal_value(const SyntaxTree& tree, const RuleFile& file, Scope& scope);

}  // namespace dimly::detail
