#pragma once

#include <cstdint>
#include <dimly/export.hpp>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace dimly {

namespace detail {
struct Formula;
struct DimAccess;
}  // namespace detail

/// Sizes for symbols, by name.
using Sizes = std::map<std::string, std::int64_t, std::less<>>;

/// The input dimension that an output dimension was passed through from: `d0_1` is {0, 1}.
struct Origin {
  int input = 0;
  int axis = 0;
  bool operator==(const Origin&) const = default;
};

/// A size: a number, an expression over named sizes, or unknown. It owns its data.
class DIMLY_API Dim {
 public:
  /// An unknown size, `?`.
  Dim() = default;
  Dim(std::int64_t number) : number_(number), is_number_(true) {}
  /// A named size. Any text is a name; one that is no identifier prints in backticks.
  static Dim symbol(std::string_view name);

  bool is_number() const { return is_number_; }
  bool is_symbolic() const { return formula_ != nullptr; }
  bool is_unknown() const { return !is_number() && !is_symbolic(); }
  /// The number, if `is_number()`.
  std::int64_t number() const { return number_; }
  std::optional<Origin> origin() const {
    return origin_.input < 0 ? std::nullopt : std::optional(origin_);
  }

  /// The names that it mentions, sorted.
  std::vector<std::string> symbols() const;
  /// The size with these values for its symbols; others stay. Unknown if it divides by zero or
  /// overflows.
  Dim at(const Sizes& sizes) const;
  /// `7`, `?` or `(h+1)//2`.
  std::string to_string() const;

  /// Whether they are provably equal at all sizes. Origins are ignored, and unknown equals unknown.
  /// Sizes that two inferences invented are never equal, whatever their names.
  bool operator==(const Dim& other) const;

 private:
  friend struct detail::DimAccess;
  std::int64_t number_ = 0;
  std::shared_ptr<const detail::Formula> formula_;
  Origin origin_ = {-1, -1};
  bool is_number_ = false;
};

/// Arithmetic gives canonical results, and unknown where a result is undefined or too large.
/// Division and remainder round down, as in Python.
DIMLY_API Dim operator+(const Dim& a, const Dim& b);
DIMLY_API Dim operator-(const Dim& a, const Dim& b);
DIMLY_API Dim operator*(const Dim& a, const Dim& b);
DIMLY_API Dim floor_div(const Dim& a, const Dim& b);
DIMLY_API Dim floor_mod(const Dim& a, const Dim& b);
DIMLY_API Dim min(const Dim& a, const Dim& b);
DIMLY_API Dim max(const Dim& a, const Dim& b);

}  // namespace dimly
