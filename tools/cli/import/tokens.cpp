#include "tokens.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <utility>

namespace dimly::cli::cxx {
namespace {

using Kind = Token::Kind;

bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }

bool is_word_part(char byte) {
  return std::isalnum(static_cast<unsigned char>(byte)) != 0 || byte == '_' || (byte & 0x80) != 0;
}

std::size_t through(std::string_view text, std::string_view closer, std::size_t from) {
  const std::size_t at = text.find(closer, from);
  return at == std::string_view::npos ? text.size() : at + closer.size();
}

/// The position of the first unescaped `stop` or line end.
std::size_t until(std::string_view text, char stop) {
  std::size_t at = 1;
  while (at < text.size() && text[at] != stop && text[at] != '\n') at += text[at] == '\\' ? 2 : 1;
  return std::min(at, text.size());
}

std::size_t number_size(std::string_view text) {
  const auto belongs = [&](std::size_t at) {
    const bool is_exponent_sign =
        (text[at] == '-' || text[at] == '+') && (text[at - 1] | ' ') == 'e';
    return is_word_part(text[at]) || text[at] == '.' || text[at] == '\'' || is_exponent_sign;
  };
  std::size_t size = 1;
  while (size < text.size() && belongs(size)) ++size;
  return size;
}

std::size_t raw_string_size(std::string_view text) {
  constexpr std::size_t kLongestOpening = 19;
  const std::size_t open = text.substr(0, kLongestOpening).find('(');
  if (open == std::string_view::npos) return 2;
  return through(text, fmt::format("){}\"", text.substr(2, open - 2)), open);
}

/// The kind and the size of what `text` starts with. Space and comments have the kind End.
std::pair<Kind, std::size_t> next_token(std::string_view text) {
  const char first = text[0];
  if (std::isspace(static_cast<unsigned char>(first)) != 0) return {Kind::End, 1};
  if (text.starts_with("//")) return {Kind::End, until(text, '\n')};
  if (text.starts_with("/*")) return {Kind::End, through(text, "*/", 2)};
  if (text.starts_with("R\"")) return {Kind::String, raw_string_size(text)};
  if (first == '#') return {Kind::Directive, until(text, '\n')};
  if (first == '"') return {Kind::String, until(text, '"') + 1};
  if (first == '\'') return {Kind::Character, until(text, '\'') + 1};
  if (is_digit(first) || (first == '.' && text.size() > 1 && is_digit(text[1]))) {
    return {Kind::Number, number_size(text)};
  }
  if (is_word_part(first)) {
    return {Kind::Word, std::ranges::find_if_not(text, is_word_part) - text.begin()};
  }
  return {Kind::Sign, text.starts_with("::") || text.starts_with("->") ? 2 : 1};
}

/// Takes an escape, without its backslash, off the front of `text`.
char take_escape(std::string_view& text, int line) {
  constexpr std::string_view kLetters = "ntrabfv\\\"'?";
  constexpr std::string_view kBytes = "\n\t\r\a\b\f\v\\\"'?";
  if (const std::size_t at = text.empty() ? kLetters.size() : kLetters.find(text[0]);
      at < kLetters.size()) {
    text.remove_prefix(1);
    return kBytes[at];
  }
  const bool is_hex = text.starts_with('x');
  const std::string_view digits = is_hex ? text.substr(1) : text.substr(0, 3);
  unsigned char byte = 0;
  const auto [end, failure] =
      std::from_chars(digits.data(), digits.data() + digits.size(), byte, is_hex ? 16 : 8);
  if (failure != std::errc()) throw Unconvertible{line, "a string has an escape that is not known"};
  text.remove_prefix(static_cast<std::size_t>(end - text.data()));
  return static_cast<char>(byte);
}

}  // namespace

std::vector<Token> tokenize(std::string_view source) {
  std::vector<Token> tokens;
  int line = 1;
  while (!source.empty()) {
    const auto [kind, size] = next_token(source);
    const std::string_view text = source.substr(0, size);
    if (kind != Kind::End) tokens.push_back({kind, text, line});
    line += static_cast<int>(std::ranges::count(text, '\n'));
    source.remove_prefix(text.size());
  }
  tokens.push_back({Kind::End, "", line});
  return tokens;
}

const Token& Cursor::take() {
  if (at_end()) give_up("the test ends inside a statement");
  return std::exchange(rest_, rest_.subspan(1)).front();
}

bool Cursor::accept(std::string_view sequence) {
  std::size_t count = 0;
  for (; !sequence.empty(); ++count) {
    const std::string_view text = sequence.substr(0, sequence.find(' '));
    if (count + 1 >= rest_.size() || rest_[count].text != text) return false;
    sequence.remove_prefix(std::min(text.size() + 1, sequence.size()));
  }
  rest_ = rest_.subspan(count);
  return true;
}

void Cursor::expect(std::string_view sequence) {
  if (!accept(sequence)) give_up_here();
}

std::string Cursor::word() {
  if (peek().kind != Kind::Word) give_up_here();
  return std::string(take().text);
}

void Cursor::give_up(std::string reason) const {
  throw Unconvertible{peek().line, std::move(reason)};
}

void Cursor::give_up_here() const {
  constexpr std::size_t kLongestQuote = 40;
  give_up(fmt::format("the code at '{}' is not understood", peek().text.substr(0, kLongestQuote)));
}

std::string string_value(const Token& token) {
  std::string_view text = token.text;
  const std::size_t opening = text[0] == 'R' ? text.find('(') + 1 : 1;
  const std::size_t closing = text[0] == 'R' ? opening - 1 : 1;
  if (opening == 0 || text.size() < opening + closing || !text.ends_with('"')) {
    throw Unconvertible{token.line, "a string is not closed"};
  }
  text = text.substr(opening, text.size() - opening - closing);
  if (token.text[0] == 'R') return std::string(text);
  std::string bytes;
  while (!text.empty()) {
    const char byte = text[0];
    text.remove_prefix(1);
    bytes += byte == '\\' ? take_escape(text, token.line) : byte;
  }
  return bytes;
}

}  // namespace dimly::cli::cxx
