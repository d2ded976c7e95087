#include <dimly/limits.hpp>

#include "interpreter/symbolic/facts.hpp"
#include "interpreter/symbolic/formula.hpp"
#include "interpreter/symbolic/printing.hpp"

namespace dimly {
namespace detail {
namespace {

using Step = Formula::Step;

void write_steps(const Expr& expr, std::vector<Step>& steps);

void write_steps(const Atom& atom, std::vector<Step>& steps) {
  if (atom.operands.empty()) {
    steps.push_back({.kind = Step::Kind::Symbol,
                     .name = std::string(atom.name),
                     .identity = identity_of(atom)});
    return;
  }
  write_steps(*atom.operands[0], steps);
  for (const Expr* operand : atom.operands.subspan(1)) {
    write_steps(*operand, steps);
    steps.push_back({Step::Kind::Apply, atom.kind});
  }
}

void write_steps(const Expr& expr, std::vector<Step>& steps) {
  if (const Atom* atom = expr.as_atom()) return write_steps(*atom, steps);
  steps.push_back({.number = expr.constant});
  for (const Term& term : expr.terms) {
    write_steps(*term.atom, steps);
    steps.push_back({.kind = Step::Kind::AddMultiple, .number = term.coefficient});
  }
}

Algebra scratch_algebra() { return Algebra(Limits{}.expression_size); }

template <typename Operation>
Dim compute(const Dim& a, const Dim& b, Operation operation) {
  Algebra algebra = scratch_algebra();
  const Expr* left = DimAccess::to_expr(a, algebra);
  return DimAccess::from_expr((algebra.*operation)(left, DimAccess::to_expr(b, algebra)));
}

}  // namespace

Dim DimAccess::from_expr(const Expr* expr) {
  if (expr == nullptr) return {};
  if (expr->is_constant()) return expr->constant;
  auto formula = std::make_shared<Formula>();
  formula->steps.reserve(expr->as_atom() != nullptr ? expr->summary.size
                                                    : 2 * expr->summary.size + 1);
  write_steps(*expr, formula->steps);
  formula->text = to_text(*expr);
  formula->has_invented = std::ranges::any_of(formula->steps, &Step::identity);
  Dim dim;
  dim.formula_ = std::move(formula);
  return dim;
}

const Expr* DimAccess::to_expr(const Dim& dim, Algebra& algebra, const Sizes* sizes, bool by_name) {
  if (!dim.is_symbolic()) return dim.is_number() ? algebra.number(dim.number()) : nullptr;
  const auto leaf = [&](const Step& step) {
    if (step.kind == Step::Kind::Number) return algebra.number(step.number);
    const bool is_bound = sizes != nullptr && sizes->contains(step.name);
    if (is_bound) return algebra.number(sizes->at(step.name));
    return step.identity == 0 || by_name ? algebra.symbol(step.name)
                                         : algebra.identified(step.identity, step.name);
  };
  const std::vector<Step>& steps = dim.formula_->steps;
  if (steps.size() == 1) return leaf(steps[0]);

  std::vector<const Expr*> stack;
  for (const Step& step : steps) {
    if (step.kind == Step::Kind::Number || step.kind == Step::Kind::Symbol) {
      stack.push_back(leaf(step));
      continue;
    }
    const Expr* right = stack.back();
    stack.pop_back();
    stack.back() = step.kind == Step::Kind::Apply
                       ? algebra.apply(step.operation, stack.back(), right)
                       : algebra.combine(stack.back(), 1, right, step.number);
  }
  return stack.back();
}

}  // namespace detail

using detail::Algebra;
using detail::DimAccess;

Dim Dim::symbol(std::string_view name) {
  Algebra algebra = detail::scratch_algebra();
  return DimAccess::from_expr(algebra.symbol(name));
}

std::vector<std::string> Dim::symbols() const {
  std::vector<std::string> names;
  if (!is_symbolic()) return names;
  for (const detail::Step& step : formula_->steps) {
    if (step.kind == detail::Step::Kind::Symbol) names.push_back(step.name);
  }
  std::ranges::sort(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return names;
}

Dim Dim::at(const Sizes& sizes) const {
  if (!is_symbolic()) return *this;
  Algebra algebra = detail::scratch_algebra();
  return DimAccess::from_expr(DimAccess::to_expr(*this, algebra, &sizes));
}

std::string Dim::to_string() const {
  return is_symbolic() ? formula_->text : is_number() ? std::to_string(number_) : "?";
}

bool Dim::operator==(const Dim& other) const {
  if (is_symbolic() || other.is_symbolic()) {
    const auto has_invented = [](const Dim& dim) {
      return dim.is_symbolic() && dim.formula_->has_invented;
    };
    // Text cannot say which inference invented a symbol, so against text only names count.
    const bool by_name = !has_invented(*this) || !has_invented(other);
    if (formula_ == other.formula_ || (by_name && to_string() == other.to_string())) return true;
    Algebra algebra = detail::scratch_algebra();
    const detail::Expr* mine = DimAccess::to_expr(*this, algebra, nullptr, by_name);
    return detail::Facts(algebra).equal(mine, DimAccess::to_expr(other, algebra, nullptr, by_name));
  }
  return is_number_ == other.is_number_ && number_ == other.number_;
}

Dim operator+(const Dim& a, const Dim& b) { return detail::compute(a, b, &Algebra::add); }
Dim operator-(const Dim& a, const Dim& b) { return detail::compute(a, b, &Algebra::subtract); }
Dim operator*(const Dim& a, const Dim& b) { return detail::compute(a, b, &Algebra::multiply); }
Dim floor_div(const Dim& a, const Dim& b) { return detail::compute(a, b, &Algebra::divide); }
Dim floor_mod(const Dim& a, const Dim& b) { return detail::compute(a, b, &Algebra::remainder); }
Dim min(const Dim& a, const Dim& b) { return detail::compute(a, b, &Algebra::min); }
Dim max(const Dim& a, const Dim& b) { return detail::compute(a, b, &Algebra::max); }

}  // namespace dimly
