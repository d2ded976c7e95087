#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <future>
#include <set>
#include <thread>

#include "commands.hpp"
#include "coverage.hpp"
#include "interpreter/platform/files.hpp"
#include "profile.hpp"
#include "read_ahead.hpp"
#include "rules.hpp"
#include "test_report.hpp"
#include "tools/conformance/known_failures.hpp"
#include "tools/conformance/update.hpp"

namespace dimly::cli {
namespace {

using KnownFailures = std::map<std::string, KnownFailure>;

KnownFailures read_known_failures(std::span<const std::string> files, std::vector<Error>& errors) {
  KnownFailures by_id;
  for (const std::string& file : files) {
    const Result<std::string> text = read_text_file(path_named(file));
    const auto entries = text ? parse_known_failures(*text, file) : text.error();
    if (!entries) {
      errors.push_back(entries.error());
      continue;
    }
    for (const KnownFailure& entry : *entries) by_id.emplace(entry.id, entry);
  }
  return by_id;
}

Exit save(const std::string& file, std::string_view text) {
  const std::optional<Error> error = write_file(path_named(claim_output(file)), text);
  return error ? report(*error) : Exit::Success;
}

class TestRun {
 public:
  TestRun(const TestOptions& options, Registry registry, Paths files, KnownFailures known)
      : options_(options),
        registry_(std::move(registry)),
        files_(std::move(files)),
        known_(std::move(known)),
        results_(files_.size()),
        measurements_(files_.size()) {}

  /// This thread reads files while others evaluate them. Results keep the order of the files.
  void evaluate() {
    std::vector<std::future<void>> workers(worker_count());
    try {
      for (auto& worker : workers) worker = std::async(std::launch::async, [this] { work(); });
      for (std::size_t index = 0; index < files_.size(); ++index) {
        queue_.push({index, read_text_file(files_[index])});
      }
    } catch (...) {
      // The futures wait for the workers that did start, and those for more files.
      queue_.close();
      throw;
    }
    queue_.close();
    for (auto& worker : workers) worker.get();
  }

  /// `rule_files` are the user's, which coverage is about.
  Exit conclude(Paths rule_files) const {
    Exit status = Exit::Success;
    for (const FileResult& file : results_) status = std::max(status, print_file(file));
    print_stale_entries();
    if (const std::string note = shipped_gaps_text(results_); !note.empty()) print_line(note);
    if (!options_.junit.empty())
      status = std::max(status, save(options_.junit, junit_text(results_)));
    const Tally counts = tally(results_);
    if (counts.total() == 0) return status == Exit::Success ? report_nothing() : status;
    if (options_.profile) print_line(profile_text(measurements_));
    if (options_.coverage || !options_.lcov.empty()) {
      status = std::max(status, report_coverage(std::move(rule_files)));
    }
    print_line(summary_text(counts));
    return std::max(status, counts.failed > 0 ? Exit::Failure : Exit::Success);
  }

 private:
  struct Job {
    std::size_t index;
    Result<std::string> text;
  };

  /// Measurements would disturb each other, so a profile is taken on one thread.
  std::size_t worker_count() const {
    if (options_.profile) return 1;
    const unsigned wanted = options_.jobs > 0 ? options_.jobs : std::thread::hardware_concurrency();
    return std::max<std::size_t>(1, std::min<std::size_t>(wanted, files_.size()));
  }

  void work() {
    while (const std::optional<Job> job = queue_.pop()) {
      FileResult& result = results_[job->index];
      result.file = files_[job->index].string();
      try {
        run_file(*job, result);
      } catch (const std::bad_alloc&) {
        result.cases.clear();
        result.errors = {{Error::Kind::Limit, "out of memory", {result.file, 0, 0, ""}}};
      }
    }
  }

  void run_file(const Job& job, FileResult& result) {
    if (!job.text) return result.errors.push_back(job.text.error());
    std::vector<Case> cases = select_cases(*job.text, result);
    if (options_.update && result.errors.empty()) update(cases, result);
    for (const Case& item : cases) result.cases.push_back(run_case(item));
    if (options_.profile) measurements_[job.index] = measure(cases);
  }

  std::vector<Case> select_cases(std::string_view text, FileResult& result) const {
    const auto parse = is_rule_file(result.file) ? Suite::parse_examples : Suite::parse;
    Result<Suite> suite = parse(text, result.file, registry_);
    result.errors = suite ? suite->load_errors : std::vector{suite.error()};
    if (!suite) return {};
    result.loaded = suite->loaded;
    std::erase_if(suite->cases, [&](const Case& item) { return !is_selected(item); });
    return std::move(suite->cases);
  }

  /// A known failure keeps its expectation, since there it is the answer that is wrong.
  void update(std::vector<Case>& cases, FileResult& result) const {
    std::vector<Case> open = cases;
    std::erase_if(open, [&](const Case& item) { return entry_for(item) != nullptr; });
    const Update update = update_expectations(open);
    if (update.count == 0) return;
    if (auto error = rewrite_text_file(path_named(result.file), update.text))
      return result.errors.push_back(*error);
    result.updated = update.count;
    cases = select_cases(update.text, result);
  }

  const KnownFailure* entry_for(const Case& item) const {
    return known_.empty() ? nullptr : entry_with(item.id());
  }

  const KnownFailure* gap_entry_for(const Case& item) const {
    if (!options_.blur || item.op() == nullptr) return nullptr;
    return entry_with(missing_facts_id(item.op()->name()));
  }

  const KnownFailure* entry_with(const std::string& id) const {
    const auto entry = known_.find(id);
    return entry == known_.end() ? nullptr : &entry->second;
  }

  bool is_selected(const Case& item) const {
    const std::string& filter = options_.filter;
    if (filter.empty() || item.test().find(filter) != std::string::npos) return true;
    const std::string id = item.id();
    return id.substr(0, id.find_first_of("(:")).find(filter) != std::string::npos;
  }

  CaseResult run_case(const Case& item) const {
    const auto start = std::chrono::steady_clock::now();
    Outcome outcome = options_.blur ? item.blur(options_.blur_options) : item.run();
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
    return {item, std::move(outcome), entry_for(item), gap_entry_for(item), time.count()};
  }

  static Exit print_file(const FileResult& file) {
    const Exit status = report(file.errors);
    if (file.updated > 0) {
      print_line(fmt::format("{}: updated {}", printable(file.file),
                             counted(file.updated, "expectation")));
    }
    for (const CaseResult& result : file.cases) {
      if (result.verdict() == Verdict::Failed) print_line(failure_text(result));
    }
    return status;
  }

  /// Cases may share an entry, which is stale only if none of them fails. A case with a wrong
  /// answer was not searched to the end, so it may still miss a fact.
  void print_stale_entries() const {
    std::set<const KnownFailure*> needed = {nullptr};
    for (const FileResult& file : results_) {
      for (const CaseResult& result : file.cases) {
        needed.insert(result.excuse());
        if (!result.outcome.passed) needed.insert(result.known_gap);
      }
    }
    for (const FileResult& file : results_) {
      for (const CaseResult& result : file.cases) {
        if (!needed.contains(result.known)) {
          print_stale(result, *result.known, "a known failure now passes");
        }
        if (needed.insert(result.known_gap).second) {
          print_stale(result, *result.known_gap, "no case of this op that ran misses a fact");
        }
      }
    }
  }

  static void print_stale(const CaseResult& result, const KnownFailure& entry,
                          std::string_view news) {
    const Place place = result.item.place();
    print_line(fmt::format("{}:{}: {}; remove it from {}:{}\n  case:     {}\n",
                           printable(place.file), place.line, paint(Style::Yellow, news),
                           printable(entry.file), entry.line, printable(entry.id)));
  }

  Exit report_coverage(Paths rule_files) const {
    const std::vector<FileCoverage> files = measure_coverage(std::move(rule_files), results_);
    if (options_.coverage) print(coverage_text(files));
    return options_.lcov.empty() ? Exit::Success : save(options_.lcov, lcov_text(files));
  }

  Exit report_nothing() const {
    if (options_.filter.empty()) return report_usage("found no case to run");
    return report_usage(fmt::format("no case matches the filter '{}'", options_.filter));
  }

  const TestOptions& options_;
  const Registry registry_;
  const Paths files_;
  const KnownFailures known_;
  ReadAhead<Job> queue_;
  std::vector<FileResult> results_;
  std::vector<std::vector<Measurement>> measurements_;
};

}  // namespace

Exit run(const TestOptions& options, const Context& context) {
  if (is_standard_output(options.junit) && is_standard_output(options.lcov)) {
    return report_usage("only one of --junit and --lcov can go to standard output");
  }
  if (is_same_output(options.junit, options.lcov)) {
    return report_usage("--junit and --lcov need a file each");
  }
  claim_output(options.junit);
  claim_output(options.lcov);
  std::vector<Error> errors;
  Paths files = gather_files(options.paths, {FileKind::Rules, FileKind::Cases}, errors);
  Paths rule_files;
  std::ranges::copy_if(files, std::back_inserter(rule_files), is_rule_file);
  Registry registry = with_rules(context, rule_files, errors);
  KnownFailures known = read_known_failures(options.known_failures, errors);
  if (!errors.empty()) return report(errors);
  TestRun tests(options, std::move(registry), std::move(files), std::move(known));
  tests.evaluate();
  rule_files.insert(rule_files.end(), context.rule_files.begin(), context.rule_files.end());
  return tests.conclude(std::move(rule_files));
}

}  // namespace dimly::cli
