#include "interpreter/formats/onnx/dim_param.hpp"

#include <algorithm>
#include <utility>

#include "interpreter/support/text.hpp"
#include "interpreter/symbolic/formula.hpp"

namespace dimly::detail::onnx {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }
bool is_name_part(char c) { return is_letter(c) || is_digit(c); }

/// SymPy writes `floor(h/2 - 1/2)`, so a value may be a fraction until it is rounded. A null part
/// stands for a mistake, and spreads to the result.
struct Fraction {
  const Expr* above = nullptr;
  const Expr* below = nullptr;
};

class Fractions {
 public:
  explicit Fractions(Algebra& algebra) : algebra_(algebra) {}

  Fraction of(const Expr* whole) { return {whole, algebra_.number(1)}; }
  const Expr* whole(Fraction a) { return a.below == algebra_.number(1) ? a.above : nullptr; }

  Fraction negate(Fraction a) { return {algebra_.scale(a.above, -1), a.below}; }
  Fraction add(Fraction a, Fraction b) {
    if (a.below == b.below) return {algebra_.add(a.above, b.above), a.below};
    return {algebra_.add(algebra_.multiply(a.above, b.below), algebra_.multiply(b.above, a.below)),
            algebra_.multiply(a.below, b.below)};
  }
  Fraction multiply(Fraction a, Fraction b) {
    return {algebra_.multiply(a.above, b.above), algebra_.multiply(a.below, b.below)};
  }
  Fraction divide(Fraction a, Fraction b) { return multiply(a, {b.below, b.above}); }
  Fraction remainder(Fraction a, Fraction b) { return of(algebra_.remainder(whole(a), whole(b))); }
  Fraction floor(Fraction a) { return of(algebra_.divide(a.above, a.below)); }
  Fraction ceiling(Fraction a) {
    return floor({algebra_.shift(algebra_.add(a.above, a.below), -1), a.below});
  }

  Fraction apply(std::string_view name, const std::vector<Fraction>& arguments) {
    const Fraction first = arguments.front();
    if (name == "min" || name == "Min" || name == "max" || name == "Max") {
      const Atom::Kind kind = name.ends_with("in") ? Atom::Kind::Min : Atom::Kind::Max;
      const Expr* best = whole(first);
      for (const Fraction next : arguments) best = algebra_.apply(kind, best, whole(next));
      return of(best);
    }
    if (arguments.size() == 1) {
      if (name == "floor" || name == "FloorToInt") return floor(first);
      if (name == "ceil" || name == "ceiling" || name == "CeilToInt") return ceiling(first);
    } else if (arguments.size() == 2) {
      const Fraction second = arguments.back();
      if (name == "Mod" || name == "PythonMod") return remainder(first, second);
      if (name == "FloorDiv") return floor(divide(first, second));
      if (name == "CeilDiv") return ceiling(divide(first, second));
      if (name == "IntTrueDiv") return divide(first, second);
    }
    return {};
  }

 private:
  Algebra& algebra_;
};

/// Python's integer arithmetic, with the functions that SymPy and PyTorch print.
class Parser {
 public:
  Parser(std::string_view text, const Limits& limits)
      : rest_(text), nesting_left_(limits.nesting), algebra_(limits.expression_size, &steps_) {}

  /// Unknown if the text is no such expression.
  Dim parse() {
    const Fraction value = sum();
    skip_spaces();
    return rest_.empty() && !failed_ ? DimAccess::from_expr(math_.whole(value)) : Dim();
  }

 private:
  // sum := product {('+' | '-') product}
  Fraction sum() {
    for (Fraction total = product();;) {
      if (accept("+")) {
        total = math_.add(total, product());
      } else if (accept("-")) {
        total = math_.add(total, math_.negate(product()));
      } else {
        return total;
      }
    }
  }

  // product := power {('*' | '//' | '/' | '%') power}
  Fraction product() {
    for (Fraction total = power();;) {
      if (accept("*")) {
        total = math_.multiply(total, power());
      } else if (accept("//")) {
        total = math_.floor(math_.divide(total, power()));
      } else if (accept("/")) {
        total = math_.divide(total, power());
      } else if (accept("%")) {
        total = math_.remainder(total, power());
      } else {
        return total;
      }
    }
  }

  // power := ['-'] operand ['**' integer]
  Fraction power() {
    constexpr std::int64_t kLargestExponent = 8;
    const bool negated = accept("-");
    Fraction value = operand();
    if (accept("**")) {
      const Fraction base = std::exchange(value, math_.of(algebra_.number(1)));
      const Expr* exponent = integer();
      if (exponent == nullptr || exponent->constant > kLargestExponent) return fail();
      for (std::int64_t count = 0; count < exponent->constant; ++count) {
        value = math_.multiply(value, base);
      }
    }
    return negated ? math_.negate(value) : value;
  }

  // operand := integer | '`' text '`' | name | [name] '(' arguments
  Fraction operand() {
    // Exporters' expressions take a few thousand.
    constexpr std::size_t kMostSteps = 200'000;
    if (steps_ > kMostSteps) return fail();
    if (accept("`")) {
      const std::string_view name = take([](char c) { return c != '`'; });
      return accept("`") ? math_.of(algebra_.symbol(name)) : fail();
    }
    if (!rest_.empty() && is_digit(rest_.front())) return math_.of(integer());
    const std::string_view name = take(is_name_part);
    if (!accept("(")) return name.empty() ? fail() : math_.of(algebra_.symbol(name));
    const std::vector<Fraction> given = arguments();
    if (failed_) return {};
    if (name.empty()) return given.size() == 1 ? given.front() : fail();
    const Fraction result = math_.apply(name, given);
    return result.above == nullptr ? fail() : result;
  }

  // arguments := sum {',' sum} ')'
  std::vector<Fraction> arguments() {
    if (nesting_left_ == 0) return {fail()};
    --nesting_left_;
    std::vector<Fraction> given = {sum()};
    while (accept(",")) given.push_back(sum());
    ++nesting_left_;
    if (!accept(")")) fail();
    return given;
  }

  const Expr* integer() {
    skip_spaces();
    const auto number = number_in<std::int64_t>(take(is_digit));
    return number ? algebra_.number(*number) : fail().above;
  }

  template <typename Test>
  std::string_view take(Test test) {
    const std::string_view taken(rest_.begin(), std::ranges::find_if_not(rest_, test));
    rest_.remove_prefix(taken.size());
    return taken;
  }

  bool accept(std::string_view token) {
    skip_spaces();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void skip_spaces() {
    take([](char c) { return c == ' '; });
  }

  Fraction fail() {
    failed_ = true;
    rest_ = {};
    return {};
  }

  std::string_view rest_;
  std::size_t nesting_left_;
  bool failed_ = false;
  std::size_t steps_ = 0;
  Algebra algebra_;
  Fractions math_{algebra_};
};

/// Converters write these for every size that they do not know, without meaning them to be equal.
bool is_placeholder(std::string_view text) {
  return text.empty() || text == "?" || text == "*" || text == "None" || text == "-1";
}

}  // namespace

Dim DimParams::read(std::string_view text, bool declares) {
  const auto [entry, is_new] = known_.try_emplace(text);
  if (is_new) entry->second = interpret(text, declares);
  return entry->second;
}

Dim DimParams::interpret(std::string_view text, bool declares) const {
  // ONNX's own inference numbers the sizes that it lost like this.
  if (is_placeholder(text) || (!declares && text.starts_with("unk__"))) return {};
  // No expression within the limit is as long as this, even with long names.
  const bool too_long = text.size() / kNameBytesPerTerm > limits_.expression_size;
  if (too_long || std::ranges::all_of(text, is_name_part) || is_hyphenated_name(text)) {
    return Dim::symbol(text);
  }
  const Dim expression = Parser(text, limits_).parse();
  return expression.is_symbolic() ? expression : Dim::symbol(text);
}

/// `batch-size` is a name, unless the model has sizes called `batch` and `size`.
bool DimParams::is_hyphenated_name(std::string_view text) const {
  bool has_new_word = false;
  for (std::size_t start = 0; start <= text.size();) {
    const std::string_view word = text.substr(start, text.find('-', start) - start);
    if (word.empty() || is_digit(word[0]) || !std::ranges::all_of(word, is_name_part)) return false;
    has_new_word = has_new_word || !known_.contains(word);
    start += word.size() + 1;
  }
  return has_new_word;
}

std::string dim_param_of(const Dim& dim) {
  std::string text = dim.to_string();
  if (!text.starts_with('`')) return text;
  std::vector<std::string> symbols = dim.symbols();
  return Dim::symbol(symbols.front()) == dim ? std::move(symbols.front()) : text;
}

}  // namespace dimly::detail::onnx
