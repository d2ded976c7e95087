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

const std::vector<Point>& points() {
  static const std::vector<Point> all = [] {
    constexpr std::int64_t kLarge = (std::int64_t{1} << 40) + 3;
    std::vector<Point> made;
    for (const std::int64_t a :
         std::initializer_list<std::int64_t>{0, 1, 2, 3, 4, 5, 8, 31, kLarge}) {
      for (const std::int64_t b : std::initializer_list<std::int64_t>{0, 1, 2, 3, 4, 7, kLarge}) {
        for (const std::int64_t c : {0, 1, 2, 6}) made.push_back({a, b, c});
      }
    }
    return made;
  }();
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

}  // namespace dimly::testing
