// The files that an editor has open, and the rules that each of them sees.
#pragma once

#include <map>

#include "positions.hpp"
#include "tools/authoring/authoring.hpp"

namespace dimly::lsp {

struct Problem {
  Range range;
  std::string message;
  /// A case that fails or cannot be run, or a likely mistake, as against a certain one.
  bool is_warning = false;
  /// The rule that rejected, or the mistake in another file.
  std::optional<Error> cause = {};
};

/// Files are named by their absolute paths. An open file counts as the editor has it.
class Workspace {
 public:
  explicit Workspace(std::span<const std::filesystem::path> rule_files);

  void set(SourceFile file);
  void close(const std::string& name);
  /// Null if it is not open.
  const SourceFile* find(const std::string& name) const;

  std::vector<Problem> problems_of(const SourceFile& file) const;
  Catalog catalog_for(const SourceFile& file) const;
  /// A path at which an editor finds this file. A shipped one is first copied to the user's cache.
  Result<std::string> path_to_show(const std::string& name) const;

 private:
  using Unit = std::vector<SourceFile>;

  /// The rule files that `file` sees, in the units that they load as. It comes last itself.
  std::vector<Unit> units_for(const SourceFile& file) const;
  std::vector<std::string> siblings_of(const std::string& name) const;
  Unit read(std::span<const std::string> names) const;

  std::vector<std::string> rule_files_;
  std::map<std::string, SourceFile> open_;
  Registry shipped_rules_;
  Catalog shipped_catalog_;
};

/// The same for every path to a file, through links too.
std::string real_name(const std::filesystem::path& path);

}  // namespace dimly::lsp
