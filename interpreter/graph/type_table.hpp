#pragma once

#include <vector>

#include "interpreter/values/context.hpp"

namespace dimly::detail {

/// A tensor, a container or `none` that outlives the run which made it. Equal ones are one object.
struct StoredType {
  Value value;
  /// Counts from 0 in the order of creation.
  std::uint32_t id = 0;
  /// It is a tensor with a `?` among its sizes.
  bool has_anonymous_size = false;
  /// As the function of that name says; an absent input does too.
  bool follows_from_sizes = false;
  /// One bit for each symbol within it, as in `Summary`.
  std::uint64_t symbols = 0;
  std::size_t hash = 0;
  std::span<const std::uint64_t> key = {};
  /// About what it takes here and as a public `Type`.
  std::size_t bytes = 0;

  /// What it simplifies to in one state of the facts.
  mutable std::uint64_t simplified_state = 0;
  mutable const StoredType* simplified = nullptr;
};

using TypeRef = const StoredType*;

/// Interns the types of one graph, so that comparing and remembering them costs a pointer.
class TypeTable {
 public:
  explicit TypeTable(Context& context)
      : context_(context),
        key_(kUsualKey),
        absent_(intern(Value::none())),
        unknown_(intern(context.make({}))) {}

  /// Copies the value, without its origins, unless an equal one is there.
  TypeRef intern(Value value);
  /// Null for a type that is ill-formed or past a limit; the context has the failure.
  TypeRef import(const Type& type);
  /// The type as simple as the current facts make it.
  TypeRef current(TypeRef type) {
    if (type->symbols == 0 || context_.facts.empty()) return type;
    return type->simplified_state == context_.facts.state() ? type->simplified : simplify(type);
  }

  TypeRef absent() const { return absent_; }
  TypeRef unknown() const { return unknown_; }
  std::size_t size() const { return count_; }
  /// The memory of the types that were computed, as against imported.
  std::size_t kept_bytes() const { return kept_bytes_; }

 private:
  static constexpr std::size_t kUsualKey = 64;

  void add_to_key(Value value);
  void add_list_to_key(Value list);
  void add_to_key(const Tensor& tensor);
  void add_to_key(const void* interned, const Summary& summary);
  Value copy(Value value);
  const Tensor* copy(Tensor tensor);
  DIMLY_NOINLINE TypeRef simplify(TypeRef type);

  Context& context_;
  Arena arena_;
  InternTable<StoredType> table_;
  std::uint32_t count_ = 0;
  std::size_t kept_bytes_ = 0;
  /// The value being interned, flat, and its symbols.
  std::vector<std::uint64_t> key_;
  std::uint64_t symbols_ = 0;
  TypeRef absent_;
  TypeRef unknown_;
};

}  // namespace dimly::detail
