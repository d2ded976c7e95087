// Reads and runs conformance cases: `*.infer` files, and the `example` lines of rules.
#pragma once

#include <dimly/registry.hpp>

namespace dimly {

namespace detail {
struct CaseBody;
struct CaseAccess;
}  // namespace detail

/// What running a case showed.
struct Outcome {
  bool passed = false;
  /// The rest is set for a failure or a missing fact only. What the op gave, in the form of an
  /// expectation; empty if it neither gave outputs nor rejected its inputs.
  std::string got = {};
  /// Why that is not what was expected.
  std::string reason = {};
  /// The rejection, or what kept the case from running.
  std::optional<Error> error = {};
  /// If `blur` found the failure, the lines of a case that shows it. The rest is about that case.
  std::string counterexample = {};
  /// `blur` found nothing wrong, but the facts of an answer allow sizes that the rule rejects. The
  /// case still passes if the check that rejects them is in a shipped rule or function.
  bool misses_fact = false;
};

struct BlurOptions {
  /// With the case itself, this decides what is tried.
  std::uint64_t seed = 0;
  /// Random mixtures to try, after hiding each thing alone and all things of each kind. More
  /// rounds also try more sizes.
  std::size_t rounds = 20;
};

/// An op, its inputs and what it should give; or a malformed statement, which always fails. It is
/// immutable, cheap to copy, and safe to use from many threads.
class DIMLY_API Case {
 public:
  /// Where the statement starts.
  Place place() const;
  /// The name on the `test` line above it, or the op's name for an example.
  const std::string& test() const;
  /// The op and the inputs in canonical form, `tf.MatMul(transpose_a=true): [2,3];[2,4]`, which
  /// identifies the case wherever it stands. For a malformed statement, its first line.
  std::string id() const;
  /// As it is written.
  const std::string& expected() const;
  /// Why it cannot run: it is malformed, or its op or an attribute is unknown.
  std::optional<Error> mistake() const;
  /// Null if the op or the inputs have a mistake.
  const Op* op() const;
  std::span<const Type> inputs() const;

  Outcome run() const;
  /// Runs the case, and if it passes, runs it again with parts of its inputs hidden or replaced by
  /// symbols, at its own sizes and at others. It fails if such an answer contradicts the one that
  /// the rule gives for plain numbers.
  Outcome blur(const BlurOptions& options = {}) const;

 private:
  friend struct detail::CaseAccess;
  std::shared_ptr<const detail::CaseBody> body_;
};

/// The cases of one file, in order.
struct DIMLY_API Suite {
  std::vector<Case> cases;
  /// The files and folders of `load` lines.
  std::vector<std::filesystem::path> loaded;
  /// Their mistakes. A line that loads nothing is a failing case too.
  std::vector<Error> load_errors;

  /// Reads the text of an `*.infer` file. `file` names it in places, and `load` is relative to it.
  static Result<Suite> parse(std::string_view text, std::string file, const Registry& registry);
  /// Reads the examples in the text of a `*.shape` file, whose rules `registry` should have.
  static Result<Suite> parse_examples(std::string_view text, std::string file,
                                      const Registry& registry);
};

}  // namespace dimly
