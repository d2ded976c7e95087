// Writes the messages of small ONNX models, by the field numbers of onnx.proto.
#pragma once

#include <unistd.h>

#include <dimly/model.hpp>

#include "graph_helpers.hpp"

namespace dimly::testing::proto {

using Bytes = std::string;

constexpr int kFloat = 1, kInt64 = 7, kHalf = 10;

inline Bytes varint(std::uint64_t value) {
  Bytes bytes;
  for (; value >= 0x80; value >>= 7U) bytes += static_cast<char>(value | 0x80U);
  return bytes + static_cast<char>(value);
}
inline Bytes number(unsigned tag, std::int64_t value) {
  return varint(tag << 3U) + varint(static_cast<std::uint64_t>(value));
}
inline Bytes field(unsigned tag, const Bytes& bytes) {
  return varint(tag << 3U | 2U) + varint(bytes.size()) + bytes;
}

/// A `ValueInfoProto`. A size that is all digits, or -1, is a `dim_value`.
inline Bytes info(const std::string& name, const std::vector<std::string>& sizes,
                  int dtype = kFloat) {
  Bytes shape;
  for (const std::string& size : sizes) {
    const bool is_number =
        size == "-1" || size.find_first_not_of("0123456789") == std::string::npos;
    shape += field(1, is_number ? number(1, std::stoll(size)) : field(2, size));
  }
  return field(1, name) + field(2, field(1, number(1, dtype) + field(2, shape)));
}

// Each of these is a field of a `GraphProto`.
inline Bytes input(const std::string& name, const std::vector<std::string>& sizes,
                   int dtype = kFloat) {
  return field(11, info(name, sizes, dtype));
}
inline Bytes output(const std::string& name) { return field(12, field(1, name)); }
inline Bytes initializer(const std::string& name, int dtype, std::int64_t length,
                         const Bytes& data) {
  return field(5, number(1, length) + number(2, dtype) + field(8, name) + data);
}
inline Bytes op(const std::string& outputs, const std::string& type, const std::string& inputs,
                const Bytes& more = {}) {
  Bytes bytes;
  for (const std::string& name : words(inputs)) bytes += field(1, name);
  for (const std::string& name : words(outputs)) bytes += field(2, name);
  return field(1, bytes + field(4, type) + more);
}

/// A field of a `NodeProto`.
inline Bytes attribute(const std::string& name, int kind, const Bytes& value) {
  return field(5, field(1, name) + value + number(20, kind));
}

inline Bytes model(const Bytes& graph, std::int64_t ir_version = 8) {
  return number(1, ir_version) + field(7, graph) + field(8, number(2, 18));
}

struct Folder {
  Folder() { std::filesystem::create_directories(path / "model"); }
  ~Folder() {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
  }
  std::filesystem::path path =
      std::filesystem::temp_directory_path() / ("dimly-onnx-test-" + std::to_string(getpid()));
};

inline ModelInference infer_bytes(const Bytes& bytes, const GraphOptions& options = {}) {
  return *Model::from_bytes(bytes)->infer(shipped(), options);
}

}  // namespace dimly::testing::proto
