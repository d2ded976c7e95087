// What a place in a file refers to, and what may be written there. The text around the cursor is
// often unfinished, so it is read by its words and not by the grammar.
#include <algorithm>
#include <cctype>
#include <set>

#include "grammar/statements.hpp"
#include "tools/authoring/declarations.hpp"
#include "tools/authoring/layout.hpp"

namespace dimly::detail {
namespace {

using Kind = Definition::Kind;
using Files = std::span<const std::shared_ptr<const IndexedFile>>;
using Definitions = std::vector<Definition>;

constexpr std::size_t kNowhere = std::string_view::npos;

bool in_op_name(char byte) { return is_word_byte(byte) || byte == '.' || byte == '-'; }

std::string_view skip_blanks(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(" \t\n"), text.size()));
}

std::string_view leading(std::string_view text, bool (*belongs)(char)) {
  return {text.begin(), std::ranges::find_if_not(text, belongs)};
}

/// What follows the keyword, if the text starts with it.
std::optional<std::string_view> after(std::string_view keyword, std::string_view text) {
  text = skip_blanks(text);
  if (leading(text, is_word_byte) != keyword || text.size() == keyword.size()) return std::nullopt;
  return skip_blanks(text.substr(keyword.size()));
}

/// Whether a line ends within a comment, or a string outside its insertions.
bool ends_in_prose(std::string_view line) {
  bool in_string = false;
  int insertions = 0;
  for (std::size_t at = 0; at < line.size(); ++at) {
    if (line[at] == '#' && !in_string) return true;
    if (line[at] == '\\' || line.substr(at, 2) == "{{") {
      ++at;
    } else if (line[at] == '"') {
      in_string = !in_string;
    } else if (line[at] == (in_string ? '{' : '}') && (in_string || insertions > 0)) {
      insertions += in_string ? 1 : -1;
      in_string = !in_string;
    }
  }
  return in_string;
}

/// The names that may stand at one place, nearest first.
class Cursor {
 public:
  Cursor(Files files, const SourceFile& file, std::size_t offset)
      : files_(files), file_(file), text_(file.text), offset_(std::min(offset, text_.size())) {
    mark_word(is_word_byte);
    const std::string_view before = text_.substr(0, start_);
    line_ = before.substr(before.rfind('\n') + 1);
    if (ends_in_prose(line_)) return;
    file.has_cases() ? look_in_cases() : look_in_rules();
  }

  std::optional<Definition> definition() const {
    const Definition* best = nullptr;
    for (const Choice& choice : choices_) {
      const Definition& each = *choice.definition;
      const bool is_it =
          each.kind == Kind::Op ? OpName("", choice.name).is_named(word_) : choice.name == word_;
      if (!is_it || each.kind == Kind::Keyword || each.kind == Kind::Pack) continue;
      if (each.kind == Kind::Op ? each.version > version()
                                : (each.kind == Kind::Function) != is_call()) {
        continue;
      }
      if (best == nullptr || is_better(each, *best)) best = &each;
    }
    return best != nullptr ? std::optional(*best) : std::nullopt;
  }

  Completions completions() const {
    const std::string_view typed = text_.substr(start_, offset_ - start_);
    const auto same_letter = [](unsigned char a, unsigned char b) {
      return std::tolower(a) == std::tolower(b);
    };
    Completions result{start_, {}};
    std::set<std::pair<std::string_view, bool>> seen;
    for (const auto& [name, definition] : choices_) {
      if (!std::ranges::equal(std::string_view(name).substr(0, typed.size()), typed, same_letter))
        continue;
      if (is_under_cursor(*definition)) continue;
      if (!seen.emplace(name, definition->kind == Kind::Function).second) continue;
      result.choices.push_back(*definition);
      result.choices.back().name = name;
    }
    return result;
  }

 private:
  struct Choice {
    std::string name;
    const Definition* definition;
  };

  void mark_word(bool (*belongs)(char)) {
    start_ = offset_;
    while (start_ > 0 && belongs(text_[start_ - 1])) --start_;
    word_ = leading(text_.substr(start_), belongs);
  }

  std::string_view rest() const { return text_.substr(start_ + word_.size()); }
  bool is_call() const { return rest().starts_with('('); }
  std::int64_t version() const { return version_in(rest()); }
  int line_number() const {
    return 1 + static_cast<int>(std::ranges::count(text_.substr(0, start_), '\n'));
  }

  static std::int64_t version_in(std::string_view rest) {
    const std::string digits(rest.starts_with('@') ? leading(rest.substr(1), is_word_byte) : "");
    return digits.empty() ? INT64_MAX : std::strtoll(digits.c_str(), nullptr, 10);
  }

  /// A half-written name may parse as a binding of itself.
  bool is_under_cursor(const Definition& each) const {
    return each.kind == Kind::Variable && each.name == word_ && each.place.line == line_number();
  }

  /// The newest rule of an op, and the last binding of a variable above the cursor.
  bool is_better(const Definition& each, const Definition& best) const {
    if (each.kind == Kind::Op) return each.pack == best.pack && each.version > best.version;
    return each.kind == Kind::Variable && best.kind == Kind::Variable &&
           best.place.line < each.place.line && each.place.line <= line_number();
  }

  void offer(std::span<const Definition> definitions) {
    for (const Definition& each : definitions) choices_.push_back({each.name, &each});
  }

  /// A cursor makes one list of its own at most.
  void offer_own(Definitions definitions) { offer(own_ = std::move(definitions)); }

  template <typename Visit>
  void for_each_declared(Visit visit) const {
    for (auto file = files_.rbegin(); file != files_.rend(); ++file) {
      for (const Definition& each : (*file)->definitions) visit(each, (*file)->source);
    }
  }

  void offer_packs() {
    mark_word(in_op_name);
    Definitions packs;
    for (const auto& file : files_) {
      if (!file->pack.empty()) packs.push_back({Kind::Pack, file->pack});
    }
    offer_own(std::move(packs));
  }

  /// Those of `pack` need no prefix, and hide the packless ones.
  void offer_ops(std::string_view pack) {
    mark_word(in_op_name);
    for_each_declared([&](const Definition& each, const SourceFile&) {
      if (each.kind == Kind::Op && each.pack == pack) choices_.push_back({each.name, &each});
    });
    for_each_declared([&](const Definition& each, const SourceFile&) {
      if (each.kind != Kind::Op) return;
      choices_.push_back({name_of(each).full(), &each});
    });
  }

  void offer_attributes(std::string_view reference, std::string_view pack) {
    const std::string_view name = leading(reference, in_op_name);
    const std::int64_t version = version_in(reference.substr(name.size()));
    std::pair<const Definition*, const SourceFile*> best;
    for_each_declared([&](const Definition& each, const SourceFile& file) {
      if (each.kind != Kind::Op || each.version > version) return;
      if (name_of(each) != OpName(pack, name) && !name_of(each).is_named(name)) return;
      if (best.first == nullptr || each.version > best.first->version) best = {&each, &file};
    });
    if (best.first != nullptr) offer_own(attributes_of(*best.first, *best.second));
  }

  /// Whether a statement so far ends where the name of an attribute belongs.
  static bool wants_attribute(std::string_view statement) {
    const auto count = [&](char sign) { return std::ranges::count(statement, sign); };
    const std::size_t last = statement.find_last_not_of(" \t\n");
    return count('(') - count(')') == 1 && count('[') == count(']') &&
           (statement[last] == '(' || statement[last] == ',');
  }

  void look_in_cases() {
    // The added letter stands for the word, which may be empty so far.
    const grammar::Statements above =
        grammar::split_statements(std::string(text_.substr(0, start_)) + 'x');
    if (above.spans.empty() || above.spans.back().end <= start_) return;
    std::string_view pack;
    std::string_view statement;
    for (const grammar::StatementSpan& span : above.spans) {
      statement = text_.substr(span.begin, std::min(span.end, start_) - span.begin);
      pack = after("use", statement).value_or(pack);
    }
    if (after("use", statement)) return offer_packs();
    if (after("test", statement)) return;
    const std::optional<std::string_view> reference = after("op", statement);
    if (reference && std::ranges::all_of(*reference, in_op_name)) return offer_ops(pack);
    if (reference && wants_attribute(*reference)) return offer_attributes(*reference, pack);
    if (statement.empty() || after("compare", statement) || statement.find("->") != kNowhere) {
      offer(case_keywords());
    }
    offer(element_types());
  }

  void look_in_rules() {
    own_file_ = index_file(file_);
    if (after("use", line_) || after("pack", line_)) return offer_packs();
    if (const auto example = after("example", line_)) return look_in_example(*example);
    const std::optional<std::string_view> head = after("op", line_);
    if (head && head->find_first_of("({>") == kNowhere) return offer_own_ops();
    offer_own(locals_at(file_, offset_));
    for (const std::string_view pack : packs_seen_by(own_file_.pack, own_file_.uses)) {
      offer_declared_in(pack);
    }
    offer(builtin_functions());
    offer(element_types());
    offer(rule_keywords());
  }

  void look_in_example(std::string_view example) {
    if (wants_attribute(example) && example.find(':') == kNowhere) {
      Definitions locals = locals_at(file_, offset_);
      std::erase_if(locals, [](const Definition& each) { return each.kind != Kind::Attribute; });
      return offer_own(std::move(locals));
    }
    if (std::ranges::all_of(example, in_op_name)) offer_own_ops();
    offer(element_types());
  }

  void offer_own_ops() {
    mark_word(in_op_name);
    for (const Definition& each : own_file_.definitions) {
      if (each.kind == Kind::Op) choices_.push_back({each.name, &each});
    }
  }

  void offer_declared_in(std::string_view pack) {
    const auto visit = [&](const Definition& each, const SourceFile& file) {
      if (each.is_helper() && &file != &file_) return;
      if (each.kind != Kind::Op && each.pack == pack) choices_.push_back({each.name, &each});
    };
    for (const Definition& each : own_file_.definitions) visit(each, file_);
    for_each_declared(visit);
  }

  Files files_;
  const SourceFile& file_;
  std::string_view text_;
  std::size_t offset_;
  /// The word at the cursor, where it starts, and its line up to there.
  std::string_view word_;
  std::size_t start_ = 0;
  std::string_view line_;

  IndexedFile own_file_;
  Definitions own_;
  std::vector<Choice> choices_;
};

}  // namespace
}  // namespace dimly::detail

namespace dimly {

std::optional<Definition> Catalog::definition_at(const SourceFile& file, std::size_t offset) const {
  return detail::Cursor(files_, file, offset).definition();
}

Completions Catalog::complete(const SourceFile& file, std::size_t offset) const {
  return detail::Cursor(files_, file, offset).completions();
}

}  // namespace dimly
