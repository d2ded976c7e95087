#include <algorithm>
#include <array>

#include "interpreter/support/text.hpp"
#include "tools/authoring/warnings/review.hpp"

namespace dimly::detail {
namespace {

/// What is left of two names without the start and the end that they share.
struct Difference {
  Difference(std::string_view first, std::string_view second) : a(first), b(second) {
    for (; !a.empty() && !b.empty() && a.front() == b.front(); b.remove_prefix(1))
      a.remove_prefix(1);
    for (; !a.empty() && !b.empty() && a.back() == b.back(); b.remove_suffix(1)) a.remove_suffix(1);
  }

  std::string_view a;
  std::string_view b;
};

/// The word between underscores that `part` of the name lies in.
std::string_view word_around(std::string_view name, std::string_view part) {
  const auto at = static_cast<std::size_t>(part.data() - name.data());
  const std::size_t start = name.substr(0, at).rfind('_') + 1;
  return name.substr(start, name.find('_', at) - start);
}

/// One letter tells axes or operands apart at the start of a word, as in `qsize` and `ksize`, and a
/// few do at its end, as in `outh` and `outw`.
bool are_sibling_letters(std::string_view word, const Difference& difference) {
  constexpr auto kFamilies = std::to_array<std::string_view>({"dhw", "xyzw", "qkv", "abc", "ijk"});
  if (difference.b.empty()) return false;
  const auto has_both = [&](std::string_view family) {
    return family.find(difference.a) != family.npos && family.find(difference.b) != family.npos;
  };
  return difference.a.data() == &word.front() ||
         (difference.a.data() == &word.back() && std::ranges::any_of(kFamilies, has_both));
}

}  // namespace

bool look_alike(std::string_view a, std::string_view b) {
  if (a.size() < b.size()) std::swap(a, b);
  if (a == b || a.size() < 3 || edit_distance(a, b, 1) > 1) return false;
  const Difference difference(a, b);
  for (const std::string_view part : {difference.a, difference.b}) {
    if (part.find_first_of("0123456789") != part.npos) return false;
  }
  // Nobody tells two names apart by a swap of letters, by case or by an underscore.
  if (difference.a.size() > 1 || difference.a == "_" || edit_distance(a, b, 0) == 0) return true;
  const std::string_view word = word_around(a, difference.a);
  const std::size_t shortest_word = difference.b.empty() ? 4 : 5;
  return word.size() >= shortest_word && !are_sibling_letters(word, difference);
}

}  // namespace dimly::detail
