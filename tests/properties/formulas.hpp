// Random formulas over the sizes a, b and c, and their values by plain arithmetic.
#pragma once

#include <array>
#include <dimly/dim.hpp>

#include "interpreter/symbolic/algebra.hpp"
#include "property.hpp"

namespace dimly::testing {

using Point = std::array<std::int64_t, 3>;

struct Formula {
  /// An operator as rules write it, `min`, `max`, a symbol, or empty for a number.
  std::string head;
  std::vector<Formula> operands = {};
  std::int64_t number = 0;

  /// Nothing where it divides by zero or overflows. Truths are 0 and 1.
  std::optional<std::int64_t> at(const Point& point) const;
  std::string text() const;
  Dim to_dim() const;
  const detail::Expr* to_expr(detail::Algebra& algebra) const;
  const detail::Condition* to_condition(detail::Algebra& algebra) const;
};

Formula any_integer(Choices& choices, std::size_t depth);
Formula any_truth(Choices& choices);

/// Every mixture of small sizes, 0 among them, and a few large ones.
const std::vector<Point>& points();
Sizes sizes_of(const Point& point);
std::string text_of(const Point& point);

/// As `Formula::at`, without the help of the algebra.
std::optional<std::int64_t> value_at(const detail::Expr& expr, const Point& point);

}  // namespace dimly::testing
