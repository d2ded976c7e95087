#pragma once

#include <cstdint>

namespace dimly::cli {

/// All the bytes that this thread has asked of `operator new`.
std::int64_t allocated_bytes();

}  // namespace dimly::cli
