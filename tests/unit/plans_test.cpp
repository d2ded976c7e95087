// An op that is used again and again is kept bound, and gets plans. No user may be able to tell.
#include <doctest/doctest.h>

#include <dimly/registry.hpp>

namespace dimly {
namespace {

constexpr int kOften = 20;

Registry with_rules(std::string_view text, const Limits& limits = {}) {
  Registry registry(limits);
  REQUIRE(registry.load_text(text).empty());
  return registry;
}

std::string answer_of(const Op& op, std::string_view inputs) {
  const Inference result = op.infer(*parse_types(inputs));
  return result ? to_string(result.outputs(), true) : result.error().to_string();
}

TEST_CASE("a plan that was made at some sizes serves at all others") {
  const Op op = *Registry().op("onnx.Conv(strides=[2,2])");
  for (int run = 0; run < kOften; ++run) REQUIRE(op.infer(*parse_types("[1,3,9,9];[8,3,3,3]")));
  const auto shape = [&](std::string_view inputs) {
    return to_string(op.infer(*parse_types(inputs)).outputs());
  };
  CHECK(shape("[8,3,1080,1920];[64,3,7,7]") == "[8,64,537,957]");
  CHECK(shape("[0,1,1,1];[1,1,1,1]") == "[0,1,1,1]");
  CHECK(shape("[n,3,?,2*w+3];[8,3,3,3]") == "[n,8,?,w+1]");
}

TEST_CASE("a rejection reads the same however often the op has run") {
  const Op op = *Registry().op("onnx.MatMul");
  const std::string first = answer_of(op, "[2,3];[4,5]");
  CHECK(first.find("3 is not 4") != std::string::npos);
  for (int run = 0; run < kOften; ++run) {
    CHECK(op.infer(*parse_types("[2,3];[3,5]")));
    CHECK(answer_of(op, "[2,3];[4,5]") == first);
  }
}

TEST_CASE("a function of the host is called once in each run, even in one that fails") {
  int calls = 0;
  Registry registry;
  registry.add_function("count", 1, [&](auto arguments) -> Result<Attribute> {
    ++calls;
    return arguments[0];
  });
  REQUIRE(registry.load_text("fn told(n) = count(n)\nop F { [n] -> [told(n) - 2] }").empty());
  for (int run = 0; run < kOften; ++run) {
    CHECK(registry.op("F")->infer(*parse_types("[3]")));
    CHECK(!registry.op("F")->infer(*parse_types("[1]")));
  }
  CHECK(calls == 2 * kOften);
}

TEST_CASE("a lowered limit is met in every run") {
  const Registry registry =
      with_rules("op F { s -> [sum(i * len(s) for i in range(1000))] }", {.steps = 1000});
  for (int run = 0; run < kOften; ++run) {
    CHECK(answer_of(*registry.op("F"), "[2]").find("limit: steps") != std::string::npos);
  }
}

TEST_CASE("ops whose attributes differ at all are not taken for one another") {
  constexpr std::string_view kRule = R"(op F { attr a: any = 0, b: any = 0
    -> fail("{a} {b} {version} {outputs}") })";
  const Registry registry = with_rules(kRule);
  const std::vector<std::string> references = {"F",
                                               "F@3",
                                               "F outputs 1",
                                               "F(a=1)",
                                               "F(b=1)",
                                               "F(a=1.0)",
                                               "F(a=true)",
                                               "F(a=0.0)",
                                               "F(a=-0.0)",
                                               "F(a=[1,2])",
                                               "F(a=[[1],2])",
                                               "F(a=[1,[2]])",
                                               "F(a=[1], b=2)",
                                               "F(a=\"1\")",
                                               "F(a=\"abcdefgh\")",
                                               "F(a=\"abcdefghi\")",
                                               "F(a=\"abcdefghj\")",
                                               "F(a=int64)",
                                               "F(a=tensor(int64[1]=[1]))",
                                               "F(a=tensor(int64[1]=[2]))",
                                               "F(a=tensor(int32[1]=[2]))",
                                               "F(a=n)",
                                               "F(a=m)"};
  for (int round = 0; round < 2; ++round) {
    for (const std::string& reference : references) {
      CHECK(answer_of(*registry.op(reference), "") ==
            answer_of(*with_rules(kRule).op(reference), ""));
    }
  }
}

TEST_CASE("a later load is seen by an op that was bound before it") {
  Registry registry = with_rules("op F { s -> [1] }");
  const Op before = *registry.op("F");
  REQUIRE(registry.load_text("op F { s -> [2] }").empty());
  CHECK(answer_of(*registry.op("F"), "[]") == "[2]");
  CHECK(answer_of(before, "[]") == "[1]");
}

TEST_CASE("a registry goes on binding after it has no room to keep more") {
  const Registry registry = with_rules("op F { attr size: int\n -> [size] }");
  for (std::int64_t size = 0; size < 40'000; ++size) {
    const Inference result = registry.op({.name = "F", .attributes = {{"size", size}}})->infer({});
    REQUIRE(result.outputs()[0].dims[0] == size);
  }
}

}  // namespace
}  // namespace dimly
