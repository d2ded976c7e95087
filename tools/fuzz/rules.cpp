#include "rules.hpp"

#include <random>

#include "grammar/rules.hpp"
#include "interpreter/evaluator/builtins.hpp"

namespace dimly::fuzz {
namespace {

using grammar::Syntax;
using grammar::SyntaxTree;

enum class Sort : std::uint8_t { Expression, Pattern, Statement, Other };

/// Each `$` is filled with an expression, and each `&` with a pattern.
constexpr std::string_view kExpressions[] = {"($ + $)",
                                             "($ - $)",
                                             "($ * $)",
                                             "($ // $)",
                                             "($ % $)",
                                             "($ / $)",
                                             "($ ** $)",
                                             "($ | $)",
                                             "($ ?? $)",
                                             "($ == $)",
                                             "($ < $ <= $)",
                                             "($ in $)",
                                             "($ and $)",
                                             "($ or $)",
                                             "(not $)",
                                             "(-$)",
                                             "(assume $)",
                                             "($ if $ else $)",
                                             "($ if ? else $)",
                                             "($)[$]",
                                             "($)[$:$]",
                                             "($)[::$]",
                                             "[$, $]",
                                             "[*$, $]",
                                             "[$ for & in $]",
                                             "[q for q in $ if $]",
                                             "fold($ for & in $ from q = $)",
                                             "attempt($, $)",
                                             "noting($, $)",
                                             "scoped($)",
                                             "\"{$}\"",
                                             "int64[$]",
                                             "float32[$, $]"};
constexpr std::string_view kLeaves[] = {"?",
                                        "0",
                                        "1",
                                        "-1",
                                        "2",
                                        "7",
                                        "0.5",
                                        "1e30",
                                        "true",
                                        "none",
                                        "[]",
                                        "[?, 2]",
                                        "\"\"",
                                        "\"a,1\"",
                                        "int32",
                                        "float16",
                                        "fresh()",
                                        "fresh(-3, 3)",
                                        "9223372036854775807",
                                        "-9223372036854775808",
                                        "seq([2], ?)",
                                        "tensor(?, [2], [1, ?])",
                                        "tensor(float32, [], fresh())"};
constexpr std::string_view kPatterns[] = {
    "?",        "q",        "_",         "3",           "($)",
    "[]",       "[&, &]",   "[&, *]",    "[*q, &]",     "[*, & at $, *q]",
    "[&] as q", "int64[&]", "seq(&, &)", "optional(&)", "each q"};
constexpr std::string_view kStatements[] = {"require $",
                                            "& = $",
                                            "q = $ noting $",
                                            "if $: q = $",
                                            "if $ { q = $ } else { q = $ }",
                                            "for & in $: require $",
                                            "if $: return $"};

/// What the child at this place of a tree is.
Sort sort_within(const SyntaxTree& parent, std::size_t at) {
  using enum Syntax;
  const Syntax kind = parent[at].kind;
  if (kind == Mark || kind == Literal || kind == Block || kind == Else || kind == Noting ||
      kind == Default || kind == Holding || kind == Subscript || kind == Slice || kind == Run ||
      kind == Repeat || kind == From) {
    return Sort::Other;
  }
  switch (parent.kind) {
    case Block:
      return Sort::Statement;
    case Patterns:
    case Brackets:
    case Repeat:
    case Tuple:
      return Sort::Pattern;
    case Binding:
    case For:
    case From:
    case At:
      return at == 0 ? Sort::Pattern : Sort::Expression;
    case Call:
    case Keyword:
      return at == 0 ? Sort::Other : Sort::Expression;
    case Function:
      return at == 2 ? Sort::Expression : Sort::Other;
    case Output:
    case Holding:
    case When:
    case Require:
    case If:
      return Sort::Expression;
    default:
      return parent.kind >= Ternary && kind != For ? Sort::Expression : Sort::Other;
  }
}

class Changer {
 public:
  explicit Changer(unsigned seed) : random_(seed) {}

  void collect(const SyntaxTree& tree) {
    for (std::size_t at = 0; at < tree.children.size(); ++at) {
      const Sort sort = sort_within(tree, at);
      if (sort != Sort::Other) parts_.push_back({sort, tree[at].text});
      collect(tree[at]);
    }
  }

  std::optional<std::string> change(std::string_view text) {
    if (parts_.empty()) return std::nullopt;
    chosen_ = among(parts_);
    std::string fresh = make(chosen_.sort, 2);
    if (chosen_.sort == Sort::Statement && below(2) == 0)
      fresh = std::string(chosen_.text) + '\n' + fresh;
    const auto start = static_cast<std::size_t>(chosen_.text.data() - text.data());
    return std::string(text).replace(start, chosen_.text.size(), fresh);
  }

 private:
  struct Part {
    Sort sort = Sort::Other;
    std::string_view text;
  };

  std::string make(Sort sort, int depth) {
    if (depth == 0 || below(depth == 2 ? 5 : 2) == 0) return existing(sort);
    const std::string form = sort == Sort::Pattern     ? std::string(among(kPatterns))
                             : sort == Sort::Statement ? std::string(among(kStatements))
                             : below(2) == 0           ? std::string(among(kExpressions))
                                                       : builtin_call();
    std::string text;
    for (const char letter : form) {
      text += letter == '$'   ? make(Sort::Expression, depth - 1)
              : letter == '&' ? make(Sort::Pattern, depth - 1)
                              : std::string(1, letter);
    }
    return text;
  }

  /// The chosen part's own names are surely bound where it stands.
  std::string existing(Sort sort) {
    const Part& part = below(2) == 0 ? chosen_ : among(parts_);
    if (part.sort == sort && below(4) != 0) return std::string(part.text);
    return std::string(sort == Sort::Expression ? among(kLeaves)
                       : sort == Sort::Pattern  ? "q"
                                                : "require true");
  }

  std::string builtin_call() {
    const auto families = detail::all_builtins();
    const detail::Builtin& builtin = among(among(families));
    std::string call = std::string(builtin.name) + '(';
    for (std::size_t left = std::min(builtin.least + below(3), builtin.most); left > 0; --left) {
      call += left > 1 ? "$, " : "$";
    }
    return call + ')';
  }

  std::size_t below(std::size_t count) { return random_() % count; }
  template <typename Items>
  auto among(const Items& items) -> decltype(items[0]) {
    return items[below(std::size(items))];
  }

  std::minstd_rand random_;
  std::vector<Part> parts_;
  Part chosen_;
};

}  // namespace

std::optional<std::string> change_rules(std::string_view text, unsigned seed) {
  const auto parsed = grammar::parse_rules(text, text, Limits().nesting);
  Changer changer(seed);
  for (const SyntaxTree& tree : parsed.trees) changer.collect(tree);
  return changer.change(text);
}

}  // namespace dimly::fuzz
