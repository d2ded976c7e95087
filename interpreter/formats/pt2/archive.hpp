#pragma once

#include "interpreter/formats/format.hpp"

namespace dimly::detail::pt2 {

/// The JSON of the exported program in a zip archive. Only that and the archive's directory are
/// loaded. Throws a `GraphFailure`, which tells what else the archive is if it has no program.
std::string unpack_program(Snapshot& source, const Limits& limits);

/// Throws a `GraphFailure` if a program's JSON may not have so many bytes.
void check_program_size(std::uint64_t bytes, const Limits& limits);

}  // namespace dimly::detail::pt2
