#pragma once

#include <dimly/conformance.hpp>
#include <functional>

#include "grammar/rules.hpp"

namespace dimly::detail {

/// The trees of a rule file, which point into `text`.
using TreeVisitor =
    std::function<void(std::string_view text, std::span<const grammar::SyntaxTree> trees)>;

/// `Suite::parse_examples`, for a caller that wants the file's trees too and need not parse it
/// again.
Result<Suite> read_examples(std::string_view text, std::string file, const Registry& registry,
                            const TreeVisitor& visit);

}  // namespace dimly::detail
