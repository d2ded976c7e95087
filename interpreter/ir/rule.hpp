// The resolved form of rules: what the checker makes and the evaluator runs.
#pragma once

#include <algorithm>
#include <dimly/registry.hpp>

#include "interpreter/values/reasons.hpp"
#include "interpreter/values/value.hpp"

namespace dimly::detail {

class Evaluator;
struct Builtin;
struct Function;
struct Node;
struct Pattern;

/// The text of a rule file.
struct Source {
  std::string file;
  std::string_view text;
};

/// What a node does. The comments list its children.
enum class Step : std::uint8_t {
  Constant,
  Slot,
  Attribute,   ///< A slot that may be missing; `constant` is its name.
  InputShape,  ///< `inN`, where N is `slot`.
  Hoisted,     ///< The expression, for when binding could not evaluate it.
  List,        ///< Items.
  SpreadList,  ///< Items, some of them `Spread`; each has a slot from `slot` on.
  Spread,      ///< A list.
  Text,        ///< The parts of a string.
  Index,       ///< List, position.
  Slice,       ///< List, start, end, step.
  Add,
  Subtract,
  Multiply,
  FloorDivide,
  Remainder,
  Divide,
  Power,
  Merge,
  Equal,
  NotEqual,
  Less,
  LessOrEqual,
  Greater,
  GreaterOrEqual,
  In,
  Not,
  And,
  Or,
  Assume,
  Default,      ///< `a ?? b`.
  If,           ///< Condition, then, else.
  Call,         ///< Arguments of `function`.
  CallBuiltin,  ///< Arguments of `builtin`.
  CallHost,     ///< Arguments of `host`.
  CallValue,    ///< A closure, then its arguments, which have slots from `slot` on.
  Lambda,       ///< The body, then a `Slot` for each outer name in it. Its `count` parameters have
                ///< the slots from `slot` on, and `constant` is the size of its frame.
  Frugal,       ///< Work that only contents need, then a `Slot` for each name that it binds.
  Attempt,      ///< Expression, fallback.
  Noting,       ///< Expression, a line for its rejection.
  Rewording,    ///< Expression, a message in place of its rejection, which is in `slot`.
  Scoped,       ///< Expression.
  Comprehension,  ///< `For` clauses and conditions, then the item, which costs `count` steps.
  Fold,           ///< The same, after the start; `pattern` binds what is carried.
  Loop,           ///< A `For` clause, then the body.
  For,            ///< Lists walked together, each with a slot from `slot` on and an item of
                  ///< `pattern`.
  Block,          ///< Statements, then the result.
  TryAxes,        ///< A block whose patterns have `at`, then a `Slot` for each of those.
  Store,          ///< The value of `slot`; `constant` is its name.
  StoreType,      ///< The value of the type variable in `slot`.
  Unpack,         ///< A list, whose `count` items go to the slots from `slot` on.
  Match,          ///< The value for `pattern`.
  MatchInputs,    ///< A `Slot` for each item of `pattern`.
  Require,        ///< Condition, message, then the names whose values are added to it.
  Arms,           ///< `Arm`s.
  Arm,            ///< The `when`, the body; `pattern` has an item for each input.
  Outputs,        ///< An `Output` for each output of the signature.
  Output,         ///< Shape, contents, what it holds; `slot` is its `OutputForm`.
  Flops,          ///< `Outputs`, then the op's work, which sees `out0` in `slot`.
};

enum class OutputForm : std::uint8_t { Repeated, Spread };

struct Node {
  using Run = Value (*)(const Node& node, Evaluator& evaluator, Value* frame);

  Run run = nullptr;
  Step step = Step::Constant;
  /// What its value may be, as far as the checker can tell.
  Kinds may_be = kAnyKind;
  /// The depth of the tree below it.
  std::uint32_t height = 1;
  std::uint32_t slot = 0;
  std::uint32_t count = 0;
  /// An optional child is null.
  std::span<const Node* const> children = {};
  Value constant = {};
  const Pattern* pattern = nullptr;
  const Function* function = nullptr;
  const Builtin* builtin = nullptr;
  const HostFunction* host = nullptr;
  /// Its text within `source`.
  std::string_view text = {};
  const Source* source = nullptr;

  const Node& operator[](std::size_t index) const { return *children[index]; }
};

/// The function that carries out a node, once its children are in place.
Node::Run runner_for(const Node& node);

struct Pattern {
  enum class Kind : std::uint8_t {
    Any,
    Bind,       ///< To `slot`.
    Merge,      ///< With `operand`, into `slot`.
    Require,    ///< The value of `operand`.
    List,       ///< `items`, of which the one at `run` may be a run.
    At,         ///< Three `items`; `operand` is the axis, and `slot` holds a guess at it.
    Both,       ///< Two `items`: `p as name`.
    Absent,     ///< `_`.
    Typed,      ///< One item; `operand` is the element type.
    Container,  ///< Of `form`: an item for the elements, and one for the length.
    Each,       ///< Collects into the list in `slot`.
    Repeat,     ///< One item for each tensor, then a `Merge` or `Each` to start for each name.
  };
  static constexpr std::uint32_t kNoRun = 0xFFFFFFFF;

  Kind kind = Kind::Any;
  Type::Kind form = Type::Kind::Tensor;
  std::uint32_t slot = 0;
  std::uint32_t run = kNoRun;
  std::span<const Pattern> items = {};
  const Node* operand = nullptr;
  std::string_view name = {};
};

struct Function {
  struct Parameter {
    std::string_view name;
    std::optional<Value> fallback;
    /// The body only calls it, or passes it on.
    bool may_be_function = false;
    bool is_only_called = false;
  };
  std::string_view name;
  std::vector<Parameter> parameters;
  /// The last parameter takes the remaining arguments as a list.
  bool is_variadic = false;
  const Node* body = nullptr;
  std::uint32_t slot_count = 0;
  /// The steps that a call is charged, so that a long body cannot hide its work.
  std::uint32_t cost = 1;
  /// The calls in its body.
  std::vector<const Node*> calls;
  /// Its body itself may run a subgraph, or a function of the host.
  bool calls_out = false;
};

/// A function as a value: one of the first three.
struct Closure {
  const Node* lambda = nullptr;
  const Function* function = nullptr;
  const Builtin* builtin = nullptr;
  /// Copies of the values that a lambda sees, so that it depends on no frame.
  const Value* captured = nullptr;
};

/// One bit for each `ScalarType`.
using TypeMask = std::uint64_t;

constexpr TypeMask mask_of(ScalarType dtype) { return TypeMask{1} << static_cast<unsigned>(dtype); }

/// Element types, each allowed from some version on.
struct TypeSet {
  std::vector<std::pair<std::int64_t, TypeMask>> additions;

  TypeMask at(std::int64_t version) const {
    TypeMask mask = 0;
    for (const auto& [since, members] : additions) mask |= since <= version ? members : 0;
    return mask;
  }
};

constexpr std::uint32_t kNoSlot = 0xFFFFFFFF;

/// An input or output of a signature.
struct Port {
  enum class Count : std::uint8_t { One, Optional, Any, Counted, PerType };

  std::string_view name = {};
  Count count = Count::One;
  /// The containers around its tensor, outermost first.
  std::vector<Type::Kind> containers = {};
  /// It has no type, and may be any container too.
  bool takes_anything = false;
  /// It is one value that is a list of tensors, in which `_` may be allowed.
  bool is_packed = false;
  bool allows_gaps = false;
  ScalarType fixed_type = ScalarType::Undefined;
  std::uint32_t slot = kNoSlot;
  /// The slots of its type variable or list of types, of a map's key type, and of its length.
  std::uint32_t type_slot = kNoSlot;
  std::uint32_t key_slot = kNoSlot;
  std::uint32_t count_slot = kNoSlot;
  /// The slot of the attribute that may give a number in its place.
  std::uint32_t number_slot = kNoSlot;
  ScalarType fixed_key = ScalarType::Undefined;
  /// Its place in `Rule::constraints`.
  std::uint32_t constraint = kNoSlot;

  /// It stands for several of the node's inputs or outputs.
  bool is_list() const { return count > Count::Optional; }
  /// The rule sees a list of tensors.
  bool gives_list() const { return is_list() || is_packed; }
  /// The element type of its tensor number `at`, if the frame tells.
  ScalarType dtype_in(const Value* frame, std::size_t at) const {
    if (type_slot == kNoSlot) return fixed_type;
    const Value told = frame[type_slot];
    const Value type = !told.is_list() ? told : at < told.size ? told.first[at] : Value();
    return type.is(Value::Kind::DType) ? type.dtype : ScalarType::Undefined;
  }
};

/// One alternative of what an attribute may be.
struct AttributeKind {
  enum class Base : std::uint8_t {
    Int,
    Float,
    Bool,
    Number,  ///< Any of the three before, as it is given.
    String,
    DType,
    Shape,
    Tensor,
    Func,
    Any,
  };
  Base base = Base::Any;
  /// How many lists are around it.
  std::uint8_t lists = 0;
};

/// An attribute of a rule; its slot is its place among them.
struct AttributeSlot {
  std::string_view name;
  std::vector<AttributeKind> kinds = {};
  /// The only strings that it may be, if there are any.
  std::vector<std::string_view> choices = {};
  /// `Failed` if it is required.
  Value fallback = Value::failed();
  std::int64_t since = 0;
  /// It is a type variable, a list of types or a count, which the inputs may tell.
  bool from_inputs = false;
  /// No `attr` line declares it.
  bool is_implied = false;
  /// It is a type variable that only the ports of the op's other heads use.
  bool is_of_other_head = false;
  std::uint32_t constraint = kNoSlot;
};

/// The rule of the ops of one head. Its frame starts with the attributes, `version` and `outputs`.
struct Rule {
  std::vector<AttributeSlot> attributes;
  std::vector<std::string_view> ignored;
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  std::vector<TypeSet> constraints;
  std::vector<const Node*> hoisted;
  /// The slots of the attributes that the inputs may tell.
  std::vector<std::uint32_t> inferred;
  const Node* body = nullptr;
  /// These two are as for a `Function`.
  std::vector<const Node*> calls;
  bool calls_out = false;
  /// By `Reason`: the pack's own words for it, or null.
  std::array<const Function*, kWordings.size()> wordings = {};
  /// The place of failures that concern the signature.
  const Node* head = nullptr;
  std::uint32_t slot_count = 0;
  bool is_checked = true;
  /// Every input, or output, is one required tensor.
  bool has_plain_inputs = true;
  bool has_plain_outputs = true;
  /// The body names an input, and so may look at more than its shape.
  bool reads_input_types = false;

  /// An input hides the attribute of its name, unless that is the number it may be.
  bool hides(std::string_view attribute) const {
    const auto port = std::ranges::find(inputs, attribute, &Port::name);
    return port != inputs.end() && port->number_slot == kNoSlot;
  }

  std::size_t version_slot() const { return attributes.size(); }
  std::size_t outputs_slot() const { return attributes.size() + 1; }
  std::size_t bound_slots() const { return attributes.size() + 2; }
};

}  // namespace dimly::detail
