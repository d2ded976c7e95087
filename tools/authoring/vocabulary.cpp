// The names that no rule file declares.
#include "interpreter/notation/elements.hpp"
#include "tools/authoring/declarations.hpp"

namespace dimly::detail {
namespace {

using Kind = Definition::Kind;

struct Entry {
  std::string_view call;
  std::string_view comment;
};

constexpr Entry kBuiltins[] = {
    {"len(x)", "The length of a list, a string or a sequence."},
    {"range(start = 0, end, step = 1)", "The integers from `start` up to but not including `end`."},
    {"repeat(x, n)", "A list of `n` times `x`."},
    {"zip(*lists)", "The items of equally long lists, side by side."},
    {"sum(xs)", "The sum of the items; 0 for none."},
    {"product(xs)", "The product of the items; 1 for none."},
    {"any(xs)", "Whether some item is true."},
    {"all(xs)", "Whether every item is true."},
    {"sorted(xs)", "The items, smallest first."},
    {"min(*xs)", "The smallest of the arguments, or of one list."},
    {"max(*xs)", "The largest of the arguments, or of one list."},
    {"find(xs, x)", "The first position of an item or a substring, or `none`."},
    {"replace(xs, i, x)", "The list with `x` at position `i`."},
    {"split(text, separator)", "The parts of a string."},
    {"bytes(text)", "The bytes of a string, as numbers."},
    {"strided(xs, start, sizes, steps)", "A strided view of a flat list, flat again."},
    {"fold(e for x in xs from total = first)", "Carries a value through a list."},
    {"floor(x)", "The largest integer that is not above `x`."},
    {"ceil(x)", "The smallest integer that is not below `x`."},
    {"round(x)", "The nearest integer; halves go to the even one."},
    {"int(x)", "A number cut towards zero, the digits of a string, or 0 or 1 for a truth."},
    {"log(x)", "The natural logarithm."},
    {"cast(x, dtype)", "The number as the machine converts it; `?` if it does not fit."},
    {"bits(dtype)", "The width of an element; 0 for strings and handles."},
    {"merge(a, b)", "Requires two values to be equal, and gives the better known. Also `a | b`."},
    {"either(a, b)", "What holds of both values."},
    {"known(x)", "Whether the value has no `?` in it. Symbols count as known."},
    {"concrete(x)", "Whether the value has neither `?` nor a symbol in it."},
    {"surely(c)", "Whether the condition is provably true."},
    {"same(a, b)", "Whether two descriptions are alike, `?` for `?`."},
    {"given(x)", "Whether the value is not `none`."},
    {"kind(x)", "The kind of a value as a string, such as `\"int\"` or `\"tensor\"`."},
    {"new(x)", "The value without its origins."},
    {"fresh(low = 0, high = ?)", "A new symbol for a size that depends on data."},
    {"in_graph()", "Whether the op is a node of a graph, and not asked about by itself."},
    {"without(x, symbol)", "`x` with `?` for each size that has this fresh symbol or a later one."},
    {"substitute(x, symbol, value)", "`x` with a value in place of a symbol."},
    {"scoped(e)", "The value of `e` under the facts that it learns, which are then forgotten."},
    {"iterate(states, goes_on, trip)",
     "The trip count of a loop, its last states, and the other results of its first trip."},
    {"fail(text)", "Rejects the inputs with this message."},
    {"attempt(e, fallback)", "`e`, or `fallback` if `e` rejects."},
    {"noting(e, text)", "`e`, with a line added to its rejection."},
    {"shape(t)", "The shape of a tensor; `none` for `none`."},
    {"dtype(t)", "The element type of a tensor, or of what a container holds."},
    {"contents(t)", "The elements of a tensor, nested as it is."},
    {"elements(t)", "The elements of a tensor as a flat list."},
    {"has_contents(t)", "Whether a tensor's contents are known, at least in part."},
    {"contents_shape(t)", "The shape that a tensor's contents carry."},
    {"outline(t)",
     "`[first, last, step]` for a tensor whose whole elements are too many to list, or `?`."},
    {"column_ends(t)", "The `[first, last]` of each column of such a tensor of integers, or `?`."},
    {"outlined(first, last, step, columns = ?)",
     "Contents of any size: whole elements from `first` to `last`, `step` apart if that is known."},
    {"held(t)", "The tensors that a handle refers to; `[]` if it does not say."},
    {"handle(x)", "A scalar handle that refers to `x`."},
    {"tensor(dtype, shape, contents = ?)", "A tensor."},
    {"seq(x, length = ?)", "A sequence of tensors like `x`."},
    {"optional(x)", "An optional that may hold `x`."},
    {"sparse(x)", "A sparse tensor like `x`."},
    {"map(key_dtype, x)", "A map whose values are like `x`."},
    {"seq_of(tensors)", "A sequence that remembers each item."},
    {"seq_of_runs(runs, length)",
     "A sequence of runs of like items, each given as `[tensor, count]`."},
    {"runs(s)", "The runs of a sequence. One that remembers none is a single run."},
    {"items(s)", "The items that a sequence remembers, or `?`."},
    {"element(c)", "What a container holds."},
    {"key_type(m)", "The element type of a map's keys."},
    {"call(body, inputs, times = 1)",
     "The list of a subgraph's outputs; `?` outside a graph. Its flops count so many times."},
};

std::vector<Definition> keywords(std::initializer_list<const char*> words) {
  std::vector<Definition> all;
  for (const char* word : words) all.push_back({Kind::Keyword, word});
  return all;
}

}  // namespace

std::span<const Definition> builtin_functions() {
  static const std::vector<Definition> functions = [] {
    std::vector<Definition> all;
    for (const auto& [call, comment] : kBuiltins) {
      all.push_back({.kind = Kind::Function,
                     .name = std::string(call.substr(0, call.find('('))),
                     .signature = "fn " + std::string(call),
                     .comment = std::string(comment)});
    }
    return all;
  }();
  return functions;
}

std::span<const Definition> element_types() {
  static const std::vector<Definition> types = [] {
    std::vector<Definition> all;
    for (const ScalarType type : all_dtypes()) {
      const std::string name(notation_name(type));
      const int bits = bit_width(type);
      const std::string width = bits > 0 ? " of " + std::to_string(bits) + " bits" : "";
      all.push_back({Kind::ElementType, name, "", 0, name, "An element type" + width + '.'});
    }
    return all;
  }();
  return types;
}

std::span<const Definition> rule_keywords() {
  static const std::vector<Definition> words = keywords(
      {"and",   "as",   "assume", "at",        "attr",    "each",    "else",   "example", "false",
       "flops", "fn",   "for",    "from",      "holding", "if",      "ignore", "in",      "let",
       "none",  "not",  "noting", "op",        "or",      "outputs", "pack",   "require", "return",
       "true",  "type", "types",  "unchecked", "use",     "version", "when",   "where"});
  return words;
}

std::span<const Definition> case_keywords() {
  static const std::vector<Definition> words = keywords(
      {"compare", "error", "identity", "load", "op", "test", "tolerance", "use", "values"});
  return words;
}

}  // namespace dimly::detail
