// A lazy tensor records ops instead of running them, yet knows its shape at once: dimly tells it.
// A scope keeps what each op requires of the sizes, and the sizes that only the data will tell.
#include <algorithm>
#include <dimly/dimly.hpp>
#include <iostream>

namespace {

/// One for each thread that traces.
thread_local dimly::Scope scope;

class LazyTensor {
 public:
  LazyTensor(std::string name, dimly::Type type)
      : node_(std::make_shared<Node>(Node{std::move(name), {}, std::move(type)})) {}

  /// Throws `dimly::BadResult` if the operands do not fit the op, or what earlier ops required.
  static LazyTensor apply(const dimly::Op& op, const std::vector<LazyTensor>& operands) {
    std::vector<dimly::Type> types(operands.size());
    std::ranges::transform(operands, types.begin(), &LazyTensor::type);
    const dimly::Inference inference = scope.infer(op, types);
    if (!inference) throw dimly::BadResult(inference.error());
    LazyTensor result(op.name(), inference.outputs().front());
    result.node_->operands = operands;
    return result;
  }

  /// Later ops may have told more about its sizes.
  dimly::Type type() const { return scope.simplified(node_->type).value(); }

  void print(std::size_t depth = 0) const {
    std::cout << std::string(2 * depth, ' ') << node_->name << ": " << type().to_string() << '\n';
    for (const LazyTensor& operand : node_->operands) operand.print(depth + 1);
  }

 private:
  struct Node {
    std::string name;
    std::vector<LazyTensor> operands;
    dimly::Type type;
  };
  std::shared_ptr<Node> node_;
};

/// An op is looked up once, and then serves every call on every thread.
dimly::Op bind(const dimly::OpReference& reference) {
  static const dimly::Registry registry;
  return registry.op(reference).value();
}

LazyTensor operator+(const LazyTensor& a, const LazyTensor& b) {
  static const dimly::Op op = bind({"aten.add.Tensor"});
  return LazyTensor::apply(op, {a, b});
}

LazyTensor matmul(const LazyTensor& a, const LazyTensor& b) {
  static const dimly::Op op = bind({"aten.matmul"});
  return LazyTensor::apply(op, {a, b});
}

LazyTensor nonzero(const LazyTensor& x) {
  static const dimly::Op op = bind({"aten.nonzero"});
  return LazyTensor::apply(op, {x});
}

LazyTensor argmax(const LazyTensor& x, int dim) {
  return LazyTensor::apply(bind({.name = "aten.argmax", .attributes = {{"dim", dim}}}), {x});
}

/// The sizes may be symbolic, as `SymInt`s are.
LazyTensor view(const LazyTensor& x, const std::vector<dimly::Dim>& sizes) {
  const dimly::Attribute::List size(sizes.begin(), sizes.end());
  return LazyTensor::apply(bind({.name = "aten.view", .attributes = {{"size", size}}}), {x});
}

LazyTensor floats(std::string name, std::vector<dimly::Dim> sizes) {
  return {std::move(name), dimly::Type::tensor(dimly::ScalarType::Float, std::move(sizes))};
}

}  // namespace

int main() try {
  using dimly::Dim;
  const Dim batch = Dim::symbol("batch");
  const LazyTensor images = view(floats("images", {batch, 28, Dim::symbol("width")}), {batch, -1});
  const LazyTensor weights = floats("weights", {784, 10});
  nonzero(argmax(matmul(images, weights) + floats("bias", {10}), 1)).print();
  for (const std::string& fact : scope.facts()) std::cout << "given " << fact << '\n';
  // The images have 784 pixels by now, which shows at once and not when the tensor is computed.
  matmul(images, floats("other", {1024, 10}));
} catch (const std::exception& mistake) {
  std::cout << mistake.what() << '\n';
}
