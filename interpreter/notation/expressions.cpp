// Evaluating and printing trees, and taking them back into the algebra. A host may have built the
// tree, so an operand that is missing counts as unknown.
#include "interpreter/notation/expressions.hpp"

#include <fmt/format.h>

#include "interpreter/symbolic/formula.hpp"

namespace dimly::detail {
namespace {
namespace trees {

using enum Expression::Kind;
using Integer = std::optional<std::int64_t>;

const Expression& operand(const Expression& tree, std::size_t at) {
  static const Expression missing;
  return at < tree.operands.size() ? tree.operands[at] : missing;
}

/// `leaf` of the first operand, joined with that of each other one in turn.
template <typename Leaf, typename Join>
auto folded(const Expression& tree, Leaf leaf, Join join) {
  auto total = leaf(operand(tree, 0));
  for (std::size_t at = 1; at < tree.operands.size(); ++at) {
    total = join(total, leaf(tree.operands[at]));
  }
  return total;
}

Integer computed(Expression::Kind kind, Wide a, Wide b) {
  const auto fitted = [](Wide value) { return fits(value) ? Integer(saturate(value)) : Integer(); };
  switch (kind) {
    case Add:
      return fitted(a + b);
    case Multiply:
      return fitted(a * b);
    case FloorDiv:
      return b == 0 ? Integer() : fitted(floor_quotient(a, b));
    case FloorMod:
      return b == 0 ? Integer() : fitted(a - b * floor_quotient(a, b));
    case Min:
      return fitted(std::min(a, b));
    case Max:
      return fitted(std::max(a, b));
    case Equal:
      return a == b;
    case NotEqual:
      return a != b;
    case Less:
      return a < b;
    case LessOrEqual:
      return a <= b;
    case Greater:
      return a > b;
    default:
      return a >= b;
  }
}

/// One operand may settle `and` or `or`, whatever the others are.
Integer connected(const Expression& tree, const Sizes& sizes) {
  const bool decisive = tree.kind == Or;
  Integer otherwise = !decisive;
  for (const Expression& part : tree.operands) {
    const Integer truth = part.evaluate(sizes);
    if (truth && (*truth != 0) == decisive) return decisive;
    if (!truth) otherwise.reset();
  }
  return otherwise;
}

const Expr* joined(Algebra& algebra, Expression::Kind kind, const Expr* a, const Expr* b) {
  if (kind == Add) return algebra.add(a, b);
  if (kind == Multiply) return algebra.multiply(a, b);
  if (kind == FloorDiv) return algebra.divide(a, b);
  if (kind == FloorMod) return algebra.remainder(a, b);
  return kind == Min ? algebra.min(a, b) : algebra.max(a, b);
}

const Expr* to_expr(const Expression& tree, Algebra& algebra) {
  if (tree.kind == Unknown || tree.is_condition()) return nullptr;
  if (tree.kind == Number) return algebra.number(tree.number);
  if (tree.kind == Symbol) {
    return tree.identity == 0 ? algebra.symbol(tree.name)
                              : algebra.identified(tree.identity, tree.name);
  }
  return folded(
      tree, [&](const Expression& part) { return to_expr(part, algebra); },
      [&](const Expr* a, const Expr* b) { return joined(algebra, tree.kind, a, b); });
}

const Condition* compared(const Expression& tree, Algebra& algebra) {
  const Expr* left = to_expr(operand(tree, 0), algebra);
  const Expr* excess = algebra.subtract(left, to_expr(operand(tree, 1), algebra));
  if (tree.kind == Equal) return algebra.condition(Condition::Kind::Zero, excess);
  if (tree.kind == NotEqual) return algebra.condition(Condition::Kind::NonZero, excess);
  const int sign = tree.kind == Less || tree.kind == LessOrEqual ? -1 : 1;
  const int margin = tree.kind == Less || tree.kind == Greater ? -1 : 0;
  return algebra.condition(Condition::Kind::AtLeastZero, algebra.scale(excess, sign, margin));
}

/// How a kind is written, and how tightly it binds, as in Python.
struct Spelling {
  std::string_view sign;
  int strength;
};
constexpr int kTightest = 7;
constexpr std::array<Spelling, static_cast<std::size_t>(Words) + 1> kSpellings = {{
    {"?", kTightest}, {"", kTightest}, {"", kTightest},   {" + ", 5},        {" * ", 6},
    {" // ", 6},      {" % ", 6},      {", ", kTightest}, {", ", kTightest}, {" == ", 4},
    {" != ", 4},      {" < ", 4},      {" <= ", 4},       {" > ", 4},        {" >= ", 4},
    {" and ", 2},     {" or ", 1},     {"not ", 3},       {"", 0},
}};

Spelling spelling_of(const Expression& tree) {
  return kSpellings.at(static_cast<std::size_t>(tree.kind));
}

std::string bracketed(const Expression& tree, int least_strength) {
  const std::string text = tree.to_string();
  return spelling_of(tree).strength < least_strength ? '(' + text + ')' : text;
}

/// The opposite of a term that starts with a negative number.
std::optional<Expression> subtracted(Expression term) {
  const bool is_product = term.kind == Multiply && term.operands.size() > 1;
  Expression& first = is_product ? term.operands[0] : term;
  if (first.kind != Number || first.number >= 0 || first.number == kLowest) return std::nullopt;
  first.number = -first.number;
  if (is_product && first.number == 1) term.operands.erase(term.operands.begin());
  return term;
}

std::string infix(const Expression& tree) {
  const auto [sign, strength] = spelling_of(tree);
  const int least = strength == kTightest ? 0 : strength;
  std::string text = bracketed(operand(tree, 0), least);
  for (std::size_t at = 1; at < tree.operands.size(); ++at) {
    const Expression& part = tree.operands[at];
    const std::optional<Expression> opposite = tree.kind == Add ? subtracted(part) : std::nullopt;
    text += opposite ? " - " : sign;
    text += bracketed(opposite ? *opposite : part, least + 1);
  }
  return text;
}

}  // namespace trees
}  // namespace

const Condition* to_condition(const Expression& tree, Algebra& algebra) {
  using enum Expression::Kind;
  if (!tree.is_condition() || tree.kind == Words) return nullptr;
  if (tree.kind == Not) return algebra.negate(to_condition(trees::operand(tree, 0), algebra));
  if (tree.kind != And && tree.kind != Or) return trees::compared(tree, algebra);
  if (tree.operands.empty()) {
    return algebra.condition(Condition::Kind::Zero, algebra.number(tree.kind == And ? 0 : 1));
  }
  const Condition::Kind kind = tree.kind == And ? Condition::Kind::And : Condition::Kind::Or;
  return trees::folded(
      tree, [&](const Expression& part) { return to_condition(part, algebra); },
      [&](const Condition* a, const Condition* b) { return algebra.connect(kind, a, b); });
}

void visit_symbols(const Dim& size, const NameVisitor& visit) {
  for (const Formula::Step& step : DimAccess::steps(size)) {
    if (step.kind == Formula::Step::Kind::Symbol) visit(step.name, step.identity);
  }
}

void visit_symbols(const Type& type, const NameVisitor& visit) {
  for (const Dim& size : type.dims) visit_symbols(size, visit);
  for (const Type& inner : type.inner) visit_symbols(inner, visit);
  visit_symbols(type.length, visit);
  if (!type.contents) return;
  for (const Element& element : type.contents->elements) {
    if (const auto* size = std::get_if<Dim>(&element)) visit_symbols(*size, visit);
  }
}

void visit_symbols(const Attribute& attribute, const NameVisitor& visit) {
  if (const auto* type = std::get_if<Type>(&attribute.value)) visit_symbols(*type, visit);
  if (const auto* items = std::get_if<Attribute::List>(&attribute.value)) {
    for (const Attribute& item : *items) visit_symbols(item, visit);
  }
}

void visit_symbols(const Expression& tree, const NameVisitor& visit) {
  if (tree.kind == Expression::Kind::Symbol) visit(tree.name, tree.identity);
  for (const Expression& part : tree.operands) visit_symbols(part, visit);
}

}  // namespace dimly::detail

namespace dimly {

Dim Expression::to_dim() const {
  detail::Algebra algebra(Limits{}.expression_size);
  return detail::DimAccess::from_expr(detail::trees::to_expr(*this, algebra));
}

std::optional<std::int64_t> Expression::evaluate(const Sizes& sizes) const {
  using namespace detail::trees;
  if (kind == Number) return number;
  if (kind == Symbol) return sizes.contains(name) ? Integer(sizes.at(name)) : Integer();
  if (kind == Unknown || kind == Words) return std::nullopt;
  if (kind == And || kind == Or) return connected(*this, sizes);
  const Integer total = folded(
      *this, [&](const Expression& part) { return part.evaluate(sizes); },
      [&](Integer a, Integer b) { return a && b ? computed(kind, *a, *b) : Integer(); });
  return kind == Not && total ? Integer(*total == 0) : total;
}

std::string Expression::to_string() const {
  using namespace detail::trees;
  if (kind == Unknown) return "?";
  if (kind == Number) return std::to_string(number);
  if (kind == Symbol) return Dim::symbol(name).to_string();
  if (kind == Words) return name;
  if (kind == Not) return "not " + infix(*this);
  if (operands.empty() && (kind == And || kind == Or)) return kind == And ? "0 == 0" : "0 != 0";
  if (kind != Min && kind != Max) return infix(*this);
  return fmt::format("{}({})", kind == Min ? "min" : "max", infix(*this));
}

}  // namespace dimly
