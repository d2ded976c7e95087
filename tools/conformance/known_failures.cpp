#include "tools/conformance/known_failures.hpp"

#include "grammar/statements.hpp"
#include "interpreter/conformance/case.hpp"

namespace dimly {
namespace {

std::string_view trimmed(std::string_view text, std::string_view extra = " \t") {
  text.remove_prefix(std::min(text.find_first_not_of(extra), text.size()));
  return text.substr(0, text.find_last_not_of(" \t") + 1);
}

/// The text of a comment without its mark.
std::string words_of(std::string_view comment) { return std::string(trimmed(comment, " \t#/")); }

class ListReader {
 public:
  ListReader(const std::string& file, const Limits& limits) : file_(file), limits_(limits) {}

  void add_line(std::string_view line, int number) {
    const grammar::Statements statements = grammar::split_statements(line);
    if (statements.spans.empty()) return add_comment(line);
    const std::size_t end = statements.spans[0].end;
    const auto trees =
        detail::parse_trees(grammar::NotationEntry::KnownFailure, line.substr(0, end), limits_);
    std::string reason = words_of(line.substr(end));
    if (reason.empty()) reason = heading_;
    if (reason.empty()) {
      throw grammar::Diagnostic{line.data() + end,
                                "expected '#' and the reason why this case fails"};
    }
    for (std::string& id : ids_in(trees)) entries.push_back({std::move(id), reason, file_, number});
    heading_used_ = true;
  }

  std::vector<KnownFailure> entries;

 private:
  std::vector<std::string> ids_in(const std::vector<grammar::NotationTree>& trees) const {
    const detail::NotationReader reader(limits_);
    if (trees[0].kind == grammar::Notation::Reference) {
      return {detail::case_id(reader.reference(trees[0]), reader.values(trees[1]))};
    }
    std::vector<std::string> ids;
    ids.reserve(trees.size());
    for (const auto& op : trees) ids.push_back(missing_facts_id(detail::read_op_name(op)));
    return ids;
  }

  void add_comment(std::string_view line) {
    constexpr std::size_t kLongestReason = 2000;
    if (std::exchange(heading_used_, false) || trimmed(line).empty()) heading_.clear();
    heading_ = std::string(trimmed(heading_ + ' ' + words_of(line)).substr(0, kLongestReason));
  }

  const std::string& file_;
  const Limits& limits_;
  std::string heading_;
  bool heading_used_ = false;
};

}  // namespace

std::string missing_facts_id(std::string op) {
  return "missing facts: " + OpReference{std::move(op)}.to_string();
}

Result<std::vector<KnownFailure>> parse_known_failures(std::string_view text,
                                                       const std::string& file,
                                                       const Limits& limits) {
  const std::string decoded = grammar::decode_text(std::string(text));
  ListReader reader(file, limits);
  try {
    std::string_view rest = decoded;
    for (int number = 1; !rest.empty(); ++number) {
      const std::string_view line = rest.substr(0, rest.find('\n'));
      reader.add_line(line, number);
      rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    }
  } catch (const grammar::Diagnostic& mistake) {
    return detail::error_of(mistake, file, decoded);
  }
  return std::move(reader.entries);
}

}  // namespace dimly
