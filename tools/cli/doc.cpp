#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "commands.hpp"
#include "interpreter/platform/files.hpp"
#include "interpreter/support/separated.hpp"
#include "tools/authoring/authoring.hpp"

namespace dimly::cli {
namespace {

using Definitions = std::span<const Definition>;

/// Each line is made safe for a terminal, and indented unless it is empty.
std::string lines_of(const std::string& text, std::string_view indent = "") {
  std::string out;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    const std::size_t tabs = std::min(line.find_first_not_of('\t'), line.size());
    line.replace(0, tabs, 2 * tabs, ' ');
    out += fmt::format("{}{}\n", line.empty() ? "" : indent, printable(line));
  }
  return out;
}

std::string origin_of(const Definition& definition) {
  const Place& place = definition.place;
  return place.line == 0 ? "Built in" : fmt::format("{}:{}", printable(place.file), place.line);
}

/// `rules` are those of one name, newest first.
std::string page(Definitions rules, bool markdown) {
  const Definition& shown = rules.front();
  const std::string signature = printable(shown.signature);
  std::string text =
      markdown ? fmt::format("### `{}`\n", signature) : paint(Style::Bold, signature) + '\n';
  if (!shown.comment.empty()) text += '\n' + lines_of(shown.comment);
  text += '\n' + (markdown ? origin_of(shown) : paint(Style::Faint, origin_of(shown))) + '\n';
  if (!shown.source.empty()) {
    text += markdown ? fmt::format("\n```shape\n{}```\n", lines_of(shown.source))
                     : lines_of(shown.source, "  ");
  }
  std::vector<std::string> older;
  for (const Definition& rule : rules.subspan(1)) {
    if (rule.source != shown.source) older.push_back(fmt::format("{}@{}", rule.name, rule.version));
  }
  if (older.empty()) return text;
  return text + fmt::format("\nOlder rules: {}\n", separated(older, ", "));
}

void print_pages(Definitions found, bool markdown) {
  while (!found.empty()) {
    const auto is_other = [&](const Definition& each) {
      return each.pack != found[0].pack || each.kind != found[0].kind;
    };
    const auto count =
        static_cast<std::size_t>(std::ranges::find_if(found, is_other) - found.begin());
    print(page(found.first(count), markdown));
    found = found.subspan(count);
    if (!found.empty()) print("\n");
  }
}

/// The comment that opens a file.
std::string topic_of(const SourceFile& file) {
  std::string topic;
  std::istringstream lines(file.text);
  for (std::string line; std::getline(lines, line) && line.starts_with('#');) {
    topic += line.substr(std::min<std::size_t>(2, line.size())) + '\n';
  }
  return topic;
}

std::string table_cell(std::string_view text) {
  std::string cell;
  for (const char byte : text)
    cell += byte == '|' ? "\\|" : std::string(1, byte == '\n' ? ' ' : byte);
  return cell;
}

std::string call_of(const Definition& function) {
  return function.signature.substr(function.signature.find(' ') + 1);
}

std::string markdown_section(const SourceFile& file, Definitions functions) {
  std::string text = fmt::format("\n## {}\n\n{}\n| Function | Meaning |\n| --- | --- |\n",
                                 std::filesystem::path(file.name).stem().string(), topic_of(file));
  for (const Definition& each : functions) {
    text += fmt::format("| `{}` | {} |\n", table_cell(call_of(each)), table_cell(each.comment));
  }
  return text;
}

std::string plain_section(const SourceFile& file, Definitions functions) {
  std::string text = fmt::format("\n{}\n{}\n", paint(Style::Bold, file.name), topic_of(file));
  for (const Definition& each : functions) {
    text += fmt::format("  {}\n{}", call_of(each), lines_of(each.comment, "      "));
  }
  return text;
}

void print_standard_library(const Catalog& catalog, bool markdown) {
  print(markdown ? R"(# The standard library

<!-- Made from stdlib/ by `./dev run doc --markdown > docs/stdlib.md`. -->

Every rule can call these functions, besides [the built-in ones](language.md#built-in-functions).
They are written in the rule language, and `dimly doc NAME` shows how. The helpers there whose names
start with `_` are no part of the library, and may change in any release.
)"
                 : "Every rule can call these functions. 'dimly doc NAME' shows one in full.\n");
  for (const SourceFile* file : catalog.files()) {
    if (!file->name.starts_with("stdlib/")) continue;
    std::vector<Definition> listed;
    std::ranges::remove_copy_if(catalog.declared_in(file->name), std::back_inserter(listed),
                                &Definition::is_helper);
    print((markdown ? markdown_section : plain_section)(*file, listed));
  }
}

}  // namespace

Exit run(const DocOptions& options, const Context& context) {
  Catalog catalog;
  if (options.name.empty()) {
    print_standard_library(catalog, options.markdown);
    return Exit::Success;
  }
  for (const std::filesystem::path& file : context.rule_files) {
    Result<std::string> text = read_text_file(file);
    if (!text) return report(text.error());
    catalog.add({file.string(), *std::move(text)});
  }
  // An op may be pasted from a case, with its attributes.
  const auto found = catalog.find(options.name.substr(0, options.name.find_first_of("( ")));
  if (!found) return report(found.error());
  print_pages(*found, options.markdown);
  return Exit::Success;
}

}  // namespace dimly::cli
