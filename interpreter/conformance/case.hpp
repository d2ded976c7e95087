// What a case is made of.
#pragma once

#include <dimly/conformance.hpp>

#include "interpreter/conformance/expectation.hpp"

namespace dimly::detail {

/// The text that cases were read from.
struct CaseSource {
  std::string file;
  std::string text;
  /// The text with spaces in place of the comments in and around its cases.
  std::string code;
};

/// The op of one or more cases.
struct Subject {
  OpReference reference;
  Result<Op> op;
};

/// Bytes of a `CaseSource`.
struct Extent {
  std::size_t begin = 0;
  std::size_t end = 0;
};

/// Where the parts of a case stand, for rewriting it.
struct CaseLayout {
  Notation form = Notation::Arrow;
  bool has_arrow = true;
  int line = 0;
  std::size_t line_start = 0;
  Extent statement;
  Extent inputs;
  Extent expectation;
};

/// What a case that ends in `at n=4` says.
struct Valuation {
  Sizes sizes;
  /// The true outputs at these sizes, unless a rejection is expected.
  std::vector<Type> outputs;
};

struct CaseBody {
  std::shared_ptr<const CaseSource> source;
  std::shared_ptr<const std::string> test;
  /// Null unless the op and the inputs were both read.
  std::shared_ptr<const Subject> subject;
  CaseLayout layout;
  /// What is wrong with the statement itself.
  std::optional<Error> mistake;
  std::vector<Type> inputs;

  std::string expected;
  /// Part of the message, if a rejection is expected.
  std::optional<std::string> rejection;
  std::vector<Choice> outputs;
  /// If it is there, it takes the place of `outputs`.
  std::optional<Valuation> valuation;
  bool identity = true;
  double tolerance = 0;
};

struct CaseAccess {
  static Case make(CaseBody body) {
    Case result;
    result.body_ = std::make_shared<const CaseBody>(std::move(body));
    return result;
  }
  static const CaseBody& body(const Case& item) { return *item.body_; }
};

/// Binds an op whose name may lack the pack. A name that `pack` does not have may be packless.
Subject bind_subject(const Registry& registry, OpReference reference, std::string_view pack,
                     bool suggest_names = true);

std::string case_id(OpReference reference, std::span<const Type> inputs);

/// Outputs or a rejection, in the form of an expectation.
std::string result_text(const Inference& result, bool origins);

}  // namespace dimly::detail
