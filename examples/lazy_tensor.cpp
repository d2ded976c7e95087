// A lazy tensor records ops instead of running them, yet knows its shape at once: dimly tells it.
#include <algorithm>
#include <dimly/dimly.hpp>
#include <iostream>

namespace {

class LazyTensor {
 public:
  LazyTensor(std::string name, dimly::Shape shape)
      : node_(std::make_shared<Node>(Node{std::move(name), {}, std::move(shape)})) {}

  /// Throws `dimly::BadResult` if the operands do not fit the op.
  static LazyTensor apply(const dimly::Op& op, const std::vector<LazyTensor>& operands) {
    std::vector<dimly::Shape> shapes(operands.size());
    std::ranges::transform(operands, shapes.begin(), &LazyTensor::shape);
    LazyTensor result(op.name(), op.infer_shapes(shapes).value().front());
    result.node_->operands = operands;
    return result;
  }

  const dimly::Shape& shape() const { return node_->shape; }

  void print(std::size_t depth = 0) const {
    std::cout << std::string(2 * depth, ' ') << node_->name << ": " << shape() << '\n';
    for (const LazyTensor& operand : node_->operands) operand.print(depth + 1);
  }

 private:
  struct Node {
    std::string name;
    std::vector<LazyTensor> operands;
    dimly::Shape shape;
  };
  std::shared_ptr<Node> node_;
};

/// An op is looked up once, and then serves every call on every thread.
dimly::Op bind(const dimly::OpReference& reference) {
  static const dimly::Registry registry;
  return registry.op(reference).value();
}

LazyTensor operator+(const LazyTensor& a, const LazyTensor& b) {
  static const dimly::Op op = bind({"onnx.Add"});
  return LazyTensor::apply(op, {a, b});
}

LazyTensor matmul(const LazyTensor& a, const LazyTensor& b) {
  static const dimly::Op op = bind({"onnx.MatMul"});
  return LazyTensor::apply(op, {a, b});
}

LazyTensor argmax(const LazyTensor& x, int axis) {
  const dimly::Op op =
      bind({.name = "onnx.ArgMax", .attributes = {{"axis", axis}, {"keepdims", 0}}});
  return LazyTensor::apply(op, {x});
}

}  // namespace

int main() try {
  using dimly::ScalarType;
  const LazyTensor images("images", {ScalarType::Float, {32, 784}});
  const LazyTensor weights("weights", {ScalarType::Float, {784, 10}});
  const LazyTensor bias("bias", {ScalarType::Float, {10}});
  argmax(matmul(images, weights) + bias, 1).print();
  // These do not fit, which shows at once and not when the tensor is computed.
  matmul(weights, images);
} catch (const std::exception& mistake) {
  std::cout << mistake.what() << '\n';
}
