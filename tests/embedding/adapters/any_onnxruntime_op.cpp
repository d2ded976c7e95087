// Lets a test define a custom op of the domain `test` from a rule. Its kernel does nothing.
#define ORT_API_MANUAL_INIT
#include <onnxruntime_cxx_api.h>

#include <deque>
#include <dimly/onnxruntime.hpp>

namespace {

struct Idle {
  void Compute(OrtKernelContext*) {}
};

/// A letter for each input and output: `r`equired, `o`ptional or `v`ariadic.
OrtCustomOpInputOutputCharacteristic characteristic(char letter) {
  return letter == 'r'   ? INPUT_OUTPUT_REQUIRED
         : letter == 'o' ? INPUT_OUTPUT_OPTIONAL
                         : INPUT_OUTPUT_VARIADIC;
}

struct AnyOp : Ort::CustomOpBase<AnyOp, Idle> {
  explicit AnyOp(int version) {
    start_ver_ = version;
    InferOutputShapeFn = [](const OrtCustomOp* op, OrtShapeInferContext* context) {
      const auto& self = *static_cast<const AnyOp*>(op);
      return dimly::infer_output_shapes(self.registry, "test.Op", op, context);
    };
  }

  void* CreateKernel(const OrtApi&, const OrtKernelInfo*) const { return new Idle; }
  const char* GetName() const { return "Op"; }
  size_t GetInputTypeCount() const { return inputs.size(); }
  size_t GetOutputTypeCount() const { return outputs.size(); }
  ONNXTensorElementDataType GetInputType(size_t) const { return {}; }
  ONNXTensorElementDataType GetOutputType(size_t at) const { return output_types[at]; }
  auto GetInputCharacteristic(size_t at) const { return characteristic(inputs[at]); }
  auto GetOutputCharacteristic(size_t at) const { return characteristic(outputs[at]); }

  dimly::Registry registry;
  std::string inputs, outputs;
  std::vector<ONNXTensorElementDataType> output_types;
};

// Sessions may outlive the test that made them.
std::deque<AnyOp> ops;
std::deque<Ort::CustomOpDomain> domains;

}  // namespace

/// The op that `RegisterCustomOps` adds from now on. False if the rule has a mistake.
extern "C" bool define_op(const char* rule, int version, const char* inputs, const char* outputs,
                          const ONNXTensorElementDataType* output_types) {
  AnyOp& op = ops.emplace_back(version);
  op.inputs = inputs;
  op.outputs = outputs;
  op.output_types.assign(output_types, output_types + op.outputs.size());
  return op.registry.load_text(rule).empty();
}

extern "C" OrtStatus* RegisterCustomOps(OrtSessionOptions* options, const OrtApiBase* base) {
  Ort::InitApi(base->GetApi(ORT_API_VERSION));
  domains.emplace_back("test").Add(&ops.back());
  return Ort::GetApi().AddCustomOpDomain(options, domains.back());
}
