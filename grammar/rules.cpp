#include "grammar/rules.hpp"

#include <array>
#include <charconv>
#include <limits>
#include <utility>

#include "grammar/builder.hpp"

namespace dimly::grammar {
namespace rules {
namespace {

using enum Syntax;
using peg::at;
using peg::not_at;
using peg::one;
using peg::opt;
using peg::plus;
using peg::seq;
using peg::sor;
using peg::star;

std::size_t indentation_at(std::string_view text, const char* at) {
  const std::size_t start =
      text.substr(0, static_cast<std::size_t>(at - text.data())).rfind('\n') + 1;
  return std::min(text.find_first_not_of(" \t", start), text.size()) - start;
}

/// Space, and line ends if the next line is indented further. What follows `->` may be nothing.
struct continuation : Wrapper {
  DIMLY_MATCH {
    const char* here = skip_space(in.current(), in.end(), false);
    const char* next = skip_space(here, in.end(), true);
    const bool goes_on = next != here && next != in.end() &&
                         indentation_at(state.text, next) > indentation_at(state.text, here);
    in.bump(static_cast<std::size_t>((goes_on ? next : here) - in.current()));
    return true;
  }
};

/// Everything up to the end of a conformance case, which another grammar reads.
struct raw_case : Wrapper {
  DIMLY_MATCH {
    const char* at = in.current();
    const char* end = at;
    const std::size_t indentation = indentation_at(state.text, at);
    for (int open = 0; at != in.end() && (*at != '}' || open > 0);
         at = skip_space(end, in.end(), false)) {
      if (*at == '\n') {
        const char* next = skip_space(at, in.end(), true);
        const bool is_deeper = indentation_at(state.text, next) > indentation;
        if (next == in.end() || !(is_deeper || (open > 0 && (*next == ']' || *next == ')')))) break;
        at = next;
      }
      open += *at == '(' || *at == '[' ? 1 : *at == ')' || *at == ']' ? -1 : 0;
      end = *at == '"' ? end_of_string(at, in.end()) : at + 1;
    }
    const auto size = static_cast<std::size_t>(end - in.current());
    in.bump(size);
    return size != 0;
  }

  static const char* end_of_string(const char* at, const char* end) {
    for (++at; at != end && *at != '\n'; ++at) {
      if (*at == '"') return at + 1;
      if (*at == '\\' && at + 1 != end) ++at;
    }
    return at;
  }
};

// clang-format off

// Tokens

struct letter : sor<peg::identifier_first, peg::utf8::ranges<0xC0, 0x1FFF, 0x3040, 0xD7FF>> {};
struct word_character : sor<letter, peg::digit> {};
template <Phrase text> struct word : seq<spelled<text>, not_at<word_character>> {};
template <typename Rule> using mark = node<Mark, Rule>;
template <typename Rule> using separated = seq<Rule, star<gap, one<','>, lines, Rule>>;
template <typename Rule> using items = opt<separated<Rule>, opt<gap, one<','>>>;

struct reserved : sor<word<"if">, word<"else">, word<"and">, word<"or">, word<"not">, word<"in">,
                      word<"for">, word<"assume">> {};
struct identifier : seq<letter, star<word_character>> {};
struct name : seq<not_at<reserved>, node<Name, identifier>> {};
struct a_name : expect<"a name", name> {};
struct digits : plus<peg::digit> {};
struct exponent : seq<one<'e', 'E'>, opt<one<'+', '-'>>, digits> {};
struct fraction : sor<seq<one<'.'>, digits, opt<exponent>>, exponent> {};
struct number : sor<node<Float, digits, fraction>, node<Integer, digits>> {};
struct unknown : node<Unknown, one<'?'>> {};
struct version : seq<one<'@'>, expect<"a version", node<Version, digits>>> {};
struct arrow : spelled<"->"> {};
struct ellipsis : spelled<"..."> {};
struct equals : seq<gap, one<'='>, not_at<one<'='>>, lines> {};
struct line_end : seq<gap, expect<"the end of the line", at<sor<one<'\n', '}'>, peg::eof>>>> {};

// Expressions

struct expression;
struct disjunction;
struct pattern;
struct an_expression : expect<"an expression", expression> {};

struct literal : node<Literal, plus<sor<spelled<"{{">, seq<one<'\\'>, peg::not_one<'\n'>>,
                                        peg::not_one<'"', '{', '\\', '\n'>>>> {};
struct quoted : seq<one<'"'>, star<sor<literal, enclosed<'{', an_expression, '}'>>>,
                    expect<"a closing quote", one<'"'>>> {};
struct string : node<String, quoted, star<sor<seq<gap, at<one<'"'>>>, continuation>, quoted>> {};

struct target : chain<Tuple, separated<pattern>> {};
struct for_head : seq<word<"for">, gap, expect<"a name or a pattern", target>, gap,
                      expect<"'in'", word<"in">>, gap, expect<"an expression", disjunction>> {};
struct filter : seq<word<"if">, gap, expect<"a condition", disjunction>> {};
struct from : node<From, word<"from">, gap, expect<"a name or a pattern", target>,
                   expect<"'='", equals>, an_expression> {};
struct clauses : seq<gap, node<For, for_head>, star<gap, sor<node<For, for_head>, filter>>,
                     opt<gap, from>> {};
struct spread : node<Spread, one<'*'>, gap, an_expression> {};
struct item : sor<spread, chain<Comprehension, expression, opt<clauses>>> {};
struct parameter_names : sor<identifier, seq<one<'('>, star<peg::not_one<'(', ')'>>, one<')'>>> {};
struct lambda : seq<at<parameter_names, gap, spelled<"=>">>,
                    node<Lambda, sor<name, enclosed<'(', items<name>, ')'>>, gap, spelled<"=>">, lines, an_expression>> {};
struct keyword : node<Keyword, name, equals, sor<lambda, an_expression>> {};
struct list : node<List, enclosed<'[', items<item>, ']'>> {};
struct name_or_call : seq<at<letter>, sor<node<Call, name, enclosed<'(', items<sor<lambda, keyword, item>>, ')'>>, name>> {};
struct tuple : refuse<"a shape or a list stands in square brackets; write [a, b] for (a, b)", one<','>> {};
struct parentheses : enclosed<'(', seq<an_expression, gap, opt<tuple>>, ')'> {};
struct primary : sor<name_or_call, number, list, string, unknown, parentheses> {};

struct colon : seq<gap, mark<one<':'>>, gap> {};
struct slice : node<Slice, colon, opt<expression>, opt<colon, opt<expression>>> {};
struct subscript : node<Subscript, enclosed<'[', seq<items<item>, opt<slice>>, ']'>> {};
struct postfix : chain<Postfix, primary,
                       star<sor<subscript, seq<mark<one<'?'>>, not_at<one<'?'>>>>>> {};

template <Syntax kind, typename Operand, typename Space, typename... Signs>
using infix = chain<kind, Operand, star<Space, mark<sor<Signs...>>, lines, expect<"an expression", Operand>>>;
template <typename Sign, typename Operand>
using prefix = node<Prefix, mark<Sign>, gap, nested<expect<"an expression", Operand>>>;

struct minus : seq<one<'-'>, not_at<one<'>'>>> {};
struct factor;
struct power : chain<Operation, postfix,
                     opt<gap, mark<spelled<"**">>, lines, nested<expect<"an expression", factor>>>> {};
struct factor : sor<prefix<minus, factor>, power> {};
struct product : infix<Operation, factor, gap, spelled<"//">, one<'*', '/', '%'>> {};
struct sum : infix<Operation, product, sor<seq<lines, at<one<'+'>>>, gap>, one<'+'>, minus> {};
struct merge : infix<Operation, sum, gap, one<'|'>> {};
struct fallback : infix<Operation, merge, gap, spelled<"??">> {};
struct comparison : infix<Comparison, fallback, gap, spelled<"==">, spelled<"!=">, spelled<"<=">, spelled<">=">,
                          one<'<', '>'>, word<"in">, seq<word<"not">, gap, word<"in">>> {};
struct negation : sor<prefix<sor<word<"not">, word<"assume">>, negation>, comparison> {};
struct conjunction : infix<Logic, negation, lines, word<"and">> {};
struct disjunction : infix<Logic, conjunction, lines, word<"or">> {};
struct alternative : seq<gap, word<"if">, gap, expect<"a condition", disjunction>, lines,
                         expect<"'else'", word<"else">>, lines, expect<"an expression", disjunction>> {};
struct expression : chain<Ternary, disjunction, star<alternative>> {};

// Patterns

struct a_pattern : expect<"a pattern", pattern> {};
struct each : node<Each, word<"each">, gap, name> {};
struct run : node<Run, one<'*'>, opt<sor<each, unknown, name>>> {};
struct placed : chain<At, pattern, opt<gap, word<"at">, gap, an_expression>> {};
struct brackets : node<Brackets, enclosed<'[', items<sor<run, placed>>, ']'>> {};
struct required : node<Required, sor<number, prefix<minus, number>, parentheses>> {};
struct container : node<Container, at<sor<word<"seq">, word<"optional">>>, name,
                        enclosed<'(', separated<a_pattern>, ')'>> {};
struct typed : node<Typed, name, sor<brackets, unknown>> {};
struct pattern : chain<As, sor<brackets, unknown, required, each, container, typed, name>,
                       opt<gap, word<"as">, gap, sor<each, a_name>>> {};

// Statements

struct statement;
template <Phrase wanted, typename Line>
using braces = seq<one<'{'>, lines,
                   nested<star<not_at<sor<one<'}'>, peg::eof>>, expect<wanted, Line>, line_end, lines>>,
                   expect<"'}'", one<'}'>>>;
struct block : node<Block, braces<"a statement or '}'", statement>> {};
struct branch : seq<gap, expect<"':' or '{'", sor<block, seq<one<':'>, lines,
                    node<Block, nested<expect<"a statement", statement>>>>>>> {};
struct where : seq<lines, word<"where">, gap, block> {};

struct output : node<Output, not_at<word<"where">, gap, one<'{'>>, opt<mark<one<'*'>>>, expression,
                     opt<lines, equals, node<Default, an_expression>>,
                     opt<lines, word<"holding">, lines, node<Holding, an_expression>>,
                     opt<gap, mark<ellipsis>>> {};
struct outputs : seq<output, star<gap, one<';'>, lines, expect<"an output", output>>> {};

struct wrong_quote : seq<at<peg::utf8::one<'\'', 0x2018, 0x2019, 0x201C, 0x201D>>, expect<"a message", peg::failure>> {};
struct message : sor<seq<lines, word<"else">, lines, node<Else, sor<sum, wrong_quote>>>,
                     seq<lines, word<"noting">, lines, node<Noting, sor<sum, wrong_quote>>>> {};
struct binding : node<Binding, target, equals, an_expression, opt<message>> {};
struct require : node<Require, word<"require">, gap, expect<"a condition", expression>, opt<message>> {};
struct if_arm : seq<word<"if">, gap, expect<"a condition", disjunction>, branch> {};
struct if_statement : node<If, if_arm, star<lines, word<"else">, gap, if_arm>,
                           opt<lines, word<"else">, branch>> {};
struct return_statement : node<Return, word<"return">, node<Outputs, continuation, opt<outputs>>> {};
/// Only a space and the start of a number make `flops` a keyword. No name is ever followed by those.
struct amount_start : sor<seq<not_at<reserved>, not_at<word<"as">>, word_character>, one<'(', '['>,
                          seq<one<'?'>, not_at<one<'?'>>>> {};
struct flops : node<Flops, word<"flops">, plus<peg::blank>, at<amount_start>, an_expression> {};
struct statement : sor<require, flops, if_statement, node<For, for_head, branch>, return_statement, binding,
                       node<Check, expression, opt<message>>> {};

// Signatures

struct type_union;
struct type_member : node<TypeMember, name, opt<enclosed<'(', seq<separated<type_union>, opt<mark<one<'?'>>>>, ')'>>, opt<version>> {};
struct type_union : node<TypeUnion, type_member, star<gap, one<'|'>, lines, expect<"a type", type_member>>> {};
struct a_type : expect<"a type", type_union> {};
struct port_type : seq<opt<sor<mark<one<'*'>>, seq<node<Count, identifier>, gap, one<'*'>, gap>>>, a_type> {};
struct port_end : opt<mark<sor<ellipsis, one<'?'>>>> {};
struct input : node<Port, node<Name, identifier>, opt<mark<one<'?'>>>,
                    opt<gap, one<':'>, gap, port_type>, port_end> {};
struct result : node<Port, opt<name, opt<mark<one<'?'>>>, gap, one<':'>, gap>, port_type, port_end> {};
struct dotted : node<Name, identifier, star<one<'.'>, plus<word_character>>> {};
struct op_name : node<OpName, expect<"a name", dotted>, opt<version>> {};
struct attribute;
struct arguments : seq<items<input>, opt<gap, one<';'>, lines, separated<attribute>>> {};
struct head : node<Head, word<"op">, gap, separated<op_name>,
                   opt<lines, node<Inputs, enclosed<'(', arguments, ')'>>>,
                   opt<lines, arrow, lines, node<Results, not_at<one<'{'>>, separated<result>>>> {};

// An op's body

/// A keyword that starts a line of a body, unless it is the first pattern of an arm.
template <typename Word>
using starts = seq<Word, gap, not_at<sor<one<';'>, ellipsis>>>;

struct kinds;
struct kind : sor<name, string, enclosed<'[', kinds, ']'>> {};
struct kinds : node<Kinds, expect<"a kind such as int", kind>,
                    star<gap, one<'|'>, lines, expect<"a kind such as int", kind>>> {};
struct given : seq<equals, node<Default, an_expression>> {};
struct attribute : node<Attribute, a_name, opt<version>, opt<mark<one<'?'>>>, opt<version>,
                        opt<gap, one<':'>, lines, kinds>, opt<given>> {};
struct ignore : node<Ignore, starts<word<"ignore">>, not_at<arrow>, separated<expect<"a name or '*'", node<Name, sor<identifier, one<'*'>>>>>> {};
struct type_line : node<TypeLine, starts<word<"type">>, name, opt<gap, one<':'>, lines, a_type>, opt<given>> {};
struct example : seq<starts<word<"example">>, expect<"a case", node<Example, raw_case>>> {};

struct input_pattern : sor<node<Repeat, ellipsis>, node<Repeat, pattern, gap, ellipsis>, pattern> {};
struct patterns : opt<input_pattern, star<gap, one<';'>, lines, expect<"a pattern", input_pattern>>> {};
template <typename Side>
using maybe_quoted = sor<spelled<"\"\"">, seq<one<'"'>, gap, Side, gap, expect<"a closing quote", one<'"'>>>, Side>;
struct when : seq<starts<word<"when">>, node<When, an_expression>, gap, expect<"':'", one<':'>>, lines> {};
struct arm : node<Arm, opt<when>, node<Patterns, maybe_quoted<patterns>>, lines,
                  expect<"'->'", arrow>, continuation, node<Outputs, maybe_quoted<opt<outputs>>>,
                  opt<where>> {};

struct body_line : sor<example, seq<starts<word<"attr">>, separated<attribute>>, ignore, type_line,
                       seq<starts<word<"let">>, expect<"a binding", binding>>, require, flops, arm> {};

// Declarations

struct op : node<Op, plus<head, lines>,
                 expect<"'{'", node<Body, braces<"an arm or '}'", body_line>>>> {};
struct parameter : node<Parameter, opt<mark<one<'*'>>>, name, opt<equals, an_expression>> {};
struct function : node<Function, word<"fn">, gap, a_name,
                       expect<"'('", node<Parameters, enclosed<'(', items<parameter>, ')'>>>, gap,
                       expect<"'=' or '{'", sor<block, seq<equals, an_expression, opt<where>>>>> {};
struct pack_name : expect<"a pack's name", sor<string, dotted>> {};
struct pack : node<Pack, word<"pack">, gap, pack_name, opt<gap, mark<word<"unchecked">>>> {};
struct use : node<Use, word<"use">, gap, pack_name> {};
struct types : node<Types, word<"types">, gap, a_name, expect<"'='", equals>, a_type> {};
struct declaration : sor<op, function, pack, use, ignore, types> {};
struct file : seq<lines, star<not_at<peg::eof>,
                              expect<"'op', 'fn', 'types', 'pack', 'use' or 'ignore'", declaration>,
                              line_end, lines>> {};

// clang-format on

}  // namespace
}  // namespace rules

Parsed<Syntax> parse_rules(std::string_view text, std::string_view part, std::size_t max_nesting) {
  return parse_with<rules::file, Syntax>(text, part, max_nesting);
}

bool has_mark(const SyntaxTree& tree, std::string_view mark) {
  return std::ranges::any_of(tree.children, [&](const SyntaxTree& child) {
    return child.kind == Syntax::Mark && child.text == mark;
  });
}

std::int64_t version_of(const SyntaxTree& tree) {
  const SyntaxTree* digits = tree.find(Syntax::Version);
  if (digits == nullptr) return 0;
  std::int64_t version = std::numeric_limits<std::int64_t>::max();
  std::from_chars(digits->text.data(), digits->text.data() + digits->text.size(), version);
  return version;
}

const SyntaxTree* flops_line_for(const SyntaxTree& arm, const SyntaxTree& body) {
  const SyntaxTree* end = body.children.data() + body.children.size();
  const SyntaxTree* below = std::ranges::find(&arm, end, Syntax::Flops, &SyntaxTree::kind);
  if (below != end) return below;
  const SyntaxTree* first = body.find(Syntax::Flops);
  return first != nullptr && first < body.find(Syntax::Arm) ? first : nullptr;
}

std::string_view pack_name_of(const SyntaxTree& tree) {
  const std::string_view text = tree[0].text;
  return tree[0].kind == Syntax::String ? text.substr(1, text.size() - 2) : text;
}

std::vector<DeclaredName> names_declared_by(const SyntaxTree& declaration) {
  if (declaration.kind == Syntax::Function || declaration.kind == Syntax::Types) {
    return {{declaration[0].text}};
  }
  std::vector<DeclaredName> names;
  for (std::size_t head = 0; head < declaration.children.size(); ++head) {
    for (const SyntaxTree& name : declaration[head].children) {
      if (name.kind == Syntax::OpName) names.push_back({name[0].text, version_of(name), head});
    }
  }
  return names;
}

std::vector<std::string_view> split_declarations(std::string_view text) {
  static constexpr auto kKeywords =
      std::to_array<std::string_view>({"op ", "fn ", "types ", "pack ", "use ", "ignore "});
  std::vector<std::string_view> parts;
  std::size_t start = 0;
  std::size_t last_keyword = 0;
  for (std::size_t at = text.find('\n'); at != std::string_view::npos; at = text.find('\n', at)) {
    const std::string_view line = text.substr(++at);
    if (line.empty() || line[0] < 'a' || line[0] > 'z') continue;
    const auto begins = [&](std::string_view keyword) { return line.starts_with(keyword); };
    if (std::ranges::none_of(kKeywords, begins)) continue;
    const std::string_view part = text.substr(start, at - start);
    // Several heads may share one body.
    const std::size_t last_head = std::exchange(last_keyword, at);
    if (begins("op ") && part.starts_with("op ") && part.find('{', last_head - start) == part.npos)
      continue;
    parts.push_back(part);
    start = at;
  }
  parts.push_back(text.substr(start));
  return parts;
}

}  // namespace dimly::grammar
