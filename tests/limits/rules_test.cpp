// The limits on texts and rules, each from both sides.
#include <dimly/conformance.hpp>

#include "support.hpp"

namespace dimly::testing {
namespace {

constexpr Limits kDefault;
/// For work on symbols, where the default takes seconds.
constexpr Limits kFewerSteps = {.steps = 500'000};
constexpr std::size_t kFarTooMany = 50'000;

/// An op that gives this size for an input `[n]`.
std::string giving(const std::string& size, const std::string& statements = "") {
  return "op F { [n] -> [r] where {\n" + statements + "\nr = " + size + "\n} }\n";
}

/// Each function has this body, which calls the one before it.
std::string chain(std::size_t length, const std::string& body) {
  return "fn f0(x) = x\n" + times(length, "fn f{0}(x) = " + body + "\n");
}

/// A list that holds two of one list, and so on: small in memory, and vast to walk.
std::string doubled(const std::string& name, const std::string& leaf) {
  return fmt::format("{0} = fold([x, x] for i in range(45) from x = {1})\n", name, leaf);
}

}  // namespace

TEST_CASE("rules that are too vast to plan go on as they were") {
  const std::vector<std::string> rules = {
      chain(150, "f{1}(x) + 1") + giving("f150(n)"),
      chain(12, "f{1}(x) + f{1}(x + 1)") + giving("f12(n)"),
      chain(8, "f{1}(x + 1) if x > {0} else f{1}(x + 2)") + giving("f8(n)"),
      giving("len(x)", doubled("x", "n") + "require n > 1 or len(x) > 1"),
      giving("len(either(x, 1) ?? [])", "x = fold([n, x] for i in range(3000) from x = n)"),
      giving("n if same(x, n) else 1", "x = fold(repeat([x], ?) for i in range(2000) from x = 1)"),
      giving("sum(n + i for i in range(5000))"),
      "fn twice(f, x) = f(f, x) if x > 0 else x\n" + giving("twice((g, x) => twice(g, x - 1), n)"),
  };
  for (const std::string& text : rules) {
    Registry registry;
    REQUIRE(registry.load_text(text).empty());
    const std::string first = answer(registry, "F", "[3]");
    for (int run = 0; run < 10; ++run) CHECK(answer(registry, "F", "[3]") == first);
  }
}

TEST_CASE("text_bytes") {
  const std::string rule = giving("n");
  CHECK(run(rule, "[n]", {.text_bytes = rule.size()}) == "[n]");
  CHECK(run(rule, "[n]", {.text_bytes = rule.size() - 1}) == "limit: text_bytes");
  CHECK(verdict(Suite::parse("use tf", "", Registry({.text_bytes = 6}))) == "ok");
  CHECK(verdict(Suite::parse("use tf", "", Registry({.text_bytes = 5}))) == "limit: text_bytes");
}

TEST_CASE("nesting in the notation") {
  const auto sequences = [](std::size_t depth) {
    return Type::parse(nest(depth, "seq(", "?", ")"));
  };
  CHECK(verdict(sequences(kDefault.nesting - 1)) == "ok");
  CHECK(verdict(sequences(kDefault.nesting + 1)) == "limit: nesting");
  for (const char* opening : {"seq(", "[]<", "map(int64,"}) {
    CHECK(verdict(Type::parse(times(kFarTooMany, opening))) == "limit: nesting");
  }
  for (const char* opening : {"(", "min(1,", "-("}) {
    CHECK(verdict(Type::parse("[" + times(kFarTooMany, opening))) == "limit: nesting");
  }
  CHECK(verdict(Type::parse("?=" + times(kFarTooMany, "["))) == "limit: nesting");
  CHECK(verdict(OpReference::parse("F(a=" + times(kFarTooMany, "["))) == "limit: nesting");
}

TEST_CASE("nesting in rules") {
  const std::initializer_list<std::pair<const char*, const char*>> forms = {
      {"(", ")"},          {"[", "][0]"}, {"max(0, ", ")"},         {"sum(", " for i in [1])"},
      {"-", " * -1"},      {"1 * ", ""},  {"n if n > 1 else ", ""}, {"none ?? ", ""},
      {"attempt(", ", 0)"}};
  for (const auto& form : forms) {
    const std::string opening = form.first;
    CAPTURE(opening);
    CHECK(run(giving(nest(kDefault.nesting / 4, opening, "n", form.second))) == "[n]");
    CHECK(run(giving(nest(kFarTooMany, opening, "n", form.second))).starts_with("limit: "));
  }
  CHECK(run(giving(nest(kDefault.nesting - 4, "(", "n", ")"))) == "[n]");
  CHECK(run(giving(nest(kDefault.nesting + 1, "(", "n", ")"))) == "limit: nesting");
}

TEST_CASE("no form of a rule is deep or long enough to exhaust the stack") {
  for (const char* link : {"not ", "assume ", "2 ** ", "n < ", "n or ", "n | "}) {
    const std::string outcome = run(giving(times(kFarTooMany, link) + "n"));
    CHECK_MESSAGE(outcome.starts_with("limit: "), std::string(link), " gave ", outcome);
  }
  CHECK(run(giving("n" + times(kFarTooMany, "[0]"))).starts_with("limit: "));
  CHECK(run(giving("sum(n" + times(kFarTooMany, " for i in [1]") + ")")).starts_with("limit: "));
  for (const std::string link :
       {"if n: ", "for i in [1]: ", "if n {{\n", "if n {{ x = 1 }} else "}) {
    const std::string outcome = run(giving("n", times(kFarTooMany, link) + "if n: require n"));
    CHECK_MESSAGE(outcome.starts_with("limit: "), link, " gave ", outcome);
  }
  CHECK(run(giving("n", times(5000, "if n == {0}: return [n]\n"))).starts_with("limit: "));
  CHECK(run("op F { " + times(kFarTooMany, "seq(") + " }") == "limit: nesting");
  CHECK(run("op F(x: " + times(kFarTooMany, "seq(") + " {}") == "limit: nesting");
  CHECK(run("op F { attr a: " + times(kFarTooMany, "[") + " }") == "limit: nesting");
  const std::string sets = times(5000, "types T{1} = T{0}\n") + "types T5000 = int8\n";
  CHECK(run(sets + "op F(x: T0) { s -> s }").find("limit: nesting") != std::string::npos);
}

TEST_CASE("long rules that are flat need no depth") {
  CHECK(run(giving("n", times(20'000, "x{0} = n + {0}\n"))) == "[n]");
  CHECK(run(giving("len([" + times(20'000, "n, ") + "])")) == "[20000]");
}

TEST_CASE("nesting of values") {
  const auto wrapped = [](std::size_t depth, const char* start, const char* step) {
    return run(giving("int(known(v))", fmt::format("v = fold({} for i in range({}) from x = {})",
                                                   step, depth, start)));
  };
  CHECK(wrapped(kDefault.nesting, "[n]", "seq(x)") == "[1]");
  CHECK(wrapped(kDefault.nesting + 1, "[n]", "seq(x)") == "limit: nesting");
  CHECK(wrapped(kDefault.nesting, "n", "[x]") == "[1]");
  CHECK(wrapped(kFarTooMany, "n", "[x]") == "limit: nesting");
}

TEST_CASE("call_depth") {
  for (const char* body :
       {"f{1}(x)", "f{1}(x) if ? else x", "sum(f{1}(x) for i in [1])", "attempt(f{1}(x), 0)",
        "y where {{ [y] = [f{1}(x)] }}", "fold(f{1}(y) for i in [1] from y = x)", "scoped(f{1}(x))",
        "x where {{ require \"{{f{1}(x)}}\" }}"}) {
    const std::string form = body;
    CAPTURE(form);
    CHECK(run(chain(12, form) + giving("f12(n)")) == "[n]");
    CHECK(run(chain(2000, form) + giving("f2000(n)")) == "limit: call_depth");
  }
  const auto arms = [](std::size_t count) {
    return run("op F {\n" + times(count, "when d0_0 == {0}: ? -> [7]\n") + "}", "[?]");
  };
  CHECK(arms(kDefault.call_depth - 20) == "[7]");
  CHECK(arms(kDefault.call_depth + 1) == "limit: call_depth");
  const std::string rules = chain(20, "f{1}(x)") + giving("f20(n)");
  CHECK(run(rules, "[n]", {.call_depth = 100}) == "[n]");
  CHECK(run(rules, "[n]", {.call_depth = 20}) == "limit: call_depth");
}

TEST_CASE("functions that call each other are refused when they are loaded") {
  for (const std::size_t length : {0, 1, 5000}) {
    const std::string ring = fmt::format("fn f0(x) = f{}(x)\n", length) +
                             times(length, "fn f{0}(x) = f{1}(x)\n") + giving("f0(n)");
    CHECK(run(ring).find("recurs") != std::string::npos);
  }
}

TEST_CASE("rank") {
  const auto ones = [](std::size_t rank) { return "[" + times(rank - 1, "1,") + "1]"; };
  CHECK(run("op F { s -> s }", ones(kDefault.rank)) == ones(kDefault.rank));
  CHECK(run("op F { s -> s }", ones(kDefault.rank + 1)) == "limit: rank");
  CHECK(run("op F { s -> [1, *s] }", ones(kDefault.rank - 1)) == ones(kDefault.rank));
  CHECK(run("op F { s -> [1, *s] }", ones(kDefault.rank)) == "limit: rank");
}

TEST_CASE("list_length") {
  const auto counted = [](std::size_t count) {
    return giving(fmt::format("len(range({}))", count));
  };
  CHECK(run(counted(kDefault.list_length)) == "[1048576]");
  CHECK(run(counted(kDefault.list_length + 1)) == "limit: list_length");
  for (const char* list : {"repeat(n, 9223372036854775807)", "range(-2 ** 62, 2 ** 62)",
                           "fold(x + x for i in range(99) from x = [n])",
                           "fold([*x, *x] for i in range(99) from x = [n])",
                           "fold(x + x for i in range(99) from x = \"a\")",
                           "fold(\"{x}{x}\" for i in range(99) from x = \"a\")"}) {
    CHECK_MESSAGE(run(giving(fmt::format("len({})", list))) == "limit: list_length",
                  std::string(list));
  }
}

TEST_CASE("contents") {
  const std::string rule = "op F { [n] -> int64[n] = range(n) }";
  CHECK(run(rule, "[3]", {.contents = 3}) == "int64[3]=[0,1,2]");
  CHECK(run(rule, "[4]", {.contents = 3}) == "int64[4]");
  CHECK(run(rule, "[9223372036854775806]") == "int64[9223372036854775806]");
}

TEST_CASE("outputs") {
  const Registry registry;
  const auto unpack = [&](std::size_t count) {
    return answer(registry, fmt::format("tf.Unpack(num={})", count), "?");
  };
  CHECK(unpack(kDefault.outputs).size() == 2 * kDefault.outputs - 1);
  CHECK(unpack(kDefault.outputs + 1) == "limit: outputs");
  CHECK(unpack(INT64_MAX) == "limit: outputs");
  CHECK(answer(registry, "onnx.Split outputs 9223372036854775807", "?") == "limit: outputs");
}

TEST_CASE("expression_size") {
  const std::string rule = "op F { s -> [sum(s)] }";
  CHECK(run(rule, "[a,b,c]", {.expression_size = 3}) == "[a+b+c]");
  CHECK(run(rule, "[a,b,c,d]", {.expression_size = 3}) == "[?]");
  const auto least = [](std::size_t count) {
    return Type::parse("[min(" + times(count - 1, "a{0},") + "z)]")->dims[0];
  };
  CHECK(least(32).is_symbolic());
  CHECK(least(33).is_unknown());
  CHECK(Dim::symbol(std::string(64 * kDefault.expression_size - 1, 'a')).is_symbolic());
  CHECK(Dim::symbol(std::string(64 * kDefault.expression_size, 'a')).is_unknown());
  CHECK(run("op F { s -> [fresh(), 2] }", "[1]", {.expression_size = 0}) == "[?,2]");
  for (const char* step : {"x * (x + n)", "(x + i) // (n + 2) + x", "max(x * n, x + i)"}) {
    CHECK(run(giving(fmt::format("fold({} for i in range(999) from x = n)", step))) == "[?]");
  }
}

TEST_CASE("steps") {
  const std::string rule = giving("sum(i for i in range(n))");
  CHECK(run(rule, "[100]", {.steps = 1000}) == "[4950]");
  CHECK(run(rule, "[1000]", {.steps = 1000}) == "limit: steps");
  const std::string loops = "xs = range(1000)\n" + times(4, "for i in xs: ") + "require i >= 0";
  CHECK(run(giving("n", loops)) == "limit: steps");
}

TEST_CASE("steps: functions that expand exponentially") {
  CHECK(run(chain(10, "f{1}(f{1}(x))") + giving("f10(n)")) == "[n]");
  CHECK(run(chain(60, "f{1}(f{1}(x))") + giving("f60(n)")) == "limit: steps");
  CHECK(run(chain(40, "attempt(f{1}(f{1}(x)), x)") + giving("f40(n)")) == "limit: steps");
}

TEST_CASE("steps: undecided branches inside one another") {
  const std::string blind = "f{1}(x) if ? else f{1}(x)";
  CHECK(run(chain(10, blind) + giving("f10(n)")) == "[n]");
  CHECK(run(chain(60, blind) + giving("f60(n)")) == "limit: steps");
  const std::string learning = "f{1}(x) if fresh() > x else f{1}(x)";
  CHECK(run(chain(6, learning) + giving("f6(n)")) == "[n]");
  CHECK(run(chain(60, learning) + giving("f60(n)"), "[n]", kFewerSteps) == "limit: steps");
}

TEST_CASE("steps: proofs") {
  const std::string hard =
      "x = fold(max(min(x, fresh()) // 2, fresh() - i) for i in range(20) from x = n)\n";
  CHECK(run(giving("n", hard + "for i in range(1000000): require surely(x > n + i) or true"), "[n]",
            kFewerSteps) == "limit: steps");
}

TEST_CASE("steps: a proof that fails on a long sum costs no more than its attempts") {
  const std::string square =
      "s = [fresh(1, ?) for i in range(22)]\n"
      "x = sum(s[::2]) - sum(s[1::2])\n"
      "for k in range(6): require surely(x * x >= x - k) or true";
  CHECK(run(giving("n", square), "[n]", kFewerSteps) == "[n]");
}

TEST_CASE("steps: values that share their parts") {
  const std::string values = doubled("a", "n") + doubled("b", "n") + doubled("c", "1");
  const auto outcome = [&](const std::string& walk) {
    return run(giving("n", values + "require given(" + walk + ")"));
  };
  for (const char* walk :
       {"a == b", "same(a, b)", "known(a)", "merge(a, b)", "either(a, b)", "new(a)", "a in [b]",
        "sorted([c, c])", "substitute(a, fresh(), 1)", "a if ? else b"}) {
    CHECK_MESSAGE(outcome(walk) == "limit: steps", std::string(walk));
  }
  // Without facts there is nothing to simplify, and contents that do not fit are dropped at once.
  CHECK(outcome("scoped(a)") == "[n]");
  CHECK(outcome("tensor(int64, [1], a)") == "[n]");
}

TEST_CASE("steps: a function that is given itself") {
  CHECK(run("fn own(f) = f(f)\n" + giving("own(own)")) == "limit: call_depth");
}

TEST_CASE("steps: work on long strings") {
  const std::string text = "s = fold(x + x for i in range(19) from x = \"a\")\nt = s[1:] + \"a\"\n";
  for (const char* work : {"s == t", "s <= t", "same(s, t)", "s[:250000] + \"b\" not in t",
                           "find(s, s[:250000] + \"b\") != 0", "len(split(s, s[:250000] + \"b\"))",
                           "len(sorted(repeat(s, 100000)))", "t in repeat(s, 9)"}) {
    const std::string outcome =
        run(giving("n", text + "for i in range(1000000): require i < 0 or " + work));
    CHECK_MESSAGE(outcome == "limit: steps", std::string(work));
  }
}

TEST_CASE("steps: messages, and outputs that share their parts") {
  const std::string text = "s = fold(x + x for i in range(19) from x = \"a\")\n";
  for (const char* work : {"attempt(fail(s), 1)", "attempt(noting(fail(\"\"), s), 1)",
                           "\"{handle(repeat(tensor(int64, repeat(n, 256)), 999))}\""}) {
    const std::string loop = fmt::format("for i in range(1000000): require {} or i", work);
    CHECK_MESSAGE(run(giving("n", text + loop)) == "limit: steps", std::string(work));
  }
  Registry registry;
  REQUIRE(registry.load_text("op F(x) -> any... { [n] -> repeat(n * n + 1, 256)... }").empty());
  CHECK(answer(registry, "F outputs 100", "[n]").starts_with("[n*n+1,"));
  CHECK(answer(registry, "F outputs 65000", "[n]") == "limit: steps");
}

TEST_CASE("sizes near 2^63 are exact or refused, and never wrap") {
  const std::string half = "[4611686018427387903]";
  CHECK(run(giving("2 * n"), half) == "[9223372036854775806]");
  for (const char* size :
       {"3 * n", "n + n + n", "0 - n - n - n", "n ** 2", "2 ** n", "sum([n, n, n])",
        "product([n, 4])", "-(-2 * n - 2)", "(-2 * n - 2) // -1"}) {
    CHECK_MESSAGE(run(giving(size), half) == "rejected", std::string(size));
  }
  CHECK(run(giving("n * 2 ** 62 * 2")) == "[?]");
  CHECK(run(giving("min(n, 9223372036854775807)")) == "[n]");
  const Registry registry;
  CHECK(answer(registry, "onnx.Concat(axis=0)", half + ";" + half) == "[9223372036854775806]");
  CHECK(answer(registry, "onnx.Concat(axis=0)", times(2, half + ";") + half) == "rejected");
  CHECK(answer(registry, "onnx.Flatten(axis=0)", "[4294967296,4294967296]") == "rejected");
  CHECK((Dim(INT64_MAX) + 1).is_unknown());
  CHECK(floor_div(INT64_MIN, -1).is_unknown());
}

}  // namespace dimly::testing
