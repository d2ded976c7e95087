#include "interpreter/conformance/answer.hpp"

#include "interpreter/support/text.hpp"
#include "interpreter/symbolic/formula.hpp"

namespace dimly::detail {

Answer Answer::of(const Inference& result) {
  return {result ? std::nullopt : std::optional(result.error()),
          {result.outputs().begin(), result.outputs().end()},
          fact_trees(result),
          assumption_trees(result)};
}

std::string Answer::text() const {
  if (!error) return to_string(outputs);
  return is_rejection() ? "error " + detail::quoted(error->message) : "";
}

Dim Valuer::at(const Dim& dim, const Sizes& sizes) {
  if (!dim.is_symbolic()) return dim;
  // The algebra keeps every number that it has met.
  constexpr std::size_t kUsesBetweenClears = 4096;
  if (++uses_ % kUsesBetweenClears == 0) algebra_.clear();
  return DimAccess::from_expr(DimAccess::to_expr(dim, algebra_, &sizes, /*by_name=*/true));
}

}  // namespace dimly::detail
