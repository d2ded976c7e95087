// Tests in the style of TensorFlow's own, with one header in the place of its many.
#include <dimly/tensorflow_testing.hpp>

// It follows the header that brings in GoogleTest.
#include <gtest/gtest-spi.h>

namespace tensorflow {
namespace {

TEST(NodeDefBuilderTest, InputsTellTypesAndCounts) {
  ShapeInferenceTestOp op("Pack");
  const std::vector<NodeDefBuilder::NodeOut> three(3, {"x", 0, DT_HALF_REF});
  TF_ASSERT_OK(NodeDefBuilder("n", op.name).Input(three).Attr("axis", 1).Finalize(&op.node_def));
  INFER_OK(op, "[5];?;?", "float16[d0_0,3]");
  INFER_ERROR("Wrong number of inputs", op, "[5];[5]");
  (*op.node_def.mutable_attr())["axis"].set_i(0);
  INFER_OK(op, "[5];?;?", "[3,d0_0]");
}

TEST(NodeDefBuilderTest, InputsTellListsOfTypes) {
  ShapeInferenceTestOp op("For");
  NodeDefBuilder builder("n", op.name);
  for (int bound = 0; bound < 3; ++bound) builder.Input(FakeInput(DT_INT32));
  TF_ASSERT_OK(builder.Input(FakeInput({DT_BOOL, DT_INT64})).Finalize(&op.node_def));
  INFER_OK(op, "[];[];[];[2];[]", "bool?;int64?");
}

TEST(NodeDefBuilderTest, RefusesWhatTheOpLacks) {
  NodeDef node;
  EXPECT_FALSE(NodeDefBuilder("n", "NoSuchOp").Finalize(&node).ok());
  EXPECT_EQ(NodeDefBuilder("n", "MatMul").Input("a", 0, DT_FLOAT).Finalize(&node).message(),
            "1 inputs specified of 2 inputs in MatMul");
}

TEST(AttributesTest, ShapesAndLists) {
  ShapeInferenceTestOp op("IteratorGetNext");
  const std::vector<PartialTensorShape> shapes = {{-1, 4}, PartialTensorShape(), TensorShape()};
  TF_ASSERT_OK(NodeDefBuilder("n", op.name)
                   .Input({"iterator", 0, DT_RESOURCE})
                   .Attr("output_types", {DT_FLOAT, DT_STRING, DT_INT32})
                   .Attr("output_shapes", shapes)
                   .Attr("_unread", "by any rule")
                   .Finalize(&op.node_def));
  INFER_OK(op, "[]", "float32[?,4];string?;int32[]");
}

TEST(AttributesTest, TheVersionChoosesTheRule) {
  ShapeInferenceTestOp op("Placeholder");
  TensorShapeProto scalar;
  TensorShape().AsProto(&scalar);
  AddNodeAttr("shape", scalar, &op.node_def);
  INFER_OK(op, "", "[]");
  op.graph_def_version = 21;
  INFER_OK(op, "", "?");
}

TEST(InputsTest, TensorsGiveContents) {
  ShapeInferenceTestOp op("Pad");
  Tensor margins = test::AsTensor<int32>({1, 2, 0, 0}, {2, 2});
  op.input_tensors = {nullptr, &margins};
  INFER_OK(op, "[10,7];?", "[13,d0_1]");
  margins.flat<int32>()(3) = 5;
  INFER_OK(op, "[10,7];?", "[13,12]");
  margins = test::AsTensor<int64>({-1, 0}, {1, 2});
  INFER_ERROR("Paddings must be non-negative for", op, "[10];?")
}

TEST(InputsTest, HandlesGiveWhatTheyHold) {
  ShapeInferenceTestOp op("ReadVariableOp");
  std::vector<ShapeInferenceTestOp::ShapeAndType> held = {
      {strings::StrCat("[", 6, ",?]"), DT_INT32}};
  op.input_resource_handle_shapes_and_types.push_back(&held);
  AddNodeAttr("dtype", DT_INT32, &op.node_def);
  INFER_OK(op, "[]", "[6,?]");
}

TEST(MacrosTest, AWrongExpectationFails) {
  const ShapeInferenceTestOp op("Neg");
  EXPECT_NONFATAL_FAILURE(INFER_OK(op, "[2]", "[3]"), "got: in0");
  EXPECT_NONFATAL_FAILURE(INFER_ERROR("any", op, "[2]"), "expected: error");
  EXPECT_FATAL_FAILURE(TF_ASSERT_OK(Status("broken")), "broken");
}

}  // namespace
}  // namespace tensorflow
