// What a rule says of some inputs, in a form that can be held against sizes.
#pragma once

#include <dimly/op.hpp>

#include "interpreter/symbolic/algebra.hpp"

namespace dimly::detail {

/// A fact or an assumption, read back from the text that a user sees.
struct Proviso {
  /// `Words` is an assumption with no formula, such as that sizes stay exact in a float.
  enum class Kind : std::uint8_t { Words, Comparison, All, Any };

  Kind kind = Kind::Words;
  std::string text;
  Dim left = {};
  std::string sign = {};
  Dim right = {};
  std::vector<Proviso> parts = {};

  static Proviso read(std::string_view text);
};

struct Answer {
  std::optional<Error> error = {};
  std::vector<Type> outputs = {};
  std::vector<Proviso> facts = {};
  std::vector<Proviso> assumptions = {};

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
  /// Undecided for words, and where a symbol has no size or a value is undefined.
  Truth holds(const Proviso& proviso, const Sizes& sizes);

 private:
  Truth compare(const Proviso& comparison, const Sizes& sizes);

  Algebra algebra_{Limits{}.expression_size};
  std::size_t uses_ = 0;
};

}  // namespace dimly::detail
