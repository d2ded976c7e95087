#include "test_report.hpp"

#include <fmt/format.h>

#include <set>
#include <sstream>

#include "interpreter/support/separated.hpp"
#include "terminal.hpp"

namespace dimly::cli {
namespace {

std::string indented(std::string_view text) {
  std::string out = "  ";
  for (const char byte : text) out.append(1, byte).append(byte == '\n' ? 2 : 0, ' ');
  return out + '\n';
}

std::string field(std::string_view label, std::string_view text) {
  return fmt::format("  {:<9} {}\n", label, text.empty() ? "(no outputs)" : printable(text));
}

std::string answer_of(const Outcome& outcome) {
  const std::optional<Error>& error = outcome.error;
  if (error && outcome.got.empty() && !outcome.misses_fact) return indented(error->to_string());
  const std::string rule = error && error->place.line > 0
                               ? fmt::format(" ({}:{})", error->place.file, error->place.line)
                               : "";
  return field("got:", outcome.got) + field("why:", outcome.reason + rule);
}

std::string details_of(const CaseResult& result) {
  const Outcome& outcome = result.outcome;
  std::string text = field("case:", result.item.id());
  if (!result.item.mistake()) text += field("expected:", result.item.expected());
  if (!outcome.counterexample.empty()) {
    text += "  blurred:\n";
    std::istringstream lines(outcome.counterexample);
    for (std::string line; std::getline(lines, line);)
      text += fmt::format("    {}\n", printable(line));
  }
  text += answer_of(outcome);
  if (!outcome.misses_fact) return text;
  return text + field("to list:", missing_facts_id(result.item.op()->name()) + "  # REASON");
}

/// For text that is `printable` but for its line ends.
std::string xml_escaped(std::string_view text) {
  std::string out;
  for (const char byte : text) {
    const std::size_t at = std::string_view("&<>\"").find(byte);
    constexpr std::string_view kEntities[] = {"&amp;", "&lt;", "&gt;", "&quot;"};
    out += at == std::string_view::npos ? std::string_view(&byte, 1) : kEntities[at];
  }
  return out;
}

std::string xml(std::string_view text) { return xml_escaped(printable(text)); }

std::string counts_xml(std::span<const FileResult> files) {
  const Tally counts = tally(files);
  std::size_t errors = 0;
  for (const FileResult& file : files) errors += file.errors.size();
  return fmt::format(R"(tests="{}" failures="{}" errors="{}" skipped="{}")",
                     counts.total() + errors, counts.failed, errors, counts.skipped);
}

std::string case_xml(const CaseResult& result) {
  const Place place = result.item.place();
  const std::string& test = result.item.test();
  const std::string head = fmt::format(
      R"(    <testcase classname="{0}" name="{1}{2}line {3}" file="{0}" line="{3}" time="{4:.6f}")",
      xml(place.file), xml(test), test.empty() ? "" : ", ", place.line, result.seconds);
  if (result.verdict() == Verdict::Passed) return head + "/>\n";
  const std::string body =
      result.verdict() == Verdict::Skipped
          ? fmt::format(R"(<skipped message="{}"/>)", xml(result.excuse()->reason))
          : fmt::format(R"(<failure message="{}">{}</failure>)", xml(result.outcome.reason),
                        xml_escaped(details_of(result)));
  return fmt::format("{}>\n      {}\n    </testcase>\n", head, body);
}

std::string error_xml(const FileResult& file, const Error& error) {
  return fmt::format(
      "    <testcase classname=\"{}\" name=\"reading\">\n"
      "      <error message=\"{}\">{}</error>\n    </testcase>\n",
      xml(file.file), xml(error.message), xml_escaped(error.to_string()));
}

}  // namespace

Tally tally(std::span<const FileResult> files) {
  Tally counts;
  for (const FileResult& file : files) {
    for (const CaseResult& result : file.cases) {
      const Verdict verdict = result.verdict();
      ++(verdict == Verdict::Passed   ? counts.passed
         : verdict == Verdict::Failed ? counts.failed
                                      : counts.skipped);
    }
  }
  return counts;
}

std::string summary_text(const Tally& counts) {
  std::string text = fmt::format("{} passed, {} failed", counts.passed, counts.failed);
  if (counts.skipped > 0) text += fmt::format(", {} skipped", counts.skipped);
  return paint(counts.failed > 0 ? Style::Red : Style::Green, text);
}

std::string failure_text(const CaseResult& result) {
  const Place place = result.item.place();
  const std::string& test = result.item.test();
  return fmt::format(
      "{} {}{}{}\n{}", paint(Style::Bold, fmt::format("{}:{}:", printable(place.file), place.line)),
      paint(Style::Red, "FAILED"), test.empty() ? "" : " ", printable(test), details_of(result));
}

std::string shipped_gaps_text(std::span<const FileResult> files) {
  std::set<std::string> ops;
  for (const FileResult& file : files) {
    for (const CaseResult& result : file.cases) {
      if (result.outcome.passed && result.outcome.misses_fact && result.excuse() == nullptr) {
        ops.insert(printable(result.item.op()->name()));
      }
    }
  }
  if (ops.empty()) return {};
  return fmt::format("{} a check in dimly's own rules rejects sizes that no fact rules out, for {}",
                     paint(Style::Yellow, "note:"), separated(ops, ", "));
}

std::string junit_text(std::span<const FileResult> files) {
  std::string text = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n";
  text += fmt::format("<testsuites name=\"dimly\" {}>\n", counts_xml(files));
  for (const FileResult& file : files) {
    text += fmt::format("  <testsuite name=\"{}\" {}>\n", xml(file.file), counts_xml({&file, 1}));
    for (const Error& error : file.errors) text += error_xml(file, error);
    for (const CaseResult& result : file.cases) text += case_xml(result);
    text += "  </testsuite>\n";
  }
  return text + "</testsuites>\n";
}

}  // namespace dimly::cli
