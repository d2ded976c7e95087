// The bridge between a public `Dim`, which owns its data, and the expressions of an `Algebra`.
#pragma once

#include <dimly/dim.hpp>

#include "interpreter/symbolic/algebra.hpp"

namespace dimly::detail {

/// The bit of a public identity which says that its symbol may be negative, as an element that data
/// decides may be. Other symbols are sizes, and the algebra proves much from that.
constexpr std::uint64_t kMayBeNegative = std::uint64_t{1} << 63U;

/// What stands for an invented symbol outside its algebra; 0 for a named one.
inline std::uint64_t identity_of(const Atom& symbol) {
  return symbol.identity | (symbol.identity != 0 && symbol.range.low < 0 ? kMayBeNegative : 0);
}

/// A symbolic size as a postfix program.
struct Formula {
  struct Step {
    enum class Kind : std::uint8_t { Number, Symbol, AddMultiple, Apply };
    Kind kind = Kind::Number;
    Atom::Kind operation = Atom::Kind::Symbol;
    std::int64_t number = 0;
    std::string name = {};
    /// Of a symbol, from `identity_of`.
    std::uint64_t identity = 0;
  };
  std::vector<Step> steps;
  std::string text;
  bool has_invented = false;
};

struct DimAccess {
  /// Null gives an unknown `Dim`.
  static Dim from_expr(const Expr* expr);
  /// Null for an unknown `Dim`. Symbols that `sizes` names become numbers.
  /// With `by_name`, an invented symbol is taken for the named one that it prints as.
  static const Expr* to_expr(const Dim& dim, Algebra& algebra, const Sizes* sizes = nullptr,
                             bool by_name = false);

  static std::span<const Formula::Step> steps(const Dim& dim) {
    return dim.is_symbolic() ? dim.formula_->steps : std::span<const Formula::Step>();
  }

  /// Of a symbolic size.
  static std::string_view text(const Dim& dim) { return dim.formula_->text; }

  /// These overwrite in place, for the inner loop of exporting results.
  static void set_number(Dim& dim, std::int64_t number, bool is_number) {
    dim.number_ = number;
    dim.is_number_ = is_number;
    if (dim.formula_ != nullptr) dim.formula_.reset();
  }
  static void set_origin(Dim& dim, Origin origin) { dim.origin_ = origin; }
};

}  // namespace dimly::detail
