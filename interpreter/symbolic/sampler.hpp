// The value of an expression at given sizes.
#pragma once

#include <bit>
#include <optional>

#include "interpreter/symbolic/expr.hpp"

namespace dimly::detail {

template <typename SizeOf>
class Sampler {
 public:
  /// `size_of` gives the value of a symbol.
  explicit Sampler(SizeOf size_of) : size_of_(size_of) {}

  /// Nothing where it is undefined, or does not fit in 64 bits.
  std::optional<std::int64_t> operator()(const Expr& expr) {
    has_failed_ = false;
    const std::int64_t value = of(expr);
    return has_failed_ ? std::nullopt : std::optional(value);
  }

 private:
  std::int64_t of(const Expr& expr) {
    std::int64_t total = expr.constant;
    for (const Term& term : expr.terms) {
      std::int64_t value = term.atom->operands.empty() ? size_of_(*term.atom) : of(*term.atom);
      has_failed_ |= multiply_overflows(value, term.coefficient, value);
      has_failed_ |= add_overflows(total, value, total);
    }
    return total;
  }

  std::int64_t of(const Atom& atom) {
    std::int64_t value = of(*atom.operands[0]);
    for (const Expr* operand : atom.operands.subspan(1)) {
      value = applied(atom.kind, value, operand->is_constant() ? operand->constant : of(*operand));
    }
    return value;
  }

  std::int64_t applied(Atom::Kind kind, std::int64_t a, std::int64_t b) {
    if (kind == Atom::Kind::Min) return std::min(a, b);
    if (kind == Atom::Kind::Max) return std::max(a, b);
    if (kind == Atom::Kind::Product) return has_failed_ |= multiply_overflows(a, b, a), a;
    if (b == 0 || a == kLowest) return has_failed_ = true, 0;
    // Most divisors are strides, and a shift takes a fraction of a division's time.
    const auto bits = static_cast<std::uint64_t>(b);
    const std::int64_t quotient =
        b > 0 && std::has_single_bit(bits) ? a >> std::countr_zero(bits) : floor_quotient(a, b);
    return kind == Atom::Kind::Div ? quotient : saturate(a - Wide{b} * quotient);
  }

  SizeOf size_of_;
  bool has_failed_ = false;
};

}  // namespace dimly::detail
