#include <doctest/doctest.h>

#include <cstdlib>
#include <dimly/testing.hpp>

#include "interpreter/platform/files.hpp"
#include "interpreter/support/text.hpp"

using namespace dimly;
namespace fs = std::filesystem;

namespace {

struct Folder {
  Folder() {
    std::string pattern = fs::temp_directory_path() / "dimly-XXXXXX";
    REQUIRE(mkdtemp(pattern.data()) != nullptr);
    path = pattern;
  }
  ~Folder() {
    std::error_code ignored;
    fs::remove_all(path, ignored);
  }
  fs::path path;
};

template <typename T>
bool agree(T actual, T expected, double bound) {
  return CompareOutputData(&actual, &expected, 1, bound);
}

}  // namespace

TEST_CASE("INFER_OK and INFER_ERROR check an op with its attributes") {
  ShapeInferenceTestOp op("Assign");
  INFER_OK(op, "[1,?];[?,2]", "[d0_0,d1_1]");
  INFER_ERROR("Dimension 0 in both shapes must be equal, but are 1 and 3", op, "[1,?];[3,2]");
  op.Attr("validate_shape", true).Attr("validate_shape", false);
  INFER_OK(op, "[1,2];[1,2,3,4]", "in1");
}

TEST_CASE("INFER_OK and INFER_ERROR say what is wrong") {
  const ShapeInferenceTestOp op("Assign");
  CHECK(op.CheckOutputs("[1];[1]", "in1").ends_with("the shape is in0, not in1"));
  CHECK(op.CheckError("equal", "[1];[1]").ends_with("the inputs were accepted"));
  CHECK(ShapeInferenceTestOp("Asign").CheckError("", "?;?").find("tf.Assign") != std::string::npos);
}

TEST_CASE("CompareOutputData bounds the absolute error") {
  CHECK(agree(1.0, 1.5, 0.5));
  CHECK_FALSE(agree(1.0F, 1.5F, 0.4));
  CHECK(agree(1U, 2U, 1));
  CHECK_FALSE(agree<std::uint8_t>(0, 255, 1));
  CHECK_FALSE(agree<std::uint64_t>(0, UINT64_MAX, 1));
  CHECK_FALSE(agree<std::int64_t>(INT64_MIN, INT64_MAX, 1));
  CHECK_FALSE(agree<std::int64_t>(INT64_MAX - 1, INT64_MAX, 0));
  CHECK(agree<std::int8_t>(-1, 1, 2));
  CHECK_FALSE(agree(true, false, 0));
}

TEST_CASE("CompareOutputData lets NaN and infinity equal only themselves") {
  CHECK_FALSE(agree<double>(NAN, 1, INFINITY));
  CHECK_FALSE(agree<double>(1, NAN, INFINITY));
  CHECK(agree<double>(NAN, NAN, 0));
  CHECK(agree<double>(INFINITY, INFINITY, 0));
  CHECK_FALSE(agree<double>(INFINITY, -INFINITY, 1));
}

TEST_CASE("CompareOutputData names the first mismatch") {
  const float actual[] = {1, 2.5, 7};
  const float expected[] = {1, 2, 3};
  const Comparison result = CompareOutputData(actual, expected, 3, 0.1);
  CHECK(result.index == 1);
  CHECK(result.message == "element 1 is 2.5, but 2.0 was expected");
}

TEST_CASE("PrintData prints bytes as numbers, and at most 100") {
  const std::vector<std::int8_t> bytes(101, 65);
  std::ostringstream few;
  std::ostringstream many;
  PrintData("bytes", bytes.data(), 2, few);
  PrintData("bytes", bytes.data(), bytes.size(), many);
  CHECK(few.str() == "bytes: 65 65\n");
  CHECK(many.str().size() == std::string("bytes: ...\n").size() + 300);
}

TEST_CASE_FIXTURE(Folder, "ReadFile gives the bytes, or says why not") {
  const std::string bytes("a\r\n\0b", 5);
  REQUIRE_FALSE(write_file(path / "data", bytes));
  CHECK(*ReadFile(path / "data") == bytes);
  CHECK(ReadFile(path / "none").error().message.ends_with("No such file or directory"));
  CHECK(ReadFile(path).error().message.ends_with("Is a directory"));
}

TEST_CASE_FIXTURE(Folder, "ContextAutoSet loads DIMLY_PATH") {
  REQUIRE_FALSE(write_file(path / "flip.shape", "op Flip { [a, b] -> [b, a] }"));
  setenv("DIMLY_PATH", (path.string() + "::" + path.string()).c_str(), 1);
  const Common fixture;
  setenv("DIMLY_PATH", (path / "none").c_str(), 1);
  const Context broken = ContextAutoSet();
  unsetenv("DIMLY_PATH");
  INFER_OK(fixture.TestOp("Flip"), "[1,2]", "[d0_1,d0_0]");
  CHECK(broken.errors.size() == 1);
  CHECK_FALSE(ContextAutoSet().registry.op("Flip"));
}

TEST_CASE_FIXTURE(Common, "the Common fixture bundles the helpers") {
  const auto shapes =
      context.registry.op("tf.MatMul")
          ->infer_shapes({{ScalarType::Float, {2, 3}}, {ScalarType::Float, {3, 4}}});
  const std::int64_t expected[] = {2, 4};
  CHECK(CompareOutputData(shapes->at(0).sizes().data(), expected, 2, 0));
}

TEST_CASE_FIXTURE(Folder, "write_file keeps permissions and links") {
  REQUIRE_FALSE(write_file(path / "file", "old"));
  fs::permissions(path / "file", fs::perms::owner_all);
  fs::create_symlink("file", path / "link");
  REQUIRE_FALSE(write_file(path / "link", "new"));
  CHECK(*ReadFile(path / "file") == "new");
  CHECK(fs::is_symlink(path / "link"));
  CHECK(fs::status(path / "file").permissions() == fs::perms::owner_all);
  CHECK(std::distance(fs::directory_iterator(path), {}) == 2);
}

TEST_CASE_FIXTURE(Folder, "read_text_file honours the limit on size") {
  REQUIRE_FALSE(write_file(path / "file", "1234"));
  CHECK(read_text_file(path / "file", {.text_bytes = 4}));
  CHECK(read_text_file(path / "file", {.text_bytes = 3}).error().kind == Error::Kind::Limit);
}

TEST_CASE("text is made safe for terminals and JSON") {
  CHECK(printable("größe\x1b[2J\xff\n") == R"(größe\u001b[2J\xff\n)");
  CHECK(json_string("\"\\\t\xff") == R"("\"\\\t\ufffd")");
}

TEST_CASE("an error shows its place, and a rejection its input and rule") {
  const Place place = {"a.shape", 3, 5, "\tgrö x"};
  CHECK(Error{Error::Kind::RuleFault, "bad", place}.to_string() ==
        "a.shape:3:5: error: bad\n   grö x\n      ^");
  CHECK(Error{Error::Kind::Rejected, "no", place, 1, 0}.to_string() ==
        "error: no\n  in input 1, dimension 0\n  rejected by the rule at a.shape:3:5\n   grö x\n   "
        "   ^");
}
