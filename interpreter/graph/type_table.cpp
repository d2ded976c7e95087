#include "interpreter/graph/type_table.hpp"

#include <bit>
#include <cstring>

#include "interpreter/platform/hints.hpp"
#include "interpreter/values/exchange.hpp"
#include "interpreter/values/rewriting.hpp"
#include "interpreter/values/tensors.hpp"

namespace dimly::detail {
namespace {

using Kind = Value::Kind;

bool has_anonymous_size(Value value) {
  return value.is(Kind::Tensor) && value.tensor->shape.is_list() &&
         std::ranges::any_of(value.tensor->shape.items(), &Value::is_unknown);
}

}  // namespace

TypeRef TypeTable::intern(Value value) {
  key_.clear();
  symbols_ = 0;
  add_to_key(value);
  context_.steps += key_.size() / 2;
  std::size_t hash = 0;
  for (const std::uint64_t word : key_) hash = mix_hash(hash, word);
  TypeRef type = table_.find(
      hash, [&](const StoredType& known) { return std::ranges::equal(known.key, key_); });
  if (type != nullptr) return type;
  type = arena_.make(StoredType{copy(value), count_++, has_anonymous_size(value),
                                !value.is(Kind::Tensor) || follows_from_sizes(*value.tensor),
                                symbols_, hash, arena_.copy(std::span<const std::uint64_t>(key_)),
                                bulk_of(context_, value) * sizeof(Value)});
  kept_bytes_ += type->bytes;
  table_.insert(type);
  return type;
}

TypeRef TypeTable::import(const Type& type) {
  const Arena::Mark mark = context_.arena.mark();
  context_.refill();
  const Value value = import_type(context_, type);
  const std::size_t kept = kept_bytes_;
  const TypeRef stored = value.is_failed() ? nullptr : intern(value);
  kept_bytes_ = kept;
  context_.arena.release(mark);
  return stored;
}

TypeRef TypeTable::simplify(TypeRef type) {
  const Arena::Mark mark = context_.arena.mark();
  context_.refill();
  const Value value = simplified(context_, type->value);
  const bool is_unchanged = value.is_failed() || value.tensor == type->value.tensor;
  type->simplified = is_unchanged ? type : intern(value);
  type->simplified_state = context_.facts.state();
  context_.arena.release(mark);
  return type->simplified;
}

void TypeTable::add_to_key(const void* interned, const Summary& summary) {
  key_.push_back(std::bit_cast<std::uintptr_t>(interned));
  symbols_ |= summary.symbols;
}

/// Most items are sizes, which take one word each. Its second byte is no element type.
DIMLY_FLATTEN void TypeTable::add_list_to_key(Value list) {
  const auto word = [](std::uint64_t number, Kind kind) {
    return number << 16U | 0xFF00U | static_cast<std::uint64_t>(kind);
  };
  if (!list.is_list()) return add_to_key(list);
  key_.push_back(std::uint64_t{list.size} << 16U | static_cast<std::uint64_t>(Kind::List));
  for (const Value& item : list.items()) {
    if (item.is(Kind::Symbolic)) {
      key_.push_back(word(item.expr->id, item.kind));
      symbols_ |= item.expr->summary.symbols;
    } else if (item.is_int() && item.integer >= 0 && item.integer < kHugeSize) {
      key_.push_back(word(static_cast<std::uint64_t>(item.integer), item.kind));
    } else {
      add_to_key(item);
    }
  }
}

DIMLY_NOINLINE void TypeTable::add_to_key(Value value) {
  if (value.is_list()) return add_list_to_key(value);
  key_.push_back(std::uint64_t{value.is(Kind::String) ? value.size : 0} << 16U |
                 static_cast<std::uint64_t>(value.dtype) << 8U |
                 static_cast<std::uint64_t>(value.kind));
  switch (value.kind) {
    case Kind::Int:
    case Kind::Bool:
      return key_.push_back(static_cast<std::uint64_t>(value.integer));
    case Kind::Float:
      return key_.push_back(std::bit_cast<std::uint64_t>(value.real));
    case Kind::Symbolic:
      return add_to_key(value.expr, value.expr->summary);
    case Kind::Condition:
      return add_to_key(value.condition, value.condition->summary);
    case Kind::Tensor:
      return add_to_key(*value.tensor);
    case Kind::Ratio:
      add_to_key(value.ratio->top, value.ratio->top->summary);
      add_to_key(value.ratio->bottom, value.ratio->bottom->summary);
      return key_.push_back(value.ratio->exact ? 1 : 0);
    case Kind::String:
      for (std::size_t at = 0; at < value.size; at += sizeof(std::uint64_t)) {
        const std::string_view word = value.text().substr(at, sizeof(std::uint64_t));
        std::memcpy(&key_.emplace_back(), word.data(), word.size());
      }
      return;
    default:
      return;
  }
}

void TypeTable::add_to_key(const Tensor& tensor) {
  key_.back() |= static_cast<std::uint64_t>(tensor.form) << 16U |
                 static_cast<std::uint64_t>(tensor.dtype) << 24U |
                 std::uint64_t{tensor.contents != nullptr} << 32U |
                 std::uint64_t{tensor.parts != nullptr} << 33U |
                 std::uint64_t{tensor.outline != nullptr} << 34U |
                 std::uint64_t{tensor.is_lost} << 35U;
  add_list_to_key(tensor.shape);
  if (tensor.contents != nullptr) {
    add_list_to_key(tensor.contents->shape);
    add_list_to_key(tensor.contents->flat);
  }
  if (const Outline* outline = tensor.outline) {
    for (const Value part : {outline->first, outline->last, outline->step, outline->columns})
      add_to_key(part);
  }
  if (tensor.parts != nullptr) {
    const Parts& parts = *tensor.parts;
    for (const Value part : {parts.inner, parts.length, parts.items, parts.runs, parts.counts})
      add_to_key(part);
  }
}

Value TypeTable::copy(Value value) {
  value = value.without_origin();
  if (value.is(Kind::Tensor)) value.tensor = copy(*value.tensor);
  if (value.is(Kind::Ratio)) value.ratio = arena_.make(*value.ratio);
  if (value.is(Kind::String)) value.characters = arena_.copy(value.text()).data();
  if (value.is_list()) {
    const std::span<Value> items = arena_.copy(value.items());
    for (Value& item : items) item = item.is_size() ? item.without_origin() : copy(item);
    value.first = items.data();
  }
  return value;
}

const Tensor* TypeTable::copy(Tensor tensor) {
  tensor.shape = copy(tensor.shape);
  if (tensor.contents != nullptr) {
    tensor.contents =
        arena_.make(Elements{copy(tensor.contents->shape), copy(tensor.contents->flat)});
  }
  if (tensor.outline != nullptr) {
    Outline outline = *tensor.outline;
    outline.columns = copy(outline.columns);
    tensor.outline = arena_.make(outline);
  }
  if (tensor.parts != nullptr) {
    Parts parts = *tensor.parts;
    for (Value* part : {&parts.inner, &parts.length, &parts.items, &parts.runs, &parts.counts})
      *part = copy(*part);
    tensor.parts = arena_.make(parts);
  }
  return arena_.make(tensor);
}

}  // namespace dimly::detail
