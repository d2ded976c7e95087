#include "interpreter/conformance/landmarks.hpp"

#include <cmath>
#include <unordered_set>

#include "interpreter/conformance/blurring.hpp"
#include "interpreter/registry/binding.hpp"

namespace dimly::detail {
namespace {

/// Of a long list, such as a table of weights, only the start is read.
constexpr std::size_t kMostItems = 32;
/// Its neighbours must be sizes too.
constexpr double kLargestLandmark = 0x1p62;

/// The value of arithmetic on literals, such as `2 ** 31 - 2`. A double holds it exactly or, past
/// 2^53, near enough.
std::optional<double> folded(Step step, double a, double b) {
  switch (step) {
    case Step::Add:
      return a + b;
    case Step::Subtract:
      return a - b;
    case Step::Multiply:
      return a * b;
    case Step::Power:
      return std::pow(a, b);
    default:
      return std::nullopt;
  }
}

std::optional<double> number_in(Value value) {
  if (value.is_int()) return static_cast<double>(value.integer);
  return value.is(Value::Kind::Float) ? std::optional(value.real) : std::nullopt;
}

class Collector {
 public:
  void add(const Binding& binding) {
    for (const Value value : binding.slots.first(binding.rule->attributes.size())) add(value);
    for (const Value value : binding.hoisted) add(value);
    add(binding.rule->body);
    // Calls may nest more deeply than the stack allows, so they wait their turn.
    while (!waiting_.empty()) {
      const Function& function = *waiting_.back();
      waiting_.pop_back();
      for (const Function::Parameter& parameter : function.parameters) {
        if (parameter.fallback) add(*parameter.fallback);
      }
      add(function.body);
    }
  }

  void add(double number) {
    if (!(std::abs(number) <= kLargestLandmark)) return;
    const auto size = static_cast<std::int64_t>(std::abs(number));
    for (const std::int64_t near : {size - 1, size, size + 1}) {
      if (near > 2 && seen_.insert(near).second) found_.push_back(near);
    }
  }

  /// What was found since the last call.
  std::vector<std::int64_t> take() {
    std::ranges::sort(found_);
    return std::exchange(found_, {});
  }

 private:
  void add(Value value, bool is_item = false) {
    if (const auto number = number_in(value)) add(*number);
    if (is_item) return;
    if (value.is(Value::Kind::Tensor)) add(value.tensor->shape);
    if (!value.is_list()) return;
    for (const Value item : value.items().first(std::min<std::size_t>(value.size, kMostItems))) {
      add(item, true);
    }
  }

  /// Gives the node's value if it is arithmetic on literals.
  std::optional<double> add(const Node* node) {
    if (node == nullptr || !visited_.insert(node).second) return std::nullopt;
    if (node->step == Step::Constant) {
      add(node->constant);
      return number_in(node->constant);
    }
    if (node->pattern != nullptr) add(*node->pattern);
    if (node->function != nullptr && visited_.insert(node->function).second) {
      waiting_.push_back(node->function);
    }
    if (node->children.size() == 2) return add_pair(*node);
    for (const Node* child : node->children) add(child);
    return std::nullopt;
  }

  std::optional<double> add_pair(const Node& node) {
    const std::optional<double> a = add(node.children[0]);
    const std::optional<double> b = add(node.children[1]);
    const std::optional<double> value = a && b ? folded(node.step, *a, *b) : std::nullopt;
    if (value) add(*value);
    return value;
  }

  void add(const Pattern& pattern) {
    add(pattern.operand);
    for (const Pattern& item : pattern.items) add(item);
  }

  std::unordered_set<const void*> visited_;
  std::vector<const Function*> waiting_;
  std::unordered_set<std::int64_t> seen_;
  std::vector<std::int64_t> found_;
};

}  // namespace

Landmarks landmarks_of(const Op& op, std::vector<Type> inputs) {
  Collector collector;
  collector.add(OpAccess::binding(op));
  std::vector<std::int64_t> of_op = collector.take();
  for (Type& type : inputs) {
    std::size_t count = 0;
    for_each_dim(type, [&](const Dim& dim) {
      if (dim.is_number() && ++count <= kMostItems)
        collector.add(static_cast<double>(dim.number()));
    });
  }
  return {std::move(of_op), collector.take()};
}

}  // namespace dimly::detail
