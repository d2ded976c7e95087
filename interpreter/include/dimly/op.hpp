#pragma once

#include <dimly/type.hpp>

namespace dimly {

namespace detail {
struct Binding;
struct Workspace;
struct OpAccess;
}  // namespace detail

/// The name of a function or subgraph, as an attribute's value.
struct FunctionName {
  std::string name;
  bool operator==(const FunctionName&) const = default;
};

/// An attribute's value. A `Type` serves for `shape(...)`, `tensor(...)` and `type(...)`.
struct DIMLY_API Attribute {
  using List = std::vector<Attribute>;
  using Value =
      std::variant<std::int64_t, double, bool, std::string, ScalarType, Type, FunctionName, List>;

  Attribute() = default;
  template <typename T>
  requires(!std::is_same_v<std::decay_t<T>, Attribute> && std::is_constructible_v<Value, T>)
      Attribute(T&& given)
      : value(std::forward<T>(given)) {}
  /// An integer that may be symbolic or unknown. One that is no number is kept as the `Type` `?=n`.
  Attribute(const Dim& size);

  /// The integer, symbolic or not, if the attribute is one.
  std::optional<Dim> size() const;

  Value value;
};

using Attributes = std::vector<std::pair<std::string, Attribute>>;

/// An op as a node names it: `onnx.Split@13(axis=1) outputs 3`.
struct DIMLY_API OpReference {
  /// With its pack, such as "tf.MatMul".
  std::string name;
  /// The newest rule at or below this version applies; without one, the newest.
  std::optional<std::int64_t> version = {};
  Attributes attributes = {};
  /// The node's number of outputs, where the op leaves it open.
  std::optional<std::size_t> outputs = {};

  static Result<OpReference> parse(std::string_view text, const Limits& limits = {});
  std::string to_string() const;
};

/// The result of one inference. Passing the same object to `Op::infer` again reuses its memory.
/// It belongs to one thread at a time.
class DIMLY_API Inference {
 public:
  Inference();
  Inference(Inference&& other) noexcept;
  Inference& operator=(Inference&& other) noexcept;
  ~Inference();

  bool ok() const { return ok_; }
  explicit operator bool() const { return ok_; }
  /// Why there are no outputs, if not `ok()`.
  const Error& error() const { return error_; }
  /// A symbol that the rule invented, such as `_0`, differs from those of every other inference,
  /// though they may print alike. So outputs may be passed on to other ops as they are.
  std::span<const Type> outputs() const { return {outputs_.data(), output_count_}; }
  /// What the symbols must satisfy for the op to run, such as `k == 768`.
  const std::vector<std::string>& facts() const { return facts_; }
  /// What the outputs rely on without proof.
  const std::vector<std::string>& assumptions() const { return assumptions_; }

 private:
  friend struct detail::OpAccess;
  bool ok_ = false;
  Error error_;
  std::vector<Type> outputs_;
  std::size_t output_count_ = 0;
  std::vector<std::string> facts_;
  std::vector<std::string> assumptions_;
  std::unique_ptr<detail::Workspace> workspace_;
};

/// A rule with its attributes bound. It is immutable, cheap to copy, safe to use from many threads,
/// and keeps its rules alive.
class DIMLY_API Op {
 public:
  /// With its pack, such as "tf.MatMul".
  const std::string& name() const;

  Inference infer(std::span<const Type> inputs) const;
  /// The same into an existing result; in the steady state this does not allocate.
  void infer(std::span<const Type> inputs, Inference& result) const;
  /// Concrete shapes in and out. An output that is not concrete is a `Usage` error.
  Result<std::vector<Shape>> infer_shapes(const std::vector<Shape>& inputs) const;

 private:
  friend struct detail::OpAccess;
  explicit Op(std::shared_ptr<const detail::Binding> binding) : binding_(std::move(binding)) {}
  std::shared_ptr<const detail::Binding> binding_;
};

}  // namespace dimly
