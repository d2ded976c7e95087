// The forms of `dimly infer --trace`.
#pragma once

#include "tools/tracing/tracing.hpp"

namespace dimly::cli {

/// Each line of the rules that did something, with what it did below it.
std::string trace_text(const Trace& trace);

/// An array with an object for each step.
std::string trace_json(const Trace& trace);

}  // namespace dimly::cli
