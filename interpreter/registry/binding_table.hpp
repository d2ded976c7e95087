#pragma once

#include <atomic>

#include "interpreter/evaluator/evaluator.hpp"

namespace dimly::detail {

struct OpEntry;

/// The ops that a registry has bound, so that the next node or model with the same attributes finds
/// their plans. It keeps no result. Any number of threads may use it.
class BindingTable {
 public:
  /// A rule, its version, outputs and attributes, as numbers.
  class Key {
   public:
    Key(const OpEntry& entry, const OpReference& reference);

    /// False for attributes that are long, or have symbols in them.
    bool is_whole() const { return is_whole_; }
    std::span<const std::uint64_t> words() const { return std::span(words_).first(size_); }
    std::uint64_t hash() const { return hash_; }

   private:
    void add(std::uint64_t word);
    void add(std::string_view text);
    void add(const Attribute& attribute);
    void add(const Type& type);
    void add(const Dim& size);

    std::array<std::uint64_t, 128> words_;
    std::size_t size_ = 0;
    std::uint64_t hash_ = 0;
    bool is_whole_ = true;
  };

  BindingTable() = default;
  BindingTable(const BindingTable&) = delete;
  BindingTable& operator=(const BindingTable&) = delete;
  ~BindingTable();

  const Binding* find(const Key& key) const;
  /// Keeps it for as long as the table lives. False if there is no more room.
  bool add(const Key& key, std::shared_ptr<const Binding> binding);

 private:
  struct Entry {
    std::uint64_t hash;
    std::vector<std::uint64_t> key;
    std::shared_ptr<const Binding> binding;
    Entry* next;
  };
  using Buckets = std::array<std::atomic<Entry*>, 2048>;

  /// Made at the first `add`, since most layers are never the top one. Entries are only ever added,
  /// in front, and are whole by then.
  std::atomic<Buckets*> buckets_ = nullptr;
  /// For all changes.
  std::mutex mutex_;
  std::size_t bytes_ = 0;
};

}  // namespace dimly::detail
