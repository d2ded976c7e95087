#pragma once

#include "interpreter/checker/resolver.hpp"

namespace dimly::detail {

/// Fills in a rule's attributes, ports and constraints from one head and the body's declarations,
/// and defines their names. The types that the body computes are left with unwritten slots.
void check_signature(const SyntaxTree& op, const SyntaxTree& head, const RuleFile& file,
                     Scope& scope, Resolver& resolver, Rule& rule);

/// The Ports of a head's Inputs or Results.
Trees ports_of(const SyntaxTree& head, Syntax side);

}  // namespace dimly::detail
