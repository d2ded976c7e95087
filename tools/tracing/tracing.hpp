// Looks inside rules: what one run did, and what many runs never reached.
#pragma once

#include <dimly/op.hpp>

namespace dimly {

namespace detail {
class CoverageCounts;
}

/// Something that a rule did.
struct TraceStep {
  enum class Kind : std::uint8_t { Op, Arm, Binding, Require };

  Kind kind = Kind::Op;
  Place place;
  /// How many functions deep it is.
  std::size_t depth = 0;
  /// The names that it bound, with their values in the notation. An op binds its attributes.
  std::vector<std::pair<std::string, std::string>> names = {};
  /// What it learned about the symbols.
  std::vector<std::string> facts = {};
};

struct Trace {
  /// Where a choice cannot be decided, the steps of both ways are here.
  std::vector<TraceStep> steps;
  /// The steps past `most_steps`, which are only counted.
  std::size_t omitted = 0;
};

Trace trace(const Op& op, std::span<const Type> inputs, std::size_t most_steps = 1000);

/// An op, an arm or a `require`, and how often runs reached it.
struct CoveragePoint {
  enum class Kind : std::uint8_t { Op, Arm, Require };

  Kind kind = Kind::Op;
  int line = 0;
  /// An op's full name and version, or the first line of an arm or a `require`.
  std::string text;
  std::uint64_t count = 0;
};

struct FileCoverage {
  std::string file;
  /// In the order of the text.
  std::vector<CoveragePoint> points;
};

/// Counts what runs reach. It belongs to one thread at a time.
class Coverage {
 public:
  Coverage();
  Coverage(Coverage&& other) noexcept;
  Coverage& operator=(Coverage&& other) noexcept;
  ~Coverage();

  /// Makes a rule file part of the report even if no run reaches it.
  void include(const std::string& file, std::string_view text);
  void run(const Op& op, std::span<const Type> inputs);

  /// The files that were included, and those of loaded rules that ran. If there are none: the
  /// shipped packs that ran, and the files of the standard library that they reached.
  std::vector<FileCoverage> report() const;

 private:
  std::unique_ptr<detail::CoverageCounts> counts_;
};

}  // namespace dimly
