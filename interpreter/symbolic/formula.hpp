// The bridge between a public `Dim`, which owns its data, and the expressions of an `Algebra`.
#pragma once

#include <dimly/dim.hpp>

#include "interpreter/symbolic/algebra.hpp"

namespace dimly::detail {

/// A symbolic size as a postfix program.
struct Formula {
  struct Step {
    enum class Kind : std::uint8_t { Number, Symbol, AddMultiple, Apply };
    Kind kind = Kind::Number;
    Atom::Kind operation = Atom::Kind::Symbol;
    std::int64_t number = 0;
    std::string name = {};
    /// Of a symbol, as in `Atom`.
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

  /// These overwrite in place, for the inner loop of exporting results.
  static void set_number(Dim& dim, std::int64_t number, bool is_number) {
    dim.number_ = number;
    dim.is_number_ = is_number;
    if (dim.formula_ != nullptr) dim.formula_.reset();
  }
  static void set_origin(Dim& dim, Origin origin) { dim.origin_ = origin; }
};

}  // namespace dimly::detail
