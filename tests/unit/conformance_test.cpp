// The runner's own tests: what must pass, and each kind of wrong expectation that must fail.
#include <doctest/doctest.h>

#include <dimly/conformance.hpp>

#include "tools/conformance/known_failures.hpp"

using namespace dimly;

namespace {

constexpr std::string_view kRules = R"(pack t
op Whole(x) -> any { ? -> x }
op First(a: T, b: T) -> T { s; ? -> s }
op Flip(x: T) -> T { [a, b] -> [b, a] }
op Grow(x: T) -> T { [n] -> [n + 1] }
op Vague(x: T) -> T { ? -> ? }
op Sizes(x: T) -> int64 { [*dims] -> [len(dims)] = dims }
op Half(x: T) -> T { [] -> [] = contents(x) / 2 }
op Pair(x: T) -> T, T { s -> s; _ }
op Listed(x: T) -> seq(T) { [n, *rest] -> seq(rest, n) }
op Handle(x: T) -> resource { s -> [] holding tensor(T, s) }
op Sink(x: T) { [] -> }
op Source() -> int32 { -> [] }
op Faulty(x: T) -> T {
  attr size: any = "two"
  [n] -> [n - size]
}
)";

const Registry& rules() {
  static const Registry registry = [] {
    Registry loaded;
    const std::vector<Error> errors = loaded.load_text(kRules);
    if (!errors.empty()) throw BadResult(errors[0]);
    return loaded;
  }();
  return registry;
}

std::vector<Case> cases_of(const std::string& text) {
  return Suite::parse("use t\n" + text, "t.infer", rules())->cases;
}

/// A `+` or a `-` for each case.
std::string verdicts(const std::string& text) {
  std::string marks;
  for (const Case& item : cases_of(text)) marks += item.run().passed ? '+' : '-';
  return marks;
}

using Texts = std::initializer_list<std::string>;

/// `start` is everything before the arrow.
void check(const std::string& start, Texts right, Texts wrong) {
  CAPTURE(start);
  for (const std::string& expectation : right)
    CHECK_MESSAGE(verdicts(start + " -> " + expectation) == "+", expectation);
  for (const std::string& expectation : wrong) {
    const std::vector<Case> cases = cases_of(start + " -> " + expectation);
    CHECK_MESSAGE((!cases.at(0).mistake() && !cases[0].run().passed), expectation);
  }
}

const std::string kByValue = "compare values\n";

}  // namespace

TEST_CASE("identity: a shape that is passed through is that input only") {
  check("op First\n[1,2];[1,2]", {"in0", "in1|in0", "in0|in2?", "*"},
        {"in1", "in0?", "in7", "[1,2]", "[d0_0,d0_1]", "[*,*]", "?"});
  check("op First\n?;?", {"in0"}, {"?", "in1"});
  check("op Vague\n?", {"?"}, {"in0", "[]"});
}

TEST_CASE("identity: a dimension that is passed through is that dimension only") {
  check("op Flip\n[2,2]", {"[d0_1,d0_0]", "[d0_0|d0_1,*]"},
        {"[d0_0,d0_1]", "[2,2]", "[d0_1]", "[d0_1,d0_0,*]", "[d1_1,d0_0]", "in0", "?"});
  check("op Flip\n[?,2]", {"[d0_1,d0_0]"}, {"[d0_1,?]"});
}

TEST_CASE("identity: a new dimension is its value only") {
  check("op Grow\n[2]", {"[3]", "[d0_0+1]"}, {"[4]", "[?]", "[d0_0]", "[n]"});
  check("op Grow\n[?]", {"[?]"}, {"[1]", "[d0_0]"});
}

TEST_CASE("values: origins stand for their values") {
  check(kByValue + "op First\n[1,?];[1,?]", {"in0", "in1", "[1,?]", "[d1_0,d1_1]"},
        {"[2,?]", "[?,?]", "[1,1]", "[1]", "?", "[d0_5,*]"});
  check(kByValue + "op First\n[1];[2]", {"in0"}, {"in1", "[d1_0]"});
  CHECK(verdicts(kByValue + "op Flip\n[1,2] -> [2,1]\ncompare identity\n[1,2] -> [2,1]") == "+-");
}

TEST_CASE("values: an expression must be equal for all sizes") {
  check(kByValue + "op Grow\n[n]", {"[1+n]", "[(2*n+3)//2]", "[?]"},
        {"[n]", "[m+1]", "[1]", "[max(n+1,2)]"});
}

TEST_CASE("an element type is checked where it is given") {
  check("op Grow\nint32[2]", {"[3]", "int32[3]", "int32*"}, {"int64[3]", "int64*"});
  check("op Grow\n[2]", {}, {"float32[3]"});
}

TEST_CASE("contents are checked where they are given") {
  check("op Sizes\n[2,n,?]", {"[3]", "[3]=[2,n,?]", "[3]=[*,?,*]"},
        {"[3]=[3,n,?]", "[3]=[2,m,?]", "[3]=[2,n,1]", "[3]=[?,n,?]", "[3]=[2,n]", "[3]=[[2,n,?]]",
         "[3]=[]"});
  check("op Grow\nint64[0]", {}, {"[1]=[0]"});
  check("op Sizes\n[9007199254740993]", {}, {"[1]=[9007199254740992]"});
  check("op Whole\nstring[]=\"a\"", {"*=\"a\""}, {"*=\"b\"", "*=true"});
}

TEST_CASE("floats are compared within the tolerance") {
  check("op Half\nfloat64[]=1.0", {"[]=0.5", "[]=0.5000009"}, {"[]=0.500002", "[]=nan"});
  check("tolerance 0.1\nop Half\nfloat64[]=1.0", {"[]=0.59"}, {"[]=0.61"});
  check("op Half\nfloat32[]=246913.578", {"[]=123456.789"}, {"[]=123456.8"});
}

TEST_CASE("containers and handles are checked by what they hold") {
  check(kByValue + "op Listed\nint32[4,2]", {"seq(int32[2])", "seq([*],4)", "seq(*)", "*"},
        {"seq(int32[3])", "seq(int64[2])", "seq([2],5)", "seq([2],?)", "optional([2])", "[2]", "?",
         "int32*"});
  check("op Handle\nint32[4]", {"[]", "[]<int32[4]>", "[]<*>"},
        {"[]<int32[5]>", "[]<int64[4]>", "[]<>", "[]<*,*>"});
  check("op Whole\n[]<int32[4]>", {"in0<int32[4]>"}, {"in0<int32[5]>"});
  check(kByValue + "op Whole\nmap(int64,bool[])", {"map(int64,[])", "in0"}, {"map(string,[])"});
}

TEST_CASE("the outputs are counted") {
  check("op Pair\n[1]", {"in0;_", "in0;*"}, {"in0", "in0;?", "_;_", "in0;*;*", ""});
  check("op Sink\n[]", {"", "\"\""}, {"*", "error"});
  check("op Source\n", {"int32[]"}, {""});
}

TEST_CASE("an expected error is part of a rejection's message") {
  check("op Flip\n[1]", {"error", "error \"must be rank 2\"", R"(error "must be " "rank")"},
        {"error \"rank 3\"", "error \"input 0\"", "*"});
  check("op Flip\n[1,2]", {}, {"error"});
}

TEST_CASE("only a rejection counts as an expected error") {
  CHECK(verdicts("op Faulty\n[1] -> error") == "-");
  CHECK(verdicts("op Missing\n[1] -> error") == "-");
  CHECK(verdicts("op Flip(missing=1)\n[1] -> error") == "-");
  CHECK(verdicts("op Flip\n[1,,] -> error") == "-");
  CHECK(verdicts("[1] -> error") == "-");
}

TEST_CASE("macros paste from C++") {
  CHECK(verdicts(R"x(op Flip
    // A comment (with a bracket
    INFER_OK(anything, "[1,2]", "[d0_1,d0_0]");  // another [
    INFER_ERROR("must be "  // a third
                "rank 2", op,
                "[1]");
    INFER_OK(op, "[1,2]", "[d0_0,d0_1]");
    INFER_ERROR("# is text here", op, "[1]");)x") == "++--");
}

TEST_CASE("a statement goes on while a bracket is open") {
  const auto cases =
      cases_of("test two words # no more\nop Grow(\n)\n[8  # half\n// of it\n  + 8//2\n] -> [13]");
  REQUIRE(cases.size() == 1);
  CHECK(cases[0].run().passed);
  CHECK(cases[0].test() == "two words");
  CHECK(cases[0].place().line == 5);
}

TEST_CASE("a malformed statement fails alone") {
  for (const std::string bad :
       {"[1 -> [2]", "[1] -> [2", "[1]] -> [2]", "\"[1] -> [2]", "[1]", "what is this",
        "INFER_OK(op, \"[1]\", \"[2]\"", "INFER_OK(op,\n 1,\n \"[2]\");", "[1] -> flot32[2]",
        "compare other", "tolerance -1", "use", "load \"missing.shape\""}) {
    CHECK_MESSAGE(verdicts("op Grow\n[1] -> [2]\n" + bad + "\n[2] -> [3]") == "+-+", bad);
  }
}

TEST_CASE("the cases of a malformed op line do not run on the op before it") {
  CHECK(verdicts("op Grow\n[1] -> [2]\nop Grow(\n[1] -> [2]\nop Grow\n[1] -> [2]") == "+-+");
  CHECK(verdicts("op Grow(a=)\nop Grow\n[1] -> [2]") == "-+");
}

TEST_CASE("a mistake inside quotes has its place in the file") {
  const std::optional<Error> mistake =
      cases_of("op Grow\nINFER_OK(op,\n  \"[1,None]\", \"?\");").at(0).mistake();
  CHECK(mistake.value_or(Error()).to_string() ==
        "t.infer:4:7: error: write ? for a size that is unknown, instead of None\n"
        "    \"[1,None]\", \"?\");\n        ^");
}

TEST_CASE("an example compares by identity only if it names an origin") {
  const std::string text = R"(pack e
op Turn@2, Spin(x: T) -> T {
  attr extra = 0
  [a, b] -> [b, a + extra]
  example [1,2] -> [2,1]  # by value
  example [1,2] -> [d0_1,1]
  example (extra=1): [1,2] -> [d0_1,2]
  example Spin(extra=2) outputs 1: "[1,2]" -> "[2,3]"
  example @1: [1,2] -> [2,1]
  example [1] -> error "a: b"
}
)";
  Registry registry;
  REQUIRE(registry.load_text(text).empty());
  const std::vector<Case> cases = Suite::parse_examples(text, "e.shape", registry)->cases;
  std::string marks;
  for (const Case& item : cases) marks += item.run().passed ? '+' : '-';
  CHECK(marks == "+-++--");
  CHECK(cases.at(2).id() == "e.Turn(extra=1): [1,2]");
  CHECK(cases.at(2).place().line == 7);
}

TEST_CASE("a known failure is told by its op and inputs, however they are spelt") {
  const auto entries =
      parse_known_failures("# One\n# reason.\nt.A(b=2,a=1): [1, 2]\nt.B:  # Its own.\n", "list");
  REQUIRE(entries->size() == 2);
  CHECK(entries->at(0).id == cases_of("op A(a=1, b=2)\n\"[1,1+1]\" -> ?").at(0).id());
  CHECK(entries->at(0).reason == "One reason.");
  CHECK(entries->at(1).reason == "Its own.");
  CHECK(parse_known_failures("# Far away.\n\nt.A: [1]", "list").error().place.line == 3);
}
