// Random choices that are the same with every standard library.
#pragma once

#include <random>
#include <string_view>
#include <vector>

namespace dimly::detail {

class Dice {
 public:
  /// Depends on the case, and not on its place or on the thread that runs it.
  Dice(std::string_view id, std::uint64_t seed) : engine_(mixed(id, seed)) {}

  std::size_t below(std::size_t count) { return engine_() % count; }

  template <typename T>
  const T& pick(const std::vector<T>& items) {
    return items[below(items.size())];
  }

  /// Drops items at random until `most` are left.
  template <typename T>
  void thin(std::vector<T>& items, std::size_t most) {
    while (items.size() > most) {
      std::swap(items[below(items.size())], items.back());
      items.pop_back();
    }
  }

 private:
  static std::uint64_t mixed(std::string_view id, std::uint64_t seed) {
    constexpr std::uint64_t kFnvPrime = 0x100000001B3;
    for (const char byte : id) seed = (seed ^ static_cast<unsigned char>(byte)) * kFnvPrime;
    return seed;
  }

  std::mt19937_64 engine_;
};

}  // namespace dimly::detail
