#include "tools/authoring/rule_layout.hpp"

#include <algorithm>
#include <array>
#include <cctype>

#include "grammar/statements.hpp"

namespace dimly::detail {
namespace {

using grammar::end_of;
using grammar::Syntax;
using grammar::SyntaxTree;

constexpr auto kLongSigns =
    std::to_array<std::string_view>({"...", "->", "=>", "**", "//", "??", "==", "!=", "<=", ">="});

const char* end_of_string(const char* at, const char* end);

/// `at` follows the `{` of an expression in a string.
const char* end_of_insertion(const char* at, const char* end) {
  while ((at = grammar::skip_space(at, end, true)) != end && *at != '}') {
    at = *at == '"' ? end_of_string(at, end) : at + 1;
  }
  return at == end ? end : at + 1;
}

/// The text has been parsed, so its strings close and their nesting is bounded.
const char* end_of_string(const char* at, const char* end) {
  for (++at; at + 1 < end && *at != '"';) {
    if (*at == '\\' || (at[0] == '{' && at[1] == '{')) {
      at += 2;
    } else {
      at = *at == '{' ? end_of_insertion(at + 1, end) : at + 1;
    }
  }
  return at == end ? end : at + 1;
}

/// With the dots of a pack's name or a float, and the sign of an exponent.
std::size_t word_size(std::string_view rest) {
  const bool is_number = std::isdigit(static_cast<unsigned char>(rest[0])) != 0;
  std::size_t size = 1;
  for (; size < rest.size(); ++size) {
    if (is_word_byte(rest[size])) continue;
    const bool after_exponent = is_number && (rest[size - 1] == 'e' || rest[size - 1] == 'E');
    const bool joins =
        rest[size] == '.' || (after_exponent && (rest[size] == '+' || rest[size] == '-'));
    if (!joins || size + 1 == rest.size() || !is_word_byte(rest[size + 1])) break;
  }
  return size;
}

std::size_t sign_size(std::string_view rest) {
  const auto starts = [rest](std::string_view sign) { return rest.starts_with(sign); };
  const auto sign = std::ranges::find_if(kLongSigns, starts);
  return sign == kLongSigns.end() ? 1 : sign->size();
}

/// An example, or a side of an arm that stands in quotes.
bool is_foreign(const SyntaxTree& tree, Syntax parent) {
  const bool is_side = tree.kind == Syntax::Patterns || tree.kind == Syntax::Outputs;
  return tree.kind == Syntax::Example ||
         (is_side && parent == Syntax::Arm && tree.text.starts_with('"'));
}

class RuleTokens {
 public:
  RuleTokens(std::string_view text, std::span<const SyntaxTree> trees)
      : list_(text), next_(text.data()) {
    for (const SyntaxTree& tree : trees) read_foreign_parts(tree);
    read_up_to(end_of(text));
    for (const SyntaxTree& tree : trees) {
      list_.mark_statement(tree.text, Token::kMargin, kIndentStep);
      visit(tree, index_of(tree));
    }
  }

  std::vector<Token> take() && { return std::move(list_.tokens); }

 private:
  // Cutting the text into tokens

  void read_foreign_parts(const SyntaxTree& parent) {
    for (const SyntaxTree& tree : parent.children) {
      if (!is_foreign(tree, parent.kind)) {
        read_foreign_parts(tree);
        continue;
      }
      read_up_to(tree.text.data());
      if (tree.kind == Syntax::Example) {
        add_case_tokens(list_, tree.text, grammar::split_statements(tree.text).code);
      } else {
        add(Token::Kind::Word, tree.text);
      }
      next_ = end_of(tree.text);
    }
  }

  void read_up_to(const char* end) {
    while ((next_ = std::find_if_not(next_, end, is_space)) != end) {
      const std::string_view rest(next_, end);
      if (*next_ == '#') {
        next_ = list_.add_comment(rest);
      } else if (*next_ == '"') {
        add(Token::Kind::Word, {next_, end_of_string(next_, end)});
      } else if (is_word_byte(*next_)) {
        add(Token::Kind::Word, rest.substr(0, word_size(rest)));
      } else {
        add(Token::Kind::Sign, rest.substr(0, sign_size(rest)));
      }
    }
  }

  void add(Token::Kind kind, std::string_view text) {
    Token& token = list_.add(kind, text);
    const bool clings = token.closes() || token.is(",") || token.is(";") || token.is(":") ||
                        token.is("@") || (token.is("}") && last_.is("{"));
    token.spaces = clings || last_.opens() || last_.is("@") ? 0 : 1;
    const bool joins_strings = text.starts_with('"') && last_.text.starts_with('"');
    token.must_be_deeper = joins_strings || last_.is("->") || last_.text == "return";
    last_ = token;
    next_ = end_of(text);
  }

  // What the trees tell of them

  std::size_t index_of(const SyntaxTree& tree) const { return list_.index_at(tree.text.data()); }
  void join_before(const SyntaxTree& tree) { list_.tokens[index_of(tree)].spaces = 0; }
  void join_after_first(const SyntaxTree& tree) { list_.tokens[index_of(tree) + 1].spaces = 0; }

  /// `statement` is the first token of the statement that the tree is part of.
  void visit(const SyntaxTree& tree, std::size_t statement) {
    if (tree.kind == Syntax::String) return;
    if (tree.kind == Syntax::Block || tree.kind == Syntax::Body)
      return visit_block(tree, statement);
    if (tree.kind == Syntax::Head) list_.mark_statement(tree.text, Token::kMargin, 2 * kIndentStep);
    join_parts(tree);
    for (const SyntaxTree& child : tree.children) {
      if (!is_foreign(child, tree.kind)) visit(child, statement);
    }
    if (tree.kind == Syntax::If) outdent_else(tree, statement);
  }

  void join_parts(const SyntaxTree& tree) {
    switch (tree.kind) {
      case Syntax::Call:
      case Syntax::Container:
      case Syntax::Typed:
      case Syntax::Spread:
        return join_after_first(tree);
      case Syntax::Parameters:
      case Syntax::Inputs:
      case Syntax::Subscript:
        return join_before(tree);
      case Syntax::TypeMember:
        join_marks(tree);
        return tree.find(Syntax::TypeUnion) != nullptr ? join_after_first(tree) : void();
      case Syntax::Run:
        return tree.children.empty() ? void() : join_after_first(tree);
      case Syntax::Repeat:
        if (!tree.children.empty()) list_.tokens[list_.index_at(end_of(tree.text)) - 1].spaces = 0;
        return;
      case Syntax::Prefix:
        return tree[0].text == "-" ? join_after_first(tree) : void();
      case Syntax::Operation:
      case Syntax::Pack:
        return;
      default:
        return join_marks(tree);
    }
  }

  void join_marks(const SyntaxTree& tree) {
    for (const SyntaxTree& mark : tree.children) {
      if (mark.kind != Syntax::Mark) continue;
      if (mark.text == "*" || mark.text == ":") join_after_first(mark);
      if (mark.text == "?" || mark.text == "...") join_before(mark);
    }
  }

  void outdent_else(const SyntaxTree& tree, std::size_t statement) {
    for (const SyntaxTree& block : std::span(tree.children).first(tree.children.size() - 1)) {
      if (block.kind != Syntax::Block) continue;
      const char* word = grammar::skip_space(end_of(block.text), end_of(tree.text), true);
      hang(list_.tokens[list_.index_at(word)], statement);
    }
  }

  static void hang(Token& token, std::size_t statement) {
    token.anchor = statement;
    token.offset = 0;
    token.must_be_deeper = false;
  }

  void visit_block(const SyntaxTree& block, std::size_t owner) {
    const std::vector<Line> lines = lines_of(block);
    for (const Line& line : lines) {
      list_.mark_statement(line.text, owner, kIndentStep);
      for (const SyntaxTree& tree : line.trees) visit(tree, list_.index_at(line.text.data()));
    }
    if (!block.text.starts_with('{')) return;
    Token& closer = list_.tokens[list_.index_at(end_of(block.text)) - 1];
    hang(list_.tokens[index_of(block)], owner);
    hang(closer, owner);
    if (lines.empty()) return;
    // A block is on one line, or both of its braces stand apart.
    Token& first = list_.tokens[list_.index_at(lines[0].text.data())];
    if (lines.size() == 1 && first.line_ends == 0 && closer.line_ends == 0) return;
    for (Token* token : {&first, &closer})
      token->line_ends = std::max<std::size_t>(token->line_ends, 1);
  }

  /// One statement. Its trees lack keywords such as `let`, and an `attr` line has several.
  struct Line {
    std::string_view text;
    std::span<const SyntaxTree> trees;
  };

  std::vector<Line> lines_of(const SyntaxTree& block) const {
    std::vector<Line> lines;
    const char* at = block.text.data() + (block.text.starts_with('{') ? 1 : 0);
    for (const SyntaxTree& tree : block.children) {
      const char* start = grammar::skip_space(at, tree.text.data(), true);
      at = end_of(tree.text);
      if (*start == ',') {
        lines.back() = {{lines.back().text.data(), at}, {lines.back().trees.data(), &tree + 1}};
      } else {
        lines.push_back({{start, at}, {&tree, 1}});
      }
    }
    return lines;
  }

  TokenList list_;
  const char* next_;
  /// The last token of rule syntax that was read.
  Token last_;
};

}  // namespace

std::vector<Token> rule_tokens(std::string_view text, std::span<const SyntaxTree> trees) {
  return RuleTokens(text, trees).take();
}

}  // namespace dimly::detail
