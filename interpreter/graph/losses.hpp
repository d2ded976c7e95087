// Following a value back to where inference lost something of it.
#pragma once

#include <functional>

#include "interpreter/graph/findings.hpp"

namespace dimly::detail {

struct Loss {
  /// The first value that lacks what the one in question does.
  ValueId value;
  std::string cause;
};

/// For a value that is not resolved.
Loss find_loss(const Findings& findings, ValueId id);

/// Goes back for as long as an input passes the test, but not through a node that failed.
ValueId earliest(const Findings& findings, ValueId id, const std::function<bool(ValueId)>& test);

/// Such as "node 'y' (onnx.Add)" or "the input 'x'".
std::string describe_source_of(const Findings& findings, ValueId id);

}  // namespace dimly::detail
