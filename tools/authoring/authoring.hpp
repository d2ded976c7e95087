// For tools that help to write rules and cases: formatters, references and editors.
#pragma once

#include <dimly/conformance.hpp>
#include <dimly/registry.hpp>

#include "interpreter/platform/files.hpp"

namespace dimly {

namespace detail {
struct IndexedFile;
}  // namespace detail

/// A file's name and its text, in UTF-8 with `\n` line ends. A name that ends in `.infer` has
/// cases, and any other has rules.
struct SourceFile {
  std::string name;
  std::string text;

  bool has_cases() const { return kind_of_file(name) == FileKind::Cases; }
};

/// The text in the standard layout, or its first syntax error. Only spaces and line ends change,
/// and the result is checked to have the same syntax tree.
Result<std::string> format_source(const SourceFile& file, const Limits& limits = {});

/// Something in a rule that loads, and most likely does not mean what its author meant.
struct Warning {
  /// What it does, and how to mend it.
  std::string message;
  Place place;

  /// With its place, source line and caret, safe to print on a terminal.
  std::string to_string() const;
};

struct Review {
  /// The first hundred, in the order of the text.
  std::vector<Warning> warnings;
  /// The file's examples, not yet run.
  Suite examples;
};

/// Looks over a rule file that `registry` has loaded.
Result<Review> review_rules(const SourceFile& file, const Registry& registry);

/// Something that has a name in rules or cases.
struct Definition {
  enum class Kind { Op, Function, TypeSet, Attribute, Variable, Pack, ElementType, Keyword };

  Kind kind = Kind::Keyword;
  std::string name;
  std::string pack = {};
  /// The first version that an op's rule holds for; 0 if it names none.
  std::int64_t version = 0;
  /// On one line, such as `fn clamp(x, low, high)`.
  std::string signature = {};
  /// The comment above it, without the `#` signs.
  std::string comment = {};
  /// The whole declaration of an op, a function or a type set, as it is written.
  std::string source = {};
  /// Where its name stands; nowhere for what is built in.
  Place place = {};

  /// It serves the functions beside it, and so is neither listed nor offered elsewhere.
  bool is_helper() const { return kind == Kind::Function && name.starts_with('_'); }
};

/// What may be written at a place.
struct Completions {
  /// The offset of the partly written name, which a choice replaces.
  std::size_t start = 0;
  /// Each `name` is what to write there.
  std::vector<Definition> choices;
};

/// An index of what rule files declare, the shipped ones first. It only parses them, and passes
/// over a declaration that it cannot parse. Copies are cheap and independent.
class Catalog {
 public:
  Catalog();

  /// Its declarations hide earlier ones of the same name.
  void add(SourceFile rules);
  /// Every file, in the order of adding. They live as long as the catalog.
  std::vector<const SourceFile*> files() const;
  /// The ops, functions and type sets of one file, in order.
  std::span<const Definition> declared_in(std::string_view file) const;

  /// The op, function or type set `pack.name`; for a bare name, those of all packs. An op comes
  /// with each of its rules, newest first. `@N` after it leaves out those after version N.
  Result<std::vector<Definition>> find(std::string_view name) const;
  /// What the name at this byte offset stands for.
  std::optional<Definition> definition_at(const SourceFile& file, std::size_t offset) const;
  Completions complete(const SourceFile& file, std::size_t offset) const;

 private:
  std::vector<std::shared_ptr<const detail::IndexedFile>> files_;
};

}  // namespace dimly
