#include "interpreter/symbolic/printing.hpp"

#include <fmt/format.h>

#include <vector>

#include "interpreter/support/separated.hpp"
#include "interpreter/support/text.hpp"

namespace dimly::detail {
namespace {

/// A multiple of some text: one term of a sum as it will be printed.
struct Piece {
  Wide coefficient;
  std::string text;
  /// It ends in `//` or `%`, so it needs parentheses to be multiplied or negated.
  bool divides;
};

std::string digits_of(Wide number) {
  if (fits(number)) return fmt::format_int(saturate(number)).str();
  return digits_of(number / 10) + static_cast<char>('0' + std::abs(saturate(number % 10)));
}

bool is_identifier(std::string_view name) {
  const auto is_word = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  constexpr std::array<std::string_view, 8> kReserved = {"_",   "min",  "max",   "inf",
                                                         "nan", "true", "false", "None"};
  // `d0_1` names an origin.
  const bool is_origin = name.size() > 2 && name[0] == 'd' && std::ranges::count(name, '_') == 1 &&
                         name.find_first_not_of("0123456789_", 1) == std::string_view::npos;
  return !name.empty() && !is_origin && std::isdigit(static_cast<unsigned char>(name[0])) == 0 &&
         std::ranges::all_of(name, is_word) && std::ranges::count(kReserved, name) == 0;
}

std::string backticked(std::string_view name) {
  const std::string escaped = detail::quoted(name);
  std::string text = "`";
  for (const char c : std::string_view(escaped).substr(1, escaped.size() - 2)) {
    text += c == '`' ? std::string_view("\\u0060") : std::string_view(&c, 1);
  }
  return text + '`';
}

class Printer {
 public:
  explicit Printer(std::string_view space) : space_(space) {}

  std::string sum(const Expr& expr) const {
    if (expr.is_constant()) return digits_of(expr.constant);
    if (const Atom* atom = expr.as_atom()) return text_of(*atom);
    Wide constant = expr.constant;
    const std::vector<Piece> parts = pieces(expr, constant);
    return sum(parts, constant);
  }

  std::string comparison(const Expr& expr, std::string_view sign, std::string_view mirrored) const {
    Wide constant = expr.constant;
    std::vector<Piece> left;
    std::vector<Piece> right;
    for (Piece& piece : pieces(expr, constant)) {
      std::vector<Piece>& side = piece.coefficient > 0 ? left : right;
      if (piece.coefficient < 0) piece.coefficient = -piece.coefficient;
      side.push_back(std::move(piece));
    }
    if (left.empty()) return fmt::format("{} {} {}", sum(right, 0), mirrored, digits_of(constant));
    return fmt::format("{} {} {}", sum(left, 0), sign, sum(right, -constant));
  }

 private:
  std::string infix(std::string_view a, std::string_view sign, std::string_view b) const {
    std::string text;
    text.reserve(a.size() + sign.size() + b.size() + 2 * space_.size());
    text.append(a).append(space_).append(sign).append(space_).append(b);
    return text;
  }

  std::string operand(const Expr& expr) const {
    const Atom* atom = expr.as_atom();
    if (atom != nullptr && (atom->operands.empty() || atom->is_extremum())) return text_of(*atom);
    return expr.is_constant() && expr.constant >= 0 ? sum(expr) : '(' + sum(expr) + ')';
  }

  std::string dividend(const Expr& expr) const {
    const bool bare = expr.constant == 0 && expr.terms.size() == 1 && expr.terms[0].coefficient > 0;
    return bare ? sum(expr) : operand(expr);
  }

  std::string text_of(const Atom& atom) const {
    if (atom.kind == Atom::Kind::Symbol) {
      return is_identifier(atom.name) ? std::string(atom.name) : backticked(atom.name);
    }
    if (atom.kind == Atom::Kind::Div || atom.kind == Atom::Kind::Mod) {
      return infix(dividend(*atom.operands[0]), atom.kind == Atom::Kind::Div ? "//" : "%",
                   operand(*atom.operands[1]));
    }
    // Names come before parentheses, and numbers last.
    std::vector<std::pair<int, std::string>> parts;
    for (const Expr* part : atom.operands) {
      std::string text = atom.is_extremum() ? sum(*part) : operand(*part);
      const int rank = part->is_constant() ? 2 : text[0] == '(' ? 1 : 0;
      parts.emplace_back(rank, std::move(text));
    }
    std::ranges::sort(parts);
    std::string text = parts[0].second;
    for (const auto& [rank, part] : std::span(parts).subspan(1)) {
      text.append(atom.is_extremum() ? "" : space_).append(atom.is_extremum() ? "," : "*");
      text.append(space_).append(part);
    }
    if (!atom.is_extremum()) return text;
    return fmt::format("{}({})", atom.kind == Atom::Kind::Min ? "min" : "max", text);
  }

  /// Takes `k*x - k*d*(x//d)` out of the terms, for the division in `terms[at]`, and gives `k`.
  static Wide take_remainder(std::vector<Term>& terms, std::size_t at, Wide& constant) {
    const std::int64_t divisor = terms[at].atom->constant_divisor();
    if (divisor == 0 || terms[at].coefficient % divisor != 0) return 0;
    const Wide times = -terms[at].coefficient / divisor;
    const Expr& inside = *terms[at].atom->operands[0];
    if (!fits(constant - times * inside.constant)) return 0;
    const auto place_of = [&](const Term& part) {
      return std::ranges::find_if(terms, [&](const Term& term) {
        return term.atom == part.atom && term.coefficient == times * part.coefficient;
      });
    };
    for (const Term& part : inside.terms) {
      if (place_of(part) == terms.end()) return 0;
    }
    for (const Term& part : inside.terms) place_of(part)->coefficient = 0;
    constant -= times * inside.constant;
    return times;
  }

  std::vector<Piece> pieces(const Expr& expr, Wide& constant) const {
    std::vector<Term> terms(expr.terms.begin(), expr.terms.end());
    std::vector<Piece> result;
    result.reserve(terms.size());
    for (std::size_t at = terms.size(); at-- > 0;) {
      const Atom& atom = *terms[at].atom;
      if (terms[at].coefficient == 0) continue;
      if (const Wide times = take_remainder(terms, at, constant); times != 0) {
        result.push_back(
            {times, infix(dividend(*atom.operands[0]), "%", sum(*atom.operands[1])), true});
      } else {
        result.push_back({terms[at].coefficient, text_of(atom),
                          atom.kind == Atom::Kind::Div || atom.kind == Atom::Kind::Mod});
      }
      terms[at].coefficient = 0;
    }
    std::ranges::sort(result, {}, [](const Piece& piece) {
      return std::pair<bool, std::string_view>(piece.coefficient < 0, piece.text);
    });
    return result;
  }

  std::string sum(const std::vector<Piece>& parts, Wide constant) const {
    std::string text;
    if (parts.empty() || (constant > 0 && parts[0].coefficient < 0)) {
      text = digits_of(std::exchange(constant, 0));
    }
    for (const auto& [coefficient, body, divides] : parts) {
      const Wide times = coefficient < 0 ? -coefficient : coefficient;
      const bool wrapped = divides && (times != 1 || (text.empty() && coefficient < 0));
      std::string term = wrapped ? '(' + body + ')' : body;
      if (times != 1) term = infix(digits_of(times), "*", term);
      if (!text.empty()) {
        text.append(space_).append(coefficient < 0 ? "-" : "+").append(space_);
      } else if (coefficient < 0) {
        text = "-";
      }
      text += term;
    }
    if (constant == 0) return text;
    // Without its sign the lowest integer could not be read.
    if (constant == kLowest) return infix(infix(text, "-", digits_of(kHighest)), "-", "1");
    return infix(text, constant < 0 ? "-" : "+", digits_of(constant < 0 ? -constant : constant));
  }

  std::string_view space_;
};

void add_alternatives(const Condition& condition, std::vector<const Condition*>& all) {
  if (condition.kind != Condition::Kind::Or) return all.push_back(&condition);
  add_alternatives(*condition.left, all);
  add_alternatives(*condition.right, all);
}

/// Neighbours such as `h % 4 == 0` and `h % 4 == 3` become `h % 4 in (0, 3)`.
std::string alternatives_text(const Condition& condition) {
  std::vector<const Condition*> all;
  add_alternatives(condition, all);
  std::vector<std::pair<std::string, std::vector<std::string>>> groups;
  for (const Condition* one : all) {
    const std::string text = one->expr != nullptr ? to_text(*one) : '(' + to_text(*one) + ')';
    const std::size_t sign =
        one->kind == Condition::Kind::Zero ? text.rfind(" == ") : std::string::npos;
    if (sign == std::string::npos ||
        !number_in<std::int64_t>(std::string_view(text).substr(sign + 4))) {
      groups.push_back({text, {}});
      continue;
    }
    if (groups.empty() || groups.back().second.empty() ||
        groups.back().first != text.substr(0, sign)) {
      groups.push_back({text.substr(0, sign), {}});
    }
    groups.back().second.push_back(text.substr(sign + 4));
  }
  std::string text;
  for (const auto& [subject, values] : groups) {
    text += (text.empty() ? "" : " or ") + subject;
    if (values.size() == 1) text += " == " + values[0];
    if (values.size() > 1) text += fmt::format(" in ({})", separated(values, ", "));
  }
  return text;
}

}  // namespace

std::string to_text(const Expr& expr) { return Printer("").sum(expr); }

std::string to_text(const Condition& condition) {
  const Printer printer(" ");
  const auto side = [&](const Condition& part) {
    const bool bare = part.expr != nullptr || part.kind == condition.kind;
    return bare ? to_text(part) : fmt::format("({})", to_text(part));
  };
  switch (condition.kind) {
    case Condition::Kind::AtLeastZero:
      return printer.comparison(*condition.expr, ">=", "<=");
    case Condition::Kind::Zero:
      return printer.comparison(*condition.expr, "==", "==");
    case Condition::Kind::NonZero:
      return printer.comparison(*condition.expr, "!=", "!=");
    case Condition::Kind::And:
      return fmt::format("{} and {}", side(*condition.left), side(*condition.right));
    default:
      return alternatives_text(condition);
  }
}

}  // namespace dimly::detail
