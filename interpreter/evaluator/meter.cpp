#include "interpreter/evaluator/meter.hpp"

#include <array>

namespace dimly::detail {

void Meter::add_either(const Effort* one, const Effort* other) {
  if (one == nullptr || other == nullptr) return add(one == nullptr ? other : one);
  add({.kind = Effort::Kind::Either, .parts = arena_.copy<const Effort*>(std::array{one, other})});
}

void Meter::add_repeated(const Effort* part, const Expr* times, std::uint32_t newest_fixed,
                         const Atom* trip) {
  if (part == nullptr) return;
  add({Effort::Kind::Repeated, newest_fixed, times, arena_.copy<const Effort*>({&part, 1}), trip});
}

const Effort* Meter::take_all(Mark mark) {
  const std::span<const Effort* const> parts = std::span(stack_).subspan(mark);
  const Effort* all =
      parts.size() == 1
          ? parts[0]
          : arena_.make(Effort{.kind = Effort::Kind::All, .parts = arena_.copy(parts)});
  stack_.resize(mark);
  return all;
}

}  // namespace dimly::detail
