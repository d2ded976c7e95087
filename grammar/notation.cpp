#include "grammar/notation.hpp"

#include "grammar/builder.hpp"

namespace dimly::grammar {
namespace notation {

using enum Notation;
using peg::at, peg::not_at, peg::one, peg::opt, peg::plus, peg::seq, peg::sor, peg::star;

// clang-format off

// Words and literals. Letters beyond ASCII leave out the blocks of spaces and punctuation.
struct letter : sor<peg::identifier_first, peg::utf8::ranges<0xC0, 0xD6, 0xD8, 0xF6, 0xF8, 0x1FFF,
                                                             0x3040, 0xD7FF>> {};
struct word_part : sor<letter, peg::digit> {};
struct digits : plus<peg::digit> {};
struct exponent : seq<one<'e', 'E'>, opt<one<'+', '-'>>, digits> {};
struct fraction : sor<seq<digits, one<'.'>, opt<digits>>, seq<one<'.'>, digits>> {};
template <typename Letters> struct word : seq<Letters, not_at<word_part>> {};
// NOLINTNEXTLINE(bugprone-macro-parentheses): a template argument takes none.
#define DIMLY_WORD(text) word<spelled<text>>

template <char quote>
struct quoted : seq<one<quote>,
                    star<sor<peg::not_one<quote, '\\', '\n'>, seq<one<'\\'>, peg::not_one<'\n'>>>>,
                    expect<"the closing quote", one<quote>>> {};

struct integer : node<Integer, opt<one<'-'>>, digits, not_at<one<'.', 'e', 'E'>>> {};
struct floating : node<Float, opt<one<'-'>>, sor<seq<fraction, opt<exponent>>,
                                                 seq<digits, exponent>>> {};
struct number : sor<integer, floating> {};
struct string : node<String, quoted<'"'>> {};
struct name : node<Name, letter, star<word_part>> {};
struct unknown : node<Unknown, one<'?'>> {};
struct anything : node<Anything, one<'*'>> {};
struct arrow : peg::string<'-', '>'> {};

template <char separator> struct then : seq<lines, one<separator>, lines> {};
template <typename Item> struct items : opt<Item, star<then<','>, Item>, opt<then<','>>> {};
template <typename Item> struct list : node<List, enclosed<'[', items<Item>, ']'>> {};
template <typename Item>
struct choice : chain<Choice, Item, star<then<'|'>, expect<"an alternative", Item>>> {};

// Symbolic expressions
struct sum;
struct call : node<Call, at<letter, star<word_part>, lines, one<'('>>, name, lines,
                   enclosed<'(', items<sum>, ')'>> {};
struct factor;
struct negation : node<Negation, one<'-'>, not_at<one<'>'>>, lines,
                       expect<"a number or a name", nested<factor>>> {};
struct factor : sor<number, unknown, call, name, node<QuotedName, quoted<'`'>>, negation,
                    enclosed<'(', expect<"a number or a name", sum>, ')'>> {};
template <typename Sign, typename Operand>
struct operations : chain<Chain, Operand, star<lines, node<Operator, Sign>, lines,
                                               expect<"a number or a name", Operand>>> {};
struct times : sor<one<'*', '%'>, peg::two<'/'>, refuse<"write // to divide sizes", one<'/'>>> {};
struct product : operations<times, factor> {};
struct sum : operations<seq<not_at<arrow>, one<'+', '-'>>, product> {};

// Conditions, as facts and assumptions are printed. Parentheses hold a size unless a sign of
// comparison or an `in` stands directly in them. `in` and `not` may also be names.
struct condition;
struct sign : node<Operator, sor<seq<one<'=', '!'>, one<'='>>, seq<one<'<', '>'>, opt<one<'='>>>>> {};
struct among : seq<DIMLY_WORD("in"), lines, at<one<'('>>> {};
struct signless : star<not_at<among>, sor<quoted<'`'>, seq<one<'('>, nested<signless>, one<')'>>,
                                          plus<word_part>, peg::not_one<'(', ')', '=', '<', '>'>>> {};
struct membership : node<Membership, sum, lines, opt<node<Operator, DIMLY_WORD("not")>, lines>, among,
                         node<List, enclosed<'(', items<sum>, ')'>>> {};
struct clause;
struct denial : node<Not, DIMLY_WORD("not"), lines, not_at<sor<one<'-'>, among>>, nested<clause>> {};
struct clause : sor<denial, seq<at<one<'('>, signless, not_at<one<')'>>>, enclosed<'(', condition, ')'>>,
                    node<Comparison, sum, lines, sign, lines, sum>, membership> {};
struct conjunction : chain<All, clause, star<lines, DIMLY_WORD("and"), lines, clause>> {};
struct condition : chain<Any, conjunction, star<lines, DIMLY_WORD("or"), lines, conjunction>> {};

// Values
struct value;
struct dimension : choice<sor<sum, anything>> {};
struct element : sor<sum, string, anything, list<element>> {};
struct input : node<Input, peg::string<'i', 'n'>, digits, not_at<word_part>, opt<one<'?'>>> {};
struct tuple : refuse<"a shape stands in square brackets; write [1,2] for (1,2)", one<'('>> {};
struct shape : sor<list<dimension>, unknown, anything, input, tuple> {};
struct held : node<Held, enclosed<'<', items<value>, '>'>> {};
struct data : node<Data, one<'='>, lines, expect<"contents, such as [1,2]", element>> {};
struct tensor : node<Tensor, sor<shape, seq<name, opt<lines, shape>>>, opt<lines, held>,
                     opt<lines, data>> {};

struct inner : expect<"a type, such as float32[2,3]", value> {};
template <typename Word, typename... Arguments>
struct container : node<Container, node<Name, Word>, lines, enclosed<'(', seq<Arguments...>, ')'>> {};
struct sequence : container<DIMLY_WORD("seq"), inner, opt<then<','>, expect<"a length", dimension>>> {};
struct wrapped : container<sor<DIMLY_WORD("optional"), DIMLY_WORD("sparse")>, inner> {};
struct mapping : container<DIMLY_WORD("map"), expect<"a key type", sor<name, unknown>>,
                           expect<"','", then<','>>, inner> {};
struct alike : node<Ellipsis, one<'.'>, one<'.'>, one<'.'>> {};
struct listed : sor<seq<value, sor<seq<lines, alike, opt<then<','>, expect<"a length", dimension>>>,
                                   seq<star<then<','>, value>, opt<then<','>>>>>, peg::success> {};
struct tensors : node<Items, DIMLY_WORD("list"), lines, at<one<'('>>, enclosed<'(', listed, ')'>> {};
struct value : choice<sor<tensors, node<Absent, DIMLY_WORD("_")>, sequence, wrapped, mapping, tensor>> {};
struct values : node<Values, opt<value, star<then<';'>, expect<"a shape, such as [2,3] or ?", value>>>> {};

// Op references
struct wrapper_word : sor<DIMLY_WORD("shape"), DIMLY_WORD("tensor"), DIMLY_WORD("type")> {};
template <typename Word, typename Argument>
struct wrapper : node<Call, node<Name, Word>, lines, enclosed<'(', Argument, ')'>> {};
struct pair_ahead : at<one<'('>, star<peg::not_one<'(', ')', ','>>, one<','>> {};
struct attribute_value
    : sor<string, list<attribute_value>, wrapper<wrapper_word, inner>,
          wrapper<DIMLY_WORD("func"), expect<"a name in quotes", string>>,
          seq<pair_ahead, refuse<"a list stands in square brackets; write [1,2] for (1,2)", one<'('>>>,
          sum> {};
struct attribute : node<Attribute, sor<name, string>, lines, expect<"'='", one<'='>>, lines,
                        expect<"a value", attribute_value>> {};
struct op_name : node<OpName, plus<sor<word_part, one<'.'>, seq<not_at<arrow>, one<'-'>>, quoted<'"'>>>> {};
struct version : seq<one<'@'>, lines, expect<"a version", node<Version, digits>>> {};
struct output_count : node<OutputCount, DIMLY_WORD("outputs"), lines,
                           expect<"a number of outputs", node<Integer, digits>>> {};
struct op_details : seq<opt<lines, version>, opt<lines, enclosed<'(', items<attribute>, ')'>>,
                        opt<lines, output_count>> {};
struct reference : node<Reference, expect<"the name of an op", op_name>, op_details> {};

// Cases
struct text : node<Text, string, star<lines, string>> {};
struct rejection : node<Rejection, DIMLY_WORD("error"), opt<lines, text>> {};
struct symbol : sor<name, node<QuotedName, quoted<'`'>>> {};
struct given_size : seq<symbol, expect<"'='", then<'='>>, expect<"a size", node<Integer, digits>>> {};
struct valuation : node<Valuation, DIMLY_WORD("at"), lines, expect<"sizes, such as n=4", given_size>,
                        star<then<','>, expect<"a size, such as n=4", given_size>>> {};
struct no_values : node<Values, at<DIMLY_WORD("at")>> {};
struct result : seq<expect<"';' or '->'", arrow>, lines, sor<rejection, text, no_values, values>,
                    opt<lines, valuation>> {};
struct arrow_case : node<Arrow, sor<text, values>, lines, sor<peg::eof, result>> {};
struct comma : expect<"','", then<','>> {};
struct op_argument : expect<"a name for the op", plus<word_part>> {};
struct text_argument : expect<"a string", text> {};
template <Notation kind, typename Word, typename... Arguments>
struct macro : node<kind, Word, lines, expect<"'('", enclosed<'(', seq<Arguments...>, ')'>>,
                    opt<then<';'>>> {};
struct infer_ok : macro<InferOk, DIMLY_WORD("INFER_OK"),
                        op_argument, comma, text_argument, comma, text_argument> {};
struct infer_error : macro<InferError, DIMLY_WORD("INFER_ERROR"),
                           text_argument, comma, op_argument, comma, text_argument> {};

// Statements
template <Notation kind, typename Word, typename Rule> struct directive : node<kind, Word, lines, Rule> {};
struct mode : node<Name, sor<DIMLY_WORD("identity"), DIMLY_WORD("values")>> {};
struct statement
    : sor<infer_ok, infer_error,
          directive<Op, DIMLY_WORD("op"), reference>,
          directive<Test, DIMLY_WORD("test"), opt<node<Name, plus<peg::any>>>>,
          directive<Use, DIMLY_WORD("use"), expect<"the name of a pack", op_name>>,
          directive<Load, DIMLY_WORD("load"), expect<"a path in quotes", string>>,
          directive<Compare, DIMLY_WORD("compare"), expect<"'identity' or 'values'", mode>>,
          directive<Tolerance, DIMLY_WORD("tolerance"), expect<"a bound, such as 1e-6", number>>,
          arrow_case> {};

struct colon_ahead : at<peg::until<one<':'>, sor<quoted<'"'>, quoted<'`'>, peg::any>>> {};
struct colon : seq<lines, expect<"':'", one<':'>>, lines> {};
struct example_op : node<Reference, opt<not_at<DIMLY_WORD("outputs")>, op_name>, op_details> {};
struct example : seq<opt<colon_ahead, example_op, colon>, arrow_case> {};
struct missing_facts : seq<DIMLY_WORD("missing"), lines, DIMLY_WORD("facts"), colon,
                           expect<"the name of an op", op_name>, star<then<','>, opt<op_name>>> {};
struct known_failure : sor<missing_facts, seq<reference, colon, values>> {};

template <Phrase ending, typename Rule> struct whole : seq<lines, Rule, lines, expect<ending, peg::eof>> {};

// clang-format on

}  // namespace notation

Parsed<Notation> parse_notation(NotationEntry entry, std::string_view text, std::string_view part,
                                std::size_t max_nesting, int first_line) {
  using namespace notation;
  const auto parse = [&]<typename Rule>(Rule) {
    return parse_with<Rule, Notation>(text, part, max_nesting, first_line);
  };
  switch (entry) {
    case NotationEntry::Values:
      return parse(whole<"shapes with ';' between them", values>());
    case NotationEntry::Reference:
      return parse(whole<"the end of the op", reference>());
    case NotationEntry::Statement:
      return parse(whole<"the end of the statement", statement>());
    case NotationEntry::Example:
      return parse(whole<"the end of the example", example>());
    case NotationEntry::Size:
      return parse(whole<"the end of the size", expect<"a size", sum>>());
    case NotationEntry::Condition:
      return parse(
          whole<"the end of the condition", expect<"a condition, such as n <= 4", condition>>());
    case NotationEntry::KnownFailure:
      break;
  }
  return parse(whole<"';' or '#' and a reason", known_failure>());
}

}  // namespace dimly::grammar
