#include "workspace.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <dimly/conformance.hpp>
#include <dimly/version.hpp>
#include <set>

#include "interpreter/platform/files.hpp"
#include "interpreter/platform/process.hpp"
#include "interpreter/registry/saving.hpp"

namespace dimly::lsp {
namespace {

namespace fs = std::filesystem;

/// Editors slow down with more, and nobody reads them.
constexpr std::size_t kMostProblems = 500;

struct Mistakes {
  std::vector<Error> own;
  /// The first one in another file that had to be left out.
  std::optional<Error> foreign;
  /// The edited file needs one that was left out.
  bool is_blocked = false;
};

std::vector<Error> load_sources(Registry& registry, std::span<const SourceFile> files) {
  std::vector<detail::RuleText> texts;
  for (const SourceFile& file : files) texts.emplace_back(file.name, file.text);
  return detail::load_rules(registry, std::move(texts));
}

/// Loads as much of the unit as it can: a file with a mistake is left out, unless it is `edited`.
void load_unit(Registry& registry, std::vector<SourceFile> unit, const std::string& edited,
               Mistakes& mistakes) {
  for (bool is_whole = true; !unit.empty(); is_whole = false) {
    std::vector<Error> errors = load_sources(registry, unit);
    if (errors.empty()) return;
    std::set<std::string> faulty;
    for (const Error& error : errors) faulty.insert(error.place.file);
    if (faulty.contains(edited) && is_whole) {
      std::erase_if(errors, [&](const Error& error) { return error.place.file != edited; });
      mistakes.own = std::move(errors);
      return;
    }
    if (!mistakes.foreign) mistakes.foreign = errors.front();
    mistakes.is_blocked = mistakes.is_blocked || faulty.contains(edited);
    if (std::erase_if(unit, [&](const SourceFile& file) { return faulty.contains(file.name); }) ==
        0)
      return;
  }
}

Problem problem_of(const Error& error) { return {range_of(error.place), error.message}; }

Problem blocked_by(const Error& error) {
  const std::string file = path_named(error.place.file).filename().string();
  return {{},
          fmt::format("{}:{} has a mistake, so its rules are left out: {}", file, error.place.line,
                      error.message),
          true,
          error};
}

std::optional<Problem> problem_of(const Case& item) {
  if (const std::optional<Error> mistake = item.mistake()) {
    const bool is_here =
        mistake->place.file == item.place().file && mistake->place.column != item.place().column;
    return is_here ? problem_of(*mistake) : Problem{range_of(item.place(), true), mistake->message};
  }
  const Outcome outcome = item.run();
  if (outcome.passed) return std::nullopt;
  const auto shown = [](const std::string& text) { return text.empty() ? "no outputs" : text; };
  std::string message = outcome.error && outcome.got.empty()
                            ? outcome.error->message
                            : fmt::format("expected {}, but got {}: {}", shown(item.expected()),
                                          shown(outcome.got), outcome.reason);
  return Problem{range_of(item.place(), true), std::move(message), true, outcome.error};
}

std::vector<Problem> problems_of_cases(const Suite& suite) {
  std::vector<Problem> problems;
  std::set<std::size_t> lines;
  for (const Case& item : suite.cases) {
    // The cases under a malformed `op` line all point at that line.
    std::optional<Problem> problem = problem_of(item);
    if (problem && lines.insert(problem->range.start.line).second)
      problems.push_back(*std::move(problem));
    if (problems.size() == kMostProblems) break;
  }
  return problems;
}

/// What is amiss in a file whose rules have loaded.
std::vector<Problem> problems_within(const SourceFile& file, const Registry& registry,
                                     std::vector<Warning>& warnings) {
  if (file.has_cases()) {
    const Result<Suite> suite = Suite::parse(file.text, file.name, registry);
    return suite ? problems_of_cases(*suite) : std::vector{problem_of(suite.error())};
  }
  Result<Review> review = review_rules(file, registry);
  if (!review) return {problem_of(review.error())};
  warnings = std::move(review->warnings);
  return problems_of_cases(review->examples);
}

std::optional<fs::path> cache_folder() {
  const auto variable = [](const char* name) { return path_named(environment_variable(name)); };
  if (variable("XDG_CACHE_HOME").is_absolute()) return variable("XDG_CACHE_HOME");
  if (variable("LOCALAPPDATA").is_absolute()) return variable("LOCALAPPDATA");
  if (variable("HOME").is_absolute()) return variable("HOME") / ".cache";
  return std::nullopt;
}

}  // namespace

std::string real_name(const fs::path& path) {
  std::error_code failure;
  const fs::path real = fs::weakly_canonical(fs::absolute(path, failure), failure);
  return (failure ? path : real).string();
}

Workspace::Workspace(std::span<const fs::path> rule_files) {
  std::ranges::transform(rule_files, std::back_inserter(rule_files_), real_name);
}

void Workspace::set(SourceFile file) {
  SourceFile& kept = open_[file.name];
  kept = std::move(file);
}

void Workspace::close(const std::string& name) { open_.erase(name); }

const SourceFile* Workspace::find(const std::string& name) const {
  const auto found = open_.find(name);
  return found == open_.end() ? nullptr : &found->second;
}

std::vector<std::string> Workspace::siblings_of(const std::string& name) const {
  const fs::path folder = path_named(name).parent_path();
  if (!folder.is_absolute()) return {};
  std::set<std::string> names;
  const auto consider = [&](const fs::path& path) {
    const bool is_hidden = path.filename().string().starts_with('.');
    if (kind_of_file(path) == FileKind::Rules && !is_hidden) names.insert(real_name(path));
  };
  std::error_code failure;
  for (fs::directory_iterator entry(folder, failure); entry != fs::directory_iterator();
       entry.increment(failure)) {
    if (entry->is_regular_file(failure)) consider(entry->path());
  }
  for (const auto& [open, file] : open_) {
    if (path_named(open).parent_path() == folder) consider(path_named(open));
  }
  return {names.begin(), names.end()};
}

Workspace::Unit Workspace::read(std::span<const std::string> names) const {
  Unit unit;
  for (const std::string& name : names) {
    if (const SourceFile* open = find(name)) {
      unit.push_back(*open);
    } else if (Result<std::string> text = read_text_file(path_named(name))) {
      unit.push_back({name, *std::move(text)});
    }
  }
  return unit;
}

std::vector<Workspace::Unit> Workspace::units_for(const SourceFile& file) const {
  std::vector<std::string> below = rule_files_;
  std::vector<std::string> own = siblings_of(file.name);
  const auto is_asked_for = [&](const std::string& name) {
    return std::ranges::count(rule_files_, name) > 0;
  };
  if (std::ranges::any_of(own, is_asked_for)) {
    std::erase_if(own, is_asked_for);
    own.insert(own.begin(), below.begin(), below.end());
    below.clear();
  }
  std::erase(own, file.name);
  if (!file.has_cases()) own.push_back(file.name);
  return {read(below), read(own)};
}

std::vector<Problem> Workspace::problems_of(const SourceFile& file) const {
  Registry registry = shipped_rules_;
  Mistakes mistakes;
  for (Unit& unit : units_for(file)) load_unit(registry, std::move(unit), file.name, mistakes);
  if (mistakes.foreign && mistakes.is_blocked) return {blocked_by(*mistakes.foreign)};
  std::vector<Problem> problems;
  for (const Error& error : mistakes.own) problems.push_back(problem_of(error));
  std::vector<Warning> warnings;
  if (problems.empty()) problems = problems_within(file, registry, warnings);
  if (mistakes.foreign && !problems.empty())
    problems.insert(problems.begin(), blocked_by(*mistakes.foreign));
  for (const Warning& warning : warnings) {
    problems.push_back({range_of(warning.place), warning.message, true});
  }
  return problems;
}

Catalog Workspace::catalog_for(const SourceFile& file) const {
  Catalog catalog = shipped_catalog_;
  std::vector<Unit> units = units_for(file);
  if (file.has_cases()) {
    const Result<Suite> suite = Suite::parse(file.text, file.name, shipped_rules_);
    std::vector<Error> unread;
    std::vector<std::string> loaded;
    if (suite) {
      std::ranges::transform(find_files(suite->loaded, {FileKind::Rules}, unread),
                             std::back_inserter(loaded), real_name);
    }
    units.push_back(read(loaded));
  }
  for (Unit& unit : units) {
    for (SourceFile& rules : unit) catalog.add(std::move(rules));
  }
  return catalog;
}

Result<std::string> Workspace::path_to_show(const std::string& name) const {
  const std::vector<const SourceFile*> shipped = shipped_catalog_.files();
  const auto file = std::ranges::find(shipped, name, &SourceFile::name);
  if (file == shipped.end()) return name;
  const std::optional<fs::path> cache = cache_folder();
  if (!cache)
    return Error{Error::Kind::Unreadable, "set HOME or XDG_CACHE_HOME to see the shipped rules"};
  const fs::path copy = *cache / "dimly" / version() / name;
  if (const Result<std::string> old = read_text_file(copy); old && *old == (*file)->text)
    return copy.string();
  std::error_code told_by_the_write;
  fs::create_directories(copy.parent_path(), told_by_the_write);
  if (std::optional<Error> error = write_file(copy, (*file)->text)) return *std::move(error);
  return copy.string();
}

}  // namespace dimly::lsp
