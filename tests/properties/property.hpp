// Properties draw what they need from a list of numbers, which RapidCheck generates and shrinks.
// Only property.cpp then pays for its headers.
#pragma once

#include <doctest/doctest.h>

#include <cstdint>
#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

namespace dimly::testing {

/// Shrinking moves each choice towards 0, so the simplest option should come first.
class Choices {
 public:
  explicit Choices(std::vector<std::uint16_t> numbers) : numbers_(std::move(numbers)) {}

  std::size_t below(std::size_t count) {
    return next_ < numbers_.size() ? numbers_[next_++] % count : 0;
  }
  bool one_in(std::size_t count) { return below(count) == count - 1; }
  template <typename T>
  T among(const std::vector<T>& options) {
    return options[below(options.size())];
  }

 private:
  std::vector<std::uint16_t> numbers_;
  std::size_t next_ = 0;
};

/// Fails the test case with the simplest counterexample. RC_PARAMS changes the seed and the number
/// of tries.
void for_all(const std::function<void(Choices&)>& property);

}  // namespace dimly::testing

/// The description is built only for a counterexample.
#define HOLDS(condition, description) \
  ((condition) ? void() : throw std::logic_error(std::string(#condition "\n") + (description)))
