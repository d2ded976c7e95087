// What the fuzzers run. The test suite runs the same on the inputs that once made them fail.
#pragma once

#include <dimly/registry.hpp>

namespace dimly::fuzz {

/// Gives any bytes to one part of the library, and throws if that breaks a promise.
using Target = void (*)(std::string_view input);

/// `notation`, `rules`, `conformance`, `onnx` or `ops`; null for any other name.
Target find_target(std::string_view name);

/// The shipped rules, under limits low enough to be reached many times a second.
const Registry& registry();

}  // namespace dimly::fuzz
