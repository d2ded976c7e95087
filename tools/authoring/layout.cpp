#include "tools/authoring/layout.hpp"

#include <algorithm>
#include <cctype>

#include "grammar/encoding.hpp"

namespace dimly::detail {
namespace {

constexpr std::size_t kBeforeComment = 2;

std::size_t column_after(std::size_t column, std::string_view text) {
  const std::size_t line_start = text.rfind('\n') + 1;
  return (line_start == 0 ? column : 0) + grammar::count_characters(text.substr(line_start));
}

class Layout {
 public:
  explicit Layout(std::vector<Token> tokens) : tokens_(std::move(tokens)), at_(tokens_.size()) {
    for (Token& token : tokens_) {
      if (token.kind == Token::Kind::Comment) token.spaces = kBeforeComment;
    }
    place();
    align([](const Token& token) { return token.is("="); });
    align([](const Token& token) { return token.is("->"); });
    align([](const Token& token) { return token.kind == Token::Kind::Comment; });
  }

  std::string text() const {
    std::string out;
    for (std::size_t index = 0; index < tokens_.size(); ++index) {
      if (index > 0 && starts_line(index)) out += follows_blank_line(index) ? "\n\n" : "\n";
      out.append(starts_line(index) ? at_[index].column : tokens_[index].spaces, ' ');
      out += tokens_[index].text;
    }
    return tokens_.empty() ? out : out + '\n';
  }

 private:
  struct Position {
    std::size_t line = 0;
    std::size_t column = 0;
    /// That of its line.
    std::size_t indent = 0;
  };

  bool starts_line(std::size_t index) const { return index == 0 || tokens_[index].line_ends > 0; }
  bool is_comment(std::size_t index) const { return tokens_[index].kind == Token::Kind::Comment; }

  bool follows_blank_line(std::size_t index) const {
    const Token& token = tokens_[index];
    const Token& before = tokens_[index - 1];
    const bool may = is_comment(index) || token.starts_statement;
    return token.line_ends > 1 && may && !before.is("{") && !before.opens();
  }

  void place() {
    open_.clear();
    last_code_ = next_code_ = 0;
    Position next;
    for (std::size_t index = 0; index < tokens_.size(); ++index) {
      const Token& token = tokens_[index];
      if (starts_line(index)) {
        const std::size_t indent = is_comment(index) ? comment_indent(index) : indent_of(index);
        next = {next.line + (token.line_ends > 1 ? 2 : 1), indent, indent};
      } else {
        next.column += token.spaces;
      }
      at_[index] = next;
      next.column = column_after(next.column, token.text);
      if (!is_comment(index)) last_code_ = index;
      if (token.opens()) open_.push_back(index);
      if (token.closes() && !open_.empty()) open_.pop_back();
    }
  }

  /// A comment goes with the code below it, but stays inside a block that ends there.
  std::size_t comment_indent(std::size_t index) {
    next_code_ = std::max(next_code_, index);
    while (next_code_ < tokens_.size() && is_comment(next_code_)) ++next_code_;
    if (next_code_ == tokens_.size()) return 0;
    const bool ends_block = tokens_[next_code_].closes() || tokens_[next_code_].is("}");
    return indent_of(next_code_) + (ends_block ? kIndentStep : 0);
  }

  std::size_t indent_of(std::size_t index) const {
    const Token& token = tokens_[index];
    const std::size_t hanging =
        token.anchor == Token::kMargin ? 0 : at_[token.anchor].indent + token.offset;
    if (!open_.empty()) return indent_in_brackets(token, open_.back(), hanging);
    if (token.must_be_deeper) return std::max(hanging, at_[last_code_].indent + kIndentStep);
    return hanging;
  }

  /// A line that the author put under the bracket's first item stays under it.
  std::size_t indent_in_brackets(const Token& token, std::size_t opener,
                                 std::size_t hanging) const {
    const std::size_t outer = at_[opener].indent;
    if (token.closes()) return outer;
    if (starts_line(opener + 1) || is_comment(opener + 1)) return outer + kIndentStep;
    if (token.old_column == tokens_[opener + 1].old_column) return at_[opener + 1].column;
    return std::max(outer + kIndentStep, hanging);
  }

  /// Keeps the columns that the author made, by padding, of the first such token of each line.
  void align(bool (*is_wanted)(const Token&)) {
    std::vector<std::size_t> column;
    for (std::size_t index = 0; index < tokens_.size(); ++index) {
      if (starts_line(index) || !is_wanted(tokens_[index])) continue;
      if (!column.empty() && at_[column.back()].line == at_[index].line) continue;
      if (!column.empty() && !lies_under(index, column.back())) pad(column);
      column.push_back(index);
    }
    pad(column);
    place();
  }

  bool lies_under(std::size_t index, std::size_t above) const {
    return at_[index].line == at_[above].line + 1 &&
           tokens_[index].old_column == tokens_[above].old_column;
  }

  void pad(std::vector<std::size_t>& column) {
    std::size_t widest = 0;
    bool is_deliberate = false;
    for (const std::size_t index : column) {
      widest = std::max(widest, at_[index].column);
      is_deliberate = is_deliberate || tokens_[index].old_spaces > tokens_[index].spaces;
    }
    for (const std::size_t index : column) {
      Token& token = tokens_[index];
      if (is_deliberate && token.spaces > 0) token.spaces += widest - at_[index].column;
    }
    column.clear();
  }

  std::vector<Token> tokens_;
  std::vector<Position> at_;
  /// While placing: the open brackets, and the nearest tokens that are not comments.
  std::vector<std::size_t> open_;
  std::size_t last_code_ = 0;
  std::size_t next_code_ = 0;
};

}  // namespace

bool is_space(char byte) { return byte == ' ' || byte == '\t' || byte == '\r' || byte == '\n'; }

bool is_word_byte(char byte) {
  const auto code = static_cast<unsigned char>(byte);
  return std::isalnum(code) != 0 || byte == '_' || code >= 0x80;
}

Token& TokenList::add(Token::Kind kind, std::string_view text) {
  const std::string_view gap(end_, text.data());
  const std::size_t column = column_after(column_, gap);
  end_ = text.data() + text.size();
  column_ = column_after(column, text);
  const auto line_ends = static_cast<std::size_t>(std::ranges::count(gap, '\n'));
  return tokens.emplace_back(Token{kind, text, line_ends, gap.size(), column});
}

const char* TokenList::add_comment(std::string_view rest) {
  const std::string_view line = rest.substr(0, rest.find('\n'));
  add(Token::Kind::Comment, line.substr(0, line.find_last_not_of(" \t\r") + 1));
  return end_;
}

std::size_t TokenList::index_at(const char* at) const {
  const auto before = [at](const Token& token) { return token.text.data() < at; };
  return static_cast<std::size_t>(std::ranges::partition_point(tokens, before) - tokens.begin());
}

void TokenList::mark_statement(std::string_view text, std::size_t anchor, std::size_t hang) {
  const std::size_t first = index_at(text.data());
  const std::size_t end = index_at(text.data() + text.size());
  for (std::size_t index = first; index < end; ++index) {
    tokens[index].anchor = index == first ? anchor : first;
    tokens[index].offset = index == first ? kIndentStep : hang;
  }
  tokens[first].starts_statement = true;
  tokens[first].must_be_deeper = false;
}

std::string render(std::vector<Token> tokens) { return Layout(std::move(tokens)).text(); }

}  // namespace dimly::detail
