// A rule as straight code for one op and one form of inputs, which runs in place of its tree.
#pragma once

#include "interpreter/evaluator/input_form.hpp"
#include "interpreter/ir/rule.hpp"

namespace dimly::detail {

class Context;

/// A place in a plan's frame. The constants lie below 0.
using Register = std::int16_t;

/// Reads the registers `a` and `b`, and sets `to`, unless its code says otherwise.
struct Instruction {
  enum class Code : std::uint8_t {
    Input,     ///< Input number `a`, then its shape, then `b` of its sizes.
    Elements,  ///< The elements of input number `a` as a list, then `b` of them.
    Copy,
    Unpack,  ///< The `b` items of the list.
    List,    ///< Of the `b` registers in `operands`.
    Add,
    Subtract,
    Multiply,
    FloorDivide,
    Remainder,
    Merge,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Truth,
    Not,
    Surely,
    Known,
    Operate,  ///< Applies `operation`.
    Call,     ///< Calls `builtin` with `count` arguments; more than two lie from `a` on.
    Run,      ///< Evaluates `node`, whose frame starts at `a`.
    Lack,     ///< Notes that the contents of `a` were asked for.
    Require,
    Expect,  ///< Requires `b` to be `a`, as a pattern does.
    Reject,
    Fault,
    Output,  ///< The tensor of `dtype` that a shape or a tensor stands for.
    Shaped,  ///< A `List` as the shape of an output, whose element type is `a`.
    // These are followed by their ways, each of which ends in a `Yield`.
    If,
    And,
    Or,
    Contents,  ///< `a` with the contents that its way gives.
    Yield,     ///< Ends a way with the value `a`, and passes over the `b` instructions after it.
  };
  using Operation = Value (*)(Context& context, Value a, Value b);
  struct Ways {
    /// Their lengths.
    std::uint16_t first;
    std::uint16_t second;
    /// For `Contents`: what its way may give.
    Kinds may_be;
  };
  union Detail {
    const Register* operands;
    Operation operation;
    const Builtin* builtin;
    const Node* node;
    ScalarType dtype;
    Ways ways;
  };

  Code code = Code::Copy;
  std::uint8_t count = 0;
  Register to = 0;
  Register a = 0;
  Register b = 0;
  Detail with = {};
};
static_assert(sizeof(Instruction) == 16);

/// What the attributes and the inputs' forms decide has been worked out, functions are inlined, and
/// loops are unrolled. All the rest is done by the functions that the rule's tree would call, in
/// the same order, so the outputs and the facts are the same. A plan words no failure: after one,
/// the tree runs.
struct Plan {
  /// What it is made for.
  std::span<const InputForm> forms;
  bool in_graph = false;

  std::span<const Instruction> code = {};
  /// From the lowest register up.
  std::span<const Value> constants = {};
  std::uint32_t registers = 0;
  /// The most that it adds to `Evaluator::depth`.
  std::uint32_t depth = 0;
};

/// The outputs for the evaluator's active inputs, which have the forms that the plan was made for.
Value run_plan(const Plan& plan, Evaluator& evaluator);

}  // namespace dimly::detail
