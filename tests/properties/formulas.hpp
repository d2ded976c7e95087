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
/// A product of sizes, some of them rounded to a multiple, or the padding that such rounding adds.
Formula any_rounded_product(Choices& choices);
/// A comparison that ties one symbol to others.
Formula any_relation(Choices& choices);
/// The formula with some of its numbers moved next to 2^31, 2^48, 2^62 or 2^63.
Formula with_edge_numbers(Choices& choices, Formula formula);
/// Minima and maxima within one another, which have more cases than one proof may try.
Formula any_nest_of_clamps(Choices& choices, std::size_t depth);

/// Every mixture of small sizes, 0 among them, and a few large ones.
const std::vector<Point>& points();
/// Mixtures of the smallest sizes and those next to 2^31, 2^48, 2^62 and 2^63.
const std::vector<Point>& edge_points();
Sizes sizes_of(const Point& point);
std::string text_of(const Point& point);

/// The statement that requires a reported fact, which is written for Python.
std::string requirement_of(std::string fact);

/// As `Formula::at`, without the help of the algebra.
std::optional<std::int64_t> value_at(const detail::Expr& expr, const Point& point);

}  // namespace dimly::testing
