#include "formulas.hpp"

namespace dimly::testing {
namespace {

using detail::Condition;
using detail::Wide;
using Maybe = std::optional<std::int64_t>;

Maybe narrow(Wide value) { return detail::fits(value) ? Maybe(value) : std::nullopt; }

Maybe apply(std::string_view head, Maybe left, Maybe right) {
  if (!left || !right) return std::nullopt;
  const Wide a = *left;
  const Wide b = *right;
  switch (head.front()) {
    case '+':
      return narrow(a + b);
    case '-':
      return narrow(a - b);
    case '*':
      return narrow(a * b);
    case '/':
      return b == 0 ? std::nullopt : narrow((a - (a % b + b) % b) / b);
    case '%':
      return b == 0 ? std::nullopt : narrow((a % b + b) % b);
    case '=':
      return a == b;
    case '!':
      return a != b;
    case '<':
      return a < b;
    case '>':
      return a >= b;
    default:
      return head == "min" || head == "and" ? std::min(left, right) : std::max(left, right);
  }
}

Maybe atom_at(const detail::Atom& atom, const Point& point) {
  constexpr std::array<std::string_view, 6> kHeads = {"", "*", "//", "%", "min", "max"};
  if (atom.operands.empty()) return point[atom.name[0] - 'a'];
  Maybe value = value_at(*atom.operands[0], point);
  for (const detail::Expr* operand : atom.operands.subspan(1)) {
    value = apply(kHeads[static_cast<std::size_t>(atom.kind)], value, value_at(*operand, point));
  }
  return value;
}

Formula any_number(Choices& choices) {
  return {"", {}, choices.among<std::int64_t>({1, 2, 0, 3, 4, -1, 2, 5, -2, 6, 8, -3, 7, 12, 16})};
}

Formula any_comparison(Choices& choices) {
  return {choices.among<std::string>({">=", "==", "<", "!="}),
          {any_integer(choices, 2), any_integer(choices, choices.below(3))}};
}

Formula number(std::int64_t value) { return {"", {}, value}; }

Formula any_symbol(Choices& choices) { return {choices.among<std::string>({"a", "b", "c"})}; }

Formula any_rounded_factor(Choices& choices) {
  const Formula size = any_symbol(choices);
  const auto step = choices.among<std::int64_t>({8, 2, 3, 4, 7, 16, 32, 49, 1 << 15, 1 << 16});
  const auto multiple_below = [&](const Formula& bound) {
    return Formula{"*", {{"//", {bound, number(step)}}, number(step)}};
  };
  switch (choices.below(7)) {
    case 0:
      return multiple_below(size);
    case 1:
      return multiple_below({"+", {size, number(step - 1)}});
    case 2:
      return {"%", {{"-", {number(0), size}}, number(step)}};
    case 3:
      return {"%", {size, {"max", {any_symbol(choices), number(1)}}}};
    default:
      return any_symbol(choices);
  }
}

std::int64_t any_edge(Choices& choices) {
  const auto below = static_cast<std::int64_t>(choices.below(4));
  const int power = choices.among<int>({63, 62, 48, 31});
  const std::int64_t edge = power == 63 ? detail::kHighest : (std::int64_t{1} << power) + 1;
  return choices.one_in(3) ? below - edge - 1 : edge - below;
}

std::vector<Point> mixtures(const std::vector<std::int64_t>& first,
                            const std::vector<std::int64_t>& second,
                            const std::vector<std::int64_t>& third) {
  std::vector<Point> made;
  for (const std::int64_t a : first) {
    for (const std::int64_t b : second) {
      for (const std::int64_t c : third) made.push_back({a, b, c});
    }
  }
  return made;
}

}  // namespace

Maybe Formula::at(const Point& point) const {
  if (operands.empty()) return head.empty() ? number : point[head[0] - 'a'];
  return apply(head, operands[0].at(point), operands[1].at(point));
}

std::string Formula::text() const {
  if (operands.empty()) return head.empty() ? "(" + std::to_string(number) + ")" : head;
  const bool is_call = head == "min" || head == "max";
  return (is_call ? head : "") + "(" + operands[0].text() + (is_call ? ", " : " " + head + " ") +
         operands[1].text() + ")";
}

Dim Formula::to_dim() const {
  if (operands.empty()) return head.empty() ? number : Dim::symbol(head);
  const Dim a = operands[0].to_dim();
  const Dim b = operands[1].to_dim();
  if (head == "+" || head == "-") return head == "+" ? a + b : a - b;
  if (head == "min" || head == "max") return head == "min" ? min(a, b) : max(a, b);
  return head == "*" ? a * b : head == "%" ? floor_mod(a, b) : floor_div(a, b);
}

const detail::Expr* Formula::to_expr(detail::Algebra& algebra) const {
  if (operands.empty()) return head.empty() ? algebra.number(number) : algebra.symbol(head);
  const detail::Expr* a = operands[0].to_expr(algebra);
  const detail::Expr* b = operands[1].to_expr(algebra);
  if (head == "+" || head == "-") return head == "+" ? algebra.add(a, b) : algebra.subtract(a, b);
  if (head == "min" || head == "max") return head == "min" ? algebra.min(a, b) : algebra.max(a, b);
  if (head == "*") return algebra.multiply(a, b);
  return head == "%" ? algebra.remainder(a, b) : algebra.divide(a, b);
}

const Condition* Formula::to_condition(detail::Algebra& algebra) const {
  using enum Condition::Kind;
  if (head == "and" || head == "or") {
    const Condition* left = operands[0].to_condition(algebra);
    return algebra.connect(head == "or" ? Or : And, left, operands[1].to_condition(algebra));
  }
  const Condition* plain = algebra.condition(head == "==" || head == "!=" ? Zero : AtLeastZero,
                                             Formula{"-", operands}.to_expr(algebra));
  return head == "!=" || head == "<" ? algebra.negate(plain) : plain;
}

Formula any_integer(Choices& choices, std::size_t depth) {
  if (depth == 0 || choices.below(5) == 0) {
    return choices.one_in(3) ? any_number(choices)
                             : Formula{choices.among<std::string>({"a", "b", "a", "c"})};
  }
  const auto head = choices.among<std::string>({"+", "-", "*", "//", "%", "min", "max", "//", "+"});
  const bool by_number = (head == "*" || head == "//" || head == "%") && !choices.one_in(3);
  return {head,
          {any_integer(choices, depth - 1),
           by_number ? any_number(choices) : any_integer(choices, depth - 1)}};
}

Formula any_truth(Choices& choices) {
  if (!choices.one_in(6)) return any_comparison(choices);
  return {choices.one_in(2) ? "or" : "and", {any_comparison(choices), any_comparison(choices)}};
}

Formula any_rounded_product(Choices& choices) {
  Formula product = any_rounded_factor(choices);
  do {
    product = {"*", {product, any_rounded_factor(choices)}};
  } while (choices.one_in(4));
  return product;
}

Formula any_relation(Choices& choices) {
  Formula right = any_symbol(choices);
  if (choices.one_in(2)) {
    right = {choices.among<std::string>({"+", "*", "-", "//"}), {right, any_integer(choices, 0)}};
  }
  return {choices.among<std::string>({"<", ">=", "<", "==", "!="}), {any_symbol(choices), right}};
}

Formula with_edge_numbers(Choices& choices, Formula formula) {
  if (formula.head.empty() && choices.one_in(2)) return number(any_edge(choices));
  for (Formula& operand : formula.operands) operand = with_edge_numbers(choices, operand);
  return formula;
}

Formula any_nest_of_clamps(Choices& choices, std::size_t depth) {
  if (depth == 0) return any_integer(choices, 1);
  const std::string head = depth % 2 == 0 ? choices.among<std::string>({"-", "+"})
                                          : choices.among<std::string>({"min", "max"});
  return {head, {any_nest_of_clamps(choices, depth - 1), any_nest_of_clamps(choices, depth - 1)}};
}

const std::vector<Point>& points() {
  constexpr std::int64_t kLarge = (std::int64_t{1} << 40) + 3;
  static const std::vector<Point> all =
      mixtures({0, 1, 2, 3, 4, 5, 8, 31, kLarge}, {0, 1, 2, 3, 4, 7, kLarge}, {0, 1, 2, 6});
  return all;
}

const std::vector<Point>& edge_points() {
  constexpr std::int64_t k31 = std::int64_t{1} << 31;
  constexpr std::int64_t k48 = std::int64_t{1} << 48;
  constexpr std::int64_t k62 = std::int64_t{1} << 62;
  constexpr std::int64_t kLargest = detail::kLargestSize;
  static const std::vector<Point> all =
      mixtures({0, 1, 2, 9, k31 - 1, k31, k48, k48 + 1, k62, kLargest - 1, kLargest},
               {0, 1, 3, k31, k48 - 1, k62 - 1, kLargest}, {0, 1, 8, kLargest});
  return all;
}

Sizes sizes_of(const Point& point) { return {{"a", point[0]}, {"b", point[1]}, {"c", point[2]}}; }

std::string text_of(const Point& point) {
  std::string text = " at";
  for (const auto& [name, size] : sizes_of(point)) text += " " + name + "=" + std::to_string(size);
  return text;
}

Maybe value_at(const detail::Expr& expr, const Point& point) {
  Maybe total = expr.constant;
  for (const auto& [coefficient, atom] : expr.terms) {
    total = apply("+", total, apply("*", coefficient, atom_at(*atom, point)));
  }
  return total;
}

std::string requirement_of(std::string fact) {
  for (std::size_t at = 0; (at = fact.find(" in (", at)) != std::string::npos;) {
    fact[fact.find(')', at)] = ']';
    fact[fact.find('(', at)] = '[';
  }
  return "require " + fact + "\n";
}

}  // namespace dimly::testing
