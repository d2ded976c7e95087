// A model and the file that it came from.
#include <fstream>

#include "interpreter/platform/files.hpp"
#include "onnx_helpers.hpp"

using namespace dimly;
using namespace dimly::testing;
using namespace dimly::testing::proto;
using namespace std::string_literals;
namespace fs = std::filesystem;

namespace {

constexpr std::int64_t kWeights = 1 << 18;

Bytes weights(char byte) {
  return initializer("w", kFloat, kWeights, field(9, Bytes(4 * kWeights, byte)));
}

/// Its names and its long list lie after the weights.
Bytes large_model(char weight = 'a', const std::string& result = "y") {
  return model(weights(weight) + op(result, "Relu", "x") + input("x", {"n", "3"}) + output(result) +
               op("list", "Constant", "", attribute("value_ints", 7, field(8, Bytes(5000, '\1')))));
}

/// In place, as most programs do.
void save(const fs::path& path, const Bytes& bytes) {
  std::ofstream(path, std::ios::binary) << bytes;
}

Bytes contents(const fs::path& path) { return *read_bytes(path, SIZE_MAX, ""); }

ModelInference infer_file(const fs::path& path) { return *Model::open(path)->infer(shipped()); }

/// `y` has the shape that the file `location` holds.
Bytes reshape_by(const std::string& location) {
  const Bytes where = field(13, field(1, "location") + field(2, location)) + number(14, 1);
  return model(initializer("to", kInt64, 2, where) + op("y", "Reshape", "x to") +
               input("x", {"6"}));
}
const Bytes kThreeTwo = "\3\0\0\0\0\0\0\0\2\0\0\0\0\0\0\0"s;

/// Laid out as Hugging Face's is.
struct Cache : Folder {
  Cache() {
    fs::create_directories(blobs);
    fs::create_directories(snapshot);
  }
  fs::path add(const std::string& name, const std::string& blob, const Bytes& bytes) const {
    save(blobs / blob, bytes);
    fs::create_symlink("../../blobs/" + blob, snapshot / name);
    return snapshot / name;
  }
  fs::path blobs = path / "blobs";
  fs::path snapshot = path / "snapshots/main";
};

}  // namespace

TEST_SUITE_BEGIN("model files");

TEST_CASE("a model and its results outlive their file") {
  const Folder folder;
  const fs::path path = folder.path / "m.onnx";
  save(path, large_model());
  const Model opened = *Model::open(path);
  const ModelInference before = *opened.infer(shipped());
  SUBCASE("saved again, smaller") { save(path, model(input("x", {}))); }
  SUBCASE("saved again, as large") { save(path, large_model('a', "z")); }
  SUBCASE("emptied") { fs::resize_file(path, 0); }
  SUBCASE("removed") { fs::remove(path); }
  for (const ModelInference& result : {before, *opened.infer(shipped())}) {
    CHECK(type_of(result, "y") == "float32[n,3]");
    CHECK(type_of(result, "list") == "int64[5000]");
    CHECK_HAS(*result.explain("y"), "onnx.Relu");
    CHECK_HAS(error_of(result.annotated()), "has changed since it was read");
    CHECK(result.write(folder.path / "out.onnx"));
    CHECK_FALSE(fs::exists(folder.path / "out.onnx"));
  }
}

TEST_CASE("a change is seen however soon it comes, in weights too") {
  const Folder folder;
  const fs::path path = folder.path / "m.onnx";
  const auto check = [&](const Bytes& first, std::size_t position) {
    for (int turn = 0; turn < 20; ++turn) {
      save(path, first);
      const Model opened = *Model::open(path);
      std::fstream(path).seekp(static_cast<std::streamoff>(position)).put('b');
      CHECK_HAS(error_of(opened.infer(shipped())->annotated()), "has changed");
    }
  };
  check(large_model(), 2 * kWeights);
  const Bytes small = model(input("x", {"n"}));
  check(small, small.find('x'));
}

TEST_CASE("weights that were never loaded are written as they are") {
  const Folder folder;
  const fs::path path = folder.path / "m.onnx";
  const Bytes tensor = number(1, kWeights) + number(2, kFloat) + field(9, Bytes(4 * kWeights, 'c'));
  const Bytes branch =
      field(6, op("p", "Constant", "", attribute("value", 4, field(5, tensor))) + output("p"));
  const Bytes bytes =
      model(weights('a') + input("c", {}, 9) +
            op("y", "If", "c",
               attribute("then_branch", 5, branch) + attribute("else_branch", 5, branch)));
  save(path, bytes);
  const ModelInference result = infer_file(path);
  CHECK(type_of(result, "y") == "float32[262144]");
  CHECK((*result.annotated() == *infer_bytes(bytes).annotated()));
}

TEST_CASE("a result can be written onto its own file, again and again") {
  const Folder folder;
  const fs::path path = folder.path / "m.onnx";
  save(path, large_model());
  const ModelInference result = infer_file(path);
  const Bytes expected = *infer_bytes(large_model()).annotated();
  for (int turn = 0; turn < 3; ++turn) {
    REQUIRE_FALSE(result.write(path));
    CHECK((contents(path) == expected));
    CHECK((*result.annotated() == expected));
  }
  CHECK(result.write(folder.path / "no/such/folder.onnx"));
  save(path, "someone else's work");
  CHECK(result.write(path));
  CHECK(contents(path) == "someone else's work");
}

TEST_CASE("a folder with one model is that model, and a name means nothing") {
  const Folder folder;
  CHECK_HAS(error_of(Model::open(folder.path)), "folder with no model");
  save(folder.path / "m.onnx", large_model());
  save(folder.path / "m.pb", large_model());
  CHECK(type_of(infer_file(folder.path), "y") == "float32[n,3]");
  CHECK(type_of(infer_file(folder.path / "m.pb"), "y") == "float32[n,3]");
}

TEST_CASE("a model in a cache reads its data there, and nowhere else") {
  const Cache cache;
  cache.add("m.data", "01", kThreeTwo);
  CHECK(type_of(infer_file(cache.add("m.onnx", "02", reshape_by("m.data"))), "y") ==
        "float32[3,2]");

  save(cache.path / "secret", kThreeTwo);
  fs::create_symlink("../../secret", cache.snapshot / "leak");
  CHECK_HAS(*infer_file(cache.add("a.onnx", "03", reshape_by("leak"))).explain("y"),
            "the data file 'leak' could not be read: it lies outside");
  CHECK_HAS(*infer_file(cache.add("b.onnx", "04", reshape_by("../secret"))).explain("y"),
            "lies outside");
  CHECK_HAS(*infer_file(cache.add("c.onnx", "05", reshape_by("gone"))).explain("y"),
            "the data file 'gone' could not be read: No such file");
}

TEST_CASE("writing onto a link leaves a shared blob alone") {
  const Cache cache;
  cache.add("m.data", "01", kThreeTwo);
  for (const Bytes& bytes : {large_model(), reshape_by("m.data")}) {
    const fs::path link = cache.add("m.onnx", "02", bytes);
    const ModelInference result = infer_file(link);
    REQUIRE_FALSE(result.write(link));
    REQUIRE_FALSE(result.write(link));
    CHECK((contents(cache.blobs / "02") == bytes));
    CHECK((contents(link) == *result.annotated()));
    CHECK(type_of(infer_file(link), "y") == type_of(result, "y"));
    fs::remove(link);
  }
}

TEST_SUITE_END();
