#pragma once

#include "interpreter/formats/format.hpp"

namespace dimly::detail::pt2 {

/// Builds `file.program` from the JSON of an `ExportedProgram`. Throws a `GraphFailure`.
void read_program(const std::string& text, ModelFile& file);

}  // namespace dimly::detail::pt2
