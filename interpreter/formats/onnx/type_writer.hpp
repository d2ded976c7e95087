#pragma once

#include <dimly/type.hpp>

namespace dimly::detail::onnx {

class Spellings;

void put_varint(std::string& out, std::uint64_t value);
void put_integer(std::string& out, std::uint32_t field, std::int64_t value);
/// Adds a string or message field.
void put_bytes(std::string& out, std::uint32_t field, std::string_view bytes);

/// A `TypeProto`, with the denotations of the one that it replaces. Empty if ONNX cannot say the
/// type, which needs an element type.
std::string encode_type(const Type& type, std::string_view replaced = {},
                        const Spellings* spellings = nullptr);

}  // namespace dimly::detail::onnx
