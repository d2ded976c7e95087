#include <fmt/format.h>

#include <algorithm>

#include "commands.hpp"
#include "import/statements.hpp"
#include "interpreter/platform/files.hpp"

namespace dimly::cli {
namespace {

using cxx::Token;
using Tokens = std::span<const Token>;

/// `TEST(Suite, Name) {`, or one of its relatives.
constexpr std::size_t kHeadSize = 7;

bool starts_test(Tokens tokens) {
  if (tokens.size() <= kHeadSize || tokens[0].kind != Token::Kind::Word) return false;
  return tokens[0].text.find("TEST") != std::string_view::npos && tokens[1].text == "(" &&
         tokens[3].text == "," && tokens[5].text == ")" && tokens[6].text == "{";
}

/// Through the `}` that closes the body, or the End.
Tokens body_of(Tokens rest) {
  std::size_t size = 0;
  for (int open = 1; open > 0 && size < rest.size(); ++size) {
    open += rest[size].text == "{" ? 1 : rest[size].text == "}" ? -1 : 0;
  }
  return rest.first(size);
}

bool has_check(const Token& token) {
  if (token.kind == Token::Kind::Directive)
    return token.text.find("INFER_") != std::string_view::npos;
  return token.text == "INFER_OK" || token.text == "INFER_ERROR";
}

class Importer {
 public:
  explicit Importer(const ImportOptions& options) : file_(options.file) {
    text = fmt::format("# Converted from {}.\nuse {}\n",
                       printable(path_named(file_).filename().string()),
                       OpReference{options.pack}.to_string());
  }

  void read(Tokens rest) {
    while (!rest.empty()) {
      if (starts_test(rest)) {
        const Tokens body = body_of(rest.subspan(kHeadSize));
        add_test(fmt::format("{}.{}", rest[2].text, rest[4].text), rest[0].line, body);
        rest = rest.subspan(kHeadSize + body.size());
        continue;
      }
      if (has_check(rest[0])) leave_out("a check", {rest[0].line, "it is outside any test"});
      rest = rest.subspan(1);
    }
  }

  std::string text;
  std::size_t tests = 0;
  std::size_t converted = 0;

 private:
  void add_test(const std::string& name, int line, Tokens body) {
    ++tests;
    try {
      if (body.back().kind == Token::Kind::End) throw cxx::Unconvertible{line, "it is not closed"};
      if (std::ranges::none_of(body, has_check)) {
        throw cxx::Unconvertible{line, "it has no INFER_OK or INFER_ERROR of its own"};
      }
      text += fmt::format("\ntest {}\n{}", printable(name), cxx::convert_body(body));
      ++converted;
    } catch (const cxx::Unconvertible& obstacle) {
      leave_out(name, obstacle);
    }
  }

  void leave_out(std::string_view name, const cxx::Unconvertible& obstacle) {
    const std::string why = printable(fmt::format("{}: {}", name, obstacle.reason));
    print_note(fmt::format("{}:{}: not converted: {}", printable(file_), obstacle.line, why));
    text += fmt::format("\n# Not converted: {} (line {})\n", why, obstacle.line);
  }

  std::string file_;
};

}  // namespace

Exit run(const ImportOptions& options, const Context& /*context*/) {
  const Result<std::string> source = read_text_file(path_named(options.file));
  if (!source) return report(source.error());
  Importer importer(options);
  importer.read(cxx::tokenize(*source));
  if (importer.tests == 0) return report_usage(fmt::format("found no TEST in '{}'", options.file));
  print_note(
      fmt::format("converted {} of {}", importer.converted, counted(importer.tests, "test")));
  if (importer.converted == 0) return Exit::Failure;
  if (options.output.empty() || is_standard_output(options.output)) {
    print(importer.text);
  } else if (const std::optional<Error> error =
                 write_file(path_named(options.output), importer.text)) {
    return report(*error);
  }
  return Exit::Success;
}

}  // namespace dimly::cli
