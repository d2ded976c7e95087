// Ways to know less about a case's inputs.
#pragma once

#include <dimly/type.hpp>
#include <functional>
#include <set>

namespace dimly::detail {

/// One thing to hide. A place has at most one in effect.
struct Blur {
  /// In the order of applying them: each may remove the places of those before it.
  enum class Kind : std::uint8_t {
    NameDim,
    HideDim,
    NameElement,
    HideElement,
    HideContents,
    HideRank,
    HideDtype,
    HideInner,
  };
  /// What stands for a size `n`.
  enum class Naming : std::uint8_t { Own, SharedByValue, PlusOne, Doubled };

  Kind kind = Kind::HideDim;
  /// The input, and from there the way through `Type::inner`.
  std::vector<std::size_t> path;
  /// The axis or the element. A sequence's length is its axis 0.
  std::size_t index = 0;
  Naming naming = Naming::Own;
};

struct BlurredInputs {
  std::vector<Type> types;
  /// What the new symbols stand for.
  Sizes sizes;
};

/// Everything that can be hidden in the inputs, one thing at a time.
std::vector<Blur> possible_blurs(std::span<const Type> inputs);

BlurredInputs apply_blurs(std::vector<Type> inputs, std::vector<Blur> blurs);

/// Calls `visit` with each size and integer element in the type.
void for_each_dim(Type& type, const std::function<void(Dim&)>& visit);

std::set<std::string> symbols_in(std::vector<Type> types);

/// `a` to `z`, then `a1` and so on, without those that are taken.
class NewNames {
 public:
  explicit NewNames(std::set<std::string> taken) : taken_(std::move(taken)) {}
  std::string next();

 private:
  std::set<std::string> taken_;
  std::size_t serial_ = 0;
};

/// A symbol stands for a size, which is at least 0 and below 2^63-1.
bool can_be_named(const Dim& dim);

/// Whether a rule invented the symbol, as `_0`.
bool is_invented(std::string_view symbol);

}  // namespace dimly::detail
