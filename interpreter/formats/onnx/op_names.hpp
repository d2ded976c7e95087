// From ONNX's domains and opsets to dimly's packs and versions.
#pragma once

#include <set>

#include "interpreter/formats/onnx/parts.hpp"
#include "interpreter/graph/program.hpp"

namespace dimly::detail::onnx {

/// What a node calls, and what a function is called by.
struct Callee {
  std::string_view domain, type, overload;
};

Callee callee_of_function(std::string_view message);

/// Gives each callee a name, such as `onnx.Relu` or `local.Block:overload`.
class OpNames {
 public:
  explicit OpNames(const Messages& functions);

  /// Domain `a.b` with `c` and domain `a` with `b.c` are two ops. If a function has the plain name,
  /// any other op gets its parts in quotes.
  std::string of(const Callee& callee) const;

 private:
  std::map<std::string, std::string, std::less<>> quoted_by_plain_;
};

/// Warns, once for each domain, of the ops whose version is missing or newer than the rules.
class OpsetCheck {
 public:
  explicit OpsetCheck(Program& program) : program_(program) {}

  std::optional<std::int64_t> version_of(std::string_view domain, const Opsets& opsets);

 private:
  Program& program_;
  std::set<std::string_view> reported_;
};

}  // namespace dimly::detail::onnx
