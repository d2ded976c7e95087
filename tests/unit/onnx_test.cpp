#include "interpreter/platform/files.hpp"
#include "onnx_helpers.hpp"

using namespace dimly;
using namespace dimly::testing;
using namespace dimly::testing::proto;
using namespace std::string_literals;
namespace fs = std::filesystem;

namespace {

const Bytes kTranspose = op("t", "Transpose", "x") + op("y", "Relu", "t") + input("x", {"n", "3"});
const Bytes kTwoThree = "\2\0\0\0\0\0\0\0\3\0\0\0\0\0\0\0"s;

std::string input_size(const std::string& dim_param) {
  return infer_bytes(model(input("x", {dim_param}))).find("x")->dims[0].to_string();
}

std::string constant(int dtype, std::int64_t length, const Bytes& data) {
  return type_of(infer_bytes(model(initializer("c", dtype, length, data))), "c");
}

bool has(const Bytes& bytes, const Bytes& part) { return bytes.find(part) != Bytes::npos; }

}  // namespace

TEST_SUITE_BEGIN("onnx");

TEST_CASE("a dim_param is a name or an expression") {
  CHECK(input_size("past + seq") == "past+seq");
  CHECK(input_size("floor(h/2)") == "h//2");
  CHECK(input_size("floor(h/2 - 1/2) + 1") == "(h+1)//2");
  CHECK(input_size("ceiling(h/2)") == "(h+1)//2");
  CHECK(input_size("Min(512, seq)") == min(Dim::symbol("seq"), 512).to_string());
  CHECK(input_size(" -h + 2 * h**2 ") == input_size("h*(2*h - 1)"));
  CHECK(input_size("Mod(h, 4) + h // 4") == input_size("h % 4 + FloorDiv(h, 4)"));
  CHECK(input_size("`a b` + 1") == "`a b`+1");
  CHECK(input_size("n +") == "`n +`");
  CHECK(input_size("f(n)") == "`f(n)`");
  CHECK(input_size("batch size") == "`batch size`");
  CHECK(input_size("batch-size") == "`batch-size`");
  CHECK(input_size("h/2") == "`h/2`");
  CHECK(input_size(std::string(500, '(') + "n" + std::string(500, ')')).starts_with('`'));
}

TEST_CASE("a dim_param rounds up whatever the sign of its divisor") {
  const auto at = [](const std::string& text, std::int64_t h, std::int64_t k) {
    const Dim size = infer_bytes(model(input("x", {text}))).find("x")->dims[0];
    return size.at({{"h", h}, {"k", k}}).number();
  };
  CHECK(at("9 + ceiling(h/(-2))", 4, 0) == 7);
  CHECK(at("9 + ceiling(h/(-2))", 5, 0) == 7);
  CHECK(at("9 + CeilDiv(h, k - 3)", 4, 1) == 7);
  CHECK(at("9 + CeilDiv(h, k - 3)", 5, 5) == 12);
}

TEST_CASE("placeholders are sizes of their own") {
  CHECK(type_of(infer_bytes(model(input("x", {"?", "?", "-1", "0"}))), "x") ==
        "float32[x_dim0,x_dim1,x_dim2,0]");
}

TEST_CASE("a constant's elements may be raw, packed or one by one") {
  CHECK(constant(kInt64, 2, field(9, kTwoThree)) == "int64[2]=[2,3]");
  CHECK(constant(kInt64, 2, field(7, varint(2) + varint(~0ULL))) == "int64[2]=[2,-1]");
  CHECK(constant(kInt64, 2, number(7, 2) + number(7, -1)) == "int64[2]=[2,-1]");
  CHECK(constant(kHalf, 1, number(5, 0xc100)) == "float16[1]=[-2.5]");
  CHECK(constant(kInt64, 3, field(9, kTwoThree)) == "int64[3]");
  CHECK(constant(kFloat, 17, field(9, Bytes(68, '\0'))) == "float32[17]");
}

TEST_CASE("an initializer that is an input is a default, from IR version 4 on") {
  const Bytes graph = initializer("c", kInt64, 2, field(9, kTwoThree)) + input("c", {"n"}, kInt64);
  CHECK(type_of(infer_bytes(model(graph, 3)), "c") == "int64[2]=[2,3]");
  CHECK(type_of(infer_bytes(model(graph, 4)), "c") == "int64[n]");
}

TEST_CASE("list attributes may be packed, and long") {
  const auto result = [](const std::string& type, const std::string& inputs,
                         const Bytes& attribute) {
    return type_of(
        infer_bytes(model(op("y", type, inputs, attribute) + input("x", {"a", "b", "c"}))), "y");
  };
  CHECK(
      result("Transpose", "x", attribute("perm", 7, number(8, 1) + number(8, 2) + number(8, 0))) ==
      "float32[b,c,a]");
  CHECK(result("Transpose", "x", attribute("perm", 7, field(8, "\1\2\0"s))) == "float32[b,c,a]");
  CHECK(result("Constant", "", attribute("value_ints", 7, field(8, Bytes(5000, '\1')))) ==
        "int64[5000]");
}

TEST_CASE("external constants are read only from the model's folder") {
  const Folder folder;
  REQUIRE_FALSE(write_file(folder.path / "model/inside", "pad" + kTwoThree));
  REQUIRE_FALSE(write_file(folder.path / "outside", "pad" + kTwoThree));
  fs::create_symlink("../outside", folder.path / "model/link");
  const auto external = [&](const std::string& location, const std::string& offset = "3") {
    const Bytes where = field(13, field(1, "location") + field(2, location)) +
                        field(13, field(1, "offset") + field(2, offset));
    REQUIRE_FALSE(write_file(folder.path / "model/m.onnx",
                             model(initializer("c", kInt64, 2, where + number(14, 1)))));
    return type_of(*Model::open(folder.path / "model/m.onnx")->infer(shipped()), "c");
  };
  CHECK(external("inside") == "int64[2]=[2,3]");
  CHECK(external("inside", "4") == "int64[2]");
  CHECK(external("missing") == "int64[2]");
  CHECK(external("../outside") == "int64[2]");
  CHECK(external((folder.path / "outside").string()) == "int64[2]");
  CHECK(external("link") == "int64[2]");
}

TEST_CASE("what is no model is named") {
  CHECK_HAS(error_of(Model::view("")), "empty");
  CHECK_HAS(error_of(Model::view("version https://git-lfs.github.com/spec/v1\noid sha256:0\n")),
            "Git LFS pointer");
  CHECK_HAS(error_of(Model::view("PK\3\4 and so on")), "zip");
  CHECK_HAS(error_of(Model::view("just some words")), "not an ONNX model");
  CHECK_HAS(error_of(Model::from_bytes(model("\x0a\x7f"))), "corrupt");
  const Bytes whole = model(kTranspose);
  for (std::size_t size = 1; size < whole.size(); ++size)
    CHECK_HAS(error_of(Model::from_bytes(whole.substr(0, size))), "truncated");
}

TEST_CASE("the reader holds to its limits") {
  const Bytes bytes = model(kTranspose + op("a b", "Split", "x"));
  CHECK(Model::view(bytes, {.model_bytes = bytes.size(), .rank = 2, .outputs = 2}).ok());
  CHECK_HAS(error_of(Model::view(bytes, {.model_bytes = bytes.size() - 1})), "model_bytes");
  CHECK_HAS(error_of(Model::view(bytes, {.rank = 1})), "rank");
  CHECK_HAS(error_of(Model::view(bytes, {.outputs = 1})), "outputs");
  Bytes type = field(1, number(1, kFloat));
  for (int depth = 0; depth < 3; ++depth) type = field(4, field(1, type));
  const Bytes nested = model(field(11, field(1, "x") + field(2, type)));
  CHECK(Model::view(nested, {.nesting = 3}).ok());
  CHECK_HAS(error_of(Model::view(nested, {.nesting = 2})), "nesting");
}

TEST_CASE("writing adds types, and changes nothing else") {
  const Bytes extra = field(99, "a field from the future");
  const Bytes written = *infer_bytes(model(kTranspose + output("y") + extra) + extra).annotated();
  CHECK(written == model(kTranspose + field(12, info("y", {"3", "n"})) + extra +
                         field(13, info("t", {"3", "n"}))) +
                       extra);
  CHECK(*infer_bytes(written).annotated() == written);
}

TEST_CASE("writing replaces a stale type and keeps its documentation") {
  const Bytes doc = field(3, "what t is");
  const ModelInference result =
      infer_bytes(model(kTranspose + field(13, info("t", {"3", "1"}) + doc)));
  CHECK_HAS(problems_of(result), "stale");
  CHECK(has(*result.annotated(), field(13, info("t", {"3", "n"}) + doc)));
}

TEST_CASE("writing keeps a declaration that could not be checked") {
  const Bytes declared = field(12, info("y", {"n", "5"}));
  const ModelInference result = infer_bytes(
      model(op("t", "NoSuchOp", "x") + op("y", "Relu", "t") + input("x", {"n"}) + declared));
  CHECK(has(*result.annotated(), declared));
}

TEST_CASE("writing reaches subgraphs, and inputs that were bound") {
  const Bytes branch = field(6, op("p", "Neg", "x") + op("q", "Abs", "p") + output("q"));
  const Bytes choice =
      op("y", "If", "c", attribute("then_branch", 5, branch) + attribute("else_branch", 5, branch));
  const Bytes written =
      *infer_bytes(model(choice + input("c", {}, 9) + input("x", {"n"})), {.sizes = {{"n", 4}}})
           .annotated();
  CHECK(has(written, field(13, info("p", {"4"}))));
  CHECK(has(written, field(12, info("q", {"4"}))));
  CHECK(has(written, input("x", {"4"})));
  CHECK(problems_of(infer_bytes(written)) == "");
}

TEST_SUITE_END();
