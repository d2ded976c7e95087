// The limits on reading texts and checking rules, which is before anything runs.
#include <dimly/conformance.hpp>

#include "support.hpp"

namespace dimly::testing {
namespace {

std::string loading(const std::string& rules) {
  const std::vector<Error> mistakes = Registry().load_text(rules);
  return mistakes.empty() ? "ok" : verdict(mistakes.back());
}

}  // namespace

TEST_CASE("steps: rules whose checking would outgrow their text") {
  using Maker = std::string (*)(std::size_t count);
  const std::pair<std::string, Maker> forms[] = {
      {"parameters", [](auto n) { return "fn f(" + times(n, "a{0}, ") + "z) = 1"; }},
      {"defaults",
       [](auto n) {
         return "fn f(" + times(n / 10, "a{0} = 1, ") + "z = 1) = 1\n" +
                times(n / 10, "fn g{0}() = f()\n");
       }},
      {"attributes", [](auto n) { return "op F {\n" + times(n, "attr a{0} = 1\n") + "}"; }},
      {"inputs", [](auto n) { return "op F(" + times(n, "a{0}, ") + "z) {}"; }},
      {"heads", [](auto n) { return times(n / 4, "op F{0}(x{0})\n") + "{}"; }},
      {"repeated names",
       [](auto n) { return "op F(xs...) { [" + times(n, "a{0}, ") + "z]... -> }"; }},
      {"versions of a type",
       [](auto n) { return "types T = " + times(n, "int8@{0} | ") + "bool"; }},
      {"ignored names",
       [](auto n) {
         return "ignore " + times(n / 2, "a{0}, ") + "z\n" + times(n / 20, "op F{0} {{}}\n");
       }},
      {"packs",
       [](auto n) { return times(n / 2, "use tf\n") + times(n / 20, "fn f{0}(x) = len(x)\n"); }},
      {"parents",
       [](auto n) {
         return "pack " + times(n, "a.") + "a\n" + times(n / 20, "fn f{0}(x) = len(x)\n");
       }},
      {"returns",
       [](auto n) {
         return "fn f(x) {\n" +
                times(std::min<std::size_t>(n / 40, 30), "if x {{ if x > 1: return 1 }}\n") + "}";
       }},
  };
  for (const auto& form : forms) {
    CAPTURE(form.first);
    CHECK(loading(form.second(200)) == "ok");
    CHECK(loading(form.second(20'000)) == "limit: steps");
  }
}

TEST_CASE("checking takes linear time for many names and many mistakes") {
  const std::string names = times(30'000, "x{0} = 1\n");
  CHECK(loading("fn f(n) {\nif n {\n" + names + "} else {\n" + names + "}\n}") == "ok");
  const std::string wrong = "fn f(n) {\n" + names + times(30'000, "y = q{0}\n") + "}";
  CHECK(loading(wrong).starts_with("too many mistakes"));
}

TEST_CASE("steps: a long size in the notation") {
  const auto sum = [](std::size_t count) {
    return verdict(Type::parse("[" + times(150, "a{0}+") + times(count, "1+") + "1]"));
  };
  CHECK(sum(1000) == "ok");
  CHECK(sum(100'000) == "limit: steps");
}

TEST_CASE("many unknown ops are quickly refused") {
  const Suite suite = *Suite::parse(times(20'000, "op tf.Nope{0}\n? -> ?\n"), "", Registry());
  CHECK(suite.cases.back().mistake()->message == "unknown op 'tf.Nope20000'");
}

TEST_CASE("loads") {
  const auto loads = [](std::size_t count) {
    const std::string text = times(count, "load \"examples/custom_op/patchify.shape\"\n");
    const Suite suite = *Suite::parse(text, "", Registry());
    return suite.cases.empty() ? "ok" : verdict(*suite.cases[0].mistake());
  };
  CHECK(loads(Limits().loads) == "ok");
  CHECK(loads(Limits().loads + 1) == "limit: loads");
}

TEST_CASE("a 'load' line reads nothing that may never end") {
  const Suite suite = *Suite::parse("load \"/dev/zero\"", "", Registry());
  CHECK(suite.cases.at(0).mistake()->message == "this is neither a plain file nor a folder");
}

TEST_CASE("a registry of very many loads is freed without recursion") {
  Registry registry;
  for (int count = 0; count < 50'000; ++count) REQUIRE(registry.load_text("").empty());
  CHECK(answer(registry, "onnx.Neg", "[n]") == "[n]");
}

}  // namespace dimly::testing
