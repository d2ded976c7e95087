#include "trace.hpp"

#include <fmt/format.h>

#include "json.hpp"
#include "terminal.hpp"

namespace dimly::cli {
namespace {

std::vector<std::string> notes_of(const TraceStep& step) {
  std::vector<std::string> notes;
  if (step.kind == TraceStep::Kind::Arm) notes.emplace_back("arm chosen");
  const auto binding = [](const auto& entry) { return entry.first + " = " + entry.second; };
  if (!step.names.empty()) notes.push_back(separated(step.names, ", ", binding));
  for (const std::string& fact : step.facts) notes.push_back("learned " + fact);
  return notes;
}

std::string step_json(const TraceStep& step) {
  constexpr std::string_view kKinds[] = {"op", "arm", "binding", "require"};
  Members names;
  for (const auto& [name, value] : step.names) names.add_text(name, value);
  return Members()
      .add_text("kind", kKinds[static_cast<int>(step.kind)])
      .add_text("file", step.place.file)
      .add_number("line", step.place.line)
      .add("depth", std::to_string(step.depth))
      .add("names", names.object())
      .add("facts", json_array(step.facts, json_string))
      .object();
}

}  // namespace

std::string trace_text(const Trace& trace) {
  std::string text;
  const Place* last = nullptr;
  for (const TraceStep& step : trace.steps) {
    const Place& place = step.place;
    const std::string indent(2 * step.depth, ' ');
    const bool is_new_file = last == nullptr || last->file != place.file;
    if (is_new_file) text += paint(Style::Bold, printable(place.file)) + '\n';
    if (is_new_file || last->line != place.line) {
      const std::string_view line = place.source_line;
      text +=
          fmt::format("{:5} | {}{}\n", place.line, indent,
                      printable(line.substr(std::min(line.find_first_not_of(" \t"), line.size()))));
    }
    for (const std::string& note : notes_of(step)) {
      text += fmt::format("      | {}    {}\n", indent, paint(Style::Green, printable(note)));
    }
    last = &place;
  }
  if (trace.omitted > 0) text += fmt::format("... and {}\n", counted(trace.omitted, "more step"));
  return text;
}

std::string trace_json(const Trace& trace) { return json_array(trace.steps, step_json); }

}  // namespace dimly::cli
