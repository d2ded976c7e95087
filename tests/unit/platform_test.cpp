// What stands in for a feature on other compilers, against that feature.
#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "interpreter/platform/portable_wide.hpp"
#include "interpreter/platform/reals.hpp"
#include "interpreter/platform/wide.hpp"

namespace {

namespace detail = dimly::detail;
namespace portable = detail::portable;

std::vector<std::int64_t> telling_numbers() {
  std::vector<std::int64_t> numbers = {0,         1,          -1,        2,        -3,
                                       INT32_MAX, UINT32_MAX, INT64_MIN, INT64_MAX};
  std::mt19937_64 dice(1);  // NOLINT(bugprone-random-generator-seed)
  for (int bits = 0; bits < 60; bits += 10)
    numbers.push_back(static_cast<std::int64_t>(dice()) >> bits);
  return numbers;
}

portable::Wide converted(detail::Wide number) {
  const auto low = static_cast<std::uint64_t>(number);
  const auto high = static_cast<std::int64_t>((number - low) / (detail::Wide{1} << 64));
  return (portable::Wide{high} << 64) + low;
}

bool agree_on(detail::Wide a, detail::Wide b) {
  const portable::Wide x = converted(a), y = converted(b);
  detail::Wide sum = 0;
  portable::Wide own_sum = 0;
  const bool overflows = detail::add_overflows(a, b, sum);
  return portable::add_overflows(x, y, own_sum) == overflows && own_sum == converted(sum) &&
         x - y == converted(a - b) && (x <=> y) == (a <=> b) &&
         (b == 0 || (x / y == converted(a / b) && x % y == converted(a % b)));
}

TEST_CASE("The portable wide integer agrees with the compiler's") {
  const std::vector<std::int64_t> numbers = telling_numbers();
  std::vector<detail::Wide> products;
  for (const std::int64_t a : numbers) {
    for (const std::int64_t b : numbers) {
      products.push_back(detail::Wide{a} * b);
      REQUIRE(portable::Wide{a} * b == converted(products.back()));
    }
  }
  for (const detail::Wide a : products) {
    CHECK(std::ranges::all_of(products, [&](detail::Wide b) { return agree_on(a, b); }));
  }
}

TEST_CASE("The portable checks of overflow agree with the compiler's") {
  const std::vector<std::int64_t> numbers = telling_numbers();
  for (const std::int64_t a : numbers) {
    for (const std::int64_t b : numbers) {
      std::int64_t own = 0, theirs = 0;
      CHECK(portable::add_overflows(a, b, own) == detail::add_overflows(a, b, theirs));
      CHECK(own == theirs);
      CHECK(portable::subtract_overflows(a, b, own) == detail::subtract_overflows(a, b, theirs));
      CHECK(own == theirs);
      CHECK(portable::multiply_overflows(a, b, own) == detail::multiply_overflows(a, b, theirs));
      CHECK(own == theirs);
      auto count = static_cast<std::uint64_t>(a), same = count;
      CHECK(portable::multiply_overflows(count, b, count) ==
            detail::multiply_overflows(same, b, same));
    }
  }
}

TEST_CASE("a real is read to its last bit, unless it is out of range") {
  using dimly::real_in;
  CHECK(real_in("0.1") == 0.1);
  CHECK(real_in("-12.5e3") == -12500);
  CHECK(real_in("1e-320") == 1e-320);
  CHECK(real_in("9007199254740993") == 9007199254740992.0);
  CHECK(real_in("1.7976931348623157e308") == std::numeric_limits<double>::max());
  CHECK(real_in("0e99999999999") == 0);
  CHECK(real_in("-inf") == -std::numeric_limits<double>::infinity());
  CHECK(std::signbit(real_in("-0.0").value_or(1)));
  CHECK(std::isnan(real_in("nan").value_or(1)));
  for (const std::string_view text : {"1e-400", "1e400", "1e-99999999999", "1e", "1,5", "1.2.3"}) {
    CAPTURE(text);
    CHECK_FALSE(real_in(text));
  }
}

}  // namespace
