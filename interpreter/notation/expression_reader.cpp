// From the text of a size or a condition to its tree.
#include <fmt/format.h>

#include "interpreter/notation/expressions.hpp"
#include "interpreter/notation/reader.hpp"
#include "interpreter/symbolic/expr.hpp"
#include "interpreter/symbolic/integers.hpp"

namespace dimly::detail {
namespace {

class ExpressionReader {
 public:
  using Kind = Expression::Kind;

  ExpressionReader(const Limits& limits, const Identities& identities)
      : limits_(limits), identities_(identities) {}

  Expression read(std::string_view text) {
    using enum grammar::NotationEntry;
    check_limit({{}, text, {}}, text.size(), limits_.text_bytes, "bytes", "text_bytes");
    const auto size = grammar::parse_notation(Size, text, text, limits_.nesting);
    return size.mistake ? read(parse_trees(Condition, text, limits_)[0]) : read(size.trees[0]);
  }

 private:
  Expression read(const NotationTree& tree) {
    switch (tree.kind) {
      case Notation::Integer:
        return {.kind = Kind::Number, .number = read_integer(tree)};
      case Notation::Unknown:
        return {};
      case Notation::Name:
        return symbol(std::string(tree.text));
      case Notation::QuotedName:
        return symbol(read_string(tree));
      case Notation::Negation:
        return negated(read(tree[0]));
      case Notation::Chain:
        return chain(tree);
      case Notation::Call:
        return call(tree);
      case Notation::Comparison:
        return {relation(tree[1].text), {side(tree[0]), side(tree[2])}};
      case Notation::Membership:
        return membership(tree);
      case Notation::All:
        return gathered(Kind::And, tree.children);
      case Notation::Any:
        return gathered(Kind::Or, tree.children);
      case Notation::Not:
        return gathered(Kind::Not, tree.children);
      default:
        reject(tree, fmt::format("expected a whole number, but found {}", tree.text));
    }
  }

  Expression side(const NotationTree& tree) {
    divisions_ = 0;
    return read(tree);
  }

  Expression symbol(std::string name) const {
    const auto found = identities_.find(name);
    return {.kind = Kind::Symbol,
            .name = std::move(name),
            .identity = found != identities_.end() ? found->second : 0};
  }

  Expression gathered(Kind kind, std::span<const NotationTree> trees) {
    Expression result{kind};
    for (const NotationTree& tree : trees) result.operands.push_back(read(tree));
    return result;
  }

  static Kind relation(std::string_view sign) {
    if (sign == "==" || sign == "!=") return sign == "==" ? Kind::Equal : Kind::NotEqual;
    if (sign[0] == '<') return sign == "<" ? Kind::Less : Kind::LessOrEqual;
    return sign == ">" ? Kind::Greater : Kind::GreaterOrEqual;
  }

  /// Sums and products grow wider, and only divisions grow deeper.
  static Expression joined(Kind kind, Expression left, Expression right) {
    Expression result{kind};
    if (left.kind == kind && (kind == Kind::Add || kind == Kind::Multiply)) {
      result = std::move(left);
    } else {
      result.operands.push_back(std::move(left));
    }
    result.operands.push_back(std::move(right));
    return result;
  }

  static Expression negated(Expression tree) {
    Expression& first = tree.kind == Kind::Multiply ? tree.operands[0] : tree;
    if (first.kind != Kind::Number || first.number == kLowest) {
      return joined(Kind::Multiply, {.kind = Kind::Number, .number = -1}, std::move(tree));
    }
    first.number = -first.number;
    return tree;
  }

  Expression chain(const NotationTree& tree) {
    Expression total = read(tree[0]);
    for (std::size_t at = 1; at < tree.children.size(); at += 2) {
      const std::string_view sign = tree[at].text;
      const Kind kind = sign == "*"    ? Kind::Multiply
                        : sign == "//" ? Kind::FloorDiv
                        : sign == "%"  ? Kind::FloorMod
                                       : Kind::Add;
      divisions_ += kind == Kind::FloorDiv || kind == Kind::FloorMod ? 1 : 0;
      check_limit(tree[at], divisions_, limits_.expression_size, "divisions", "expression_size");
      total = joined(kind, std::move(total),
                     sign == "-" ? negated(read(tree[at + 1])) : read(tree[at + 1]));
    }
    return total;
  }

  Expression call(const NotationTree& tree) {
    check_size_function(tree);
    return gathered(tree[0].text == "min" ? Kind::Min : Kind::Max,
                    std::span(tree.children).subspan(1));
  }

  Expression membership(const NotationTree& tree) {
    const bool is_denied = tree[1].kind == Notation::Operator;
    Expression result{is_denied ? Kind::And : Kind::Or};
    for (const NotationTree& member : tree.children.back().children) {
      // Each member repeats the subject, so they could multiply the text's size.
      repeated_ += tree[0].text.size();
      check_limit(member, repeated_, limits_.steps, "steps for one condition", "steps");
      result.operands.push_back(
          {is_denied ? Kind::NotEqual : Kind::Equal, {side(tree[0]), side(member)}});
    }
    return result;
  }

  const Limits& limits_;
  const Identities& identities_;
  std::size_t divisions_ = 0;
  std::size_t repeated_ = 0;
};

}  // namespace

Expression read_printed(std::string_view text, const Identities& identities) {
  // A size within the default limit on its terms can have more brackets than a user's text may.
  constexpr Limits kRoomy{.nesting = std::size_t{2} * kDeepestExpression,
                          .expression_size = 2 * Limits{}.expression_size};
  try {
    return ExpressionReader(kRoomy, identities).read(text);
  } catch (const grammar::Diagnostic&) {
    return {.kind = Expression::Kind::Words, .name = std::string(text)};
  }
}

std::vector<Expression> read_printed(std::span<const std::string> lines,
                                     const Identities& identities) {
  std::vector<Expression> trees;
  trees.reserve(lines.size());
  for (const std::string& line : lines) trees.push_back(read_printed(line, identities));
  return trees;
}

}  // namespace dimly::detail

namespace dimly {

Expression Expression::of(const Dim& size) {
  if (size.is_number()) return {.kind = Kind::Number, .number = size.number()};
  detail::Identities identities;
  detail::add_identities(size, identities);
  Expression tree = detail::read_printed(size.to_string(), identities);
  return tree.is_condition() ? Expression() : std::move(tree);
}

Result<Expression> Expression::parse(std::string_view text, const Limits& limits) {
  try {
    return detail::ExpressionReader(limits, {}).read(text);
  } catch (const grammar::Diagnostic& mistake) {
    return detail::error_of(mistake, "", text);
  }
}

}  // namespace dimly
