// Integer expressions, such as `(h+1)//2`.
#include <fmt/format.h>

#include "interpreter/notation/reader.hpp"
#include "interpreter/symbolic/formula.hpp"

namespace dimly::detail {
namespace {

class SizeReader {
 public:
  SizeReader(const Limits& limits, const std::vector<Type>* inputs)
      : limits_(limits), inputs_(inputs), algebra_(limits.expression_size, &steps_) {}

  const Expr* read(const NotationTree& tree) {
    check_limit(tree, steps_, limits_.steps, "steps for one size", "steps");
    switch (tree.kind) {
      case Notation::Integer:
        return algebra_.number(read_integer(tree));
      case Notation::Unknown:
        return nullptr;
      case Notation::Name:
        return named(tree);
      case Notation::QuotedName:
        return algebra_.symbol(read_string(tree));
      case Notation::Negation:
        return algebra_.scale(read(tree[0]), -1);
      case Notation::Chain:
        return chain(tree);
      case Notation::Call:
        return call(tree);
      case Notation::Float:
        reject(tree, fmt::format("expected a whole number, but found {}", tree.text));
      default:
        reject_expectation_form(tree);
    }
  }

 private:
  const Expr* named(const NotationTree& tree) {
    if (tree.text == "None") reject(tree, "write ? for a size that is unknown, instead of None");
    const std::optional<Origin> origin = origin_named(tree.text);
    if (inputs_ == nullptr || !origin) return algebra_.symbol(tree.text);
    if (const Dim* dim = dim_at(*inputs_, *origin)) return DimAccess::to_expr(*dim, algebra_);
    reject(tree, fmt::format("input {} has no dimension {}", origin->input, origin->axis));
  }

  const Expr* apply(const NotationTree& sign, const Expr* a, const Expr* b) {
    if (sign.text == "+") return algebra_.add(a, b);
    if (sign.text == "-") return algebra_.subtract(a, b);
    if (sign.text == "*") return algebra_.multiply(a, b);
    if (b == algebra_.number(0)) reject(sign, "division by zero");
    return sign.text == "%" ? algebra_.remainder(a, b) : algebra_.divide(a, b);
  }

  const Expr* chain(const NotationTree& tree) {
    const Expr* total = read(tree[0]);
    for (std::size_t at = 1; at < tree.children.size(); at += 2) {
      const Expr* operand = read(tree[at + 1]);
      const bool of_numbers = is_number(total) && is_number(operand);
      total = apply(tree[at], total, operand);
      if (of_numbers && !is_number(total)) reject(tree[at], "the result does not fit in 64 bits");
    }
    return total;
  }

  const Expr* call(const NotationTree& tree) {
    const std::string_view function = tree[0].text;
    check_size_function(tree);
    const Expr* result = read(tree[1]);
    for (const NotationTree& argument : std::span(tree.children).subspan(2)) {
      const Expr* next = read(argument);
      result = function == "min" ? algebra_.min(result, next) : algebra_.max(result, next);
    }
    return result;
  }

  static bool is_number(const Expr* expr) { return expr != nullptr && expr->is_constant(); }

  const Limits& limits_;
  const std::vector<Type>* inputs_;
  std::size_t steps_ = 0;
  Algebra algebra_;
};

}  // namespace

void check_size_function(const NotationTree& call) {
  const std::string_view function = call[0].text;
  if (function != "min" && function != "max") {
    reject(call, fmt::format("'{}' is no function; sizes have min and max", function));
  }
  if (call.children.size() < 3) reject(call, fmt::format("{} takes two or more sizes", function));
}

Dim NotationReader::expression(const NotationTree& tree) const {
  if (tree.kind == Notation::Integer) return read_integer(tree);
  SizeReader reader(limits_, inputs_);
  return DimAccess::from_expr(reader.read(tree));
}

}  // namespace dimly::detail
