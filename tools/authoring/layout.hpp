// The formatter's view of a file: tokens, each with its place before and its wishes for after.
#pragma once

#include <cstdint>
#include <dimly/limits.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace dimly::detail {

constexpr std::size_t kIndentStep = 2;

struct Token {
  enum class Kind : std::uint8_t { Word, Sign, Comment };
  static constexpr std::size_t kMargin = SIZE_MAX;

  /// Numbers and strings count as words.
  Kind kind = Kind::Word;
  std::string_view text;
  /// The line ends before it, and else the spaces, as the author wrote them.
  std::size_t line_ends = 0;
  std::size_t old_spaces = 0;
  std::size_t old_column = 0;

  /// The spaces before it, unless it starts a line.
  std::size_t spaces = 1;
  /// If it does, it is indented by `offset` from the line of token number `anchor`.
  std::size_t anchor = kMargin;
  std::size_t offset = 0;
  /// Only a deeper indentation makes its line go on with the one before.
  bool must_be_deeper = false;
  bool starts_statement = false;

  bool is(std::string_view sign) const { return kind == Kind::Sign && text == sign; }
  bool opens() const { return is("(") || is("["); }
  bool closes() const { return is(")") || is("]"); }
};

/// Collects the tokens of a text from front to back.
class TokenList {
 public:
  explicit TokenList(std::string_view text) : end_(text.data()) {}

  Token& add(Token::Kind kind, std::string_view text);
  /// Adds the comment that starts `rest`, and gives its end.
  const char* add_comment(std::string_view rest);
  /// The number of the first token at or after `at`.
  std::size_t index_at(const char* at) const;
  /// Hangs the lines of a statement from its first one.
  void mark_statement(std::string_view text, std::size_t anchor, std::size_t hang);

  std::vector<Token> tokens;

 private:
  const char* end_;
  std::size_t column_ = 0;
};

bool is_space(char byte);
bool is_word_byte(char byte);

/// Lays the tokens out in lines.
std::string render(std::vector<Token> tokens);

/// Adds the tokens of one statement or example. `code` is `text` with its comments blanked.
void add_case_tokens(TokenList& list, std::string_view text, std::string_view code);

}  // namespace dimly::detail
