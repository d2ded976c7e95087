// Patchify in TensorFlow, as a library for `tf.load_op_library`.
#include <dimly/tensorflow.hpp>

#include "patchify.hpp"
#include "tensorflow/core/framework/op_kernel.h"

namespace {

namespace tf = tensorflow;

REGISTER_OP("Patchify")
    .Input("images: float")
    .Output("rows: float")
    .Attr("size: int = 16")
    .SetShapeFn(dimly::shape_fn(rules(), "tf.Patchify"));

class Patchify : public tf::OpKernel {
 public:
  explicit Patchify(tf::OpKernelConstruction* node) : OpKernel(node) {
    OP_REQUIRES_OK(node, node->GetAttr("size", &size_));
    rule_ = patchify_rule(size_);
  }

  void Compute(tf::OpKernelContext* context) override {
    const tf::Tensor& images = context->input(0);
    const auto sizes = images.shape().dim_sizes();
    const dimly::Shape shape(dimly::ScalarType::Float, {sizes.begin(), sizes.end()});
    const auto outputs = rule_->infer_shapes({shape});
    OP_REQUIRES(context, outputs.ok(), absl::InvalidArgumentError(outputs.error().message));
    tf::Tensor* rows = nullptr;
    const tf::TensorShape rows_shape(outputs->front().sizes());
    OP_REQUIRES_OK(context, context->allocate_output(0, rows_shape, &rows));
    patchify(shape, size_, images.flat<float>().data(), rows->flat<float>().data());
  }

 private:
  std::int64_t size_ = 0;
  std::optional<dimly::Op> rule_;
};

REGISTER_KERNEL_BUILDER(Name("Patchify").Device(tf::DEVICE_CPU), Patchify);

}  // namespace
