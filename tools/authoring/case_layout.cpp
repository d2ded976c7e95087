// The spaces in cases: none within values, as dimly prints them.
#include <algorithm>
#include <cctype>

#include "tools/authoring/layout.hpp"

namespace dimly::detail {
namespace {

std::size_t quoted_size(std::string_view code) {
  std::size_t size = 1;
  while (size < code.size() && code[size] != code[0]) size += code[size] == '\\' ? 2 : 1;
  return std::min(size + 1, code.size());
}

std::pair<Token::Kind, std::size_t> first_token(std::string_view code) {
  if (code[0] == '"' || code[0] == '`') return {Token::Kind::Word, quoted_size(code)};
  const auto in_word = [](char byte) { return is_word_byte(byte) || byte == '.'; };
  const auto size = std::ranges::find_if_not(code, in_word) - code.begin();
  if (size > 0) return {Token::Kind::Word, size};
  return {Token::Kind::Sign, code.starts_with("->") ? 2 : 1};
}

/// Whether a space stands before `tokens[at]`, which `depth` brackets enclose.
bool is_spaced(std::span<Token* const> tokens, std::size_t at, int depth) {
  const Token& token = *tokens[at];
  const Token& before = *tokens[at - 1];
  if (token.is("->") || before.is("->") || before.is(":")) return true;
  if (at == 1 && (before.text == "op" || before.text == "tolerance") && token.old_spaces > 0) {
    return true;
  }
  if (token.kind != Token::Kind::Word) return false;
  if (before.is(",")) {
    const bool is_named = at + 1 < tokens.size() && tokens[at + 1]->is("=");
    return depth <= 1 && (is_named || tokens[0]->text.starts_with("INFER_"));
  }
  const bool gives_sizes = token.text == "at" && at + 2 < tokens.size() && tokens[at + 2]->is("=");
  if (gives_sizes && depth == 0) return true;
  if (before.is(")") || before.text == "error") return true;
  // Without its space, the negation `- 1` would become a number.
  const bool negates = before.is("-") && std::isdigit(token.text[0] & 0x7F) != 0 && at > 1 &&
                       tokens[at - 2]->kind == Token::Kind::Sign && !tokens[at - 2]->is(")") &&
                       !tokens[at - 2]->is("?");
  return (negates || before.kind == Token::Kind::Word) && token.old_spaces > 0;
}

void set_spaces(std::span<Token> statement) {
  std::vector<Token*> tokens;
  for (Token& token : statement) {
    if (token.kind != Token::Kind::Comment) tokens.push_back(&token);
  }
  // Tensors are often set apart as `[2]; [3]`. The first `;` decides for the statement.
  const auto first = std::ranges::find_if(tokens, [](Token* token) { return token->is(";"); });
  const bool is_airy =
      tokens.end() - first > 1 && first[1]->old_spaces > 0 && first[1]->line_ends == 0;
  int depth = 0;
  for (std::size_t at = 1; at < tokens.size(); ++at) {
    depth += tokens[at - 1]->opens() ? 1 : tokens[at - 1]->closes() ? -1 : 0;
    tokens[at]->spaces =
        (is_airy && tokens[at - 1]->is(";")) || is_spaced(tokens, at, depth) ? 1 : 0;
  }
}

}  // namespace

void add_case_tokens(TokenList& list, std::string_view text, std::string_view code) {
  const std::size_t first = list.tokens.size();
  for (std::size_t at = 0; at < text.size();) {
    if (is_space(text[at])) {
      ++at;
    } else if (code[at] != text[at]) {
      at = static_cast<std::size_t>(list.add_comment(text.substr(at)) - text.data());
    } else {
      const auto [kind, size] = first_token(code.substr(at));
      at += list.add(kind, text.substr(at, size)).text.size();
    }
  }
  set_spaces(std::span(list.tokens).subspan(first));
}

}  // namespace dimly::detail
