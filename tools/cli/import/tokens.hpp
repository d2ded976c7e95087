// C++ as far as test files need it: tokens, and a cursor over them.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace dimly::cli::cxx {

struct Token {
  enum class Kind : std::uint8_t { Word, Number, String, Character, Sign, Directive, End };
  Kind kind = Kind::End;
  std::string_view text;
  int line = 0;
};

/// Without comments. The last token is an End.
std::vector<Token> tokenize(std::string_view source);

/// Thrown for code whose meaning the importer does not know.
struct Unconvertible {
  int line = 0;
  std::string reason;
};

class Cursor {
 public:
  /// The last of `tokens` is never passed.
  explicit Cursor(std::span<const Token> tokens) : rest_(tokens) {}

  const Token& peek(std::size_t ahead = 0) const {
    return rest_[std::min(ahead, rest_.size() - 1)];
  }
  bool at_end() const { return rest_.size() == 1; }
  const Token& take();
  /// Takes the next tokens if they are these, which are written with spaces between them.
  bool accept(std::string_view sequence);
  void expect(std::string_view sequence);
  std::string word();

  [[noreturn]] void give_up(std::string reason) const;
  [[noreturn]] void give_up_here() const;

 private:
  std::span<const Token> rest_;
};

/// The bytes of a string literal.
std::string string_value(const Token& token);

}  // namespace dimly::cli::cxx
