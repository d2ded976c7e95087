// Patchify in onnxruntime, as a library for `register_custom_ops_library`.
#define ORT_API_MANUAL_INIT
#include <onnxruntime_cxx_api.h>
#include <onnxruntime_lite_custom_op.h>

#include <dimly/onnxruntime.hpp>

#include "patchify.hpp"

namespace {

std::int64_t size_of(const OrtApi& api, const OrtKernelInfo* node) {
  std::int64_t size = 0;
  return Ort::Status(api.KernelInfoGetAttribute_int64(node, "size", &size)).IsOK() ? size : 16;
}

class Patchify {
 public:
  Patchify(const OrtApi* api, const OrtKernelInfo* node)
      : size_(size_of(*api, node)), rule_(patchify_rule(size_)) {}

  Ort::Status Compute(const Ort::Custom::Tensor<float>& images, Ort::Custom::Tensor<float>& rows) {
    const dimly::Shape shape(dimly::ScalarType::Float, images.Shape());
    const auto outputs = rule_.infer_shapes({shape});
    if (!outputs) return {outputs.error().message.c_str(), ORT_INVALID_ARGUMENT};
    patchify(shape, size_, images.Data(), rows.Allocate(outputs->front().sizes()));
    return Ort::Status(nullptr);
  }

 private:
  std::int64_t size_;
  dimly::Op rule_;
};

Ort::CustomOpDomain make_domain() {
  static Ort::Custom::OrtLiteCustomStruct<Patchify> op("Patchify", "CPUExecutionProvider");
  op.InferOutputShapeFn = [](const OrtCustomOp* self, OrtShapeInferContext* context) {
    return dimly::infer_output_shapes(rules(), "com.example.Patchify", self, context);
  };
  Ort::CustomOpDomain domain("com.example");
  domain.Add(&op);
  return domain;
}

}  // namespace

extern "C" OrtStatus* RegisterCustomOps(OrtSessionOptions* options, const OrtApiBase* base) {
  Ort::InitApi(base->GetApi(ORT_API_VERSION));
  static Ort::CustomOpDomain domain = make_domain();
  return Ort::GetApi().AddCustomOpDomain(options, domain);
}
