// What a rule says of some inputs, in a form that can be held against sizes.
#pragma once

#include <dimly/expression.hpp>
#include <dimly/op.hpp>

#include "interpreter/symbolic/algebra.hpp"

namespace dimly::detail {

struct Answer {
  std::optional<Error> error = {};
  std::vector<Type> outputs = {};
  /// These two are read back from the text that a user sees.
  std::vector<Expression> facts = {};
  std::vector<Expression> assumptions = {};

  static Answer of(const Inference& result);

  bool ok() const { return !error; }
  bool is_rejection() const { return error && error->kind == Error::Kind::Rejected; }
  /// A limit or a fault of the rule.
  bool is_breakdown() const { return error && !is_rejection(); }
  /// In the form of an expectation; empty for a breakdown.
  std::string text() const;
};

/// Puts sizes in place of symbols. It is `Dim::at` for many calls, which share their memory.
class Valuer {
 public:
  Dim at(const Dim& dim, const Sizes& sizes);

 private:
  Algebra algebra_{Limits{}.expression_size};
  std::size_t uses_ = 0;
};

}  // namespace dimly::detail
