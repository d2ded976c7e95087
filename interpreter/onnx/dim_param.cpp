#include "interpreter/onnx/dim_param.hpp"

#include <algorithm>
#include <charconv>
#include <utility>

namespace dimly::detail::onnx {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }
bool is_name_part(char c) { return is_letter(c) || is_digit(c); }

/// SymPy writes `floor(h/2 - 1/2)`, so a value may be a fraction until it is rounded. An unknown
/// numerator stands for a mistake, and spreads to the result.
struct Fraction {
  Dim above;
  Dim below = 1;

  Dim whole() const { return below == Dim(1) ? above : Dim(); }
  Dim floor() const { return floor_div(above, below); }
  Dim ceiling() const { return floor_div(above + below - 1, below); }
};

Fraction operator+(const Fraction& a, const Fraction& b) {
  if (a.below == b.below) return {a.above + b.above, a.below};
  return {a.above * b.below + b.above * a.below, a.below * b.below};
}
Fraction operator-(const Fraction& a) { return {0 - a.above, a.below}; }
Fraction operator*(const Fraction& a, const Fraction& b) {
  return {a.above * b.above, a.below * b.below};
}
Fraction operator/(const Fraction& a, const Fraction& b) { return a * Fraction{b.below, b.above}; }

Fraction apply_function(std::string_view name, const std::vector<Fraction>& arguments) {
  const Fraction& first = arguments.front();
  if (name == "min" || name == "Min" || name == "max" || name == "Max") {
    Dim best = first.whole();
    for (const Fraction& next : arguments) {
      best = name.ends_with("in") ? min(best, next.whole()) : max(best, next.whole());
    }
    return {best};
  }
  if (arguments.size() == 1) {
    if (name == "floor" || name == "FloorToInt") return {first.floor()};
    if (name == "ceil" || name == "ceiling" || name == "CeilToInt") return {first.ceiling()};
  } else if (arguments.size() == 2) {
    const Fraction& second = arguments.back();
    if (name == "Mod" || name == "PythonMod") return {floor_mod(first.whole(), second.whole())};
    if (name == "FloorDiv") return {(first / second).floor()};
    if (name == "CeilDiv") return {(first / second).ceiling()};
    if (name == "IntTrueDiv") return first / second;
  }
  return {};
}

/// Python's integer arithmetic, with the functions that SymPy and PyTorch print.
class Parser {
 public:
  Parser(std::string_view text, std::size_t nesting) : rest_(text), nesting_left_(nesting) {}

  /// Unknown if the text is no such expression.
  Dim parse() {
    const Fraction value = sum();
    skip_spaces();
    return rest_.empty() && !failed_ ? value.whole() : Dim();
  }

 private:
  // sum := product {('+' | '-') product}
  Fraction sum() {
    for (Fraction total = product();;) {
      if (accept("+")) {
        total = total + product();
      } else if (accept("-")) {
        total = total + -product();
      } else {
        return total;
      }
    }
  }

  // product := power {('*' | '//' | '/' | '%') power}
  Fraction product() {
    for (Fraction total = power();;) {
      if (accept("*")) {
        total = total * power();
      } else if (accept("//")) {
        total = {(total / power()).floor()};
      } else if (accept("/")) {
        total = total / power();
      } else if (accept("%")) {
        total = {floor_mod(total.whole(), power().whole())};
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
      const Fraction base = std::exchange(value, {1});
      const Dim exponent = integer();
      if (!exponent.is_number() || exponent.number() > kLargestExponent) return fail();
      for (std::int64_t count = 0; count < exponent.number(); ++count) value = value * base;
    }
    return negated ? -value : value;
  }

  // operand := integer | '`' text '`' | name | [name] '(' arguments
  Fraction operand() {
    if (accept("`")) {
      const std::string_view name = take([](char c) { return c != '`'; });
      return accept("`") ? Fraction{Dim::symbol(name)} : fail();
    }
    if (!rest_.empty() && is_digit(rest_.front())) return {integer()};
    const std::string_view name = take(is_name_part);
    if (!accept("(")) return name.empty() ? fail() : Fraction{Dim::symbol(name)};
    const std::vector<Fraction> given = arguments();
    if (failed_) return {};
    if (name.empty()) return given.size() == 1 ? given.front() : fail();
    const Fraction result = apply_function(name, given);
    return result.above.is_unknown() ? fail() : result;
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

  Dim integer() {
    skip_spaces();
    const std::string_view digits = take(is_digit);
    std::int64_t number = 0;
    const auto result = std::from_chars(digits.data(), digits.data() + digits.size(), number);
    return result.ec == std::errc() ? Dim(number) : fail().above;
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
  const bool too_long = text.size() / 64 > limits_.expression_size;
  if (too_long || std::ranges::all_of(text, is_name_part) || is_hyphenated_name(text)) {
    return Dim::symbol(text);
  }
  const Dim expression = Parser(text, limits_.nesting).parse();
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
