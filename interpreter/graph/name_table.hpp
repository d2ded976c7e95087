#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <vector>

#include "interpreter/platform/hints.hpp"
#include "interpreter/symbolic/intern_table.hpp"

namespace dimly::detail {

/// No value, node, body, op or type.
inline constexpr std::uint32_t kNoId = 0xffffffff;

/// A map from borrowed strings to ids. Unlike the standard maps it does not allocate for each
/// entry.
class NameTable {
 public:
  void reserve(std::size_t count) {
    if (2 * count <= slots_.size()) return;
    entries_.reserve(count);
    slots_.assign(std::bit_ceil(2 * count), 0);
    for (std::uint32_t at = 0; at < entries_.size(); ++at) {
      slots_[slot_of(entries_[at].name, entries_[at].hash)] = at + 1;
    }
  }

  /// `kNoId` for a new name.
  DIMLY_FLATTEN std::uint32_t find(std::string_view name) const {
    if (entries_.empty()) return kNoId;
    const std::uint32_t slot = slots_[slot_of(name, hash_of(name))];
    return slot == 0 ? kNoId : entries_[slot - 1].id;
  }

  /// The id of a name, at first `kNoId`. The reference lasts until the next new name.
  std::uint32_t& operator[](std::string_view name) {
    if (2 * entries_.size() >= slots_.size()) reserve(std::max<std::size_t>(32, slots_.size()));
    const std::uint32_t hash = hash_of(name);
    std::uint32_t& slot = slots_[slot_of(name, hash)];
    if (slot == 0) {
      entries_.push_back({name, hash, kNoId});
      slot = static_cast<std::uint32_t>(entries_.size());
    }
    return entries_[slot - 1].id;
  }

 private:
  struct Entry {
    std::string_view name;
    std::uint32_t hash;
    std::uint32_t id;
  };

  /// The first and the last bytes of one width, which overlap to cover the name.
  template <typename Word>
  static std::uint64_t hash_of_ends(std::string_view name) {
    std::array<Word, 2> ends = {};
    std::memcpy(ends.data(), name.data(), sizeof(Word));
    std::memcpy(&ends[1], name.data() + name.size() - sizeof(Word), sizeof(Word));
    return mix_hash(mix_hash(1, ends[0]), ends[1]);
  }

  static std::uint64_t short_hash(std::string_view name) {
    if (name.size() >= 8) return hash_of_ends<std::uint64_t>(name);
    if (name.size() >= 4) return hash_of_ends<std::uint32_t>(name);
    if (name.size() >= 2) return hash_of_ends<std::uint16_t>(name);
    return name.empty() ? 0 : hash_of_ends<std::uint8_t>(name);
  }

  /// Exporters' names are long paths, so this takes them sixteen bytes at a time.
  static std::uint32_t hash_of(std::string_view name) {
    constexpr std::size_t kStride = 16;
    constexpr std::uint64_t kSpread = 0x9E3779B97F4A7C15ULL;
    std::uint64_t hash = name.size();
    if (name.size() < kStride) return static_cast<std::uint32_t>(mix_hash(short_hash(name), hash));
    const auto take = [&](std::size_t at) {
      std::array<std::uint64_t, 2> words = {};
      std::memcpy(words.data(), name.data() + at, kStride);
      hash = (std::rotl((hash ^ words[0]) * kSpread, 32) ^ words[1]) * kSpread;
      hash = std::rotl(hash, 32);
    };
    for (std::size_t at = 0; at + kStride < name.size(); at += kStride) take(at);
    take(name.size() - kStride);
    return static_cast<std::uint32_t>(mix_hash(hash, 0));
  }

  std::size_t slot_of(std::string_view name, std::uint32_t hash) const {
    const std::size_t mask = slots_.size() - 1;
    std::size_t at = hash & mask;
    for (; slots_[at] != 0; at = (at + 1) & mask) {
      const Entry& entry = entries_[slots_[at] - 1];
      if (entry.hash == hash && entry.name == name) break;
    }
    return at;
  }

  std::vector<Entry> entries_;
  /// Positions in `entries_` plus one; 0 is free.
  std::vector<std::uint32_t> slots_;
};

}  // namespace dimly::detail
