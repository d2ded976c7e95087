#include "trace.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "terminal.hpp"

namespace dimly::cli {
namespace {

std::vector<std::string> notes_of(const TraceStep& step) {
  std::vector<std::string> notes;
  if (step.kind == TraceStep::Kind::Arm) notes.emplace_back("arm chosen");
  std::vector<std::string> names;
  names.reserve(step.names.size());
  for (const auto& [name, value] : step.names) names.push_back(fmt::format("{} = {}", name, value));
  if (!names.empty()) notes.push_back(fmt::format("{}", fmt::join(names, ", ")));
  for (const std::string& fact : step.facts) notes.push_back("learned " + fact);
  return notes;
}

std::string step_json(const TraceStep& step) {
  constexpr std::string_view kKinds[] = {"op", "arm", "binding", "require"};
  std::vector<std::string> names;
  names.reserve(step.names.size());
  for (const auto& [name, value] : step.names)
    names.push_back(json_string(name) + ": " + json_string(value));
  return fmt::format(
      R"({{"kind": "{}", "file": {}, "line": {}, "depth": {}, "names": {{{}}}, "facts": {}}})",
      kKinds[static_cast<int>(step.kind)], json_string(step.place.file), step.place.line,
      step.depth, fmt::join(names, ", "), json_of(step.facts));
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

std::string trace_json(const Trace& trace) {
  std::vector<std::string> steps;
  steps.reserve(trace.steps.size());
  for (const TraceStep& step : trace.steps) steps.push_back(step_json(step));
  return fmt::format("[{}]", fmt::join(steps, ", "));
}

}  // namespace dimly::cli
