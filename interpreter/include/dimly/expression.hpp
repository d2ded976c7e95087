// Sizes and conditions as trees, for a host that turns them into expressions of its own.
#pragma once

#include <dimly/dim.hpp>
#include <dimly/error.hpp>
#include <dimly/limits.hpp>

namespace dimly {

class GraphInference;
class Inference;

/// A size or a condition. `a - b` is `a + -1*b`, and `x in (1, 2)` is `x == 1 or x == 2`.
struct DIMLY_API Expression {
  enum class Kind : std::uint8_t {
    Unknown,
    Number,
    Symbol,
    Add,  ///< This, `Multiply`, `Min`, `Max`, `And` and `Or` have any number of operands.
    Multiply,
    FloorDiv,  ///< This and `FloorMod` have two operands, and round down as in Python.
    FloorMod,
    Min,
    Max,
    Equal,  ///< From here on they are conditions. A comparison has two operands.
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    And,
    Or,
    Not,
    Words,  ///< An assumption that is no formula; `name` has its text.
  };

  Kind kind = Kind::Unknown;
  std::vector<Expression> operands = {};
  std::int64_t number = 0;
  /// Of a symbol, without backticks.
  std::string name = {};
  /// Of a symbol that a rule invented, else 0. It stands for that size whatever its name is.
  std::uint64_t identity = 0;

  /// The tree of a size, as it prints.
  static Expression of(const Dim& size);
  /// Reads a size such as `(h+1)//2`, or a condition such as `n == 1 or n % 4 in (0, 2)`.
  static Result<Expression> parse(std::string_view text, const Limits& limits = {});

  bool is_condition() const { return kind >= Kind::Equal; }
  /// Unknown for a condition.
  Dim to_dim() const;
  /// The value at these sizes, which for a condition is 1 or 0. There is none if it needs a symbol
  /// that has no size, divides by zero or overflows.
  std::optional<std::int64_t> evaluate(const Sizes& sizes) const;
  /// As facts print, such as `(h + 1) // 2 >= 3`.
  std::string to_string() const;

  bool operator==(const Expression&) const = default;
};

/// A tree for each line of `facts()`, `constraints()` or `assumptions()`.
DIMLY_API std::vector<Expression> fact_trees(const Inference& inference);
DIMLY_API std::vector<Expression> assumption_trees(const Inference& inference);
DIMLY_API std::vector<Expression> constraint_trees(const GraphInference& inference);
DIMLY_API std::vector<Expression> assumption_trees(const GraphInference& inference);

}  // namespace dimly
