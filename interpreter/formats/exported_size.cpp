// What the expressions that exporters write for sizes mean.
#include "grammar/exported_sizes.hpp"
#include "interpreter/formats/format.hpp"
#include "interpreter/support/text.hpp"
#include "interpreter/symbolic/formula.hpp"

namespace dimly::detail {
namespace {

/// SymPy writes `floor(h/2 - 1/2)`, so a value may be a fraction until it is rounded. A null part
/// stands for a mistake, and spreads to the result.
struct Fraction {
  const Expr* above = nullptr;
  const Expr* below = nullptr;
};

class Fractions {
 public:
  explicit Fractions(Algebra& algebra) : algebra_(algebra) {}

  Fraction of(const Expr* whole) { return {whole, algebra_.number(1)}; }
  const Expr* whole(Fraction a) { return a.below == algebra_.number(1) ? a.above : nullptr; }

  Fraction negate(Fraction a) { return {algebra_.scale(a.above, -1), a.below}; }
  Fraction add(Fraction a, Fraction b) {
    if (a.below == b.below) return {algebra_.add(a.above, b.above), a.below};
    return {algebra_.add(algebra_.multiply(a.above, b.below), algebra_.multiply(b.above, a.below)),
            algebra_.multiply(a.below, b.below)};
  }
  Fraction multiply(Fraction a, Fraction b) {
    return {algebra_.multiply(a.above, b.above), algebra_.multiply(a.below, b.below)};
  }
  Fraction divide(Fraction a, Fraction b) { return multiply(a, {b.below, b.above}); }
  Fraction remainder(Fraction a, Fraction b) { return of(algebra_.remainder(whole(a), whole(b))); }
  Fraction floor(Fraction a) { return of(algebra_.divide(a.above, a.below)); }
  /// Adding one less than the divisor rounds up only if that is positive.
  Fraction ceiling(Fraction a) {
    if (a.below != nullptr && a.below->range.low < 0) return negate(floor(negate(a)));
    return floor({algebra_.shift(algebra_.add(a.above, a.below), -1), a.below});
  }

  Fraction power(Fraction base, const Expr* exponent) {
    constexpr int kLargestExponent = 8;
    if (exponent == nullptr || !exponent->is_constant() || exponent->constant < 0 ||
        exponent->constant > kLargestExponent)
      return {};
    Fraction result = of(algebra_.number(1));
    for (int count = 0; count < exponent->constant; ++count) result = multiply(result, base);
    return result;
  }

  Fraction apply(std::string_view name, const std::vector<Fraction>& arguments) {
    const Fraction first = arguments.front();
    if (name == "min" || name == "Min" || name == "max" || name == "Max") {
      const Atom::Kind kind = name.ends_with("in") ? Atom::Kind::Min : Atom::Kind::Max;
      const Expr* best = whole(first);
      for (const Fraction next : arguments) best = algebra_.apply(kind, best, whole(next));
      return of(best);
    }
    if (name == "Add" || name == "Mul") {
      Fraction total = first;
      for (const Fraction next : std::span(arguments).subspan(1))
        total = name == "Add" ? add(total, next) : multiply(total, next);
      return total;
    }
    if (arguments.size() == 1) {
      if (name == "Symbol" || name == "Integer") return first;
      if (name == "floor" || name == "FloorToInt") return floor(first);
      if (name == "ceil" || name == "ceiling" || name == "CeilToInt") return ceiling(first);
    } else if (arguments.size() == 2) {
      const Fraction second = arguments.back();
      if (name == "Mod" || name == "PythonMod") return remainder(first, second);
      if (name == "FloorDiv" || name == "CleanDiv") return floor(divide(first, second));
      if (name == "CeilDiv") return ceiling(divide(first, second));
      if (name == "IntTrueDiv" || name == "Rational") return divide(first, second);
      if (name == "Pow" || name == "PowByNatural") return power(first, whole(second));
    }
    return {};
  }

 private:
  Algebra& algebra_;
};

class ExportedSizeReader {
 public:
  using Tree = grammar::Tree<grammar::ExportedSize>;

  explicit ExportedSizeReader(const Limits& limits) : algebra_(limits.expression_size, &steps_) {}

  Dim read(const Tree& tree) { return DimAccess::from_expr(math_.whole(value(tree))); }

 private:
  Fraction value(const Tree& tree) {
    using enum grammar::ExportedSize;
    // Exporters' expressions take a few thousand.
    constexpr std::size_t kMostSteps = 200'000;
    if (steps_ > kMostSteps) return {};
    switch (tree.kind) {
      case Integer: {
        const auto number = number_in<std::int64_t>(tree.text);
        return number ? math_.of(algebra_.number(*number)) : Fraction();
      }
      case Name:
        return math_.of(algebra_.symbol(tree.text));
      case Negation:
        return math_.negate(value(tree[0]));
      case Power:
        return math_.power(value(tree[0]), math_.whole(value(tree[1])));
      case Call:
        return call(tree);
      default:
        return chain(tree);
    }
  }

  Fraction call(const Tree& tree) {
    std::vector<Fraction> arguments;
    for (const Tree& argument : std::span(tree.children).subspan(1)) {
      arguments.push_back(value(argument));
    }
    return math_.apply(tree[0].text, arguments);
  }

  Fraction chain(const Tree& tree) {
    Fraction total = value(tree[0]);
    for (std::size_t at = 1; at < tree.children.size(); at += 2) {
      total = apply(tree[at].text, total, value(tree[at + 1]));
    }
    return total;
  }

  Fraction apply(std::string_view sign, Fraction a, Fraction b) {
    if (sign == "+") return math_.add(a, b);
    if (sign == "-") return math_.add(a, math_.negate(b));
    if (sign == "*") return math_.multiply(a, b);
    if (sign == "%") return math_.remainder(a, b);
    return sign == "/" ? math_.divide(a, b) : math_.floor(math_.divide(a, b));
  }

  std::size_t steps_ = 0;
  Algebra algebra_;
  Fractions math_{algebra_};
};

}  // namespace

Dim read_exported_size(std::string_view text, const Limits& limits) {
  // No expression within the limit is as long as this, even with long names.
  if (text.size() / kNameBytesPerTerm > limits.expression_size) return {};
  const auto tree = grammar::parse_exported_size(text, limits.nesting);
  return tree ? ExportedSizeReader(limits).read(*tree) : Dim();
}

}  // namespace dimly::detail
