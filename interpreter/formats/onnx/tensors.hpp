#pragma once

#include "interpreter/formats/constants.hpp"
#include "interpreter/formats/format.hpp"

namespace dimly::detail::onnx {

/// Reads `TensorProto`s: always the type, and the elements only of those that can bear on shapes.
class TensorReader {
 public:
  explicit TensorReader(ModelFile& file) : file_(file) {}

  /// Each moves on to another tensor. A sparse one is taken for the dense tensor that it stands
  /// for.
  void load(std::string_view message);
  void load_sparse(std::string_view message);

  std::string_view name() const { return name_; }
  Type type() const;
  /// Why the last `type()` lacks contents that it would have had, if a data file is the cause.
  bool has_unread() const { return !unread_.empty(); }
  std::string take_unread() { return std::exchange(unread_, {}); }
  /// Bytes that are equal only for tensors of equal `type()`, and cheaper to make.
  void append_key(std::string& key) const;

 private:
  void add_dim(std::int64_t size);
  std::optional<std::size_t> count_worth_reading() const;
  std::vector<Element> elements(std::size_t count) const;
  std::vector<Element> listed_elements(std::size_t count) const;
  std::vector<Element> sparse_elements(std::size_t count) const;
  std::string read_external(std::size_t size) const;

  ModelFile& file_;
  std::string_view message_;
  std::string_view name_;
  std::string_view raw_data_;
  std::vector<std::int64_t> dims_;
  ScalarType dtype_ = ScalarType::Undefined;
  bool is_external_ = false;
  bool is_sparse_ = false;
  mutable std::string unread_;
};

}  // namespace dimly::detail::onnx
