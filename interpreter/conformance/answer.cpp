#include "interpreter/conformance/answer.hpp"

#include "interpreter/notation/reader.hpp"
#include "interpreter/symbolic/formula.hpp"

namespace dimly::detail {
namespace {

Proviso membership_of(const NotationTree& tree, const NotationReader& reader) {
  const bool is_denied = tree[1].kind == Notation::Operator;
  Proviso joined{is_denied ? Proviso::Kind::All : Proviso::Kind::Any, std::string(tree.text)};
  for (const NotationTree& member : tree.children.back().children) {
    joined.parts.push_back({Proviso::Kind::Comparison, joined.text, reader.expression(tree[0]),
                            is_denied ? "!=" : "==", reader.expression(member)});
  }
  return joined;
}

Proviso proviso_of(const NotationTree& tree, const NotationReader& reader) {
  if (tree.kind == Notation::Membership) return membership_of(tree, reader);
  // Facts and assumptions are printed without `not`.
  if (tree.kind == Notation::Not) return {Proviso::Kind::Words, std::string(tree.text)};
  if (tree.kind == Notation::Comparison) {
    return {Proviso::Kind::Comparison, std::string(tree.text), reader.expression(tree[0]),
            std::string(tree[1].text), reader.expression(tree[2])};
  }
  Proviso joined{tree.kind == Notation::All ? Proviso::Kind::All : Proviso::Kind::Any,
                 std::string(tree.text)};
  for (const NotationTree& part : tree.children) joined.parts.push_back(proviso_of(part, reader));
  return joined;
}

std::vector<Proviso> provisos_of(const std::vector<std::string>& texts) {
  std::vector<Proviso> provisos(texts.size());
  std::ranges::transform(texts, provisos.begin(), Proviso::read);
  return provisos;
}

}  // namespace

Proviso Proviso::read(std::string_view text) {
  const Limits limits;
  try {
    const auto trees = parse_trees(grammar::NotationEntry::Condition, text, limits);
    return proviso_of(trees[0], NotationReader(limits));
  } catch (const grammar::Diagnostic&) {
    return {Kind::Words, std::string(text)};
  }
}

Answer Answer::of(const Inference& result) {
  return {result ? std::nullopt : std::optional(result.error()),
          {result.outputs().begin(), result.outputs().end()},
          provisos_of(result.facts()),
          provisos_of(result.assumptions())};
}

std::string Answer::text() const {
  if (!error) return to_string(outputs);
  return is_rejection() ? "error " + detail::quoted(error->message) : "";
}

Dim Valuer::at(const Dim& dim, const Sizes& sizes) {
  if (!dim.is_symbolic()) return dim;
  // The algebra keeps every number that it has met.
  constexpr std::size_t kUsesBetweenClears = 4096;
  if (++uses_ % kUsesBetweenClears == 0) algebra_.clear();
  return DimAccess::from_expr(DimAccess::to_expr(dim, algebra_, &sizes, /*by_name=*/true));
}

Truth Valuer::holds(const Proviso& proviso, const Sizes& sizes) {
  if (proviso.kind == Proviso::Kind::Words) return Truth::Undecided;
  if (proviso.kind == Proviso::Kind::Comparison) return compare(proviso, sizes);
  const Truth decisive = proviso.kind == Proviso::Kind::Any ? Truth::True : Truth::False;
  Truth otherwise = proviso.kind == Proviso::Kind::Any ? Truth::False : Truth::True;
  for (const Proviso& part : proviso.parts) {
    const Truth truth = holds(part, sizes);
    if (truth == decisive) return truth;
    if (truth == Truth::Undecided) otherwise = truth;
  }
  return otherwise;
}

Truth Valuer::compare(const Proviso& comparison, const Sizes& sizes) {
  const Dim left = at(comparison.left, sizes);
  const Dim right = at(comparison.right, sizes);
  if (!left.is_number() || !right.is_number()) return Truth::Undecided;
  const std::string& sign = comparison.sign;
  const bool holds = left.number() == right.number()  ? sign.ends_with('=') && sign[0] != '!'
                     : left.number() < right.number() ? sign[0] == '<' || sign[0] == '!'
                                                      : sign[0] == '>' || sign[0] == '!';
  return holds ? Truth::True : Truth::False;
}

}  // namespace dimly::detail
