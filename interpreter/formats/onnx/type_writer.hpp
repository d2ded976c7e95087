#pragma once

#include <dimly/type.hpp>

namespace dimly::detail::onnx {

class Spellings;

void put_varint(std::string& out, std::uint64_t value);
void put_integer(std::string& out, std::uint32_t field, std::int64_t value);
/// Adds a string or message field.
void put_bytes(std::string& out, std::uint32_t field, std::string_view bytes);

class TypeEncoder {
 public:
  explicit TypeEncoder(const Spellings* spellings = nullptr) : spellings_(spellings) {}

  /// A `TypeProto`, with the denotations of the one that it replaces, until the next call. Empty if
  /// ONNX cannot say the type, which needs an element type.
  std::string_view encode(const Type& type, std::string_view replaced = {});

 private:
  bool put_type(const Type& type, std::string_view replaced);
  bool put_tensor(const Type& type, std::string_view replaced);
  bool put_container(const Type& type, std::string_view replaced);
  void put_dim(const Dim& dim, std::string_view replaced);
  void put_denotation(std::uint32_t field, std::string_view replaced);
  template <typename Fill>
  bool put_message(std::uint32_t field, Fill fill);
  /// Where the next bytes go, with room for a key, a number and so many more.
  char* room(std::size_t more = 0);
  void end_at(const char* end) { size_ = static_cast<std::size_t>(end - buffer_.data()); }

  const Spellings* spellings_;
  std::string buffer_;
  std::size_t size_ = 0;
};

}  // namespace dimly::detail::onnx
