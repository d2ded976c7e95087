// What the checker needs from whoever holds the rules.
#pragma once

#include "grammar/rules.hpp"
#include "interpreter/ir/rule.hpp"
#include "interpreter/values/context.hpp"

namespace dimly::detail {

/// A rule file, and what its first lines say of all its declarations.
struct RuleFile {
  Source source;
  std::string pack = {};
  bool is_checked = true;
  std::vector<std::string> uses = {};
  std::vector<std::string_view> ignored = {};
};

/// A function of the host, as rules see it.
struct HostEntry {
  std::size_t argument_count = 0;
  HostFunction function;
};

class Scope {
 public:
  virtual ~Scope() = default;

  /// These give null for a name that the file cannot see. A function's body may come later.
  virtual const Function* function(std::string_view name, const RuleFile& file) = 0;
  virtual const TypeSet* type_set(std::string_view name, const RuleFile& file) = 0;
  virtual const HostEntry* host_function(std::string_view name) = 0;
  /// For suggestions.
  virtual std::vector<std::string_view> function_names(const RuleFile& file) = 0;
  virtual std::vector<std::string_view> type_set_names(const RuleFile& file) = 0;

  /// Notes a mistake at some text of the file. Checking goes on.
  virtual void report(const RuleFile& file, std::string_view at, std::string message,
                      Error::Kind kind = Error::Kind::RuleFault) = 0;
  /// Counts the work of checking. Past the limit it reports a mistake, and does not return.
  virtual void spend(const RuleFile& file, std::string_view at, std::size_t steps) = 0;
  /// Its arena keeps the nodes and constants of the rules.
  virtual Context& context() = 0;
};

}  // namespace dimly::detail
