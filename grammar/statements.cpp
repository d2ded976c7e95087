#include "grammar/statements.hpp"

#include <algorithm>
#include <array>

namespace dimly::grammar {
namespace {

constexpr std::string_view kSpace = " \t\r";
constexpr std::array<std::string_view, 6> kKeywords = {"op",   "test",    "use",
                                                       "load", "compare", "tolerance"};

std::string_view trim_front(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(kSpace), text.size()));
}

/// The keyword, a space, and then something that cannot go on an expression or an attribute.
bool starts_with_keyword(std::string_view line, std::string_view keyword) {
  if (!line.starts_with(keyword)) return false;
  const std::string_view rest = trim_front(line.substr(keyword.size()));
  return !rest.empty() && rest.size() + keyword.size() < line.size() &&
         std::string_view("=,)]+-*/%|").find(rest[0]) == std::string_view::npos;
}

bool is_macro(std::string_view line) {
  return line.starts_with("INFER_OK") || line.starts_with("INFER_ERROR");
}

/// Where the string or quoted name at `at` closes, or the line ends.
std::size_t closing_quote(std::string_view line, std::size_t at) {
  const char quote = line[at++];
  while (at < line.size() && line[at] != quote) at += line[at] == '\\' ? 2 : 1;
  return std::min(at, line.size());
}

struct Line {
  /// Without its comment and the space around it.
  std::string_view code;
  std::ptrdiff_t opened = 0;
  bool is_case = false;
};

Line scan(std::string_view line, bool in_macro) {
  Line result;
  bool closes_earlier = false;
  std::size_t at = 0;
  for (; at < line.size() && line[at] != '#'; ++at) {
    const char byte = line[at];
    if (byte == '"' || byte == '`') {
      at = closing_quote(line, at);
    } else if (byte == '/' && (at == 0 || in_macro) && line.substr(at, 2) == "//") {
      break;
    } else if (byte == '-' && line.substr(at, 2) == "->") {
      result.is_case = result.is_case || !closes_earlier;
      ++at;
    } else if (byte == '(' || byte == '[' || byte == '<') {
      ++result.opened;
    } else if (byte == ')' || byte == ']' || byte == '>') {
      closes_earlier = --result.opened < 0 || closes_earlier;
    }
  }
  line = line.substr(0, at);
  result.code = line.substr(0, line.find_last_not_of(kSpace) + 1);
  return result;
}

class Splitter {
 public:
  explicit Splitter(std::string_view text) : text_(text), result_{std::string(text), {}} {}

  Statements split() && {
    for (std::size_t start = 0; start < text_.size(); ++line_) {
      const std::size_t end = std::min(text_.find('\n', start), text_.size());
      add_line(start, trim_front(text_.substr(start, end - start)));
      start = end + 1;
    }
    return std::move(result_);
  }

 private:
  void add_line(std::size_t start, std::string_view text) {
    const auto keyword = [&](std::string_view word) { return starts_with_keyword(text, word); };
    if (is_macro(text) || std::ranges::any_of(kKeywords, keyword)) open_ = 0;
    if (open_ <= 0) in_macro_ = is_macro(text);
    const Line line = scan(text, in_macro_);
    const auto begin = static_cast<std::size_t>(text.data() - text_.data());
    const std::size_t end = begin + line.code.size();
    std::fill_n(result_.code.data() + end, text.size() - line.code.size(), ' ');
    if (line.code.empty()) return;
    if (open_ <= 0 || line.is_case) {
      result_.spans.push_back({start, begin, end, line_});
      open_ = 0;
    }
    result_.spans.back().end = end;
    open_ = keyword("test") ? 0 : open_ + line.opened;
  }

  std::string_view text_;
  Statements result_;
  int line_ = 1;
  std::ptrdiff_t open_ = 0;
  bool in_macro_ = false;
};

}  // namespace

Statements split_statements(std::string_view text) { return Splitter(text).split(); }

}  // namespace dimly::grammar
