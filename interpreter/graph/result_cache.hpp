#pragma once

#include "interpreter/evaluator/meter.hpp"
#include "interpreter/graph/type_table.hpp"
#include "interpreter/platform/hints.hpp"

namespace dimly::detail {

/// The outputs of runs that have been made, which the repeated layers of a model make again.
class ResultCache {
 public:
  /// All that a run's outputs depend on, unless it invents a symbol or runs a subgraph.
  struct Key {
    std::uint32_t op;
    std::uint64_t facts;
    std::span<const TypeRef> inputs;
  };
  struct Entry {
    std::size_t hash;
    Key key;
    std::span<const TypeRef> outputs;
    /// The input whose contents the rule asked for in vain, or null.
    TypeRef lacked;
    const Effort* effort;
    /// The run's requirements are on the trail as it was then, and a repeat would add none.
    Facts::Moment after;
  };

  DIMLY_FLATTEN const Entry* find(const Key& key, const Facts& facts) const {
    return table_.find(hash_of(key), [&](const Entry& entry) {
      return entry.key.op == key.op && entry.key.facts == key.facts &&
             std::ranges::equal(entry.key.inputs, key.inputs) && facts.has_kept(entry.after);
    });
  }

  void add(Key key, std::span<const TypeRef> outputs, TypeRef lacked, const Effort* effort,
           Facts::Moment after) {
    // Repeats come soon or never, so starting again bounds the memory at little cost.
    constexpr std::size_t kMostEntries = std::size_t{1} << 16;
    if (++count_ % kMostEntries == 0) {
      table_.clear();
      arena_.clear();
    }
    key.inputs = arena_.copy(key.inputs);
    table_.insert(
        arena_.make(Entry{hash_of(key), key, arena_.copy(outputs), lacked, effort, after}));
  }

 private:
  static std::size_t hash_of(const Key& key) {
    std::size_t hash = mix_hash(mix_hash(0, key.op), key.facts);
    for (const TypeRef input : key.inputs) hash = mix_hash(hash, input->id);
    return hash;
  }

  InternTable<Entry> table_;
  Arena arena_;
  std::size_t count_ = 0;
};

}  // namespace dimly::detail
