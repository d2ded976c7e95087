#include "interpreter/formats/onnx/dim_param.hpp"

#include <algorithm>

#include "interpreter/formats/format.hpp"
#include "interpreter/symbolic/formula.hpp"

namespace dimly::detail::onnx {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }
bool is_name_part(char c) { return is_letter(c) || is_digit(c); }

/// Converters write these for every size that they do not know, without meaning them to be equal.
bool is_placeholder(std::string_view text) {
  return text.empty() || text == "?" || text == "*" || text == "None" || text == "-1";
}

/// ONNX's own inference numbers the sizes that it lost like this.
bool is_numbered_unknown(std::string_view text) { return text.starts_with("unk__"); }

/// Other tools take a `dim_param` for a name, so a part that is no identifier goes in brackets.
std::string without_backticks(const Dim& dim) {
  std::string text = dim.to_string();
  if (text.find('`') == std::string::npos) return text;
  for (const std::string& name : dim.symbols()) {
    if (Dim::symbol(name) == dim) return name;
    const std::string printed = Dim::symbol(name).to_string();
    for (std::size_t at = 0;
         printed != name && (at = text.find(printed, at)) != std::string::npos;) {
      text.replace(at, printed.size(), '(' + name + ')');
      at += name.size() + 2;
    }
  }
  std::erase(text, '`');
  return text;
}

}  // namespace

Dim DimParams::read(std::string_view text, bool declares) {
  const auto [entry, is_new] = known_.try_emplace(text);
  if (!is_new) return entry->second;
  entry->second = interpret(text, declares);
  if (entry->second.is_symbolic()) program_.spellings.emplace_back(text, entry->second);
  return entry->second;
}

Dim DimParams::interpret(std::string_view text, bool declares) const {
  if (is_placeholder(text) || (!declares && is_numbered_unknown(text))) return {};
  if (std::ranges::all_of(text, is_name_part) || is_hyphenated_name(text)) return Dim::symbol(text);
  const Dim expression = read_exported_size(text, limits_);
  return expression.is_symbolic() ? expression : Dim::symbol(text);
}

/// `batch-size` is a name, unless the model has sizes called `batch` and `size`.
bool DimParams::is_hyphenated_name(std::string_view text) const {
  bool has_new_word = false;
  for (std::size_t start = 0; start <= text.size();) {
    const std::string_view word = text.substr(start, text.find('-', start) - start);
    if (word.empty() || is_digit(word[0]) || !std::ranges::all_of(word, is_name_part)) return false;
    has_new_word = has_new_word || !known_.contains(word);
    start += word.size() + 1;
  }
  return has_new_word;
}

Spellings::Spellings(const Program& program, const SymbolNames& input_symbols)
    : input_symbols_(input_symbols) {
  for (const auto& [text, size] : program.spellings) {
    // Release 0.1.0 wrote backticks. Text that was taken for a name means nothing else.
    if (text.find('`') != std::string_view::npos || input_symbols.contains(text)) continue;
    by_size_.emplace(size.to_string(), Spelling{std::string(text)});
    by_text_.emplace(text, size);
  }
}

std::string_view Spellings::of(const Dim& size, std::string_view replaced) const {
  const auto old = replaced.empty() ? by_text_.end() : by_text_.find(replaced);
  if (old != by_text_.end() && old->second == size) return replaced;
  auto known = by_size_.find(DimAccess::text(size));
  if (known == by_size_.end()) known = by_size_.emplace(size.to_string(), spell(size)).first;
  // One meaningless number is as good as another.
  if (known->second.is_meaningless && is_numbered_unknown(replaced)) return replaced;
  return known->second.text;
}

Spellings::Spelling Spellings::spell(const Dim& size) const {
  const std::string text = without_backticks(size);
  const auto steps = DimAccess::steps(size);
  const bool is_that_name = steps.size() == 1 && steps[0].name == text;
  const bool looks_like_another = !is_that_name && input_symbols_.contains(text);
  return {looks_like_another ? '(' + text + ')' : text, is_invented_name(text)};
}

}  // namespace dimly::detail::onnx
