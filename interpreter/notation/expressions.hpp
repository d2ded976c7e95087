// What the library needs of `Expression`s and of the symbols in public types.
#pragma once

#include <dimly/expression.hpp>
#include <dimly/op.hpp>
#include <functional>

namespace dimly::detail {

class Algebra;
struct Condition;

/// Which invented size each name in some text stands for.
using Identities = std::map<std::string, std::uint64_t, std::less<>>;

/// The tree of a size or a condition that the library printed, or else `Words`.
Expression read_printed(std::string_view text, const Identities& identities);
std::vector<Expression> read_printed(std::span<const std::string> lines,
                                     const Identities& identities);

/// Null where it is unknown, or no condition.
const Condition* to_condition(const Expression& tree, Algebra& algebra);

/// Gets each symbol as often as it occurs. A named one has the identity 0.
using NameVisitor = std::function<void(const std::string& name, std::uint64_t identity)>;

void visit_symbols(const Dim& size, const NameVisitor& visit);
void visit_symbols(const Type& type, const NameVisitor& visit);
void visit_symbols(const Attribute& attribute, const NameVisitor& visit);
void visit_symbols(const Expression& tree, const NameVisitor& visit);

template <typename Subject>
void add_identities(const Subject& subject, Identities& identities) {
  visit_symbols(subject, [&](const std::string& name, std::uint64_t identity) {
    if (identity != 0) identities[name] = identity;
  });
}

}  // namespace dimly::detail
