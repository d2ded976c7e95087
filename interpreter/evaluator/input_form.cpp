#include "interpreter/evaluator/input_form.hpp"

namespace dimly::detail {

std::uint64_t InputForm::of_contents(const Tensor& tensor) {
  constexpr std::size_t kMostShown = 16;
  const auto& [layout, flat] = *tensor.contents;
  if (layout.size > 2 || flat.size > kMostShown || (flat.size == 0 && layout.size == 2)) {
    return HidesContents;
  }
  std::uint64_t bits = ShowsContents | in(LayoutRank, layout.size);
  bool fits = tensor.shape.is_list() && tensor.shape.size == layout.size;
  for (std::size_t axis = 0; axis < layout.size; ++axis) {
    bits |= in(axis == 0 ? Rows : Columns, layout.first[axis].integer);
    fits = fits && tensor.shape.first[axis].is_int(layout.first[axis].integer);
  }
  if (fits) bits |= FitsContents;
  if (flat.size != 1 || !flat.first->is_int()) return bits;
  const std::int64_t only = flat.first->integer;
  const bool is_axis = only >= -kLargestAxis && only <= kLargestAxis;
  return is_axis ? bits | IsAxis | in(Axis, only + kLargestAxis) : bits;
}

InputForm InputForm::hiding_contents() const {
  InputForm form = *this;
  form.bits_ = (bits_ & ~(ShowsContents | IsAxis)) | HidesContents;
  return form;
}

}  // namespace dimly::detail
