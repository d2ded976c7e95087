// In a format of p digits, one rounding is off by at most u = 2^-p of the value, and is monotone.
// Every step rests on the reported assumption that all numerators on the way are below 2^p, so the
// format holds each fraction on the way that is binary: whose lowest denominator is a power of two.
//
// The float for a fraction `t/b` is one of three things.
// - Exact. Sums, products, remainders and extremes of exact floats are binary fractions again, so
//   the machine does not round them.
// - The nearest float, as a quotient of exact ones is, or a constant such as 0.7. It is off by less
//   than `1/b`, and not at all where `t/b` is binary.
// - Rounded several times. It is off by at most `u * error / b`, for a polynomial `error` that each
//   step adds to. Products of errors are left out: they come to less than the rest, so `error` is
//   doubled where it is used. That it is then below 2^p is assumed, and reported as a formula.
//
// Unless `t/b` is an integer it lies at least `1/b` from one, so a float that is nearer than that
// has its floor and ceiling. If it is an integer the least error shows, and so each step also keeps
// on which side the float can lie where the fraction is binary. That passes from operands to result
// if a binary result implies binary operands, since rounding cannot cross what the format holds.
#include "interpreter/values/fractions.hpp"

#include <bit>
#include <cmath>
#include <numeric>

#include "interpreter/symbolic/staircase.hpp"
#include "interpreter/values/floats.hpp"

namespace dimly::detail {
namespace {

using Kind = Value::Kind;

/// Each rounding adds to a weight, so this keeps the products of errors negligible.
constexpr std::int64_t kMostWeight = 256;
/// An assumption that a size as small as this would break is worse than an unknown size.
constexpr std::int64_t kOrdinarySize = 4096;

std::uint64_t absolute(std::int64_t number) {
  return number < 0 ? 0 - static_cast<std::uint64_t>(number) : static_cast<std::uint64_t>(number);
}

bool is_signed_power_of_two(const Expr* expr) {
  return expr->is_constant() && std::has_single_bit(absolute(expr->constant));
}

/// Whether the two surely have no odd factor in common.
bool share_only_twos(const Expr* a, const Expr* b) {
  if (is_signed_power_of_two(a) || is_signed_power_of_two(b)) return true;
  return a->is_constant() && b->is_constant() &&
         std::has_single_bit(std::gcd(absolute(a->constant), absolute(b->constant)));
}

/// The greatest number that divides all coefficients and the constant.
std::uint64_t divisor_of(const Expr* expr) {
  return std::gcd(absolute(content_of(*expr)), absolute(expr->constant));
}

/// False if `top` is surely no multiple of `modulus`, which may be 0.
bool may_be_multiple(const Expr* top, const Expr* modulus) {
  if (top == nullptr || modulus == nullptr) return true;
  const std::uint64_t step = std::gcd(absolute(content_of(*top)), divisor_of(modulus));
  return step == 0 ? top->constant == 0 : absolute(top->constant) % step == 0;
}

bool is_zero(const Fraction& a) { return a.exact && a.is_constant() && a.top->constant == 0; }
bool is_whole(const Fraction& a) { return a.exact && a.bottom->constant == 1; }
bool is_faithful(const Fraction& a) { return a.never_below && a.never_above; }

Fraction with_sides(Fraction a, bool never_below, bool never_above) {
  a.never_below = never_below;
  a.never_above = never_above;
  return a;
}

/// The least number of times `unit` that covers each coefficient of `total`; 0 if there is none.
std::int64_t times_to_cover(const Expr& total, const Expr& unit) {
  std::int64_t times = 1;
  const auto cover = [&](std::int64_t wanted, std::int64_t given) {
    if (given > 0) times = std::max(times, -floor_quotient(-wanted, given));
    return given > 0 || wanted == 0;
  };
  const bool covers = std::ranges::all_of(total.terms, [&](const Term& term) {
    const auto found = std::ranges::find(unit.terms, term.atom, &Term::atom);
    return found != unit.terms.end() && cover(term.coefficient, found->coefficient);
  });
  return covers && cover(total.constant, unit.constant) ? times : 0;
}

/// Only a candidate: whoever takes it for a root checks its square.
std::int64_t near_root(std::int64_t number) {
  return number < 0 ? 0 : std::llround(std::sqrt(static_cast<double>(number)));
}

}  // namespace

// Values

Fraction Fractions::of(Value number) {
  // That a float holds a symbolic size exactly is always an assumption.
  if (!context_.may_assume) return {};
  // Ordinary sizes are already too large for 16 bits to hold exactly.
  if (precision_ != ScalarType::Undefined && bit_width(precision_) < 32) return {};
  if (number.is(Kind::Float)) return of_constant(to_real(number, precision_));
  if (!number.is(Kind::Ratio)) return {to_expr(context_, number), algebra_.number(1), true};
  if (number.dtype == ScalarType::Float && precision_ != ScalarType::Float) {
    // A wider format would let an error of float32 be scaled up until it shows.
    if (!number.ratio->exact) return {};
    Fractions(context_, number.dtype).assume_exact();
  }
  // Narrowing is one rounding of float32, which every inexact fraction allows for already; beside
  // it, those of float64 count as little as products of errors do.
  return of_ratio(*number.ratio);
}

/// Whole numbers, powers of two and sixteenths leave room in a numerator for ordinary sizes.
Fraction Fractions::of_constant(double real) {
  constexpr int kFractionBits = 4;
  constexpr int kSmallestPower = 30;
  for (int bits = 0; bits <= kSmallestPower; ++bits) {
    const double scaled = std::ldexp(real, bits);
    if (scaled != std::trunc(scaled) || std::abs(scaled) >= kTwoTo63) continue;
    if (bits > kFractionBits && std::abs(scaled) != 1) break;
    return {algebra_.number(static_cast<std::int64_t>(scaled)),
            algebra_.number(std::int64_t{1} << bits), true};
  }
  return of_rounded_constant(real);
}

/// The short fraction, such as 7/10, to which this is the nearest float. It is sought among the
/// convergents of the continued fraction, which are in lowest terms.
Fraction Fractions::of_rounded_constant(double real) {
  constexpr double kMostTop = 1 << 20;
  constexpr double kMostBottom = 1000;
  std::array<double, 2> top = {0, 1};
  std::array<double, 2> bottom = {1, 0};
  for (double rest = real;; rest = 1 / (rest - std::floor(rest))) {
    top = {top[1], std::floor(rest) * top[1] + top[0]};
    bottom = {bottom[1], std::floor(rest) * bottom[1] + bottom[0]};
    if (!(std::abs(top[1]) <= kMostTop && bottom[1] <= kMostBottom)) return {};
    if (round_to(top[1] / bottom[1], precision_) == real) break;
  }
  return {.top = algebra_.number(static_cast<std::int64_t>(top[1])),
          .bottom = algebra_.number(static_cast<std::int64_t>(bottom[1])),
          .drift = std::ldexp(std::fma(real, bottom[1], -top[1]), digits()) / top[1]};
}

/// An inexact `Ratio` is the fraction in lowest terms, expanded by a number that spells its weight
/// and sides. So it keeps its value, and two are the same only if all that is known of them is.
Ratio Fractions::to_ratio(const Fraction& fraction) {
  if (fraction.exact) return {fraction.top, fraction.bottom, true};
  const Expr* common = algebra_.number(
      static_cast<std::int64_t>(std::gcd(divisor_of(fraction.top), divisor_of(fraction.bottom))));
  const std::int64_t code = 1 + 8 * fraction.weight + (fraction.has_slack ? 4 : 0) +
                            (fraction.never_above ? 0 : 2) + (fraction.never_below ? 0 : 1);
  return {algebra_.scale(algebra_.divide(fraction.top, common), code),
          algebra_.scale(algebra_.divide(fraction.bottom, common), code), false};
}

Fraction Fractions::of_ratio(const Ratio& ratio) {
  if (ratio.exact) return {ratio.top, ratio.bottom, true};
  const auto code =
      static_cast<std::int64_t>(std::gcd(divisor_of(ratio.top), divisor_of(ratio.bottom)));
  return {.top = algebra_.divide(ratio.top, algebra_.number(code)),
          .bottom = algebra_.divide(ratio.bottom, algebra_.number(code)),
          .weight = (code - 1) / 8,
          .has_slack = (code - 1) % 8 >= 4,
          .never_below = (code - 1) % 2 == 0,
          .never_above = (code - 1) % 4 < 2};
}

/// Symbols that cancel, as in `3*n / (2*n)`, leave the nearest float as it is.
Fraction Fractions::without_symbolic_divisor(const Fraction& a) {
  if (a.weight > 0 || a.bottom->is_constant()) return a;
  const Expr* number = algebra_.number(static_cast<std::int64_t>(divisor_of(a.bottom)));
  const Expr* symbols = algebra_.divide(a.bottom, number);
  const Expr* top = algebra_.divide(a.top, symbols);
  const bool cancels = algebra_.multiply(top, symbols) == a.top && assume_nonzero(symbols);
  return cancels ? Fraction{top, number} : a;
}

/// A fraction that is binary at all sizes is exact, if its float can lie on neither side.
Fraction Fractions::as_exact_as_it_is(const Fraction& a) {
  if (!is_faithful(a) || !a.bottom->is_constant()) return a;
  const std::int64_t bottom = a.bottom->constant;
  for (const std::int64_t factor : {bottom, bottom >> std::countr_zero(absolute(bottom))}) {
    if (divisor_of(a.top) % absolute(factor) != 0) continue;
    return {algebra_.divide(a.top, algebra_.number(factor)), algebra_.number(bottom / factor),
            true};
  }
  return a;
}

Value Fractions::to_value(Fraction fraction) {
  if (!fraction || fraction.bottom == algebra_.number(0)) return Value::unknown();
  fraction = without_symbolic_divisor(fraction);
  const auto [top, bottom] = std::pair(fraction.top, fraction.bottom);
  if (fraction.is_constant()) {
    if (fraction.weight > 0 || absolute(top->constant) >> digits() != 0) return Value::unknown();
    // The symbols have cancelled, so no later rounding will report what that took.
    assume_exact();
    const double real = static_cast<double>(top->constant) / static_cast<double>(bottom->constant);
    return Value::floating(round_to(real, precision_), precision_);
  }
  fraction = as_exact_as_it_is(fraction);
  // Such a term breaks the assumption that numerators stay exact wherever it is not 0.
  const auto is_vast = [&](const Term& term) {
    return absolute(term.coefficient) >> digits() != 0;
  };
  if (fraction && fraction.exact && std::ranges::any_of(fraction.top->terms, is_vast)) {
    return Value::unknown();
  }
  const Ratio ratio = fraction ? to_ratio(fraction) : Ratio{};
  if (ratio.top == nullptr || ratio.bottom == nullptr) return Value::unknown();
  Value value = Value::of_kind(Kind::Ratio);
  value.dtype = precision_;
  value.ratio = context_.arena.make(ratio);
  return value;
}

// Errors and assumptions

/// A bound on the absolute value that has no negative coefficient, and only atoms that are never
/// negative. One such polynomial bounds another if each of its coefficients does.
const Expr* Fractions::magnitude(const Expr* expr) {
  if (expr == nullptr) return nullptr;
  const Expr* bound = algebra_.scale(algebra_.number(1), absolute(expr->constant));
  for (const Term& term : expr->terms) {
    const Expr* size = term.atom->self;
    if (size->range.low < 0) size = algebra_.apply(Atom::Kind::Max, size, algebra_.scale(size, -1));
    if (size == nullptr || size->as_atom() == nullptr) return nullptr;
    bound = algebra_.combine(bound, 1, size, absolute(term.coefficient));
  }
  return bound;
}

const Expr* Fractions::error_of(const Fraction& a) {
  if (a.exact) return algebra_.number(0);
  if (a.weight == 0) return magnitude(a.top);
  const Expr* slack = a.has_slack ? magnitude(a.bottom) : algebra_.number(0);
  return algebra_.combine(magnitude(a.top), a.weight, slack, a.weight);
}

/// Whether the error is in proportion to the value: no terms of the numerator can cancel.
bool Fractions::has_relative_error(const Fraction& a) {
  const Expr* bound = magnitude(a.top);
  return a.weight == 0 || bound == a.top || (bound != nullptr && bound == negated(a).top);
}

/// What a relative error comes to where `a` is about `top / bottom`. Further from there, it grows
/// far more slowly than the distance does.
const Expr* Fractions::error_beside(const Fraction& a, const Expr* top, const Expr* bottom) {
  if (!has_relative_error(a)) return nullptr;
  return error_of({.top = top, .bottom = bottom, .weight = a.weight, .has_slack = a.has_slack});
}

/// Slack grows with each later product, so it is taken only where it makes the weight much less.
Fraction Fractions::with_error(Fraction a, const Expr* error) {
  const Expr* top = magnitude(a.top);
  const Expr* with_slack = algebra_.add(top, magnitude(a.bottom));
  if (error == nullptr || with_slack == nullptr) return {};
  a.exact = false;
  const std::int64_t plain = times_to_cover(*error, *top);
  const std::int64_t least = times_to_cover(*error, *with_slack);
  a.has_slack = plain == 0 || plain > least + 1;
  a.weight = a.has_slack ? least : plain;
  return a.weight > 0 && a.weight <= kMostWeight ? a : Fraction();
}

void Fractions::assume_exact() {
  context_.facts.assume(precision_ == ScalarType::Float
                            ? "sizes computed in float32 stay exact (numerators below 2^24)"
                            : "sizes computed in float64 stay exact (numerators below 2^53)");
}

/// Assumes `error < 2^p`, unless ordinary sizes break that, or it speaks of a size that no user
/// could check.
bool Fractions::assume_small(const Expr* error) {
  const std::int64_t limit = std::int64_t{1} << digits();
  const Condition* small =
      algebra_.condition(Condition::Kind::AtLeastZero, algebra_.scale(error, -1, limit - 1));
  if (small == nullptr) return false;
  const Truth truth = context_.facts.decide(small);
  if (truth != Truth::Undecided) return truth == Truth::True;
  const auto is_steep = [&](const Term& term) { return term.coefficient >= limit / kOrdinarySize; };
  if (error->summary.newest_invented != 0 || std::ranges::any_of(error->terms, is_steep)) {
    return false;
  }
  context_.facts.assume(small);
  return true;
}

/// The assumption in words reads as one on large sizes. Where small ones break it, as in a high
/// power, it is stated as a formula too.
bool Fractions::assume_held(const Expr* top) {
  constexpr std::int64_t kSmallSize = 64;
  const Expr* bound = magnitude(top);
  const std::optional<std::int64_t> small = value_at(bound != nullptr ? *bound : *top, kSmallSize);
  return (small && absolute(*small) >> digits() == 0) || assume_small(bound);
}

/// Unlike an integer division, that of floats does not fail on 0: it gives what no formula tells.
bool Fractions::assume_nonzero(const Expr* divisor) {
  if (divisor->is_constant()) return divisor->constant != 0;
  const Condition* defined = algebra_.condition(Condition::Kind::NonZero, divisor);
  if (defined == nullptr) return false;
  const Truth truth = context_.facts.decide(defined);
  if (truth == Truth::Undecided) context_.facts.assume(defined);
  return truth != Truth::False;
}

/// 1 if the fraction is never negative, -1 if it is never positive, and 0 if neither is proved.
int Fractions::sign_of(const Expr* top, const Expr* bottom) {
  if (!context_.facts.nonnegative(bottom)) return 0;
  if (context_.facts.nonnegative(top)) return 1;
  return context_.facts.nonnegative(algebra_.scale(top, -1)) ? -1 : 0;
}

// Arithmetic

Fraction Fractions::compute(Arithmetic operation, const Fraction& a, const Fraction& b) {
  switch (operation) {
    case Arithmetic::Add:
      return sum(a, b);
    case Arithmetic::Subtract:
      return sum(a, negated(b));
    case Arithmetic::Multiply:
      return product(a, b);
    case Arithmetic::Divide:
      return scaled(a, b, true);
    case Arithmetic::FloorDivide:
      return {to_integer(scaled(a, b, true), Rounding::Down), algebra_.number(1), true};
    case Arithmetic::Remainder:
      return remainder(a, b);
    default:
      return power(a, b);
  }
}

Fraction Fractions::negated(Fraction a) {
  a.top = algebra_.scale(a.top, -1);
  return with_sides(a, a.never_above, a.never_below);
}

Fractions::Aligned Fractions::align(const Fraction& a, const Fraction& b) {
  const Expr* common = a.bottom == b.bottom ? a.bottom
                                            : algebra_.number(static_cast<std::int64_t>(std::gcd(
                                                  divisor_of(a.bottom), divisor_of(b.bottom))));
  const Expr* for_a = algebra_.divide(b.bottom, common);
  const Expr* for_b = algebra_.divide(a.bottom, common);
  return {algebra_.multiply(a.top, for_a), algebra_.multiply(b.top, for_b),
          algebra_.multiply(a.bottom, for_a),
          algebra_.add(algebra_.multiply(error_of(a), magnitude(for_a)),
                       algebra_.multiply(error_of(b), magnitude(for_b)))};
}

/// Odd factors of the denominators can cancel in a sum only if they are common to both.
Fraction Fractions::sum(const Fraction& a, const Fraction& b) {
  if (!b) return {};
  if (is_zero(a) || is_zero(b)) return is_zero(a) ? b : a;
  const auto [left, right, bottom, error] = align(a, b);
  const Fraction total = {algebra_.add(left, right), bottom, a.exact && b.exact};
  if (total.exact) return total;
  const bool keeps = share_only_twos(a.bottom, b.bottom);
  return with_error(with_sides(total, keeps && a.never_below && b.never_below,
                               keeps && a.never_above && b.never_above),
                    algebra_.add(error, magnitude(total.top)));
}

Fraction Fractions::product(const Fraction& a, const Fraction& b) {
  const bool b_is_factor = b.is_constant() || (b.exact && !a.is_constant());
  return b_is_factor ? scaled(a, b, false) : scaled(b, a, false);
}

/// Multiplies or divides by what is exact or a constant: by `p/q`, with a relative error of at most
/// `u`. If `t*p / (b*q)` is binary then so is `t/b`, unless `p` cancels an odd factor of `b`.
Fraction Fractions::scaled(const Fraction& a, const Fraction& by, bool divides) {
  if (!by.exact && !by.is_constant()) return {};
  const std::int64_t turn = divides && by.top->is_constant() && by.top->constant < 0 ? -1 : 1;
  const Expr* p = algebra_.scale(divides ? by.bottom : by.top, turn);
  const Expr* q = algebra_.scale(divides ? by.top : by.bottom, turn);
  Fraction result = {algebra_.multiply(a.top, p), algebra_.multiply(a.bottom, q)};
  if (!result) return {};
  // A power of two commutes with rounding.
  const bool only_shifts = by.exact && is_signed_power_of_two(by.top);
  result.exact = a.exact && by.exact && (only_shifts || !divides);
  if (by.exact && (a.exact || (only_shifts && a.weight == 0))) return result;

  const int sign = is_faithful(a) ? 1 : sign_of(p, q);
  const bool keeps = sign != 0 && share_only_twos(p, a.bottom);
  result = with_sides(result, keeps && (sign > 0 ? a.never_below : a.never_above),
                      keeps && (sign > 0 ? a.never_above : a.never_below));
  const std::int64_t roundings = only_shifts ? 0 : by.exact ? 1 : 2;
  const Expr* own = algebra_.scale(magnitude(a.top), roundings);
  return with_error(with_drift(result, divides ? -by.drift : by.drift),
                    algebra_.multiply(algebra_.add(error_of(a), own), magnitude(p)));
}

/// The floats next to `c` are at least `u*c` from it, and just so far only below a power of two,
/// where a tie goes to `c`. So a factor that is off by up to `u/2` is rounded back to `c`, as is
/// such a divisor. With more, the result may lie on the side to which the constant draws it.
Fraction Fractions::with_drift(Fraction a, double drift) {
  if (std::abs(drift) <= 0.5) return a;
  const double upwards = drift * sign_of(a.top, a.bottom);
  return with_sides(a, a.never_below && upwards > 0, a.never_above && upwards < 0);
}

Fraction Fractions::remainder(const Fraction& a, const Fraction& b) {
  if (!a.exact || !b.exact || !assume_nonzero(b.top)) return {};
  const Aligned both = align(a, b);
  return {algebra_.remainder(both.left, both.right), both.bottom, true};
}

/// A power that the format holds is computed without error.
Fraction Fractions::power(const Fraction& a, const Fraction& exponent) {
  if (!a.exact || !exponent.exact || !exponent.is_constant()) return {};
  const auto wanted =
      std::pair<std::int64_t, std::int64_t>{exponent.top->constant, exponent.bottom->constant};
  if (wanted.first == 1 && wanted.second <= 2) return wanted.second == 2 ? root(a) : a;
  return wanted.first == 2 && wanted.second == 1 ? product(a, a) : Fraction();
}

/// The denominator is made an even power of two, which is a square.
Fraction Fractions::root(const Fraction& a) {
  const std::int64_t bottom = a.bottom->constant;
  const std::int64_t twos = std::countr_zero(absolute(bottom)) % 2 + 1;
  const Expr* side = root_of(algebra_.scale(a.top, twos));
  if (side == nullptr) side = root_of(algebra_.scale(context_.facts.simplify(a.top), twos));
  const Expr* top = to_expr(context_, detail::extreme(context_, true, Value::of(side),
                                                      Value::of(algebra_.scale(side, -1))));
  return {top, algebra_.number(std::int64_t{1} << (std::countr_zero(absolute(bottom)) + 1) / 2),
          true};
}

/// A polynomial with this square, or null. What is 0 or 1 is its own. Other terms are guessed from
/// those that look like squares, and their signs are tried.
const Expr* Fractions::root_of(const Expr* square) {
  constexpr std::size_t kMostTerms = 5;
  if (square == nullptr) return nullptr;
  const Interval range = context_.facts.range(square);
  if (range.low >= 0 && range.high <= 1) return square;
  std::vector<const Expr*> parts;
  for (const Term& term : square->terms) {
    if (const Expr* part = root_of(term)) parts.push_back(part);
  }
  if (parts.size() > kMostTerms) return nullptr;
  for (std::size_t signs = 0; signs < std::size_t{1} << parts.size(); ++signs) {
    const Expr* side = algebra_.number(near_root(square->constant));
    for (std::size_t at = 0; at < parts.size(); ++at) {
      side = algebra_.combine(side, 1, parts[at], (signs >> at & 1U) != 0 ? -1 : 1);
    }
    if (algebra_.multiply(side, side) == square) return side;
  }
  return nullptr;
}

const Expr* Fractions::root_of(const Term& term) {
  const auto factors = factors_of(*term.atom);
  if (term.coefficient < 0 || factors.size() % 2 != 0) return nullptr;
  const Expr* side = algebra_.number(near_root(term.coefficient));
  for (std::size_t at = 0; at < factors.size(); at += 2) {
    if (factors[at] != factors[at + 1]) return nullptr;
    side = algebra_.multiply(side, factors[at]);
  }
  return side;
}

// Order. Fractions over `b` that differ do so by at least `1/b`, so if the errors of their floats
// come to less, those are in the same order.

/// The extreme of nearest floats is the nearest to the extreme. Otherwise the result has the error
/// of the operand that it is, which its own numerator bounds if that error is relative.
Fraction Fractions::extreme(bool largest, const Fraction& a, const Fraction& b) {
  const auto [left, right, bottom, error] = align(a, b);
  if (!context_.facts.nonnegative(bottom)) return {};
  const Value top = detail::extreme(context_, largest, Value::of(left), Value::of(right));
  const Fraction result = {to_expr(context_, top), bottom, a.exact && b.exact,
                           std::max(a.weight, b.weight), a.has_slack || b.has_slack};
  if (!result || result.weight == 0) return result;
  if (!has_relative_error(a) || !has_relative_error(b)) return {};
  if (!assume_small(algebra_.scale(error, 2))) return {};
  return with_sides(result, a.never_below && b.never_below, a.never_above && b.never_above);
}

/// Equal fractions have equal floats if each is the nearest, or if both must be binary there.
const Expr* Fractions::ordering(const Fraction& a, const Fraction& b) {
  const auto [left, right, bottom, error] = align(a, b);
  const Expr* difference = algebra_.subtract(left, right);
  if (difference == nullptr || !context_.facts.nonnegative(bottom)) return nullptr;
  const bool are_nearest = a.weight == 0 && b.weight == 0;
  const bool keeps_ties =
      are_nearest || (is_faithful(a) && is_faithful(b) && share_only_twos(a.bottom, b.bottom));
  if (!keeps_ties && may_be_multiple(difference, algebra_.number(0))) return nullptr;
  // The error of a loop's counter is better told in terms of its bound.
  const Expr* beside = a.exact   ? error_beside(b, left, bottom)
                       : b.exact ? error_beside(a, right, bottom)
                                 : nullptr;
  const bool is_close = (a.exact && b.exact) || (are_nearest && (is_whole(a) || is_whole(b))) ||
                        assume_small(algebra_.scale(error, 2)) ||
                        assume_small(algebra_.scale(beside, 2));
  if (!is_close || !assume_held(a.top) || !assume_held(b.top) || !assume_nonzero(bottom))
    return nullptr;
  assume_exact();
  return difference;
}

// Rounding to integers

const Expr* Fractions::to_integer(const Fraction& a, Rounding rounding) {
  if (!a) return nullptr;
  const bool may_be_whole = may_be_multiple(a.top, a.bottom);
  const Expr* result = nullptr;
  if (rounding == Rounding::HalfToEven) {
    result = nearest(a);
  } else if (rounding == Rounding::TowardsZero) {
    result = truncated(may_be_whole ? a : with_sides(a, true, true));
  } else if (rounding == Rounding::Down) {
    if (a.never_below || !may_be_whole) result = algebra_.divide(a.top, a.bottom);
  } else if (a.never_above || !may_be_whole) {
    result = ceiling(a.top, a.bottom);
  }
  // With an odd denominator, a fraction comes within `1/(2*b)` of a half.
  const bool halves = rounding == Rounding::HalfToEven && divisor_of(a.bottom) % 2 != 0;
  const std::int64_t margin = std::int64_t{halves ? 2 : 1} * (a.weight > 0 ? 2 : 1);
  const auto is_close = [&] {
    return a.exact || margin == 1 || assume_small(algebra_.scale(error_of(a), margin));
  };
  if (result == nullptr || !is_close() || !assume_held(a.top) || !assume_nonzero(a.bottom))
    return nullptr;
  assume_exact();
  return result;
}

const Expr* Fractions::ceiling(const Expr* top, const Expr* bottom) {
  return algebra_.scale(algebra_.divide(algebra_.scale(top, -1), bottom), -1);
}

const Expr* Fractions::truncated(const Fraction& a) {
  const Expr* down = algebra_.divide(a.top, a.bottom);
  if (a.bottom == algebra_.number(1) && is_faithful(a)) return down;
  if (a.never_below && context_.facts.nonnegative(down)) return down;
  const Expr* up = ceiling(a.top, a.bottom);
  if (a.never_above && context_.facts.nonnegative(algebra_.scale(up, -1))) return up;
  return is_faithful(a) ? algebra_.max(down, algebra_.min(up, algebra_.number(0))) : nullptr;
}

/// Where no half is met, this is `floor(x + 1/2)`. Otherwise the result steps up at 3/2, 7/2, ...
/// and just after 1/2, 5/2, ..., which is `floor((x + 1/2) / 2) + ceil((x - 1/2) / 2)`.
const Expr* Fractions::nearest(const Fraction& a) {
  const Expr* above = algebra_.combine(a.top, 2, a.bottom, 1);
  const Expr* twice = algebra_.scale(a.bottom, 2);
  if (!may_be_multiple(above, twice)) return algebra_.divide(above, twice);
  if (!is_faithful(a)) return nullptr;
  const Expr* period = algebra_.scale(a.bottom, 4);
  return algebra_.add(algebra_.divide(above, period),
                      ceiling(algebra_.combine(a.top, 2, a.bottom, -1), period));
}

}  // namespace dimly::detail
