// The outputs of one inference as the inputs of another.
#include "graph_helpers.hpp"

using namespace dimly;
using namespace dimly::testing;

namespace {

Type first_output(const std::string& op, const std::vector<Type>& inputs) {
  const Inference result = shipped().op(op)->infer(inputs);
  REQUIRE(result.ok());
  return result.outputs()[0];
}

Type unique() { return first_output("onnx.Unique outputs 2", {*Type::parse("int64[9]")}); }

}  // namespace

TEST_SUITE_BEGIN("chained calls");

TEST_CASE("sizes that two inferences invented are not equal, and do not cancel") {
  const Type a = unique();
  const Type b = unique();
  CHECK(a.to_string() == b.to_string());
  CHECK(a != b);
  CHECK((a.dims[0] - b.dims[0]).is_symbolic());
  CHECK(first_output("onnx.Concat(axis=0)", {a, b}).to_string() == "int64[_0+_1]");
  CHECK(first_output("onnx.Concat(axis=0)", {a, b}).dims[0] - b.dims[0] == a.dims[0]);
}

TEST_CASE("an invented size stays itself") {
  const Type a = unique();
  CHECK(first_output("onnx.Neg", {a}) == a);
  CHECK(first_output("onnx.Concat(axis=0)", {a, a}).dims[0] == a.dims[0] * 2);
  CHECK(a.at({{"_0", 4}}).to_string() == "int64[4]");
  CHECK(a == *Type::parse("int64[_0]"));
}

TEST_CASE("it is none of the names that it meets") {
  const Type a = unique();
  for (const std::vector<Type>& inputs :
       {std::vector{a, *Type::parse("int64[_0]")}, std::vector{*Type::parse("int64[_0]"), a}}) {
    CHECK(first_output("onnx.Concat(axis=0)", inputs).to_string() == "int64[_0+_1]");
  }
  CHECK(first_output("onnx.Unique outputs 2", {a}).to_string() == "int64[_1]");
}

TEST_CASE("so it is between graphs") {
  const Graph counting = graph("x:float32[n]", "", {node("y", "Unique", "x")});
  Graph joining = graph("", "", {node("y", "Concat(axis=0)", "a b")});
  joining.inputs = {{"a", *infer(counting).find("y")}, {"b", *infer(counting).find("y")}};
  CHECK(joining.inputs[0].type != joining.inputs[1].type);
  CHECK(type_of(infer(joining), "y") == "float32[_0+_1]");
}

TEST_SUITE_END();
