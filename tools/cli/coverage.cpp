#include "coverage.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "interpreter/platform/files.hpp"
#include "terminal.hpp"

namespace dimly::cli {
namespace {

struct Share {
  std::size_t reached = 0;
  std::size_t all = 0;

  void add(std::uint64_t count) {
    reached += count > 0 ? 1 : 0;
    ++all;
  }
  std::string text(std::string_view noun) const {
    return fmt::format("{} of {}", reached, counted(all, noun));
  }
};

std::string lcov_functions(const FileCoverage& file) {
  std::string names;
  std::string counts;
  Share share;
  for (const CoveragePoint& point : file.points) {
    if (point.kind != CoveragePoint::Kind::Op) continue;
    names += fmt::format("FN:{},{}\n", point.line, printable(point.text));
    counts += fmt::format("FNDA:{},{}\n", point.count, printable(point.text));
    share.add(point.count);
  }
  return fmt::format("{}{}FNF:{}\nFNH:{}\n", names, counts, share.all, share.reached);
}

std::string lcov_lines(const FileCoverage& file) {
  std::map<int, std::uint64_t> lines;
  for (const CoveragePoint& point : file.points) {
    std::uint64_t& least = lines.try_emplace(point.line, point.count).first->second;
    least = std::min(least, point.count);
  }
  std::string text;
  Share share;
  for (const auto& [line, count] : lines) {
    text += fmt::format("DA:{},{}\n", line, count);
    share.add(count);
  }
  return fmt::format("{}LF:{}\nLH:{}\n", text, share.all, share.reached);
}

}  // namespace

std::vector<FileCoverage> measure_coverage(Paths rule_files, std::span<const FileResult> results) {
  for (const FileResult& file : results)
    rule_files.insert(rule_files.end(), file.loaded.begin(), file.loaded.end());
  Coverage coverage;
  std::vector<Error> already_reported;
  for (const auto& file : find_files(rule_files, {FileKind::Rules}, already_reported)) {
    if (const Result<std::string> text = read_text_file(file))
      coverage.include(file.lexically_normal().string(), *text);
  }
  for (const FileResult& file : results) {
    for (const CaseResult& result : file.cases) {
      if (const Op* op = result.item.op()) coverage.run(*op, result.item.inputs());
    }
  }
  return coverage.report();
}

std::string coverage_text(std::span<const FileCoverage> files) {
  constexpr std::array<std::string_view, 3> kNouns = {"op", "arm", "require"};
  std::array<Share, kNouns.size()> shares;
  std::string text;
  for (const FileCoverage& file : files) {
    for (const CoveragePoint& point : file.points) {
      const auto kind = static_cast<std::size_t>(point.kind);
      shares[kind].add(point.count);
      if (point.count > 0) continue;
      text += fmt::format("{}:{}: {} {}\n", printable(file.file), point.line,
                          paint(Style::Yellow, fmt::format("{} not reached:", kNouns[kind])),
                          printable(point.text));
    }
  }
  return fmt::format("{}reached {}, {} and {}\n", text, shares[0].text(kNouns[0]),
                     shares[1].text(kNouns[1]), shares[2].text(kNouns[2]));
}

std::string lcov_text(std::span<const FileCoverage> files) {
  std::string text;
  for (const FileCoverage& file : files) {
    if (file.points.empty()) continue;
    text += fmt::format("TN:\nSF:{}\n{}{}end_of_record\n", printable(file.file),
                        lcov_functions(file), lcov_lines(file));
  }
  return text;
}

}  // namespace dimly::cli
