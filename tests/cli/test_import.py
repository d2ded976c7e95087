"""dimly import."""

import pytest
from conftest import Dimly

SOURCE = r"""
#include "testutil.h"
namespace tensorflow {

TEST(Ops, Joining) {
  ShapeInferenceTestOp op("Pack");  /* INFER_OK(op, "in a", "comment"); */
  std::vector<NodeDefBuilder::NodeOut> sources(2, {"a", 0, DT_FLOAT});
  TF_ASSERT_OK(NodeDefBuilder("test", "Pack")
                   .Input(sources)
                   .Attr("axis", -1)
                   .Finalize(&op.node_def));
  INFER_OK(op, "[4];[?]", "[d0_0,2]");  // a } in a comment
  INFER_ERROR("Shapes must be "
              "equal rank", op, "[4];[]");
}

TEST(Ops, Looping) {
  ShapeInferenceTestOp op("Abs");
  for (const char* shape : {"[1]", "[2]"}) INFER_OK(op, shape, "in0");
}

TEST_F(Ops, Constants) {
  ShapeInferenceTestOp op("Fill");
  AddNodeAttr("index_type", DT_INT32, &op.node_def);
  op.input_tensors.resize(2);
  Tensor sizes = test::AsTensor<int32>({3, 5});
  op.input_tensors[0] = &sizes;
  INFER_OK(op, "[2];[]", "[3,5]");
  sizes.flat<int32>()(1) = 6;
  INFER_OK(op, "[2];[]", "[3,6]");
  op.input_tensors[0] = nullptr;
  INFER_OK(op, "[2];[]", "[?,?]");
}

TEST(Ops, Shapes) {
  ShapeInferenceTestOp op("VariableV2");
  {
    TensorShapeProto proto;
    PartialTensorShape({7, -1}).AsProto(&proto);
    TF_CHECK_OK(NodeDefBuilder("t", "VariableV2").Attr("shape", proto).Finalize(&op.node_def));
    INFER_OK(op, "", "[7,?]");
  }
  NodeDefBuilder("t", "VariableV2").Attr("shape", TensorShape({})).Finalize(&op.node_def);
  INFER_OK(op, "", "[]");
}

void Helper(ShapeInferenceTestOp op) { INFER_OK(op, "?", "?"); }
}
"""

CONVERTED = """# Converted from ops_test.cc.
use tf

test Ops.Joining
op Pack(axis=-1)
INFER_OK(op, "float32[4];float32[?]", "[d0_0,2]");
INFER_ERROR("Shapes must be equal rank", op, "float32[4];float32[]");

# Not converted: Ops.Looping: it has a loop (line 19)

test Ops.Constants
op Fill(index_type=int32)
INFER_OK(op, "int32[2]=[3,5];[]", "[3,5]");
INFER_OK(op, "int32[2]=[3,6];[]", "[3,6]");
INFER_OK(op, "[2];[]", "[?,?]");

test Ops.Shapes
op VariableV2(shape=shape([7,?]))
INFER_OK(op, "", "[7,?]");
op VariableV2(shape=shape([]))
INFER_OK(op, "", "[]");

# Not converted: a check: it is outside any test (line 47)
"""


def test_straight_line_tests_become_cases_that_pass(dimly: Dimly) -> None:
    dimly.write("ops_test.cc", SOURCE)
    result = dimly("import", "ops_test.cc")
    assert (result.returncode, result.stdout) == (0, CONVERTED)
    assert result.stderr == (
        "ops_test.cc:19: not converted: Ops.Looping: it has a loop\n"
        "ops_test.cc:47: not converted: a check: it is outside any test\n"
        "converted 3 of 4 tests\n"
    )
    dimly("import", "ops_test.cc", "-o", "ops.infer")
    assert dimly("test", "ops.infer").stdout == "7 passed, 0 failed\n"


def test_builders_handles_and_later_changes_are_followed(dimly: Dimly) -> None:
    dimly.write(
        "a.cc",
        """TEST(Ops, Mixed) {
          ShapeInferenceTestOp op("Mine");
          auto builder = NodeDefBuilder("t", "Mine").Input(FakeInput(2, DT_INT64));
          builder.Attr("rate", 0.5f).Attr("sizes", std::vector<int32>{0x10, 2});
          TF_ASSERT_OK(builder.Finalize(&op.node_def));
          (*op.node_def.mutable_attr())["rate"].set_f(2);
          std::vector<ShapeInferenceTestOp::ShapeAndType> held;
          held.emplace_back("[?,9]", DT_HALF);
          op.input_resource_handle_shapes_and_types = {&held, nullptr};
          const Tensor axis = test::AsScalar(3);
          op.input_tensors.resize(2);
          op.input_tensors.at(1) = &axis;
          op.graph_def_version = 21;
          INFER_ERROR("not \\"equal\\" for", op, "[];?")
        }""",
    )
    assert dimly("import", "a.cc", "--pack", "my").stdout.splitlines()[1:] == [
        "use my",
        "",
        "test Ops.Mixed",
        "op Mine@21(sizes=[16,2], rate=2.0)",
        r'INFER_ERROR("not \"equal\"", op, "int64[]<float16[?,9]>;int32?=3");',
    ]


@pytest.mark.parametrize(
    ("statement", "reason"),
    [
        ("auto set = [&op](int n) {};", "it has a lambda"),
        ("if (kFast) return;", "it has a branch"),
        ("\n#if FAST\n#endif\n", "it has a preprocessor line"),
        ("Prepare(&op);", "it calls Prepare"),
        ('AddNodeAttr("n", kSize, &op.node_def);', "the meaning of 'kSize' is not known"),
        ('AddNodeAttr("n", 1 << 4, &op.node_def);', "the code at '<' is not understood"),
        ("op.input_tensors[3] = nullptr;", "an index is out of range"),
        ("Tensor t(DT_INT32, {1000000, 1000000});", "no small, known shape"),
        pytest.param("auto x = " + "{" * 5000 + "}" * 5000 + ";", "too deeply", id="nested"),
        pytest.param("auto x = {1};" + "x = {x, x};" * 60, "too large", id="doubling"),
        ("{", "it is not closed"),
        ("NodeDefBuilder builder({); }", "do not match"),
    ],
)
def test_an_obstacle_is_named(dimly: Dimly, statement: str, reason: str) -> None:
    body = f'ShapeInferenceTestOp op("Abs"); {statement} INFER_OK(op, "?", "in0");'
    dimly.write("a.cc", f"TEST(Ops, Hard) {{ {body} }}")
    result = dimly("import", "a.cc")
    assert (result.returncode, result.stdout) == (1, "")
    assert "not converted: Ops.Hard: " in result.stderr
    assert reason in result.stderr


def test_the_name_of_a_node_may_be_computed(dimly: Dimly) -> None:
    dimly.write(
        "a.cc",
        """TEST(Ops, Named) {
          ShapeInferenceTestOp op("Pack");
          NodeDefBuilder(StrCat("node", 1), "Pack").Attr("axis", 1).Finalize(&op.node_def);
          INFER_OK(op, "[4]", "[d0_0,1]");
        }""",
    )
    assert "op Pack(axis=1)" in dimly("import", "a.cc").stdout


def test_a_file_without_tests_is_an_error(dimly: Dimly) -> None:
    dimly.write("a.cc", "int main() {}")
    assert dimly("import", "a.cc").returncode == 2
