// Formats a file, and makes sure that it still says the same.
#include <fmt/format.h>

#include <algorithm>

#include "grammar/notation.hpp"
#include "grammar/statements.hpp"
#include "interpreter/support/text.hpp"
#include "tools/authoring/authoring.hpp"
#include "tools/authoring/declarations.hpp"
#include "tools/authoring/rule_layout.hpp"

namespace dimly::detail {
namespace {

using grammar::Diagnostic;
using grammar::Notation;
using grammar::NotationEntry;
using grammar::NotationTree;

std::string without_space(std::string_view text) {
  std::string rest(text);
  std::erase_if(rest, is_space);
  return rest;
}

/// Writes syntax trees out in a form that only a change of meaning alters.
class FileOutline {
 public:
  FileOutline(std::string_view text, const Limits& limits) : text_(text), limits_(limits) {}

  void add(const SyntaxTree& tree) {
    if (tree.kind == Syntax::Example) return add_example(tree.text);
    const bool is_leaf = tree.kind <= Syntax::Mark || tree.kind == Syntax::Count;
    add_node(tree, tree.kind == Syntax::Literal ? std::string(tree.text)
                   : is_leaf                    ? without_space(tree.text)
                                                : "");
  }

  void add(const NotationTree& tree) {
    const bool is_leaf = tree.kind <= Notation::Operator || tree.kind == Notation::Input ||
                         tree.kind == Notation::OpName || tree.kind == Notation::Version;
    add_node(tree, is_leaf ? tree.text : "");
  }

  /// `code` is `written` without its comments.
  Notation add_case(NotationEntry entry, std::string_view written, std::string_view code) {
    auto parsed = grammar::parse_notation(entry, code, code, limits_.nesting);
    if (parsed.mistake) {
      // Only a parse that knows its line can name the line of an unclosed bracket.
      const int line = grammar::position_of(text_, written.data()).line;
      Diagnostic mistake =
          *grammar::parse_notation(entry, code, code, limits_.nesting, line).mistake;
      mistake.at = written.data() + (mistake.at - code.data());
      throw Diagnostic(std::move(mistake));
    }
    for (const NotationTree& tree : parsed.trees) add(tree);
    return parsed.trees.back().kind;
  }

  std::string take() && { return std::move(outline_); }

 private:
  template <typename Tree>
  void add_node(const Tree& tree, std::string_view text) {
    outline_ += fmt::format("({} {}:{}", static_cast<int>(tree.kind), text.size(), text);
    for (const Tree& child : tree.children) add(child);
    outline_ += ')';
  }

  void add_example(std::string_view text) {
    add_case(NotationEntry::Example, text, grammar::split_statements(text).code);
  }

  std::string_view text_;
  const Limits& limits_;
  std::string outline_;
};

struct Reading {
  std::string outline;
  std::vector<Token> tokens;
};

Reading read_rules(std::string_view text, const Limits& limits) {
  auto parsed = grammar::parse_rules(text, text, limits.nesting);
  if (parsed.mistake) throw Diagnostic(*std::move(parsed.mistake));
  FileOutline outline(text, limits);
  for (const SyntaxTree& tree : parsed.trees) outline.add(tree);
  return {std::move(outline).take(), rule_tokens(text, parsed.trees)};
}

/// A test's name is free text, which stays as it is.
void add_test_tokens(TokenList& list, std::string_view text) {
  constexpr std::size_t kKeywordSize = std::string_view("test").size();
  list.add(Token::Kind::Word, text.substr(0, kKeywordSize));
  const std::size_t name = text.find_first_not_of(" \t", kKeywordSize);
  if (name != std::string_view::npos) list.add(Token::Kind::Word, text.substr(name));
}

Reading read_cases(std::string_view text, const Limits& limits) {
  const grammar::Statements statements = grammar::split_statements(text);
  const std::string_view code = statements.code;
  FileOutline outline(text, limits);
  TokenList list(text);
  std::size_t done = 0;
  for (const grammar::StatementSpan& span : statements.spans) {
    add_case_tokens(list, text.substr(done, span.begin - done), code.substr(done));
    const std::string_view written = text.substr(span.begin, span.end - span.begin);
    const std::string_view bare = code.substr(span.begin, written.size());
    if (outline.add_case(NotationEntry::Statement, written, bare) == Notation::Test) {
      add_test_tokens(list, written);
    } else {
      add_case_tokens(list, written, bare);
    }
    list.mark_statement(written, Token::kMargin, kIndentStep);
    done = span.end;
  }
  add_case_tokens(list, text.substr(done), code.substr(done));
  return {std::move(outline).take(), std::move(list.tokens)};
}

using Reader = Reading (*)(std::string_view text, const Limits& limits);

bool has_outline(Reader read, std::string_view text, std::string_view outline,
                 const Limits& limits) {
  try {
    return read(text, limits).outline == outline;
  } catch (const Diagnostic&) {
    return false;
  }
}

}  // namespace
}  // namespace dimly::detail

namespace dimly {

Result<std::string> format_source(const SourceFile& file, const Limits& limits) {
  using namespace detail;
  if (std::optional<Error> error = size_error(file.text, file.name, limits))
    return *std::move(error);
  const std::string text = grammar::decode_text(file.text);
  const Reader read = file.has_cases() ? read_cases : read_rules;
  try {
    Reading reading = read(text, limits);
    std::string formatted = render(std::move(reading.tokens));
    if (formatted == text) return formatted;
    if (without_space(formatted) == without_space(text) &&
        has_outline(read, formatted, reading.outline, limits)) {
      return formatted;
    }
  } catch (const Diagnostic& mistake) {
    return error_of(mistake, file.name, text);
  }
  return Error{Error::Kind::Malformed,
               "the standard layout would change the meaning of this file, so it is left as it is",
               {file.name, 0, 0, ""}};
}

}  // namespace dimly
