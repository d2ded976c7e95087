// What the ops for onnxruntime and TensorFlow share: the rule, and the kernel's loop.
#pragma once

#include <dimly/registry.hpp>

/// The build puts the text of patchify.shape here, so the op's library needs no file beside it.
extern const char* const kPatchifyRule;

inline const dimly::Registry& rules() {
  static const dimly::Registry loaded = [] {
    dimly::Registry registry;
    const auto mistakes = registry.load_text(kPatchifyRule, "patchify.shape");
    if (!mistakes.empty()) throw dimly::BadResult(mistakes[0]);
    return registry;
  }();
  return loaded;
}

/// A kernel asks this op for the shape of its output, and so needs no checks of its own.
inline dimly::Op patchify_rule(std::int64_t size) {
  return *rules().op({.name = "com.example.Patchify", .attributes = {{"size", size}}});
}

inline void patchify(const dimly::Shape& shape, std::int64_t size, const float* images,
                     float* rows) {
  const std::int64_t channels = shape.size(1), height = shape.size(2), width = shape.size(3);
  for (std::int64_t line = 0; line < shape.size(0) * channels * height; ++line) {
    const std::int64_t y = line % height, channel = line / height % channels;
    const std::int64_t first_patch =
        (line / height / channels * height + y) / size * (width / size);
    for (std::int64_t x = 0; x < width; ++x) {
      const std::int64_t patch = first_patch + x / size;
      rows[((patch * channels + channel) * size + y % size) * size + x % size] = *images++;
    }
  }
}
