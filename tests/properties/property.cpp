#include "property.hpp"

#include <rapidcheck.h>

#include <cstdlib>

namespace dimly::testing {

void for_all(const std::function<void(Choices&)>& property) {
  constexpr std::size_t kChoices = 160;
  setenv("RC_PARAMS", "seed=1 max_success=1500", 0);
  const auto numbers = rc::gen::container<std::vector<std::uint16_t>>(
      kChoices, rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<std::uint16_t>()));
  CHECK(rc::check([&] {
    Choices choices(*numbers);
    property(choices);
  }));
}

}  // namespace dimly::testing
