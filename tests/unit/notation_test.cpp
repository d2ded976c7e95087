#include <doctest/doctest.h>

#include <dimly/registry.hpp>

using namespace dimly;

namespace {

std::string reprinted(std::string_view text, const Limits& limits = {}) {
  const auto types = parse_types(text, limits);
  return types ? dimly::to_string(std::span(*types)) : types.error().message;
}

std::string op_reprinted(std::string_view text) {
  const auto op = OpReference::parse(text);
  return op ? op->to_string() : op.error().message;
}

std::string repeated(std::string_view part, std::size_t count) {
  std::string text;
  while (count-- > 0) text += part;
  return text;
}

}  // namespace

TEST_CASE("notation: canonical text prints as it was read") {
  for (const std::string text : {"",
                                 "?",
                                 "[];[1,?]",
                                 "float32[batch,3,(h+1)//2]",
                                 "int64?",
                                 "int64[2]=[batch,-1]",
                                 "int32?=[[1,10],[2,20]]",
                                 "_;[1]",
                                 "[]<float32[1,2],?>",
                                 "seq(float32[?,3])",
                                 "seq(int64[2],n)",
                                 "optional(seq(bool?))",
                                 "sparse(float32[4])",
                                 "map(string,float32[])",
                                 "float32[4]=[0.1,-inf,nan,1e+20]",
                                 "bool[2]=[true,?]",
                                 R"(string[]="a\"\n\udcff#")",
                                 "[`batch size`,`None`]",
                                 "int64[]=-9223372036854775808",
                                 "int64[0,3]=[]",
                                 "int64?=[[],[]]"}) {
    CHECK(reprinted(text) == text);
    CHECK(*parse_types(text) == *parse_types(text));
  }
}

TEST_CASE("notation: other spellings mean the same") {
  CHECK(reprinted(" Float [ 1 , 2 , ] ;\n Long ? ") == "float32[1,2];int64?");
  CHECK(reprinted("[2+3*4, -7//2+9, -7%3, max(1,5,2), -(2-3)]") == "[14,5,2,5,1]");
  CHECK(reprinted("float32[2]=[1,2]; bool[]=1") == "float32[2]=[1.0,2.0];bool[]=true");
  CHECK(reprinted("uint64[2]=[1,18446744073709551615]") == "uint64[2]=[1,?]");
  CHECK(*Type::parse("[größe]") == *Type::parse("[`größe`]"));
}

TEST_CASE("notation: empty contents take a declared shape that is empty") {
  CHECK(Type::parse("int64[2,0]=[]")->contents == Contents{{2, 0}, {}});
  CHECK(Type::parse("int64[?,0]=[]")->contents == Contents{{0}, {}});
}

TEST_CASE("notation: a mistake says what to write") {
  const std::pair<std::string, std::string> cases[] = {
      {"(1,2)", "write [1,2] for (1,2)"},
      {"[None,3]", "write ? for a size that is unknown"},
      {"[-1,3]", "write ? for one that is unknown"},
      {"[1,\u00A02]", "write a plain space"},
      {"string[]=\u201Ca\u201D", "write a straight \""},
      {"flaot32[1]", "did you mean 'float32'?"},
      {"float32", "write float32[] for a scalar"},
      {"[n/2]", "write // to divide"},
      {"[1,2", "to close the '[' at column 1"},
      {"[*]", "only stand in an expected result"},
      {"in0", "only stand in an expected result"},
      {"[1.5]", "expected a whole number"},
      {"[1//0]", "division by zero"},
      {"[9223372036854775808]", "does not fit in 64 bits"},
      {"[9223372036854775807+1]", "does not fit in 64 bits"},
      {"int8[]=128", "a tensor of int8 cannot hold 128"},
      {"int64[]=\"a\"", "cannot hold"},
      {"int64?=[[1],[2,3]]", "equally long"},
      {R"(string[]="\q")", "is no escape"},
  };
  for (const auto& [text, advice] : cases) {
    const std::string message = reprinted(text);
    CHECK_MESSAGE(message.find(advice) != std::string::npos, message);
  }
  CHECK(parse_types("[1];[x y]").error().place.column == 8);
}

TEST_CASE("notation: limits hold from both sides") {
  CHECK(reprinted("[1,2]", {.rank = 2}) == "[1,2]");
  CHECK(reprinted("[1,2,3]", {.rank = 2}) == "more than 2 dimensions (limit: rank)");
  CHECK(reprinted("seq(seq(?))", {.nesting = 2}) == "seq(seq(?))");
  CHECK(reprinted("seq(seq([]))", {.nesting = 2}).ends_with("(limit: nesting)"));
  CHECK(reprinted("?=[1,2,3]", {.list_length = 2}).ends_with("(limit: list_length)"));
  for (const char* opener : {"(", "-", "min("}) {
    CHECK(parse_types("[" + repeated(opener, 100'000)).error().kind == Error::Kind::Limit);
  }
  CHECK(reprinted("[" + repeated("1+", 100'000) + "0]") == "[100000]");
}

TEST_CASE("notation: types take sizes for their symbols") {
  const Type type = Type::parse("float32[2*n,m]=[n]")->at({{"n", 3}});
  CHECK(type.to_string() == "float32[6,m]=[3.0]");
  CHECK_FALSE(type.to_shape());
  CHECK(type.at({{"m", 1}}).to_shape() == Shape(ScalarType::Float, {6, 1}));
}

TEST_CASE("op references print as they were read") {
  for (const std::string text :
       {"Same", "onnx.Split@13(axis=1) outputs 3", "onnx.ml.Scaler@1(scale=[2.0,-inf])",
        R"(my-pack.A(s="x", b=true, T=float32, f=func("body"), none=[]))",
        "tf.A(s=shape([1,?]), t=tensor(int32[]=1), u=type(seq(float32?)))",
        R"("a b.C"("x y"=1))"}) {
    CHECK(op_reprinted(text) == text);
  }
}

TEST_CASE("lists and symbolic attributes print as they are read") {
  for (const char* text :
       {"A(size=[b,-1], n=(h+1)//2, m=-k, open=?, name=`bool`)", "A(x=-inf, y=nan)"}) {
    CHECK(op_reprinted(text) == text);
  }
  for (const char* text :
       {"list()", "list(float32[2],_,int64[]=n)", "list(?)", "list([2]...)", "list([n]...,k)"}) {
    CHECK(Type::parse(text)->to_string() == text);
  }
  CHECK(Type::parse("list([n]...,k)")->at({{"k", 2}, {"n", 3}}).to_string() == "list([3],[3])");
}

TEST_CASE("op references: a mistake says what to write") {
  CHECK(Registry()
            .op("tf.Conv2D(padding=SAME)")
            .error()
            .message.ends_with("write \"SAME\" for a string"));
  CHECK(op_reprinted("A(pads=(1,2))").ends_with("write [1,2] for (1,2)"));
  CHECK(op_reprinted("A(a=1, a=2)") == "'a' is given twice");
  CHECK(op_reprinted("A@x") == "expected a version, but found 'x'");
}
