#include <dimly/tensorflow_testing.hpp>

namespace tensorflow {

TEST(PadTest, AddsMargins) {
  ShapeInferenceTestOp op("Pad");
  TF_ASSERT_OK(NodeDefBuilder("test", "Pad")
                   .Input("input", 0, DT_FLOAT)
                   .Input("paddings", 0, DT_INT32)
                   .Finalize(&op.node_def));
  const Tensor margins = test::AsTensor<int32>({1, 2}, {1, 2});
  op.input_tensors = {nullptr, &margins};
  INFER_OK(op, "[10];?", "[13]");
}

}  // namespace tensorflow
