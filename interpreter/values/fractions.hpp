// Floats that depend on sizes, as fractions of integer expressions. fractions.cpp says why each
// step is sound.
#pragma once

#include "interpreter/values/arithmetic.hpp"

namespace dimly::detail {

/// The fraction `top / bottom`, and what is known of the float that the machine holds for it.
struct Fraction {
  const Expr* top = nullptr;
  /// Positive if it is a number.
  const Expr* bottom = nullptr;
  /// The float is the fraction, and `bottom` is a power of two.
  bool exact = false;
  /// How many roundings' worth the float may be off by; 0 if it is the nearest to the fraction.
  std::int64_t weight = 0;
  /// The weight is of `|fraction| + 1` and not of `|fraction|`, so that an offset may have
  /// cancelled.
  bool has_slack = false;
  /// How the float compares with the fraction at those sizes where the format can hold the latter.
  bool never_below = true;
  bool never_above = true;
  /// The relative error of a constant, in units of 2^-p.
  double drift = 0;

  explicit operator bool() const { return top != nullptr && bottom != nullptr; }
  bool is_constant() const { return top->is_constant() && bottom->is_constant(); }
};

/// Arithmetic in one precision. What cannot be told is an empty fraction, which is no operand.
class Fractions {
 public:
  Fractions(Context& context, ScalarType precision)
      : context_(context), algebra_(context.algebra), precision_(precision) {}

  /// A number of any kind, as an operand of this precision.
  Fraction of(Value number);
  Value to_value(Fraction fraction);

  Fraction compute(Arithmetic operation, const Fraction& a, const Fraction& b);
  Fraction extreme(bool largest, const Fraction& a, const Fraction& b);
  /// An integer with the sign of `a - b`, or null.
  const Expr* ordering(const Fraction& a, const Fraction& b);
  const Expr* to_integer(const Fraction& a, Rounding rounding);

  /// Two fractions over one denominator, and the `error_of` both together.
  struct Aligned {
    const Expr* left;
    const Expr* right;
    const Expr* bottom;
    const Expr* error;
  };
  Aligned align(const Fraction& a, const Fraction& b);

  void assume_exact();

 private:
  int digits() const { return precision_ == ScalarType::Float ? 24 : 53; }
  Fraction of_constant(double real);
  Fraction of_rounded_constant(double real);
  Fraction of_ratio(const Ratio& ratio);
  Ratio to_ratio(const Fraction& fraction);
  Fraction without_symbolic_divisor(const Fraction& a);
  Fraction as_exact_as_it_is(const Fraction& a);

  const Expr* magnitude(const Expr* expr);
  const Expr* error_of(const Fraction& a);
  bool has_relative_error(const Fraction& a);
  const Expr* error_beside(const Fraction& a, const Expr* top, const Expr* bottom);
  Fraction with_error(Fraction a, const Expr* error);
  bool assume_small(const Expr* error);
  bool assume_held(const Expr* top);
  bool assume_nonzero(const Expr* divisor);
  int sign_of(const Expr* top, const Expr* bottom);

  Fraction negated(Fraction a);
  Fraction sum(const Fraction& a, const Fraction& b);
  Fraction product(const Fraction& a, const Fraction& b);
  Fraction scaled(const Fraction& a, const Fraction& by, bool divides);
  Fraction with_drift(Fraction a, double drift);
  Fraction remainder(const Fraction& a, const Fraction& b);
  Fraction power(const Fraction& a, const Fraction& exponent);
  Fraction root(const Fraction& a);
  const Expr* root_of(const Expr* square);
  const Expr* root_of(const Term& term);

  const Expr* ceiling(const Expr* top, const Expr* bottom);
  const Expr* truncated(const Fraction& a);
  const Expr* nearest(const Fraction& a);

  Context& context_;
  Algebra& algebra_;
  ScalarType precision_;
};

}  // namespace dimly::detail
