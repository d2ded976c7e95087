#pragma once

#include "grammar/rules.hpp"
#include "tools/authoring/layout.hpp"

namespace dimly::detail {

/// The tokens of a rule file, with the spaces and indentation that its trees call for.
std::vector<Token> rule_tokens(std::string_view text, std::span<const grammar::SyntaxTree> trees);

}  // namespace dimly::detail
