#include "interpreter/registry/binding_table.hpp"

#include <bit>
#include <cstring>

namespace dimly::detail {

// Every part starts with its kind or its length, so different keys differ in their words.
BindingTable::Key::Key(const OpEntry& entry, const OpReference& reference) {
  add(reinterpret_cast<std::uintptr_t>(&entry));
  add((reference.version ? 1U : 0U) | (reference.outputs ? 2U : 0U));
  if (reference.version) add(static_cast<std::uint64_t>(*reference.version));
  if (reference.outputs) add(*reference.outputs);
  for (const auto& [name, attribute] : reference.attributes) {
    add(std::string_view(name));
    add(attribute);
  }
}

inline void BindingTable::Key::add(std::uint64_t word) {
  is_whole_ = is_whole_ && size_ != words_.size();
  if (!is_whole_) return;
  words_[size_++] = word;
  hash_ = mix_hash(hash_, word);
}

void BindingTable::Key::add(std::string_view text) {
  add(text.size());
  std::uint64_t word = 0;
  for (; text.size() >= sizeof word && is_whole_; text.remove_prefix(sizeof word)) {
    std::memcpy(&word, text.data(), sizeof word);
    add(word);
  }
  for (const char letter : text.substr(0, sizeof word)) {
    word = word << 8U | static_cast<unsigned char>(letter);
  }
  add(word);
}

void BindingTable::Key::add(const Attribute& attribute) {
  const Attribute::Value& value = attribute.value;
  add(value.index());
  if (const auto* integer = std::get_if<std::int64_t>(&value)) {
    add(static_cast<std::uint64_t>(*integer));
  } else if (const auto* list = std::get_if<Attribute::List>(&value)) {
    add(list->size());
    for (auto item = list->begin(); item != list->end() && is_whole_; ++item) add(*item);
  } else if (const auto* text = std::get_if<std::string>(&value)) {
    add(std::string_view(*text));
  } else if (const auto* dtype = std::get_if<ScalarType>(&value)) {
    add(static_cast<std::uint64_t>(*dtype));
  } else if (const auto* truth = std::get_if<bool>(&value)) {
    add(*truth ? 1U : 0U);
  } else if (const auto* real = std::get_if<double>(&value)) {
    add(std::bit_cast<std::uint64_t>(*real));
  } else if (const auto* type = std::get_if<Type>(&value)) {
    add(*type);
  } else {
    add(std::string_view(std::get<FunctionName>(value).name));
  }
}

void BindingTable::Key::add(const Type& type) {
  is_whole_ = is_whole_ && type.kind == Type::Kind::Tensor && type.inner.empty() &&
              type.dims.size() < words_.size();
  if (!is_whole_) return;
  add(static_cast<std::uint64_t>(type.dtype) << 2U | (type.has_rank ? 1U : 0U) |
      (type.contents ? 2U : 0U));
  add(type.dims.size());
  for (const Dim& size : type.dims) add(size);
  if (!type.contents) return;
  const auto& [shape, elements] = *type.contents;
  add(shape.size());
  for (const std::int64_t size : shape) add(static_cast<std::uint64_t>(size));
  add(elements.size());
  for (auto element = elements.begin(); element != elements.end() && is_whole_; ++element) {
    add(element->index());
    if (const auto* size = std::get_if<Dim>(&*element)) add(*size);
    if (const auto* real = std::get_if<double>(&*element)) add(std::bit_cast<std::uint64_t>(*real));
    if (const auto* truth = std::get_if<bool>(&*element)) add(*truth ? 1U : 0U);
    if (const auto* text = std::get_if<std::string>(&*element)) add(std::string_view(*text));
  }
}

void BindingTable::Key::add(const Dim& size) {
  is_whole_ = is_whole_ && !size.is_symbolic();
  add(size.is_number() ? 1U : 0U);
  if (size.is_number()) add(static_cast<std::uint64_t>(size.number()));
}

BindingTable::~BindingTable() {
  const std::unique_ptr<Buckets> buckets(buckets_.load());
  for (Entry* entry : buckets != nullptr ? std::span<std::atomic<Entry*>>(*buckets)
                                         : std::span<std::atomic<Entry*>>()) {
    while (entry != nullptr) delete std::exchange(entry, entry->next);
  }
}

const Binding* BindingTable::find(const Key& key) const {
  const Buckets* buckets = buckets_.load(std::memory_order_acquire);
  if (buckets == nullptr || !key.is_whole()) return nullptr;
  const Entry* entry = (*buckets)[key.hash() % buckets->size()].load(std::memory_order_acquire);
  for (; entry != nullptr; entry = entry->next) {
    if (entry->hash == key.hash() && std::ranges::equal(entry->key, key.words())) {
      return entry->binding.get();
    }
  }
  return nullptr;
}

bool BindingTable::add(const Key& key, std::shared_ptr<const Binding> binding) {
  // Room for about ten thousand ops. Later ones are bound anew each time, and are only slower.
  constexpr std::size_t kMostBytes = std::size_t{24} << 20;
  const std::size_t bytes = sizeof(Binding) + binding->arena.capacity() + key.words().size_bytes();
  const std::lock_guard lock(mutex_);
  if (!key.is_whole() || bytes_ + bytes > kMostBytes) return false;
  bytes_ += bytes;
  if (buckets_ == nullptr) buckets_.store(new Buckets(), std::memory_order_release);
  std::atomic<Entry*>& bucket = (*buckets_)[key.hash() % buckets_.load()->size()];
  bucket.store(
      new Entry{key.hash(), {key.words().begin(), key.words().end()}, std::move(binding), bucket},
      std::memory_order_release);
  return true;
}

}  // namespace dimly::detail
